"""Find pages in their blocks, through one sorted array of every term's hash and place."""

import threading
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vinculum.kb.followed.blocks import Block, open_page, term_hash, unpack
from vinculum.kb.followed.pages import Page

# The latest terms have a small array of their own, so that a change does not sort all the others.
_MOST_RECENT_TERMS = 50_000
_UNPACKED_BLOCKS = 8
_TERM = np.dtype([("hash", "<u4"), ("place", "u1")])
# A posting is a term's hash, a block's number and a page's place in that block.
_HASH_SHIFT, _NUMBER_SHIFT = 32, 8


class PageIndex:
    def __init__(self) -> None:
        self._blocks: dict[int, bytes] = {}
        # The postings of a replaced block stay, and lead to the wrong page or to none.
        self._settled, self._recent = array("Q"), array("Q")
        self._is_sorted = True
        # Even a search may sort.
        self._lock = threading.Lock()
        self._unpack = lru_cache(_UNPACKED_BLOCKS)(unpack)

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def put(self, number: int, block: Block | None) -> None:
        if block is None:
            self._blocks.pop(number, None)
            return
        terms = np.frombuffer(block.terms, _TERM)
        postings = terms["hash"].astype(np.uint64) << _HASH_SHIFT | number << _NUMBER_SHIFT | terms["place"]
        with self._lock:
            self._blocks[number], self._is_sorted = block.pages, False
            self._recent.frombytes(postings.tobytes())
            if len(self._recent) > _MOST_RECENT_TERMS:
                self._settle()

    def find(self, term: str) -> Iterator[tuple[int, Page]]:
        """Every page with this term, and perhaps others, each with the number of its block."""
        least, found = term_hash(term) << _HASH_SHIFT, set()
        with self._lock:
            if not self._is_sorted:
                _as_numpy(self._recent).sort()
                self._is_sorted = True
            for postings in (self._settled, self._recent):
                at = bisect_left(postings, least)
                while at < len(postings) and (position := postings[at] - least) >> _HASH_SHIFT == 0:
                    found.add(divmod(position, 1 << _NUMBER_SHIFT))
                    at += 1
        for number, place in sorted(found):
            pages = self._unpack(packed) if (packed := self._blocks.get(number)) else []
            if place < len(pages) and (page := open_page(pages[place])):
                yield number, page

    def _settle(self) -> None:
        """In place, since a copy would double the index. A block that comes again repeats most of its postings."""
        recent, self._recent = np.sort(_as_numpy(self._recent)), array("Q")
        is_new = _as_numpy(self._settled).searchsorted(recent) == _as_numpy(self._settled).searchsorted(recent, "right")
        is_new[1:] &= recent[1:] != recent[:-1]
        self._settled.frombytes(recent[is_new].tobytes())
        # This kind merges the two runs that are already in order.
        _as_numpy(self._settled).sort(kind="stable")


def _as_numpy(postings: "array[int]") -> NDArray[np.uint64]:
    return np.frombuffer(postings, np.uint64)
