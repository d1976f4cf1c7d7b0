"""Refuse a workbook that is too large, before it is opened.

A sheet is held in memory whole, with room for every cell between its first and its last. So one stray cell in a far
corner would make the library ask for more memory than there is, and abort.
"""

import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from xml.parsers import expat

from vinculum.ingest.source import Source, TooLargeError, UnreadableError

MAX_WORKBOOK_BYTES = 500_000_000
MAX_SHEET_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_SHARED_TEXTS = "xl/sharedStrings.xml"
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_SHARED_TEXT_USE = re.compile(rb' t="s"[^>]{0,80}>\s*<(?:\w+:)?v>(\d{1,9})<')
_PIECE_BYTES = 1 << 20
_OPEN_DOCUMENT_CELLS = ("table:table-cell", "table:covered-table-cell")


def check_size(size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise TooLargeError(
            f"more than {MAX_WORKBOOK_BYTES:,} bytes unpacked, the limit for a workbook: save it as CSV"
        )


def check_zipped_workbook(archive: zipfile.ZipFile) -> None:
    check_size(sum(member.file_size for member in archive.infolist()))
    shared = _shared_lengths(_pieces(archive, _SHARED_TEXTS)) if _SHARED_TEXTS in archive.namelist() else []
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            _check_excel_sheet(_pieces(archive, name), shared)
        elif name == "content.xml":
            _OpenDocumentSheets().check(_pieces(archive, name))


def _pieces(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as member:
        stream = Source(name, member.read, stored_bytes=lambda: MAX_WORKBOOK_BYTES).stream
        while piece := stream.read(_PIECE_BYTES):
            yield piece


def _check_extent(height: int, width: int) -> None:
    if height * width > MAX_SHEET_CELLS:
        raise TooLargeError(
            f"a sheet spans {height:,} rows and {width:,} columns; the limit is {MAX_SHEET_CELLS:,} cells. "
            "Delete any stray cell far from the table, or save it as CSV"
        )


def _shared_lengths(pieces: Iterator[bytes]) -> list[int]:
    """Excel writes each distinct text once, but in memory every cell that uses it has a copy."""
    ends, offset, piece = [0], 0, b""
    for more in pieces:
        piece, offset = piece[-20:] + more, offset + len(more)
        found = (offset - len(piece) + match.end() for match in _SHARED_TEXT_END.finditer(piece))
        ends += [end for end in found if end > offset - len(more)]
    return [end - start for start, end in pairwise(ends)]


def _check_excel_sheet(pieces: Iterator[bytes], shared_lengths: list[int]) -> None:
    height, width, characters, piece = 0, 0, 0, b""
    for more in pieces:
        piece = piece[-200:] + more
        used = map(int, _SHARED_TEXT_USE.findall(piece))
        characters += sum(shared_lengths[number] for number in used if number < len(shared_lengths))
        check_size(characters)
        if cells := _FILLED_CELL.findall(piece):
            height = max(height, int(cells[-1][1]))
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
            _check_extent(height, width)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


class _OpenDocumentSheets:
    """OpenDocument writes a run of equal rows, cells or spaces once, with its length."""

    def __init__(self) -> None:
        self._height = self._width = self._column = self._characters = 0
        self._rows = self._cells = 1

    def check(self, pieces: Iterator[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.CharacterDataHandler = lambda text: self._add_text(len(text.strip()))
        try:
            for piece in pieces:
                parser.Parse(piece)
        except expat.ExpatError as error:
            raise UnreadableError(f"not a readable workbook, or it has a password: {error}") from error

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _OPEN_DOCUMENT_CELLS:
            self._cells = _length(attributes.get("table:number-columns-repeated"))
            self._column += self._cells
            if any(name.startswith("office:") for name in attributes):
                self._width = max(self._width, self._column)
                _check_extent(self._height, self._width)
                self._add_text(len(attributes.get("office:string-value", "")))
        elif tag == "table:table-row":
            self._rows = _length(attributes.get("table:number-rows-repeated"))
            self._height, self._column = self._height + self._rows, 0
        elif tag == "text:s":
            self._add_text(_length(attributes.get("text:c")))
        elif tag == "table:table":
            self._height = self._width = 0

    def _add_text(self, characters: int) -> None:
        self._characters += characters * self._rows * self._cells
        check_size(self._characters)


def _length(given: str | None) -> int:
    return int(given[:18]) if given and given.isdecimal() else 1
