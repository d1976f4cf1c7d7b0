"""The pages that entities share with hubs. A hub's sample is too thin to show them, so the build counts them."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vinculum.kb.entries import IN_LINK_SAMPLE, SHARED_WITH_HUB
from vinculum.kb.tables import execute
from vinculum.kb.workspace import Workspace

_MOST_HUBS = 4096
# This many of an entity's in-links are checked against all the in-links of every hub.
_PROBES = 64
_HUBS_KEPT = 16
# One page in common is mostly chance.
_LEAST_SHARED = 2
_MATCHES_AT_ONCE = 4_000_000
_HUB_BITS = 16

Numbers = NDArray[np.int64]


class Hubs:
    """The entities with the most in-links, numbered from 1, and the hubs that each page links to."""

    def __init__(self, work: Workspace) -> None:
        work.run(f"""
            CREATE TABLE hubs AS SELECT id, row_number() OVER (ORDER BY n DESC, id) AS hub FROM in_links
            WHERE n > {IN_LINK_SAMPLE} ORDER BY hub LIMIT {_MOST_HUBS}
        """)
        self.numbers: dict[int, int] = dict(work.rows("SELECT id, hub FROM hubs"))
        self._degrees = np.zeros(len(self.numbers) + 1, np.int64)
        # The hash of the last page in each hub's own sample.
        self._sampled_to = np.zeros(len(self.numbers) + 1, np.int64)
        # A sixteenth of the pages at a time, to bound memory.
        parts = [self._read(work, part) for part in range(16)]
        self._pages, sizes, self._hubs = (np.concatenate(column) for column in zip(*parts, strict=True))
        self._bounds = np.concatenate([[0], sizes.cumsum()])

    def _read(self, work: Workspace, part: int) -> tuple[Numbers, Numbers, NDArray[np.uint16]]:
        query = f"SELECT (page::BIGINT << {_HUB_BITS}) | hub AS link FROM links JOIN hubs USING (id)"
        found = execute(work.db, f"{query} WHERE page >> 28 = {part}").fetchnumpy()["link"]
        links, _ = _counted(np.asarray(found, np.int64))
        pages, hubs = links >> _HUB_BITS, links.astype(np.uint16)
        counts = np.bincount(hubs, minlength=len(self._degrees))
        for hub in np.flatnonzero((self._degrees < IN_LINK_SAMPLE) & (self._degrees + counts >= IN_LINK_SAMPLE)):
            self._sampled_to[hub] = pages[hubs == hub][IN_LINK_SAMPLE - 1 - self._degrees[hub]]
        self._degrees += counts
        return *_counted(pages), hubs

    def shared(self, pages: NDArray[np.uint32], bounds: Numbers) -> list[bytes]:
        """For each entity, its EntityEntry.hub_overlaps. Its in-links are sorted, and lie between two of `bounds`."""
        degrees = np.diff(bounds)
        if not self.numbers:
            return [b""] * len(degrees)
        probed = np.minimum(degrees, _PROBES) * (degrees >= _LEAST_SHARED)
        probes = pages[_ranges(bounds[:-1], probed)].astype(np.int64)
        places = np.searchsorted(self._pages, probes).clip(max=len(self._pages) - 1)
        sizes = (self._bounds[places + 1] - self._bounds[places]) * (self._pages[places] == probes)
        firsts = np.concatenate([[0], probed.cumsum()])
        matches_before = np.concatenate([[0], sizes.cumsum()])[firsts]
        cuts = [0, *(np.flatnonzero(np.diff(matches_before[:-1] // _MATCHES_AT_ONCE)) + 1), len(degrees)]
        overlaps: list[bytes] = []
        for first, last in pairwise(cuts):
            some = slice(firsts[first], firsts[last])
            owners = np.repeat(np.repeat(np.arange(first, last), probed[first:last]), sizes[some])
            pairs, counts = _counted(owners << _HUB_BITS | self._hubs[_ranges(self._bounds[places[some]], sizes[some])])
            pairs, counts = pairs[counts >= _LEAST_SHARED], counts[counts >= _LEAST_SHARED]
            owners, hubs = pairs >> _HUB_BITS, pairs & (1 << _HUB_BITS) - 1
            # Where the hub's own sample reaches as far as the probes, it already tells as much.
            tells = (probes[firsts[owners + 1] - 1] > self._sampled_to[hubs]) | (degrees[owners] <= _PROBES)
            tells &= self._degrees[hubs] > degrees[owners]
            owners, hubs, counts = owners[tells], hubs[tells], counts[tells]
            overlaps += self._closest(owners - first, hubs, counts * degrees[owners] / probed[owners], last - first)
        return overlaps

    def _closest(self, owners: Numbers, hubs: Numbers, shared: NDArray[np.float64], count: int) -> list[bytes]:
        """Each owner's best few hubs: those that give it the largest share of their own in-links."""
        order = np.lexsort((-shared / self._degrees[hubs], owners))
        sizes = np.bincount(owners, minlength=count)
        kept = order[_ranges(sizes.cumsum() - sizes, np.minimum(sizes, _HUBS_KEPT))]
        rows = np.empty(len(kept), SHARED_WITH_HUB)
        rows["hub"], rows["pages"] = hubs[kept], shared[kept].round().clip(max=np.iinfo(np.uint16).max)
        packed, ends = rows.tobytes(), np.minimum(sizes, _HUBS_KEPT).cumsum() * rows.itemsize
        return [packed[start:end] for start, end in pairwise([0, *ends.tolist()])]


def _counted(values: Numbers) -> tuple[Numbers, Numbers]:
    return np.unique(values, return_counts=True)


def _ranges(starts: Numbers, sizes: Numbers) -> Numbers:
    """All the numbers of these ranges, one range after another."""
    numbers: Numbers = np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
    return numbers
