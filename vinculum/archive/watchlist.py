"""The watchlist as the archive keeps it, so that whichever process stores a story also writes its alerts."""

from array import array
from collections.abc import Iterable
from datetime import datetime

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, func, select

from vinculum.archive import rows, schema, times
from vinculum.archive.alerting import IsDue, Linked, is_news, review
from vinculum.archive.database import Database, in_chunks, insert_rows
from vinculum.archive.facts import subsidiaries
from vinculum.archive.matches import Watched
from vinculum.archive.schema import appearances, hits, state, stories, watchlist
from vinculum.archive.storing import BATCH_STORIES
from vinculum.kb.updates import OwnEntity

# A new row's hits are looked for this far back. Workers may have learned of the row a moment before the archive did.
_LOOK_BACK = 7 * times.DAY
_A_MOMENT = 60_000
_ROWS_A_WRITE = 500
_HITS_READ_FOR_ONE_SHOWN = 10
_KEEP_ADDED = "ON CONFLICT (entity_id) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in ("title", "min_confidence", "min_salience", "details")
)


class Hit(Struct):
    story: str
    time: datetime
    title: str
    url: str | None
    source: str | None
    via: str | None
    sentence: str
    via_title: str | None = None


class WatchedEntity(Struct):
    entity_id: str
    title: str
    hits: list[Hit]


class WatchlistPage(Struct):
    """`entities` are some of the `total` rows that were asked for."""

    total: int
    entities: list[WatchedEntity]


def set_watchlist(database: Database, entities: Iterable[OwnEntity]) -> int:
    """Watch these and no others. Returns their number."""
    # Hashes, since a set of a long list's ids leaves megabytes behind it.
    now, kept, is_any_new = times.now(), array("q"), False
    with database.writing() as connection:
        for chunk in in_chunks((_row(entity, now) for entity in entities), _ROWS_A_WRITE):
            keys = [row.entity_id for row in chunk]
            found = connection.execute(select(watchlist).where(watchlist.c.entity_id.in_(keys)))
            stored = {row.entity_id: row[:-1] for row in found}
            changed = [row for row in chunk if stored.get(row.entity_id) != row[:-1]]
            insert_rows(connection, watchlist, changed, _KEEP_ADDED)
            kept.extend(map(hash, keys))
            is_any_new |= len(stored) < len(keys)
        watched = np.unique(kept)
        for keys in in_chunks(_ids_not_in(connection, watched)):
            connection.execute(watchlist.delete().where(watchlist.c.entity_id.in_(keys)))
            connection.execute(hits.delete().where(hits.c.entity_id.in_(keys)))
        connection.execute(state.update().values(revision=state.c.revision + 1))
    # A long list has filled SQLite's cache with rows that will seldom be read.
    database.close()

    def is_just_in(story: Linked, watched: Watched, had_it: bool) -> bool:
        return story.received > now - _A_MOMENT and is_news(story, watched, had_it)

    if is_any_new:
        _review_stored(database, now - _LOOK_BACK, is_just_in, watchlist.c.added == now)
    return len(watched)


def backfill(database: Database, since: int, entity_ids: Iterable[str] = ()) -> int:
    """Alert on the stored stories that were passed over as old. Returns the number of alerts."""
    chosen = set(entity_ids)
    return _review_stored(database, since, lambda _, watched, __: not chosen or watched.entity_id in chosen)


def watched_ids(database: Database, name: str) -> list[str]:
    """Of the rows with this id or name."""
    named = (watchlist.c.entity_id == name) | (func.lower(watchlist.c.title) == func.lower(name))
    with database.reading() as connection:
        return list(connection.scalars(select(watchlist.c.entity_id).where(named)))


def ids_with_hits(database: Database) -> list[str]:
    with database.reading() as connection:
        return list(connection.scalars(select(hits.c.entity_id).distinct()))


def watchlist_page(database: Database, name: str, skip: int, limit: int, hits_each: int) -> WatchlistPage:
    """The rows with `name` in their titles, those with the latest hits first."""
    chosen = watchlist.c.title.icontains(rows.storable(name), autoescape=True)
    latest = select(func.max(hits.c.story)).where(hits.c.entity_id == watchlist.c.entity_id).scalar_subquery()
    ranked = select(watchlist.c.entity_id, watchlist.c.title).order_by(latest.desc().nulls_last(), watchlist.c.title)
    with database.reading() as connection:
        total = connection.execute(select(func.count()).where(chosen)).scalar_one()
        found = connection.execute(ranked.where(chosen).offset(skip).limit(limit)).all()
        return WatchlistPage(total, [WatchedEntity(*row, _latest_hits(connection, row[0], hits_each)) for row in found])


def _ids_not_in(connection: Connection, sorted_hashes: NDArray[np.int64]) -> list[str]:
    def is_in(number: int) -> bool:
        at = sorted_hashes.searchsorted(number)
        return bool(at < len(sorted_hashes) and sorted_hashes[at] == number)

    return [key for key in connection.scalars(select(watchlist.c.entity_id)) if not is_in(hash(key))]


def _latest_hits(connection: Connection, entity_id: str, limit: int) -> list[Hit]:
    """One for each group of copies."""
    story = stories.c
    wanted = select(story.copy_group, story.id, story.time, story.title, story.url, story.source)
    # As in an alert, for a subsidiary that has no row.
    via = schema.entities.c
    has_row = select(watchlist).where(watchlist.c.entity_id == via.entity_id).exists()
    via_title = select(via.title).where(via.entity_id == hits.c.via, ~has_row)
    wanted = wanted.add_columns(hits.c.via, hits.c.sentence, via_title.scalar_subquery())
    wanted = wanted.where(story.number == hits.c.story)
    wanted = wanted.where(hits.c.entity_id == entity_id).order_by(hits.c.story.desc())
    by_group = {
        group: Hit(key, times.as_datetime(time), *rest)
        for group, key, time, *rest in connection.execute(wanted.limit(limit * _HITS_READ_FOR_ONE_SHOWN))
    }
    return list(by_group.values())[:limit]


def _row(entity: OwnEntity, now: int) -> Watched:
    details = msgspec.json.encode(entity.details).decode()
    least = (entity.min_confidence or 0.0, entity.min_salience or 0.0)
    return Watched(rows.as_entity_key(entity.id), rows.storable(entity.name), *least, details, now)


def _review_stored(database: Database, since: int, is_due: IsDue, *which_rows: ColumnElement[bool]) -> int:
    """A batch at a time, so that other writers get their turns."""
    watched = select(watchlist.c.entity_id).where(*which_rows)
    recent = select(appearances.c.story).where(appearances.c.story >= times.first_number(since))
    with database.reading() as connection:
        numbers = set(connection.scalars(recent.where(appearances.c.entity_id.in_(watched))))
        below = subsidiaries(connection)
        for some in in_chunks(below):
            parents = connection.scalars(watched.where(watchlist.c.entity_id.in_(some))).all()
            for keys in in_chunks({key for parent in parents for key in below[parent]}):
                numbers.update(connection.scalars(recent.where(appearances.c.entity_id.in_(keys))))
    stored = select(stories.c.number, stories.c.copy_group, stories.c.received, stories.c.event)
    made = 0
    for chunk in in_chunks(sorted(numbers), BATCH_STORIES):
        with database.writing() as connection:
            found = connection.execute(stored.where(stories.c.number.in_(chunk)).order_by(stories.c.number))
            linked = [Linked(*row[:3], rows.unpack(row.event), row.number) for row in found]
            made += review(connection, linked, is_due)
            connection.execute(state.update().values(revision=state.c.revision + 1))
    return made
