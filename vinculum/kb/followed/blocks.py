"""Pages travel, and are held, in compressed blocks, so that a reader does no work for a page until it needs it."""

import logging
import struct
import zlib
from collections.abc import Sequence
from typing import Self

import msgspec
import zstandard

from vinculum.kb.followed.pages import Page, terms_of

BLOCK_FORMAT = 3
BLOCK_PREFIX = "wikipedia:"
PROGRESS_KEY = "wikipedia-progress"
PAGES_A_BLOCK = 256
_TERM = struct.Struct("<IB")
_MOST_BLOCKS = 2**24
_MOST_UNPACKED_BYTES = 4 << 20
_COMPRESSION_LEVEL = 15

_block_decoder = msgspec.json.Decoder(list[msgspec.Raw])
_page_decoder: msgspec.json.Decoder[Page] = msgspec.json.Decoder(Page)

log = logging.getLogger(__name__)


def term_hash(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))


class Block(msgspec.Struct, tag="wikipedia", tag_field="action"):
    """Changed pages of Wikipedia. A title is in one block, and a block replaces the last one with its number."""

    format: int
    number: int
    # The time of its latest page, in Unix seconds.
    latest: int
    # For each name, title and Wikidata id in it: its CRC-32, little-endian, and a byte with its page's place.
    terms: bytes
    # JSON, compressed with Zstandard. That is smaller than MessagePack would be.
    pages: bytes

    @classmethod
    def of(cls, number: int, pages: Sequence[Page]) -> Self:
        placed = ((place, term) for place, page in enumerate(pages) for term in sorted(terms_of(page)))
        terms = b"".join(_TERM.pack(term_hash(term), place) for place, term in placed)
        packed = zstandard.compress(msgspec.json.encode(pages), _COMPRESSION_LEVEL)
        return cls(BLOCK_FORMAT, number, max(page.time for page in pages), terms, packed)

    def __post_init__(self) -> None:
        if len(self.terms) % _TERM.size or not 0 <= self.number < _MOST_BLOCKS:
            raise ValueError("a block's terms or number are out of range")

    def open(self) -> list[Page]:
        return list(filter(None, map(open_page, unpack(self.pages))))


def unpack(pages: bytes) -> list[msgspec.Raw]:
    """A damaged block holds nothing, as a damaged update changes nothing."""
    try:
        with zstandard.ZstdDecompressor().stream_reader(pages) as reader:
            return _block_decoder.decode(reader.read(_MOST_UNPACKED_BYTES))
    except (zstandard.ZstdError, msgspec.DecodeError, RecursionError) as error:
        log.warning("skipped a damaged block of Wikipedia's pages: %s", error)
        return []


def open_page(raw: msgspec.Raw) -> Page | None:
    try:
        return _page_decoder.decode(raw)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        log.warning("skipped a damaged page of Wikipedia: %s", error)
        return None


class Progress(msgspec.Struct, tag="wikipedia-progress", tag_field="action"):
    """Where a follower of Wikipedia resumes. Only it reads this. Times are in Unix seconds."""

    format: int
    # Every change between these is in the blocks, or in `waiting`.
    since: int
    until: int
    # The pages that are yet to be read, by title or page id, each with the titles that it has moved from.
    waiting: list[tuple[str | int, list[str]]]
    # The first and last times of which Wikipedia no longer listed every change.
    gap: tuple[int, int] | None
    # The run that wrote this. Only one may write at a time.
    writer: str
