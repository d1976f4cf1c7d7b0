"""`vinculum kb follow`: keep a running pipeline up with Wikipedia."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from vinculum.cli import wikipedia_options
from vinculum.cli.cluster_options import Brokers, TopicPrefix, cluster_from
from vinculum.cli.kb import kb_app
from vinculum.cli.pipeline import MetricsHost
from vinculum.cli.signals import stop_on_signal

EXAMPLES = """\b
Examples:
  VINCULUM_CONTACT=you@example.org vinculum kb follow --kb kb
  vinculum kb follow --once --wikipedia-since 2027-01-01
"""


def follow(
    kb: Annotated[Path | None, typer.Option("--kb", envvar="VINCULUM_KB", help="The workers' snapshot.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Catch up, and end. The status is 1 if there is a gap.")] = False,
    since: wikipedia_options.Since = None,
    wait: wikipedia_options.Wait = wikipedia_options.WAIT_SECONDS,
    api: wikipedia_options.Api = None,
    stream: wikipedia_options.Stream = None,
    metrics_host: MetricsHost = "127.0.0.1",
    metrics_port: Annotated[int | None, typer.Option(min=1, max=65535, help="Serve metrics on this port.")] = None,
    brokers: Brokers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Apply Wikipedia's new articles, redirects, moves and deletions to the running pipeline, as they happen."""
    from vinculum.kb.knowledge import open_snapshot
    from vinculum.wikipedia.api import StoppedError
    from vinculum.wikipedia.follower import Follower
    from vinculum.wikipedia.metrics import serve_metrics
    from vinculum.wikipedia.topic_store import TopicStore

    plan, snapshot = wikipedia_options.plan_from(since, wait, api, stream), open_snapshot(kb)
    with (
        closing(TopicStore(cluster_from(brokers, topic_prefix))) as store,
        closing(Follower(plan, snapshot, store, stop_on_signal())) as follower,
        suppress(StoppedError),
    ):
        if metrics_port:
            serve_metrics(follower.progress, metrics_host, metrics_port)
        if not once:
            follower.run()
            return
        follower.catch_up()
        if follower.progress.gap:
            raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    kb_app.command(epilog=EXAMPLES)(follow)
