"""Keep the facts of the archive's entities, as the last story that had any gave them."""

from collections import defaultdict
from collections.abc import Collection

import msgspec
from msgspec.structs import astuple
from sqlalchemy import Connection, select

from vinculum.archive.database import in_chunks, insert_rows
from vinculum.archive.rows import Appearance, Row, as_entity_key, storable
from vinculum.archive.schema import facts, tickers
from vinculum.records import Facts

_NO_FACTS = Facts()


def save_facts(connection: Connection, seen: dict[str, Appearance]) -> None:
    """Facts seldom change, so only those that did are written."""
    for keys in in_chunks(seen):
        rows = {key: _row(key, seen[key]) for key in keys}
        stored = {row[0]: tuple(row) for row in connection.execute(select(facts).where(facts.c.entity_id.in_(keys)))}
        if changed := [key for key in keys if rows[key] != stored.get(key)]:
            remove_facts(connection, changed)
            insert_rows(connection, facts, [rows[key] for key in changed])
            insert_rows(connection, tickers, [(each, key) for key in changed for each in _tickers(seen[key])])


def remove_facts(connection: Connection, keys: Collection[str]) -> None:
    for table in (facts, tickers):
        connection.execute(table.delete().where(table.c.entity_id.in_(keys)))


def subsidiaries(connection: Connection) -> dict[str, list[str]]:
    """For each id that a stored mention had in its `parents`, the ids below it."""
    below = defaultdict(list)
    listed = select(facts.c.entity_id, facts.c.parents).where(facts.c.parents.is_not(None))
    for key, parents in connection.execute(listed):
        for parent in msgspec.json.decode(parents):
            below[as_entity_key(parent)].append(key)
    return below


def _tickers(seen: Appearance) -> list[str]:
    return list(dict.fromkeys(map(as_entity_key, (seen.facts or _NO_FACTS).tickers)))


def _row(key: str, seen: Appearance) -> Row:
    description, _, *rest = astuple(seen.facts or _NO_FACTS)
    parents = msgspec.json.encode(seen.mention.parents).decode() if seen.mention.parents else None
    cells = (key, description or None, " ".join(_tickers(seen)) or None, *rest, parents)
    return tuple(storable(cell) if isinstance(cell, str) else cell for cell in cells)
