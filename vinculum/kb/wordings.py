"""List the entities' own names under their outlines, so that a name is found however it is worded."""

from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter

import msgspec

from vinculum.kb.contents import Pairs
from vinculum.kb.entries import COMMON, ITS_OWN_NAME, OUTLINE_PREFIX, Basis, OutlineEntry
from vinculum.kb.outlines import main_words, outline
from vinculum.kb.workspace import Workspace
from vinculum.names import fold, split_title

_MOST_WORDS = 8
_MOST_PER_OUTLINE = 16


def outline_pairs(work: Workspace) -> Pairs:
    """Needs the table of names."""
    columns = {"outline": "VARCHAR", "wording": "VARCHAR", "name": "VARCHAR", "fame": "DOUBLE"}
    work.load("wordings", columns, _lines(work))
    rows = work.rows("SELECT outline, wording, name FROM wordings ORDER BY outline, fame DESC, wording, name")
    for key, group in groupby(rows, itemgetter(0)):
        entries = [
            OutlineEntry(wording, name or "") for _, wording, name in islice(dict.fromkeys(group), _MOST_PER_OUTLINE)
        ]
        yield OUTLINE_PREFIX + key.encode(), msgspec.msgpack.encode(entries)


def _lines(work: Workspace) -> Iterator[str]:
    rows = work.rows(f"""
        SELECT name, source, title, coalesce(types, ''), fame FROM names JOIN profiles USING (id)
        WHERE source & {ITS_OWN_NAME} > 0 AND types IS DISTINCT FROM '{COMMON}' AND contains(name, ' ')
    """)
    for name, source, title, types, fame in rows:
        for wording, stands_for in _wordings(name, source, title, types):
            if 1 < len(words := main_words(wording)) <= _MOST_WORDS:
                yield f"{outline(words)}\t{wording}\t{stands_for}\t{fame}\n"


def _wordings(name: str, source: int, title: str, types: str) -> Iterator[tuple[str, str]]:
    yield name, ""
    if source & Basis.SHORT and (qualifier := split_title(title)[1]):
        # "Foreign Ministry" and "Turkey" lead to "Ministry of Foreign Affairs (Turkey)".
        yield f"{name} {fold(qualifier)}", fold(title)
    if "/person" in types and name.count(" ") == 2 and name == fold(split_title(title)[0]):
        given, middle, last = name.split()
        yield from ((wording, name) for wording in (f"{given} {last}", f"{middle} {last}"))
