"""Weigh the names that have many meanings while a snapshot is built, so that a look-up of one does no arithmetic."""

from collections import Counter

import msgspec

from vinculum.kb.contents import Pairs, entries_by_name
from vinculum.kb.entries import LEAST_WEIGHED_BYTES, UNLISTED_SPELLING, WEIGHED_PREFIX, NameEntry
from vinculum.kb.priors import weigh
from vinculum.kb.workspace import Workspace
from vinculum.records import Name

_LEAST_MEANINGS = 3
_MOST_SPELLINGS = 3


def weighed_pairs(work: Workspace) -> Pairs:
    """Needs the table of names."""
    ambiguous = f"name IN (SELECT name FROM names GROUP BY name HAVING count(DISTINCT id) >= {_LEAST_MEANINGS})"
    for name, entries in entries_by_name(work, ambiguous):
        if len(msgspec.msgpack.encode(entries)) >= LEAST_WEIGHED_BYTES:
            yield WEIGHED_PREFIX + name.encode(), msgspec.msgpack.encode(_by_spelling(entries))


def _by_spelling(entries: list[NameEntry]) -> dict[str, Name | None]:
    """A rare spelling has None, and is weighed when it is met."""
    uses: Counter[str] = Counter()
    for entry in entries:
        for spelling, count, _ in entry.spellings:
            uses[spelling] += count
    usual = [spelling for spelling, _ in uses.most_common(_MOST_SPELLINGS)]
    return dict.fromkeys(uses) | {spelling: weigh(spelling, entries) for spelling in [*usual, UNLISTED_SPELLING]}
