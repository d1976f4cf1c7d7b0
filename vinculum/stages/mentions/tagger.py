"""The mention tagger: for each token, the odds that it begins or continues each class of name."""

import numpy as np

from vinculum.models.arrays import Floats, Rows, Runs, previous
from vinculum.models.folder import Models
from vinculum.models.tokens import BLANK, PARAGRAPH_BREAK, Tokens
from vinculum.records import LABELS

TAGS = ["outside", *(f"{place} {label}" for label in LABELS for place in ("begins", "continues"))]
# How far each layer looks to either side. None may pass the margin between two texts.
DILATIONS = (1, 2, 4, 1)
# Tokens go through in overlapping pieces that fit the processor's cache.
_PIECE = 512
_REACH = sum(DILATIONS)


class Tagging:
    """What the tagger believes of each token of a batch."""

    def __init__(self, tokens: Tokens, odds: Floats) -> None:
        self.tokens = tokens
        odds = np.multiply(odds.T, tokens.cases != BLANK, order="C")
        begins, continues = odds[1::2], odds[2::2]
        self._classes = (begins + continues).T
        # That it is part of a name, that a name runs on into it, and that one starts at it.
        self.belief: Floats = self._classes.sum(axis=1)
        self.runs_on: Floats = continues.sum(axis=0) * (tokens.gaps != PARAGRAPH_BREAK)
        self.opens: Floats = self.belief - self.runs_on * previous(self.belief)

    def classes(self, firsts: Rows, lasts: Rows) -> Floats:
        """For each span, its tokens' mean odds of each label."""
        inside = Runs(lasts - firsts)
        return inside.mean(self._classes[inside.counting_from(firsts)])


class Tagger:
    def __init__(self, models: Models) -> None:
        self._network = models.network("tagger", TAGS)

    def __call__(self, tokens: Tokens) -> Tagging:
        odds = np.empty((len(tokens), len(TAGS)), np.float32)
        is_token = (tokens.cases != BLANK).astype(np.float32)[:, None]
        for first in range(0, len(odds), _PIECE):
            seen = slice(max(first - _REACH, 0), first + _PIECE + _REACH)
            vectors = tokens.words.table.take(tokens.rows[seen], axis=0)
            piece = self._network(vectors=vectors, hashed=tokens.hashed[seen], is_token=is_token[seen])
            odds[first : first + _PIECE] = piece[first - seen.start :][:_PIECE]
        return Tagging(tokens, odds)
