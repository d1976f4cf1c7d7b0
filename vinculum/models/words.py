"""Pretrained word vectors, which every network reads, and what else is known of each word."""

import re
from itertools import repeat
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from vinculum.models.arrays import Floats, Numbers, dots, unit
from vinculum.models.manifest import WordCutoffs
from vinculum.names import fold

# The first rows stand for no word: an unknown one, the edge of a text, and a hidden name of a person.
UNKNOWN, EDGE, SOMEONE = range(3)
# Vectors are stored as bytes; this brings them back to about unit variance.
SCALE = 1 / 8
# The column that says how often a word has a capital in mid-sentence, from -2 for never to 2 for always.
CASING = -2
NAME_SLOTS = 1 << 18

_PLAIN = str.maketrans("123456789’‘“”‐‑", "000000000''\"\"--")
_WORD = re.compile(r"[^\W_]+")


def normal_form(word: str) -> str:
    """A word as the vocabulary lists it: in lower case, without accents, and with every digit 0."""
    if not word.isascii() and word[0].isalnum():
        word = fold(word) or word
    return word.lower() if word.isalpha() else word.lower().translate(_PLAIN)


# Gives all the words of an ASCII text their normal forms at once, with spaces between them.
_ASCII_FORMS = bytes(ord(normal_form(each) if each.isalnum() else " ") for each in map(chr, range(128))).ljust(256)


def name_slot(word: str) -> int:
    return crc32(fold(word).encode()) % NAME_SLOTS


class Words:
    def __init__(self, path: Path, cutoffs: WordCutoffs) -> None:
        with np.load(path) as stored:
            words = stored["words"].tobytes().decode().split("\t")
            self.table: NDArray[np.int8] = stored["vectors"]
            # By `name_slot`: the logarithm to base 2 of how many known people have a given name, and a surname.
            self.given_names, self.surnames = stored["bearers"]
        self.vocabulary = dict(zip(words, range(len(words)), strict=True))
        self.width: int = self.table.shape[1]
        self.function_words = cutoffs.function_words
        # From 0 to 16. Frequent words say little about a topic, and whole numbers add up alike in any order.
        rows = np.arange(len(words))
        self.topic_weights = (16 * rows / (rows + cutoffs.half_topical)).round().astype(np.int16)
        self.topic_weights[: cutoffs.function_words] = 0

    def rows(self, text: str) -> list[int]:
        if text.isascii():
            forms = text.encode().translate(_ASCII_FORMS).decode().split()
        else:
            forms = list(map(normal_form, _WORD.findall(text)))
        return list(map(self.vocabulary.get, forms, repeat(UNKNOWN)))

    def is_common(self, word: str) -> bool:
        """Whether the word is also an ordinary one: one use in seven or more has no capital."""
        row = self.vocabulary.get(normal_form(word), UNKNOWN)
        return bool(row != UNKNOWN and self.table[row, CASING] * SCALE < 2 - 4 / 7)

    def casing(self, rows: Numbers) -> Numbers:
        return self.table[rows, CASING] * SCALE

    def likeness(self, rows: Numbers, others: Numbers) -> Floats:
        """How far each pair of words goes together, from -1 to 1: "apple" and "growers" do."""
        return dots(unit(self.table[rows, :CASING]), unit(self.table[others, :CASING]))
