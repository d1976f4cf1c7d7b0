"""Turn a build's tables into the keys and values of a snapshot, in key order."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

import msgspec
import numpy as np

from vinculum.kb.entries import (
    ENTITY_PREFIX,
    IN_LINK_SAMPLE,
    MAX_ENTRIES,
    NAME_PREFIX,
    REFERENCE_PREFIX,
    EntityEntry,
    NameEntry,
)
from vinculum.kb.facts import numbered_facts
from vinculum.kb.hubs import Hubs
from vinculum.kb.priors import weigh
from vinculum.kb.tables import execute
from vinculum.kb.workspace import Workspace

LONGEST_DESCRIPTION = 200
_MAX_RELATED = 100
_MAX_SPELLINGS = 4
_LINKS_AT_ONCE = 10_000_000

Pairs = Iterator[tuple[bytes, bytes]]
_encode = msgspec.msgpack.Encoder().encode


def entity_pairs(work: Workspace) -> Pairs:
    rows = work.rows(f"""
        SELECT e.title, qid, left(coalesce(description, ''), {LONGEST_DESCRIPTION}), coalesce(p.types, '')
        FROM entities e JOIN profiles p USING (id) ORDER BY id
    """)
    # An entity keeps its best-known objects, as those are the likeliest to share a story with it.
    objects_by_fame = work.rows("""
        SELECT r.id, object FROM relations r JOIN profiles p ON p.title = object ORDER BY r.id, fame DESC, object
    """)
    relations = groupby(objects_by_fame, itemgetter(0))
    subject, objects = next(relations, (-1, iter(())))
    hubs, all_facts = Hubs(work), numbered_facts(work)
    described, next_facts = next(all_facts, (-1, None))
    for number, (row, (degree, sample, overlaps)) in enumerate(zip(rows, _in_links(work, hubs), strict=True)):
        related, facts = [], None
        if described == number:
            facts = next_facts
            described, next_facts = next(all_facts, (-1, None))
        if subject == number:
            related = [title for _, title in objects][:_MAX_RELATED]
            subject, objects = next(relations, (-1, iter(())))
        title, qid, description, types = row
        hub = hubs.numbers.get(number, 0)
        entry = EntityEntry(qid, description, types, degree, sample, related, overlaps, facts, hub)
        yield ENTITY_PREFIX + title.encode(), _encode(entry)


def _in_links(work: Workspace, hubs: Hubs) -> Iterator[tuple[int, bytes, bytes]]:
    """Each entity's number of linking pages, its sample of them and its hubs. Links are read a range at a time."""
    entities = work.value("SELECT count(*) FROM entities")
    step = entities // (work.value("SELECT count(*) FROM links") // _LINKS_AT_ONCE + 1) + 1
    for first in range(0, entities, step):
        last = min(first + step, entities)
        query = f"SELECT (id::UBIGINT << 32) | page AS link FROM links WHERE id >= {first} AND id < {last}"
        links = np.sort(np.asarray(execute(work.db, query).fetchnumpy()["link"], dtype=np.uint64))
        links = np.concatenate([links[:1], links[1:][links[1:] != links[:-1]]])
        bounds = np.searchsorted(links, np.arange(first, last + 1, dtype=np.uint64) << np.uint64(32))
        pages = links.astype("<u4")
        packed = pages.tobytes()
        for (start, end), overlaps in zip(pairwise(bounds.tolist()), hubs.shared(pages, bounds), strict=True):
            yield end - start, packed[4 * start : 4 * min(end, start + IN_LINK_SAMPLE)], overlaps


def name_pairs(work: Workspace) -> Pairs:
    work.run("""
        CREATE TABLE names AS SELECT name, id, source, if(count > 0 OR web > 0, spelling, NULL) AS spelling, count, web
        FROM evidence JOIN targets USING (title);
        INSERT INTO names SELECT name, id, source, NULL, 0, 0 FROM derived UNION ALL SELECT *, 0 FROM ticker_names
    """)
    for name, entries in entries_by_name(work):
        yield NAME_PREFIX + name.encode(), _encode(entries)


def entries_by_name(work: Workspace, condition: str = "true") -> Iterator[tuple[str, list[NameEntry]]]:
    """For the names that meet a condition in SQL, in order."""
    rows = work.rows(f"""
        SELECT name, title, coalesce(types, ''), fame, source, spelling, count, web::DOUBLE
        FROM names JOIN profiles USING (id) WHERE {condition}
        ORDER BY name, id, count DESC, length(spelling), spelling, web
    """)
    for name, group in groupby(rows, itemgetter(0)):
        entries: list[NameEntry] = []
        for _, title, types, fame, source, spelling, count, web in group:
            if not entries or entries[-1].key != title:
                entries.append(NameEntry(title, types, fame, 0, []))
            entries[-1].sources |= source
            if spelling:
                _add_spelling(entries[-1].spellings, spelling, count, web)
        if len(entries) > MAX_ENTRIES:
            best = {candidate.key for candidate in weigh("", entries, MAX_ENTRIES).candidates}
            entries = [entry for entry in entries if entry.key in best]
        yield name, entries


def _add_spelling(spellings: list[tuple[str, int, float]], spelling: str, count: int, web: float) -> None:
    for index, (known, known_count, known_web) in enumerate(spellings):
        if known == spelling:
            spellings[index] = (known, known_count + count, min(1.0, known_web + web))
            return
    if len(spellings) < _MAX_SPELLINGS:
        spellings.append((spelling, count, web))


def reference_pairs(work: Workspace) -> Pairs:
    """Old titles and Wikidata ids, each to today's title."""
    rows = work.rows("""
        SELECT reference, title FROM (
            SELECT t.title AS reference, e.title, 0 AS rank FROM targets t JOIN entities e USING (id)
            WHERE t.title <> e.title
            UNION ALL SELECT qid, title, -1 - fame FROM entities JOIN (SELECT id, fame FROM profiles) USING (id)
            WHERE qid IS NOT NULL
        ) ORDER BY reference, rank, title
    """)
    for reference, group in groupby(rows, itemgetter(0)):
        yield REFERENCE_PREFIX + reference.encode(), next(group)[1].encode()
