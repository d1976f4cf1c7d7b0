"""`vinculum serve`: the live page and the HTTP API."""

import logging
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vinculum.cli import archive_options, cluster_options, options, web_options

if TYPE_CHECKING:
    from vinculum.archive import Archive
    from vinculum.streaming import Cluster

log = logging.getLogger(__name__)

# Each takes memory, and a container may be allowed far fewer cores than it can see.
_MOST_JOBS = 4

EXAMPLES = """\b
Examples:
  vinculum serve
  vinculum serve --no-live --db news.sqlite
  curl -H 'Content-Type: text/plain' -d 'Angela Merkel arrived in Paris.' http://127.0.0.1:8000/link
"""


def serve(
    host: web_options.Host = "127.0.0.1",
    port: web_options.Port = 8000,
    allowed_hosts: web_options.AllowedHosts = None,
    live: Annotated[bool, typer.Option(help="Follow the pipeline's stories and entity updates.")] = True,
    store: Annotated[
        bool, typer.Option(help="Store the pipeline's stories. Turn it off where `vinculum archive` runs.")
    ] = True,
    db: archive_options.Db = None,
    keep: archive_options.Keep = None,
    brokers: cluster_options.Brokers = None,
    topic_prefix: cluster_options.TopicPrefix = None,
    kb: options.Kb = None,
    entities: options.Entities = None,
    models: options.Models = None,
    mentions: options.Mentions = None,
    min_confidence: options.MinConfidence = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs",
            "-j",
            min=1,
            help=f"Processes to link with when busy. The default is one a core, up to {_MOST_JOBS}.",
        ),
    ] = None,
) -> None:
    """Serve the live page and the HTTP API. Works with no broker, and picks one up when it appears."""
    import asyncio

    from vinculum.linker import Linker
    from vinculum.processes import usable_cores
    from vinculum.web import app

    names = web_options.host_names(host, allowed_hosts)
    cluster = cluster_options.cluster_from(brokers, topic_prefix) if live else None
    linker = Linker(
        kb, entities=entities or (), models=models, mentions=mentions, min_confidence=min_confidence, explain=True
    )
    with _archive_for(db, cluster) as archive, ExitStack() as background:
        if cluster and store:
            background.enter_context(_following(archive, cluster, keep))
        jobs = jobs or min(usable_cores(), _MOST_JOBS)
        asyncio.run(app.serve(app.make_app(linker, archive, cluster, names, jobs=jobs), host, port))


@contextmanager
def _archive_for(db: str | None, cluster: "Cluster | None") -> Iterator["Archive"]:
    """A server that was given neither an archive nor a pipeline must not publish the user's default archive."""
    from vinculum.archive import Archive
    from vinculum.archive.database import CannotCreateError

    with ExitStack() as stack:
        archive = None
        if db is not None or cluster:
            try:
                archive = Archive(archive_options.location(db, cluster.topic_prefix if cluster else None))
            except CannotCreateError as error:
                if db is not None:
                    raise
                log.warning("%s. Stories will be kept only until the server stops", error)
        if archive is None:
            archive = Archive(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vinculum-"))) / "archive")
        yield stack.enter_context(archive)


@contextmanager
def _following(archive: "Archive", cluster: "Cluster", keep: str | None) -> Iterator[None]:
    from vinculum.archive.following import Follower

    stop = threading.Event()
    # A batch is one transaction, so it may be cut off as the process ends.
    threading.Thread(target=Follower(archive, cluster, stop, keep).run, name="archiver", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def register(app: typer.Typer) -> None:
    app.command(epilog=EXAMPLES)(serve)
