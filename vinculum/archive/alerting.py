"""Note the watchlist's hits in stories, and put the alerts that follow into the outbox, in the caller's transaction."""

import secrets
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from vinculum.archive import rows, times
from vinculum.archive.database import in_chunks, insert_rows
from vinculum.archive.matches import Match, Watched, matches_in, named_in
from vinculum.archive.schema import alerts, deliveries, hits, receivers, stories, watchlist
from vinculum.output.wording import meta_text
from vinculum.records import FIRST_POLL, Event

# A story may have waited on `raw-docs` while the pipeline, and so its watchlist, was starting.
_WAITING_TIME = times.HOUR


class AlertStory(Struct):
    id: str | int
    title: str
    url: str | None
    source: str | None
    published: str | None


class Alert(Struct, kw_only=True, omit_defaults=True):
    """What a webhook receives. A retraction repeats the match that it takes back."""

    id: str
    kind: Literal["match", "retraction"]
    # Its `id` and `title`, and the other columns of its row.
    entity: dict[str, str]
    via: str | None = None
    via_title: str | None = None
    story: AlertStory
    sentence: str
    confidence: float
    salience: float
    # For a retraction: the id of the match, and how many copies of the story still name the entity.
    retracts: str | None = None
    copies: int | None = None


class Linked(NamedTuple):
    """A stored story whose links are to be compared with the watchlist."""

    number: int
    group: int
    received: int
    event: Event
    # The number that its hits were noted under, if it was stored before.
    old_number: int | None
    # Its text is as it was.
    is_relinked: bool = False


# Whether a match is worth an alert, given whether the story had it before.
IsDue = Callable[[Linked, Watched, bool], bool]


def is_news(story: Linked, watched: Watched, had_it: bool) -> bool:
    """Neither a new feed, nor a new row, nor a relink may flood anyone with old stories."""
    if had_it or (isinstance(story.event.meta, dict) and story.event.meta.get(FIRST_POLL)):
        return False
    if story.is_relinked:
        return story.received >= max(watched.added, times.now() - times.DAY)
    return story.received >= watched.added - _WAITING_TIME


def never(story: Linked, watched: Watched, had_it: bool) -> bool:
    return False


def review(connection: Connection, linked: Sequence[Linked], is_due: IsDue) -> int:
    """For a batch of stories, oldest first. Returns the number of alerts that it made."""
    if connection.scalar(select(watchlist.c.entity_id).limit(1)) is None:
        return 0
    old_numbers = [story.old_number for story in linked if story.old_number is not None]
    its_hits = hits.c.story.in_(old_numbers)
    had = {(number, key) for number, key in connection.execute(select(hits.c.story, hits.c.entity_id).where(its_hits))}
    connection.execute(hits.delete().where(its_hits))

    watched = _watched_in(connection, [story.event for story in linked])
    matches = {story.number: matches_in(story.event, watched) for story in linked}
    found = [
        (story, match)
        for story in linked
        for match in matches[story.number].values()
        if match.salience >= match.watched.min_salience
    ]
    noted = [(it.number, m.watched.entity_id, m.via, m.sentence, m.confidence, m.salience) for it, m in found]
    insert_rows(connection, hits, noted)

    outbox = _Outbox(connection)
    outbox.retract([story for story in linked if story.old_number is not None], matches)
    had_it = [(story.old_number, match.watched.entity_id) in had for story, match in found]
    outbox.announce(
        [(*hit, old) for hit, old in zip(found, had_it, strict=True) if is_due(hit[0], hit[1].watched, old)]
    )
    return outbox.save()


def _watched_in(connection: Connection, events: list[Event]) -> dict[str, Watched]:
    return {
        row.entity_id: Watched(*row)
        for keys in in_chunks({key for event in events for key, _ in named_in(event)})
        for row in connection.execute(select(watchlist).where(watchlist.c.entity_id.in_(keys)))
    }


class _Outbox:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._made: list[tuple[Linked, Alert]] = []

    def retract(self, changed: list[Linked], matches: dict[int, dict[str, Match]]) -> None:
        """Take back each alert whose own story no longer names the entity. A story that only grew keeps its alerts."""
        execute, by_key = self._connection.execute, {rows.story_key(story.event.id): story for story in changed}
        standing = select(alerts, alerts.c.entity_id.in_(select(watchlist.c.entity_id)).label("is_watched"))
        for row in execute(standing.where(alerts.c.story_id.in_(by_key), alerts.c.standing)).all():
            story = by_key[row.story_id]
            stands = row.entity_id in matches[story.number] or not row.is_watched
            execute(alerts.update().where(alerts.c.id == row.id).values(standing=stands, copy_group=story.group))
            if not stands:
                members = select(stories.c.number).where(stories.c.copy_group == row.copy_group)
                others = select(func.count()).where(hits.c.story.in_(members), hits.c.entity_id == row.entity_id)
                copies, match = execute(others).scalar_one(), msgspec.json.decode(row.body, type=Alert)
                retraction = replace(match, id=_new_id(), kind="retraction", retracts=match.id, copies=copies)
                self._made.append((story, retraction))

    def announce(self, due: list[tuple[Linked, Match, bool]]) -> None:
        """Once for each entity and group of copies."""
        earlier = select(alerts.c.copy_group, alerts.c.entity_id, alerts.c.standing)
        told = self._connection.execute(
            earlier.where(alerts.c.copy_group.in_({story.group for story, *_ in due}))
        ).all()
        ever, standing = {row[:2] for row in told}, {row[:2] for row in told if row.standing}
        for story, match, had_it in due:
            subject = (story.group, match.watched.entity_id)
            # A copy of the uncorrected text must not undo a retraction. Another correction may.
            is_restored = story.old_number is not None and not had_it
            if subject not in standing and (subject not in ever or is_restored):
                standing.add(subject)
                self._made.append((story, _match_alert(story.event, match)))

    def save(self) -> int:
        if not self._made:
            return 0
        connection, now = self._connection, times.now()
        last = connection.scalar(select(func.max(alerts.c.number))) or 0
        active = connection.scalars(select(receivers.c.id).where(receivers.c.active)).all()
        made, queued = [], []
        for number, (story, alert) in enumerate(self._made, last + 1):
            about = (alert.entity["id"], rows.story_key(story.event.id), story.group)
            body = msgspec.json.encode(alert).decode()
            made.append((number, alert.id, now, alert.kind, *about, alert.retracts, alert.kind == "match", body))
            queued += [(number, receiver, "waiting", 0, now, None) for receiver in active]
        insert_rows(connection, alerts, made)
        insert_rows(connection, deliveries, queued)
        return len(made)


def _match_alert(event: Event, match: Match) -> Alert:
    watched = match.watched
    own = {"id": watched.entity_id, "title": watched.title}
    url, source, published = (meta_text(event, name) or None for name in ("url", "source", "published"))
    return Alert(
        id=_new_id(),
        kind="match",
        entity=own | msgspec.json.decode(watched.details) | own,
        via=match.via,
        via_title=match.via_title,
        story=AlertStory(event.id, rows.title_of(event), url, source, published),
        sentence=match.sentence,
        confidence=match.confidence,
        salience=match.salience,
    )


def _new_id() -> str:
    return f"msg_{secrets.token_hex(12)}"
