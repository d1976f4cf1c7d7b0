"""`vinculum watch`: poll, link, archive, alert and serve the page, in one process with no broker."""

import logging
import threading
from contextlib import AsyncExitStack, ExitStack, closing
from typing import Annotated

import typer

from vinculum.cli import (
    alert_options,
    archive_options,
    feed_options,
    file_options,
    options,
    web_options,
    wikipedia_options,
)
from vinculum.cli.signals import stop_on_signal
from vinculum.errors import VinculumError

log = logging.getLogger(__name__)

EXAMPLES = """\b
Examples:
  vinculum watch https://feeds.bbci.co.uk/news/business/rss.xml
  vinculum watch feeds.opml --entities watchlist.csv --notify https://example.org/hooks/news
  vinculum watch feeds.opml --entities names.txt --once
  vinculum watch feeds.opml --kb kb --follow-wikipedia
"""


def watch(
    sources: feed_options.Sources,
    entities: options.Entities = None,
    notify: alert_options.Notify = None,
    db: archive_options.Db = None,
    keep: archive_options.Keep = None,
    state: feed_options.State = None,
    once: Annotated[
        bool, typer.Option("--once", help="Poll once, alert on all that is found, and end when it is delivered.")
    ] = False,
    patience: alert_options.Patience = 60,
    backfill: feed_options.Backfill = False,
    full_text: feed_options.FullText = False,
    interval: feed_options.Interval = 60,
    timeout: feed_options.Timeout = 20,
    web: Annotated[bool, typer.Option(help="Serve the live page. --once never does.")] = True,
    host: web_options.Host = "127.0.0.1",
    port: web_options.Port = 8000,
    allowed_hosts: web_options.AllowedHosts = None,
    kb: options.Kb = None,
    models: options.Models = None,
    mentions: options.Mentions = None,
    min_confidence: options.MinConfidence = None,
    follow_wikipedia: Annotated[
        bool, typer.Option("--follow-wikipedia", help="Link Wikipedia's new articles as they are written.")
    ] = False,
    wikipedia_since: wikipedia_options.Since = None,
    wikipedia_wait: wikipedia_options.Wait = wikipedia_options.WAIT_SECONDS,
    wikipedia_api: wikipedia_options.Api = None,
    wikipedia_stream: wikipedia_options.Stream = None,
) -> None:
    """Poll feeds, link and archive their stories, and alert on your entities. Without --notify, alerts are printed."""
    import asyncio

    from vinculum.alerts.receivers import Terminal, open_receivers
    from vinculum.alerts.sending import Sender
    from vinculum.alerts.watching import Watch, destination_of, marks_of
    from vinculum.archive import Archive
    from vinculum.feeds.articles import Articles
    from vinculum.feeds.poller import Poller
    from vinculum.feeds.state import FeedState, default_path
    from vinculum.linker import Linker

    for each in (log, logging.getLogger("vinculum.alerts")):
        each.setLevel(logging.INFO)
    report, files, web = file_options.BadInputReport(), entities or [], web and not once
    feeds, names = feed_options.read_feeds(sources, report), web_options.host_names(host, allowed_hosts)
    receivers, marks = open_receivers(notify or ()) or {"terminal": Terminal()}, marks_of(files)
    given = (wikipedia_since, wikipedia_wait, wikipedia_api, wikipedia_stream)
    plan = wikipedia_options.plan_from(*given) if follow_wikipedia else None
    linker = Linker(kb, entities=files, models=models, mentions=mentions, min_confidence=min_confidence, explain=web)
    if notify and not any(linker.knowledge.overlay.entities()):
        if not files:
            raise VinculumError("--notify has nothing to alert on: give your names with --entities")
        log.warning("the watchlist is empty for now")

    with Archive(archive_options.location(db)) as archive, ExitStack() as stack:
        state = state or default_path()
        sent = stack.enter_context(closing(FeedState(state, destination_of(archive))))
        watching = Watch(linker, archive, files, marks, keep)
        articles = Articles(timeout) if full_text else None
        poller = Poller(sent, watching.send, interval, timeout, articles, mark_first_poll=not (once or backfill))
        stop = stop_on_signal()
        stack.callback(stop.set)
        if plan:
            from vinculum.wikipedia.background import catch_up, following

            pages = state.with_name(f"{state.stem}-wikipedia.sqlite")
            if once:
                catch_up(plan, linker, pages, stop)
            else:
                stack.enter_context(following(plan, linker, pages))

        async def run() -> Sender:
            async with AsyncExitStack() as page:
                if web:
                    from vinculum.web.app import make_app, serving

                    app = make_app(linker, archive, None, names, len(feeds))
                    await page.enter_async_context(serving(app, host, port))
                # Only now, so that a second watch which finds the port taken leaves the first one's alerts alone.
                watching.start()
                sender = stack.enter_context(Sender(archive, receivers))
                threading.Thread(target=watching.tend, args=[stop], name="watchlist", daemon=True).start()
                to = ", ".join(receiver.name for receiver in receivers.values())
                log.info("watching %d entities in %d feed(s); alerts go to %s", watching.watched, len(feeds), to)
                await feed_options.poll(poller, feeds, stop, once)
            return sender

        sender = asyncio.run(run())
        if once:
            watching.trim()
            sender.finish(patience, stop)
            report.count += watching.bad_items
            feed_options.fail_if_any(poller.tally, len(feeds), report)


def register(app: typer.Typer) -> None:
    app.command(epilog=EXAMPLES)(watch)
