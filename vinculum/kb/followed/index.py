"""Find pages in their blocks, through one sorted array of every term's hash and place."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vinculum.kb.followed.blocks import TERM_BYTES, Block, open_page, term_hash, unpack
from vinculum.kb.followed.pages import Page

# The latest terms have a small array of their own, so that a change does not sort all the others.
_MOST_RECENT_TERMS = 50_000
_UNPACKED_BLOCKS = 8
_TERM = np.dtype([("hash", "<u4"), ("place", "u1")])
# A posting is a term's hash, a block's number and a page's place in that block.
_HASH_SHIFT, _NUMBER_SHIFT = 32, 8

Postings = NDArray[np.uint64]


class PageIndex:
    def __init__(self) -> None:
        self._blocks: dict[int, bytes] = {}
        self._unsorted: dict[int, bytes] = {}
        # The postings of a replaced block stay, and lead to the wrong page or to none.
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
        if len(self._recent) + sum(map(len, added.values())) // TERM_BYTES <= _MOST_RECENT_TERMS:
            self._recent = np.unique(_with_blocks(self._recent, added))
        else:
            self._settled = _with_blocks(np.concatenate([self._settled, self._recent[self._is_new()]]), added)
            self._settled.sort()
            self._recent = np.empty(0, np.uint64)

    def find(self, term: str) -> Iterator[tuple[int, Page]]:
        """Every page with this term, and perhaps others, each with the number of its block."""
        self.sort()
        least, found = term_hash(term) << _HASH_SHIFT, set()
        for postings in (self._settled.data, self._recent.data):
            at = bisect_left(postings, least)
            while at < len(postings) and (position := postings[at] - least) >> _HASH_SHIFT == 0:
                found.add(divmod(position, 1 << _NUMBER_SHIFT))
                at += 1
        for number, place in sorted(found):
            pages = self._unpack(self._blocks[number]) if number in self._blocks else []
            if place < len(pages) and (page := open_page(pages[place])):
                yield number, page

    def _is_new(self) -> NDArray[np.bool_]:
        """For each recent posting. A block that is written again repeats nearly all of its own."""
        return np.searchsorted(self._settled, self._recent) == np.searchsorted(self._settled, self._recent, "right")


def _with_blocks(postings: Postings, terms_by_block: dict[int, bytes]) -> Postings:
    """Empties `terms_by_block` as it goes, so that no term is held twice."""
    grown = np.empty(len(postings) + sum(map(len, terms_by_block.values())) // TERM_BYTES, np.uint64)
    grown[: (end := len(postings))] = postings
    while terms_by_block:
        number, packed = terms_by_block.popitem()
        terms = np.frombuffer(packed, _TERM)
        hashes = terms["hash"].astype(np.uint64) << _HASH_SHIFT
        grown[end : (end := end + len(terms))] = hashes | number << _NUMBER_SHIFT | terms["place"]
    return grown
