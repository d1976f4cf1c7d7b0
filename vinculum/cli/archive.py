"""`vinculum archive`, `relink` and `forget`: the commands that change the archive."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from vinculum.cli import alert_options, archive_options, name_options, options
from vinculum.cli.cluster_options import Brokers, TopicPrefix, cluster_from
from vinculum.cli.signals import stop_on_signal
from vinculum.errors import VinculumError
from vinculum.records import Event

if TYPE_CHECKING:
    from vinculum.archive import Archive
    from vinculum.archive.relinking import Relinked
    from vinculum.linker import Linker

RELINK_EXAMPLES = """\b
Examples:
  vinculum relink --kb my-kb --entities clients.csv --name "Brightwater Logistics"
  vinculum relink --kafka --since 30d
"""


def archive(
    db: archive_options.Db = None,
    keep: archive_options.Keep = None,
    once: Annotated[bool, typer.Option("--once", help="End when all that is on linked now is stored.")] = False,
    notify: alert_options.Notify = None,
    patience: alert_options.Patience = 60,
    kb: name_options.Kb = None,
    entities: name_options.EntityFiles = None,
    brokers: Brokers = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Follow linked into the archive and send its alerts, until Ctrl-C. `vinculum up` runs this itself."""
    from vinculum.archive import Archive
    from vinculum.archive.following import Follower

    stop = stop_on_signal()
    cluster = cluster_from(brokers, topic_prefix)
    with Archive(archive_options.location(db, cluster.topic_prefix)) as opened, ExitStack() as stack:
        follower, sender = Follower(opened, cluster, stop, keep), None
        if notify:
            from vinculum.alerts.receivers import open_receivers
            from vinculum.alerts.sending import Sender

            logging.getLogger("vinculum.alerts").setLevel(logging.INFO)
            sender = stack.enter_context(Sender(opened, open_receivers(notify)))
        if notify or entities:
            from vinculum.alerts.following import WatchlistFollower
            from vinculum.ingest.knowledge import open_knowledge

            watchlist = WatchlistFollower(opened, cluster, lambda: open_knowledge(kb, entities or ()))
            watchlist.follow(stop, once=True) if once else watchlist.start(stop)
        print(f"The archive is {opened.database.name}", flush=True)
        follower.catch_up() if once else follower.run()
        archive_options.report_outcomes(follower.outcomes)
        if once and sender:
            sender.finish(patience, stop)
    if once and follower.expired:
        raise VinculumError(f"{follower.expired:,} events expired before they were archived")


def relink(
    names: Annotated[
        list[str] | None,
        typer.Option("--name", metavar="TEXT", help="Only stories with this name, linked or not. May be repeated."),
    ] = None,
    entity_names: archive_options.EntityNames = None,
    since: archive_options.Since = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report the changes, and store none.")] = False,
    db: archive_options.Db = None,
    kb: options.Kb = None,
    starter: Annotated[
        bool, typer.Option("--starter", help="Use the starter, even on stories linked with another snapshot.")
    ] = False,
    entities: options.Entities = None,
    models: options.Models = None,
    mentions: options.Mentions = None,
    min_confidence: options.MinConfidence = None,
    kafka: Annotated[bool, typer.Option("--kafka", help="Link through the running pipeline, not here.")] = False,
    brokers: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="The cluster. Implies --kafka.")] = None,
    topic_prefix: TopicPrefix = None,
) -> None:
    """Link the latest version of stored stories again, and report the links that changed."""
    from vinculum.archive import relinking
    from vinculum.linker import Linker
    from vinculum.streaming import Client

    with archive_options.existing_archive(db, topic_prefix) as opened, ExitStack() as stack:
        archive_options.warn_of_absent_entities(opened, entity_names)
        stories = _chosen(opened, names, entity_names, since)
        linker: Linker | Client
        if kafka or brokers:
            if entities or mentions or min_confidence is not None:
                raise typer.BadParameter("the workers' own settings apply through Kafka; see `vinculum kb add`")
            linker = stack.enter_context(Client(cluster_from(brokers, topic_prefix)))
        else:
            linker = Linker(
                kb, entities=entities or (), models=models, mentions=mentions, min_confidence=min_confidence
            )
            if not dry_run:
                _refuse_to_drop_watched(opened, linker)
            if kb is None and not starter:
                stories = _linked_with(stories, linker.knowledge.snapshot.manifest.id)
            stories = _without_followed(stories, linker)
        _report(relinking.relink(opened.database, stories, linker, dry_run), dry_run)


