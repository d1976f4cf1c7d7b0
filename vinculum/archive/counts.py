"""Keep the counts true as stories come and go. A group of copies counts once, and once for each entity in it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from vinculum.archive.database import in_chunks, insert_rows
from vinculum.archive.facts import remove_facts, save_facts
from vinculum.archive.rows import Appearance
from vinculum.archive.schema import appearances, entities, mentions, state, stories
from vinculum.archive.word_index import WordIndex

_UPDATE_ENTITY = (
    "ON CONFLICT (entity_id) DO UPDATE SET title = excluded.title, qid = excluded.qid, url = excluded.url,"
    " types = excluded.types, stories = entities.stories + excluded.stories"
)


class Counts:
    """Gathers one transaction's changes, and `save` writes them."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._groups = 0
        self._stories: Counter[str] = Counter()
        self._seen: dict[str, Appearance] = {}
        self._with_facts: dict[str, Appearance] = {}
        self._groups_to_recount: set[int] = set()

    def add(self, group: int, found: dict[str, Appearance], starts_group: bool) -> None:
        """Note a story whose rows were stored as counted if it starts its group, and as not counted otherwise."""
        self._seen |= found
        self._with_facts |= {key: seen for key, seen in found.items() if seen.facts or seen.mention.parents}
        if starts_group:
            self._groups += 1
            self._stories.update(found.keys())
        else:
            self._groups_to_recount.add(group)

    def remove(self, numbers: Sequence[int]) -> None:
        """Delete these stories, with their mentions, appearances and words."""
        execute = self._connection.execute
        for chunk in in_chunks(numbers):
            these, theirs = stories.c.number.in_(chunk), appearances.c.story.in_(chunk)
            for group, counted in execute(select(stories.c.copy_group, stories.c.counted).where(these)):
                self._groups -= counted
                self._groups_to_recount.add(group)
            self._stories.subtract(
                execute(select(appearances.c.entity_id).where(theirs, appearances.c.counted)).scalars()
            )
            execute(stories.delete().where(these))
            execute(appearances.delete().where(theirs))
            execute(mentions.delete().where(mentions.c.story.in_(chunk)))
            WordIndex(self._connection).remove(chunk)

    def save(self) -> None:
        execute = self._connection.execute
        for groups in in_chunks(self._groups_to_recount):
            self._recount_stories(groups)
            self._recount_appearances(groups)
        rows = [seen.entity_row(key, self._stories[key]) for key, seen in sorted(self._seen.items())]
        insert_rows(self._connection, entities, rows, _UPDATE_ENTITY)
        save_facts(self._connection, self._with_facts)
        if others := [{"key": key, "more": more} for key, more in self._stories.items() if key not in self._seen]:
            one = entities.c.entity_id == bindparam("key")
            execute(entities.update().where(one).values(stories=entities.c.stories + bindparam("more")), others)
        for keys in in_chunks(key for key, more in self._stories.items() if more < 0):
            gone = entities.c.entity_id.in_(keys), entities.c.stories == 0
            remove_facts(self._connection, execute(select(entities.c.entity_id).where(*gone)).scalars().all())
            execute(entities.delete().where(*gone))
        execute(state.update().values(revision=state.c.revision + 1, copy_groups=state.c.copy_groups + self._groups))

    def _recount_stories(self, groups: list[int]) -> None:
        members = select(stories.c.copy_group, stories.c.number, stories.c.counted)
        rows = self._connection.execute(members.where(stories.c.copy_group.in_(groups)))
        if flips := _flips(rows.all()):
            self._groups += sum(1 if counted else -1 for *_, counted in flips)
            self._connection.execute(
                stories.update().where(stories.c.number == bindparam("story")),
                [{"story": number, "counted": counted} for _, number, counted in flips],
            )

    def _recount_appearances(self, groups: list[int]) -> None:
        members = select(stories.c.copy_group, appearances.c.entity_id, appearances.c.story, appearances.c.counted)
        rows = self._connection.execute(
            members.where(stories.c.copy_group.in_(groups), appearances.c.story == stories.c.number)
        )
        if flips := _flips(rows.all()):
            for _, key, _, counted in flips:
                self._stories[key] += 1 if counted else -1
            one = (appearances.c.story == bindparam("number"), appearances.c.entity_id == bindparam("key"))
            self._connection.execute(
                appearances.update().where(*one),
                [{"number": number, "key": key, "counted": counted} for _, key, number, counted in flips],
            )


def _flips(rows: Sequence[Sequence[Any]]) -> list[tuple[Any, ...]]:
    """Each row is a key, a story's number and `counted`, which must be true for the first story of each key alone.

    Returns the rows in which it is wrong, put right.
    """
    flips, last_key = [], None
    for row in sorted(map(tuple, rows)):
        key, counted = row[:-2], row[-1]
        if counted != (key != last_key):
            flips.append((*row[:-1], not counted))
        last_key = key
    return flips
