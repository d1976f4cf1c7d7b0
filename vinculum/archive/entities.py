"""Find an entity in the archive by what a user calls it, and describe its coverage."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, exists, func, select, true, tuple_

from vinculum.archive import times, words
from vinculum.archive.database import in_chunks
from vinculum.archive.results import ArchivedEntity, Companion, Company, Timeline
from vinculum.archive.rows import storable
from vinculum.archive.schema import appearances, entities, mentions, stories
from vinculum.archive.word_index import Terms, WordIndex
from vinculum.names import fold, id_of_unknown
from vinculum.records import LABELS

COMPANY_STORIES = 100
_STORIES_READ_FOR_A_NAME = 100
_TITLES_READ_FOR_A_HINT = 20_000
_WIKIDATA_ID = re.compile(r"[Qq]\d+")
_CHART_DAYS = 30
_CHART_HOURS = 48


def find_entities(connection: Connection, name: str) -> list[ArchivedEntity]:
    """Those with this id, else this title or address, else the one that stories call so. The commonest first."""
    name, column = storable(name.strip()), entities.c
    if found := _entities(connection, column.entity_id == name):
        return found
    titled = func.lower(column.title) == func.lower(name.replace("_", " "))
    found = _entities(
        connection, column.qid == name.upper() if _WIKIDATA_ID.fullmatch(name) else titled | (column.url == name)
    )
    if known := [entity for entity in found if entity.known]:
        return known
    # A stray unlinked "Merkel" must not hide the entity that the name usually means.
    called = _entities(connection, column.entity_id.in_(_usually_meant(connection, name)))
    return called if called and (called[0].known or not found) else found


def not_found(connection: Connection, name: str) -> str:
    """A message for a name that `find_entities` cannot place."""
    commonest = select(entities.c.title).order_by(entities.c.stories.desc()).limit(_TITLES_READ_FOR_A_HINT)
    titles = {title.casefold(): title for title in connection.scalars(commonest)}
    near = [repr(titles[title]) for title in difflib.get_close_matches(name[:200].casefold(), titles, cutoff=0.75)]
    return f"no story in the archive has {name!r}" + (f"; did you mean {' or '.join(near)}?" if near else "")


def entities_by_id(connection: Connection, keys: Iterable[str]) -> dict[str, ArchivedEntity]:
    found = (_entities(connection, entities.c.entity_id.in_(chunk)) for chunk in in_chunks(keys))
    return {key: entity for chunk in found for entity in chunk for key in entity.ids}


def counted_for(entity_id: Any) -> ColumnElement[bool]:
    """The appearances that count for an entity, which its index holds in order of time."""
    return and_(appearances.c.entity_id == entity_id, appearances.c.counted == true())


def count_for(connection: Connection, entity: ArchivedEntity, since: int | None, until: int | None) -> int:
    return connection.execute(select(func.count()).where(_counted_within(entity, since, until))).scalar_one()


def company_of(connection: Connection, entity: ArchivedEntity, since: int | None, until: int, limit: int) -> Company:
    story, other = appearances.c.story, appearances.c.entity_id
    latest = select(story).where(_counted_within(entity, since, until))
    numbers = connection.scalars(latest.order_by(story.desc()).limit(COMPANY_STORIES)).all()
    shared = select(other, func.count()).where(story.in_(numbers), other.not_in(entity.ids)).group_by(other)
    most = connection.execute(
        shared.order_by(func.count().desc(), func.sum(appearances.c.salience).desc()).limit(limit)
    ).all()
    found = entities_by_id(connection, [key for key, _ in most])
    companions = {found[key].entity_id: Companion(found[key], count) for key, count in most}
    for companion in companions.values():
        if companion.entity.other_ids:
            together = select(func.count(story.distinct())).where(story.in_(numbers), other.in_(companion.entity.ids))
            companion.stories = connection.execute(together).scalar_one()
    return Company(entity, len(numbers), sorted(companions.values(), key=lambda companion: -companion.stories))


def timeline_of(connection: Connection, entity: ArchivedEntity, utc_offset: int) -> Timeline:
    """By day up to its latest story, or by hour if all its stories are that close. `utc_offset` is in milliseconds."""
    story, its = appearances.c.story, _counted_once(entity)
    first, last = (
        (connection.scalar(select(story).where(its).order_by(end).limit(1)) or 0) // times.SERIALS
        for end in (story, story.desc())
    )
    width, bins = (
        (times.HOUR, _CHART_HOURS) if last - first < (_CHART_HOURS - 1) * times.HOUR else (times.DAY, _CHART_DAYS)
    )
    start = ((last + utc_offset) // width + 1 - bins) * width - utc_offset
    lowest = times.first_number(start)
    bin_number = ((story - lowest) // (width * times.SERIALS)).label("bin")
    found = connection.execute(select(bin_number, func.count()).where(its, story >= lowest).group_by("bin"))
    counts = dict(found.all())
    return Timeline(times.as_datetime(start), width // times.HOUR, [counts.get(number, 0) for number in range(bins)])


def _counted_once(entity: ArchivedEntity) -> ColumnElement[bool]:
    """Each id counts once in a group of copies, so of a name with several, only the first to appear there counts."""
    if not entity.other_ids:
        return counted_for(entity.entity_id)
    this, earlier, own, copy = appearances.c, appearances.alias().c, stories.alias().c, stories.alias().c
    in_its_group = and_(own.number == this.story, copy.copy_group == own.copy_group, earlier.story == copy.number)
    is_earlier = tuple_(earlier.story, earlier.entity_id) < tuple_(this.story, this.entity_id)
    has_earlier = exists().where(in_its_group, earlier.entity_id.in_(entity.ids), is_earlier).correlate(appearances)
    return and_(this.entity_id.in_(entity.ids), this.counted == true(), ~has_earlier)


def _counted_within(entity: ArchivedEntity, since: int | None, until: int | None) -> ColumnElement[bool]:
    its, story = _counted_once(entity), appearances.c.story
    before = its if until is None else and_(its, story < times.first_number(until))
    return before if since is None else and_(before, story >= times.first_number(since))


def _usually_meant(connection: Connection, name: str) -> list[str]:
    if not (phrase := words.plain(name[:200]).lower().split()):
        return []
    index = WordIndex(connection)
    latest = select(index.story).where(index.has(Terms([phrase]))).order_by(index.story.desc())
    numbers = connection.scalars(latest.limit(_STORIES_READ_FOR_A_NAME)).all()
    theirs = select(mentions.c.text, mentions.c.entity_id).where(
        mentions.c.story.in_(numbers), mentions.c.role.is_(None)
    )
    folded = fold(name)
    meant = Counter(key for text, key in connection.execute(theirs) if key and fold(text) == folded)
    return [key for key, _ in meant.most_common(1)]


def _entities(connection: Connection, which: ColumnElement[bool]) -> list[ArchivedEntity]:
    """The commonest first. An unknown name is one entity, though its coarse type, and so its id, may waver."""
    found = _rows(connection, which)
    possible = {entity.entity_id: _possible_ids(entity) for entity in found}
    stored = {entity.entity_id: entity for entity in found}
    for chunk in in_chunks({key for keys in possible.values() for key in keys} - stored.keys()):
        stored |= {entity.entity_id: entity for entity in _rows(connection, entities.c.entity_id.in_(chunk))}
    names = ([stored[key] for key in keys if key in stored] for keys in dict.fromkeys(possible.values()))
    return sorted((_as_one(connection, name) for name in names), key=lambda entity: -entity.stories)


def _possible_ids(entity: ArchivedEntity) -> tuple[str, ...]:
    by_type = () if entity.known else tuple(id_of_unknown(entity.title, label) for label in LABELS)
    return by_type if entity.entity_id in by_type else (entity.entity_id,)


def _as_one(connection: Connection, namesakes: list[ArchivedEntity]) -> ArchivedEntity:
    commonest, *others = sorted(namesakes, key=lambda entity: -entity.stories)
    if others:
        commonest.other_ids = [entity.entity_id for entity in others]
        commonest.stories = count_for(connection, commonest, None, None)
    return commonest


def _rows(connection: Connection, which: ColumnElement[bool]) -> list[ArchivedEntity]:
    return list(map(_entity, connection.execute(select(entities).where(which).order_by(entities.c.stories.desc()))))


def _entity(row: Row[Any]) -> ArchivedEntity:
    return ArchivedEntity(row.entity_id, row.title, row.known, row.qid, row.url, row.types.split(), row.stories)
