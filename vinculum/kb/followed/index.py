"""Find pages in their blocks, through one sorted array of every term's hash and block."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vinculum.kb.followed.blocks import Block, term_hash, unpack
from vinculum.kb.followed.pages import Page

# The latest terms have a small array of their own, so that a change does not sort all the others.
_MOST_RECENT_TERMS = 50_000
_UNPACKED_BLOCKS = 16
_NUMBER_BITS = 32

Postings = NDArray[np.uint64]


class PageIndex:
    """Pages from before `retired_before` are left out, since the snapshot holds them."""

    def __init__(self, retired_before: float = 0) -> None:
        self._retired_before = retired_before
        self._blocks: dict[int, bytes] = {}
        self._unsorted: dict[int, bytes] = {}
        # A posting is a term's hash and then a block's number. That of a replaced block stays, and finds nothing.
        self._settled = self._recent = np.empty(0, np.uint64)
        self._unpack = lru_cache(_UNPACKED_BLOCKS)(unpack)

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def put(self, number: int, block: Block | None) -> None:
        if block is None:
            self._blocks.pop(number, None)
            self._unsorted.pop(number, None)
        else:
            self._blocks[number], self._unsorted[number] = block.pages, block.terms

    def sort(self) -> None:
        """Make the latest blocks searchable, in less memory. A search does this if it must."""
        if not self._unsorted:
            return
        added, self._unsorted = self._unsorted, {}
        if len(self._recent) + sum(map(len, added.values())) // 4 <= _MOST_RECENT_TERMS:
            self._recent = np.unique(_with_blocks(self._recent, added))
        else:
            self._settled = _with_blocks(np.concatenate([self._settled, self._recent]), added)
            self._settled.sort()
            self._recent = np.empty(0, np.uint64)

    def numbers(self, term: str) -> list[int]:
        """The blocks that may have a page with this term, in order."""
        self.sort()
        least, found = term_hash(term) << _NUMBER_BITS, set()
        for postings in (self._settled.data, self._recent.data):
            place = bisect_left(postings, least)
            while place < len(postings) and (number := postings[place] - least) >> _NUMBER_BITS == 0:
                found.add(number)
                place += 1
        return sorted(found)

    def pages_in(self, number: int) -> list[Page]:
        if (packed := self._blocks.get(number)) is None:
            return []
        return [page for page in self._unpack(packed) if page.time >= self._retired_before]

    def near(self, term: str) -> Iterator[Page]:
        """Every page with this term, among the others of their blocks."""
        for number in self.numbers(term):
            yield from self.pages_in(number)


def _with_blocks(postings: Postings, terms_by_block: dict[int, bytes]) -> Postings:
    """Empties `terms_by_block` as it goes, so that no term is held twice."""
    grown = np.empty(len(postings) + sum(map(len, terms_by_block.values())) // 4, np.uint64)
    grown[: (end := len(postings))] = postings
    while terms_by_block:
        number, terms = terms_by_block.popitem()
        hashes = np.frombuffer(terms, "<u4").astype(np.uint64)
        grown[end : (end := end + len(hashes))] = hashes << np.uint64(_NUMBER_BITS) | np.uint64(number)
    return grown