def _chosen(
    opened: "Archive", names: list[str] | None, entities: list[str] | None, since: str | None
) -> Iterator[Event]:
    seen = set()
    for phrase in [f'"{name.replace(chr(34), " ")}"' for name in names] if names else [""]:
        for story in opened.search(phrase, entity=entities or (), since=since):
            if story.number not in seen:
                seen.add(story.number)
                yield story.event


def _linked_with(stories: Iterable[Event], starter_id: str) -> Iterator[Event]:
    """A forgotten --kb must not strip the archive of every link that the starter lacks."""
    for event in stories:
        if event.kb != starter_id:
            raise VinculumError(
                f"story {event.id!r} was linked with snapshot {event.kb}; give --kb, or --starter if you mean it"
            )
        yield event


def _without_followed(stories: Iterable[Event], linker: "Linker") -> Iterator[Event]:
    """An article that came after the snapshot is not known here, and its links must not be lost for that."""
    knowledge, left = linker.knowledge, 0
    for event in stories:
        articles = (each.qid or each.entity_id or "" for each in event.entities if each.url)
        if event.kb == knowledge.snapshot.manifest.id and not all(map(knowledge.entity, articles)):
            left += 1
        else:
            yield event
    if left:
        print(f"Left {left:,} with articles newer than the snapshot: use --kafka, or a newer --kb.", file=sys.stderr)


def _refuse_to_drop_watched(opened: "Archive", linker: "Linker") -> None:
    """A forgotten --entities must not retract every alert."""
    from vinculum.archive.watchlist import ids_with_hits
    from vinculum.kb.knowledge import OWN_PREFIX

    if lacking := [key for key in ids_with_hits(opened.database) if not linker.knowledge.entity(OWN_PREFIX + key)]:
        raise VinculumError(
            f"the archive watches {lacking[0]!r}, which this command was not given, so its alerts would be retracted;"
            " give --entities, or use --kafka"
        )


def _report(results: Iterable["Relinked"], dry_run: bool) -> None:
    import msgspec

    from vinculum.output.table import printable

    read = changed = 0
    for story in results:
        read += 1
        changed += bool(story.changes)
        if story.changes and sys.stdout.isatty():
            print(printable(str(story.id), 100))
            for text, before, after in dict.fromkeys((it.text, it.before, it.after) for it in story.changes):
                print("  " + printable(f"{text}: {before or 'no mention'} → {after or 'no mention'}", 200))
        elif story.changes:
            sys.stdout.buffer.write(msgspec.json.encode(story) + b"\n")
    sys.stdout.flush()
    outcome = "would change" if dry_run else "changed"
    print(f"Linked {read:,} {'story' if read == 1 else 'stories'} again; {changed:,} {outcome}.", file=sys.stderr)


def forget(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The stories' ids.")], db: archive_options.Db = None
) -> None:
    """Remove stories from the archive, with their earlier versions. Copies under other ids stay."""
    with archive_options.existing_archive(db) as opened:
        removed = opened.forget(*ids)
    print(f"Removed {len(removed):,} {'story' if len(removed) == 1 else 'stories'}.", file=sys.stderr)
    if missing := [story_id for story_id in ids if story_id not in removed]:
        raise VinculumError(f"the archive has no story {', '.join(map(repr, missing))}")


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: vinculum archive --db news.sqlite --keep 90d")(archive)
    app.command(epilog=RELINK_EXAMPLES)(relink)
    app.command(epilog="Example: vinculum forget https://wire.example/story-17")(forget)
