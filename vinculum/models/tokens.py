"""Split a batch of texts into tokens, once for all the stages, as a person sees them."""

import re
import struct
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from vinculum.models.arrays import Flags, Rows, Runs
from vinculum.models.words import EDGE, UNKNOWN, Words, normal_form
from vinculum.records import Story
from vinculum.visible import Edit, read_visible

# The sizes of the hashed tables: whole word, prefix, suffix, shape, and the gap before the token.
TABLE_SIZES = (16_384, 2_048, 4_096, 512, 4)
NO_GAP, SPACE, LINE_BREAK, PARAGRAPH_BREAK = range(4)
BLANK, MARK, NUMBER, LOWER_CASE, CAPITALISED, UPPER_CASE = range(6)
# So many blank tokens stand between two texts, so that the tagger cannot see from one into the next.
MARGIN = 4
# More than the characters of the longest text. A place is a text's number times this, plus an offset.
PLACES_PER_TEXT = 1 << 24

# Every mark is a token, so that no name is hidden by one that touches it. Only "U.S." and "'s" keep theirs.
# The first case is only a short cut for plain words.
_TOKEN = re.compile(
    r"\s*+(?:[A-Za-z]++(?=[ ,])|(?:[A-Za-z]\.){2,}|[^\W_]++(?:[\u0300-\u036f]++[^\W_]*+)*+|['’][sS]\b|.)"
)
_REPEATS = re.compile(r"(.)\1{3,}")
# A token's row in the word vectors, its rows in the hashed tables, its case, its length, and that with its gap.
_RECORD = struct.Struct("9i")
_MARGIN = _RECORD.pack(EDGE, 0, 0, 0, 0, PARAGRAPH_BREAK, BLANK, 0, 0) * MARGIN
_MAX_REMEMBERED = 50_000


class _LetterClasses(dict[int, str]):
    def __missing__(self, point: int) -> str:
        letter = chr(point)
        plain = "" if unicodedata.combining(letter) else normal_form(letter)
        self[point] = "X" if letter.isupper() else "x" if letter.isalpha() else "d" if letter.isdigit() else plain
        return self[point]


_LETTER_CLASSES = _LetterClasses()


@lru_cache(4_096)
def _shape_and_case(classes: str) -> tuple[int, int]:
    shape = crc32(_REPEATS.sub(r"\1\1\1", classes).encode()) % TABLE_SIZES[3]
    if "X" in classes:
        return shape, CAPITALISED if "x" in classes or classes == "X" else UPPER_CASE
    return shape, NUMBER if classes[:1] == "d" else LOWER_CASE if classes[:1] == "x" else MARK


class _Records(dict[str, bytes]):
    """Describes each distinct token, with the white space before it, once."""

    def __init__(self, words: Words) -> None:
        self._vocabulary = words.vocabulary

    def __missing__(self, token: str) -> bytes:
        word = token.lstrip()
        form = normal_form(word)
        shape, case = _shape_and_case(word[:40].translate(_LETTER_CLASSES))
        record = _RECORD.pack(
            self._vocabulary.get(form, UNKNOWN),
            crc32(form.encode()) % TABLE_SIZES[0],
            crc32(form[:3].encode()) % TABLE_SIZES[1],
            crc32(form[-3:].encode()) % TABLE_SIZES[2],
            shape,
            (word != token) + min(token.count("\n"), 2),
            case,
            len(word),
            len(token),
        )
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        if len(token) < 40:
            self[token] = record
        return record


_records_for = lru_cache(2)(_Records)


