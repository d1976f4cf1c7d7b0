"""How closely entities belong together: by the pages that link to them, and by their triples."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vinculum.kb.entries import IN_LINK_SAMPLE, SHARED_WITH_HUB
from vinculum.kb.knowledge import Entity

Numbers = NDArray[np.intp]

_PAGES = 2.0**32
# A sorted in-link is its group, its page, a bit that is set unless its entity is a right-hand one, and that entity.
_ENTITY_BITS = 15


class EntityPairs:
    """Pairs of entities, as indexes into `entities`. Each pair is in a group, and work grows with a group's square."""

    def __init__(self, entities: Sequence[Entity], groups: Numbers, left: Numbers, right: Numbers) -> None:
        count = len(entities)
        # A member is an entity in a group.
        lefts, rights = groups * count + left, groups * count + right
        numbers = np.zeros((groups.max(initial=0) + 1) * count, np.int32)
        numbers[lefts] = numbers[rights] = 1
        members = np.flatnonzero(numbers)
        numbers[members] = np.arange(len(members))
        self._members = [entities[number] for number in (members % count).tolist()]
        self._left, self._right = numbers[lefts].astype(np.intp), numbers[rights].astype(np.intp)
        self._group = np.unique(members // count, return_inverse=True)[1]
        sizes = np.bincount(self._group)
        self._firsts = sizes.cumsum() - sizes
        # Each group has a square of cells, with a row and a column for each of its members.
        self._column = np.arange(len(members)) - self._firsts[self._group]
        self._row = sizes[self._group].cumsum() - sizes[self._group]
        self._cells = int((sizes**2).sum())
        self._pair_cells = self._row[self._left] + self._column[self._right]
        self._mirror_cells = self._row[self._right] + self._column[self._left]

    def _either_way(self, cells: Numbers) -> Numbers:
        return self._both_ways(np.bincount(cells, minlength=self._cells))

    def _both_ways(self, counts: NDArray[np.integer]) -> Numbers:
        sums: Numbers = counts[self._pair_cells] + counts[self._mirror_cells]
        return sums

    def link_similarity(self, linking_pages: int) -> NDArray[np.float64]:
        """NGD for each pair of two entities: 1 − (log max − log shared) / (log pages − log min), within [0, 1].

        Every entity samples the same pages, those with the smallest hashes, so the overlap of two samples scales up to
        that of the whole sets. It is exact for entities with no more in-links than the sample holds. A hub's sample
        would miss the few pages that it shares with an obscure entity, so the build's count of those is used.
        """
        pages = np.frombuffer(b"".join([entity.in_links for entity in self._members]), "<u4")
        degrees = np.array([entity.in_degree for entity in self._members], np.intp)
        sizes = np.minimum(degrees, IN_LINK_SAMPLE)
        seen, hubs = np.ones(len(degrees)), degrees > IN_LINK_SAMPLE
        seen[hubs] = (pages[sizes.cumsum()[hubs] - 1] + 1.0) / _PAGES
        shared = self._count_shared(pages, sizes) / np.minimum(seen[self._left], seen[self._right])
        counted = self._shared_with_hubs()
        shared = np.minimum(np.where(counted, counted, shared), np.minimum(degrees[self._left], degrees[self._right]))
        logs = np.log(np.maximum(degrees, 1))
        smaller, larger = (
            np.minimum(logs[self._left], logs[self._right]),
            np.maximum(logs[self._left], logs[self._right]),
        )
        distance = (larger - np.log(np.maximum(shared, 1))) / np.maximum(math.log(linking_pages + 1) - smaller, 1e-6)
        similarity: NDArray[np.float64] = (1 - distance).clip(0, 1) * (shared > 0)
        return similarity

    def _shared_with_hubs(self) -> Numbers:
        """For each pair, the pages that the build found it to share, or 0."""
        packed = [entity.hub_overlaps for entity in self._members]
        overlaps = np.frombuffer(b"".join(packed), SHARED_WITH_HUB)
        owners = np.repeat(np.arange(len(packed)), np.fromiter(map(len, packed), np.intp) // overlaps.itemsize)
        numbers = np.array([entity.hub for entity in self._members], np.intp)
        # Each group's column for each hub. No row names hub 0, which stands for all the other members.
        columns = np.full(
            (len(self._firsts), max(numbers.max(initial=0), overlaps["hub"].max(initial=0)) + 1), -1, "i2"
        )
        columns[self._group, numbers] = self._column
        column = columns[self._group[owners], overlaps["hub"]]
        is_met = column >= 0
        counts = np.zeros(self._cells, np.uint16)
        counts[self._row[owners[is_met]] + column[is_met]] = overlaps["pages"][is_met]
        return self._both_ways(counts)

    def _count_shared(self, pages: NDArray[np.uint32], sizes: Numbers) -> Numbers:
        """The size of each pair's intersection, by one sort that brings the links of each page together."""
        is_left_only = np.ones(len(sizes), np.int64)
        is_left_only[self._right] = 0
        links = np.repeat(self._group << 48 | is_left_only << _ENTITY_BITS | self._column, sizes)
        links |= pages.astype(np.int64) << 16
        links.sort()
        # Most pages link to one entity of the group, and are dropped at once.
        repeats = np.flatnonzero((links[1:] ^ links[:-1]) < 1 << 16) + 1
        starts_run = np.diff(repeats, prepend=-1) > 1
        heads = np.maximum.accumulate(np.where(starts_run, repeats - 1, 0))
        # Each repeat pairs with the right-hand entities before it in its run, which come first.
        is_right = links[repeats - 1] & 1 << _ENTITY_BITS == 0
        counts = (np.maximum.accumulate(np.where(is_right, repeats, 0)) - heads).clip(0)
        partners = np.arange(counts.sum()) + np.repeat(heads - (counts.cumsum() - counts), counts)
        mask, repeated = (1 << _ENTITY_BITS) - 1, links[repeats]
        rows = self._row[self._firsts[repeated >> 48] + (repeated & mask)]
        return self._either_way(np.repeat(rows, counts) + (links[partners] & mask))

    def share_triples(self) -> NDArray[np.bool_]:
        """Whether a triple joins each pair, in either direction."""
        cells, rows = [], self._row.tolist()
        for first, last in pairwise([*self._firsts.tolist(), len(rows)]):
            members = self._members[first:last]
            columns = {entity.key: column for column, entity in enumerate(members)}
            keys = set(columns)
            cells += [
                row + columns[key]
                for row, each in zip(rows[first:last], members, strict=True)
                for key in each.related & keys
            ]
        return self._either_way(np.array(cells, np.intp)) > 0
