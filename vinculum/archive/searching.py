"""Find stories, newest first."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, exists, func, select

from vinculum.archive import rows, times, words
from vinculum.archive.entities import find_entities
from vinculum.archive.results import ArchivedStory
from vinculum.archive.schema import earlier_versions, stories
from vinculum.archive.word_index import Terms, WordIndex
from vinculum.errors import VinculumError
from vinculum.records import Event

MAX_QUERY_CHARACTERS = 500
_PAST_EVERY_NUMBER = 2**63 - 1
_STORIES_TRIED_A_PLACE = 25
_NOTHING = Terms([[words.tag("entity", "")]])
_STORY = (stories.c.number, stories.c.time, stories.c.copy_group, stories.c.versions, stories.c.event)


@dataclass(frozen=True)
class Query:
    """Each field is described at `Archive.search`. Times are in epoch milliseconds."""

    words: str = ""
    entities: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    source: str = ""
    since: int | None = None
    until: int | None = None
    fold_copies: bool = False


def terms_of(connection: Connection, query: Query) -> Terms:
    if len(query.words) + len(query.source) > MAX_QUERY_CHARACTERS:
        raise VinculumError(f"a search takes at most {MAX_QUERY_CHARACTERS} characters")
    phrases, source = words.query_phrases(query.words), words.source_phrase(query.source)
    entities = [key for name in query.entities for found in find_entities(connection, name) for key in found.ids]
    choices = [[words.tag("entity", key) for key in entities], [words.tag("type", it) for it in _labels(query.types)]]
    # A condition that nothing could meet must not be dropped.
    if (query.words.strip() and not phrases) or (query.source and not source) or (query.entities and not entities):
        return _NOTHING
    return Terms(list(filter(None, [*phrases, source])), list(filter(None, choices)))


def find_stories(
    connection: Connection, query: Query, terms: Terms, before: int | None, limit: int
) -> list[ArchivedStory]:
    """One page. `before` is the number of the last story of the page before."""
    found = select(*_STORY)
    number: ColumnElement[int] = stories.c.number
    if terms:
        index = WordIndex(connection)
        # Ordered by the index's own key, the search ends as soon as the page is full.
        number = index.story
        found = found.select_from(index.table.join(stories, stories.c.number == number)).where(index.has(terms))
    if query.fold_copies:
        found = found.where(stories.c.counted | ~_earlier_copy_has(connection, terms) if terms else stories.c.counted)
    # SQLite's word index uses only one upper bound.
    until = None if query.until is None else times.first_number(query.until)
    end = min((end for end in (before, until) if end is not None), default=_PAST_EVERY_NUMBER)
    first = -_PAST_EVERY_NUMBER if query.since is None else times.first_number(query.since)

    def page(key: ColumnElement[int], first: int) -> list[ArchivedStory]:
        return _stories(connection, found.where(key >= first, key < end).order_by(key.desc()).limit(limit))

    if not terms or connection.dialect.name == "sqlite":
        return page(number, first)
    # PostgreSQL's word index has no order, and its planner may read every story in turn to find a rare word. So try
    # the latest stories, where a common word fills the page, and then leave it no way but the word index.
    latest = select(stories.c.number).where(stories.c.number < end).order_by(stories.c.number.desc())
    recent = connection.scalar(latest.offset(_STORIES_TRIED_A_PLACE * limit).limit(1))
    if recent is None or recent <= first:
        return page(number, first)
    if len(full := page(number, recent)) == limit:
        return full
    return page(number + 0, first)


def find_story(connection: Connection, story_id: str | int) -> ArchivedStory | None:
    return next(iter(_stories(connection, select(*_STORY).where(stories.c.id == rows.story_key(story_id)))), None)


def earlier_versions_of(connection: Connection, story_id: str | int) -> list[Event]:
    column = earlier_versions.c
    found = select(column.event).where(column.id == rows.story_key(story_id))
    in_order = found.order_by(column.received, column.origin_partition, column.origin_offset)
    return [rows.unpack(packed) for packed in connection.scalars(in_order)]


def copies_of(connection: Connection, story: ArchivedStory, limit: int) -> list[ArchivedStory]:
    others = select(*_STORY).where(stories.c.copy_group == story.copy_group, stories.c.number != story.number)
    return _stories(connection, others.order_by(stories.c.number).limit(limit))


def group_sizes(connection: Connection, groups: Iterable[int]) -> dict[int, int]:
    group = stories.c.copy_group
    return dict(connection.execute(select(group, func.count()).where(group.in_(groups)).group_by(group)).all())


def _earlier_copy_has(connection: Connection, terms: Terms) -> ColumnElement[bool]:
    earlier, index = stories.alias("earlier"), WordIndex(connection, "earlier_words")
    it_matches = exists().where(index.story == earlier.c.number, index.has(terms)).correlate(earlier)
    return exists().where(earlier.c.copy_group == stories.c.copy_group, earlier.c.number < stories.c.number, it_matches)


def _labels(types: tuple[str, ...]) -> list[str]:
    if not types:
        return []
    from vinculum.streaming import EventFilter

    return sorted(EventFilter(types=types).types)


def _stories(connection: Connection, found: Select[Any]) -> list[ArchivedStory]:
    return list(map(_story, connection.execute(found)))


def _story(row: Row[Any]) -> ArchivedStory:
    return ArchivedStory(row.number, times.as_datetime(row.time), row.copy_group, row.versions, rows.unpack(row.event))