class Tokens:
    """The tokens of some texts, end to end, with a margin of blank tokens before, between and after them."""

    def __init__(self, words: Words, sent: Sequence[str]) -> None:
        self.words = words
        seen = [read_visible(text) for text in sent]
        self.texts = [text.rstrip() for text, _ in seen]
        describe = _records_for(words).__getitem__
        records = [b"".join(map(describe, _TOKEN.findall(text))) for text in self.texts]
        table = np.frombuffer(_MARGIN.join([b"", *records, b""]), np.int32).reshape(-1, 9).T.astype(np.intp, order="C")
        self.rows, self.gaps, self.cases = table[0], table[5], table[6]
        self.hashed: Rows = table[1:6].T
        self.is_capitalised: Flags = self.cases >= CAPITALISED

        # Offsets into the visible texts, joined.
        self.text = "".join(self.texts)
        self.ends: Rows = table[8].cumsum()
        self.starts: Rows = self.ends - table[7]
        # For each text, its first token and the one after its last. A margin belongs to the text before it.
        counts = np.array([len(each) // _RECORD.size for each in records], np.intp)
        self.firsts: Rows = (counts + MARGIN).cumsum() - counts
        self.lasts: Rows = self.firsts + counts
        self.text_of: Rows = np.concatenate([np.zeros(MARGIN, np.intp), Runs(counts + MARGIN).owner])
        self.gaps[self.firsts] = PARAGRAPH_BREAK

        # Places in the texts as they were sent.
        self.text_starts: Rows = self.ends[self.firsts - 1]
        shift = (np.arange(len(sent)) * PLACES_PER_TEXT - self.text_starts)[self.text_of]
        self.sent_starts: Rows = self.starts + shift
        self.sent_ends: Rows = self.ends + shift
        for number, (_, edits) in enumerate(seen):
            if edits:
                self._undo(number, edits)

    def __len__(self) -> int:
        return len(self.rows)

    def _undo(self, number: int, edits: list[Edit]) -> None:
        """Move a text's tokens to where they stood before the edits. What was hidden at a token's edge stays out."""
        starts, ends, lengths = np.array([(start, end, len(shown)) for start, end, shown in edits]).T
        lost = np.concatenate([[0], (ends - starts - lengths).cumsum()])
        shown_starts = number * PLACES_PER_TEXT + starts - lost[:-1]
        tokens = slice(self.firsts[number], self.lasts[number] + MARGIN)
        self.sent_starts[tokens] += lost[np.searchsorted(shown_starts + lengths, self.sent_starts[tokens], "right")]
        self.sent_ends[tokens] += lost[np.searchsorted(shown_starts, self.sent_ends[tokens], "left")]

    def is_word(self, places: Rows, *words: str) -> Flags:
        wanted = [self.words.vocabulary.get(word, -1) for word in words]
        rows = self.rows[places]
        matches: Flags = rows == wanted[0] if len(wanted) == 1 else np.equal.outer(wanted, rows).any(axis=0)
        return matches

    def name(self, first: int, last: int) -> str:
        """What a person sees from the first token up to the last, which is left out."""
        return self.text[self.starts[first] : self.ends[last - 1]]

    def names(self, firsts: Rows, lasts: Rows) -> list[str]:
        text = self.text
        return [text[a:b] for a, b in zip(self.starts[firsts].tolist(), self.ends[lasts - 1].tolist(), strict=True)]

    def touching(self, texts: Rows, starts: Rows, ends: Rows) -> tuple[Rows, Rows]:
        """The tokens that spans of the texts as sent touch. A span with nothing to see gets the next token."""
        firsts = np.searchsorted(self.sent_ends, texts * PLACES_PER_TEXT + starts, "right")
        firsts = firsts.clip(self.firsts[texts], self.lasts[texts])
        lasts = np.minimum(np.searchsorted(self.sent_starts, texts * PLACES_PER_TEXT + ends), self.lasts[texts])
        return firsts, np.maximum(lasts, firsts + 1)


def texts_to_read(stories: Sequence[Story]) -> tuple[str, ...]:
    """A story in another language keeps its place, so that every stage asks for the same tokens."""
    return tuple(story.text if story.language == "en" else "" for story in stories)


# In one process, three stages ask for the same batch in turn.
tokens_of = lru_cache(1)(Tokens)
