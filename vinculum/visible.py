"""A text as a person sees it: without markup, footnote marks, addresses and invisible characters."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_INVISIBLE = (
    "\x01-\x08\x0e-\x1b\x7f\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U000e0001-\U000e007f"
)
_MARKS = "¹²³⁰⁴-⁹†‡®™"
_BLOCK_TAGS = (
    "address|article|aside|blockquote|body|caption|center|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|head|header|hr"
    "|html|iframe|li|main|nav|ol|p|pre|section|table|tbody|td|th|thead|title|tr|ul"
)
_INLINE_TAGS = "a|abbr|b|cite|code|del|em|font|i|img|ins|link|mark|meta|o:p|q|s|small|span|strong|sub|sup|time|u|wbr"
_TAG_END = r"(?:\s[^<>]*+)?/?>"
# Most texts have none of these, and a search for them costs a tenth of a search for the markup itself.
_SUSPECT = re.compile(rf"[<\[*_`~#@\0{_INVISIBLE}{_MARKS}]")
# Every match of _HIDDEN starts at one of these. Trying it only there is many times quicker than searching for it.
_OPENINGS = re.compile(rf"[&<\0@#!\[\]*_`~{_INVISIBLE}{_MARKS}]"), re.compile("http"), re.compile(r"www\.")
_MAILBOX = re.compile(r"(?<![\w.+-])[\w.+-]++@")
_HIDDEN = re.compile(
    rf"""
    (?P<entity>&\#?\w{{1,31}};)
    | (?P<block>(?i:</?(?:{_BLOCK_TAGS}){_TAG_END}))
    | (?P<line>(?i:<br{_TAG_END}))
    | (?P<space>\0 | (?:https?://|\bwww\.)[^\s<>"]*[\w/] | (?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.-]*\w)
    | (?P<handle>(?<![\w&])[@\#][^\W\d_]\w*)
    | (?i:<(?:script|style){_TAG_END}[^<]*+ | <sup{_TAG_END}[\d\[\], ]++</sup>)
    | (?i:</?(?:{_INLINE_TAGS}|script|style){_TAG_END}) | <!--[^<>]*-->
    | !?\[(?=[^\[\]\n]{{1,300}}\]\() | \]\((?:[^()\s]|\([^()\s]*+\))*+\)      # The two ends of a Markdown link.
    | \[\^?(?:\d{{1,3}}|[a-z]|(?:note|nb)\ \d+|citation\ needed)\]             # A footnote.
    | (?<![^\W_])[*_`~]++ | (?<![*_`~])[*_`~]++(?![^\W_]) | (?<![^\n])\#++(?=\ )   # Emphasis, and a heading's marks.
    | [{_INVISIBLE}{_MARKS}]++
    """,
    re.VERBOSE,
)
_SHOWN_AS = {"block": "\n\n", "line": "\n", "space": " "}
# Where a handle or a hashtag runs words together. One small letter is not enough: "McLaren", "LeBron".
_HUMP = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Edit(NamedTuple):
    """A stretch of the text as sent, and what a person sees there."""

    start: int
    end: int
    shown: str


def _hidden(text: str) -> Iterator[re.Match[str]]:
    openings = (*_OPENINGS, _MAILBOX) if "@" in text else _OPENINGS
    end = 0
    for start in sorted({found.start() for opening in openings for found in opening.finditer(text)}):
        if start >= end and (match := _HIDDEN.match(text, start)):
            end = match.end()
            yield match


def _edits(text: str) -> Iterator[Edit]:
    for match in _hidden(text):
        start, end = match.span()
        if match.lastgroup == "handle":
            yield Edit(start, start + 1, "")
            yield from (Edit(start + hump.start(), start + hump.end(), " ") for hump in _HUMP.finditer(match[0]))
        elif match.lastgroup != "entity":
            yield Edit(start, end, _SHOWN_AS.get(match.lastgroup or "", ""))
        elif len(character := html.unescape(match[0])) <= 1:
            yield Edit(start, end, "" if re.match(f"[{_INVISIBLE}{_MARKS}]", character) else character)


def _edited(text: str, start: int, end: int, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    for edit in edits:
        pieces += (text[start : edit.start], edit.shown)
        start = edit.end
    return "".join([*pieces, text[start:end]])


def read_visible(text: str) -> tuple[str, list[Edit]]:
    """What a person sees, and the edits that made it, in order."""
    if not (_SUSPECT.search(text) or "://" in text or "www." in text or ("&" in text and ";" in text)):
        return text, []
    edits = list(_edits(text))
    return _edited(text, 0, len(text), edits), edits


def visible_names(text: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    """What a person sees at each of these offsets."""
    if not (edits := read_visible(text)[1]):
        return [text[start:end] for start, end in spans]
    ends, starts = [edit.end for edit in edits], [edit.start for edit in edits]
    return [
        _edited(text, start, end, edits[bisect_right(ends, start) : bisect_left(starts, end)]) for start, end in spans
    ]
