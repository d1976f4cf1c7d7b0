"""The words around each mention of a batch. Windows are bounded, so time is linear and distant text has no say."""

from functools import cached_property, lru_cache

import numpy as np

from vinculum.models.arrays import Floats, Numbers, Rows, Runs, unit
from vinculum.models.tokens import CAPITALISED, LINE_BREAK, Tokens, texts_to_read, tokens_of
from vinculum.models.words import EDGE, SOMEONE, Words
from vinculum.records import LABELS, Story

BEFORE, AFTER = 6, 10
# What a token of the window is part of: no name, a name of each class, or the same name again. Each may start a line.
_SAME_NAME = len(LABELS) + 1
TOKEN_KINDS = 2 * (_SAME_NAME + 1)
_KIND_OF_LABEL = {label: kind for kind, label in enumerate(LABELS, 1)}
# In tokens: a sentence or so, and a few paragraphs.
_NEAR, _WIDE = 20, 200


def context_of(words: Words, stories: list[Story]) -> "Context":
    """At least one of the stories must have a mention."""
    spans = [
        part
        for number, story in enumerate(stories)
        for mention in story.mentions
        for part in (number, mention.start, mention.end, _KIND_OF_LABEL.get(mention.label, len(LABELS)))
    ]
    return _latest_context(tokens_of(words, texts_to_read(stories)), tuple(spans))


class Context:
    """One row for each mention, story by story.

    A mention's own words are hidden from its context, and so is every person's name: what the networks make of a
    context then holds whoever is named in it.
    """

    def __init__(self, tokens: Tokens, spans: tuple[int, ...]) -> None:
        self.tokens = tokens
        self.stories, starts, ends, self.kinds = np.array(spans).reshape(-1, 4).T
        # Each mention's first token, and the token after its last.
        self.firsts, self.lasts = tokens.touching(self.stories, starts, ends)
        self._low, self._high = tokens.firsts[self.stories], tokens.lasts[self.stories]
        inside = Runs(self.lasts - self.firsts)
        self._token_kinds = np.zeros(len(tokens), np.intp)
        self._token_kinds[inside.counting_from(self.firsts)] = self.kinds[inside.owner]

    @cached_property
    def window(self) -> tuple[Rows, Rows]:
        """The rows and the kinds of the tokens just before and after each mention."""
        before, after = self.firsts[:, None] + np.arange(-BEFORE, 0), self.lasts[:, None] + np.arange(AFTER)
        places = np.concatenate([before, after], axis=1)
        # The first token of all is blank.
        places *= (places >= self._low[:, None]) & (places < self._high[:, None])
        rows, kinds = self.tokens.rows[places], self._token_kinds[places]
        kinds[(kinds > 0) & (rows == self.tokens.rows[self.lasts - 1, None]) & (kinds == self.kinds[:, None])] = (
            _SAME_NAME
        )
        rows[(kinds == _KIND_OF_LABEL["PER"]) | (kinds == _SAME_NAME)] = SOMEONE
        starts_line = (self.tokens.gaps[places] >= LINE_BREAK) & (rows != EDGE)
        # No token stands for the gap before the mention, so a line's start hides the line before it.
        hidden = self.tokens.gaps[self.firsts] >= LINE_BREAK
        rows[hidden, :BEFORE], kinds[hidden, :BEFORE], starts_line[hidden, :BEFORE] = EDGE, 0, False
        return rows, 2 * kinds + starts_line

    @cached_property
    def topics(self) -> Floats:
        """Side by side: the topics of each mention's sentence and of its paragraphs, and of the other names there."""
        words, rows = self.tokens.words, self.tokens.rows
        weights = words.topic_weights[rows]
        topical = np.flatnonzero((weights > 0) & (self._token_kinds == 0))
        totals = np.zeros((len(topical) + 1, words.width), np.int32)
        np.multiply(words.table.take(rows[topical], axis=0), weights[topical, None], out=totals[1:])
        np.cumsum(totals, axis=0, out=totals)

        def around(reach: int) -> Floats:
            low = np.searchsorted(topical, np.maximum(self.firsts - reach, self._low))
            high = np.searchsorted(topical, np.minimum(self.lasts + reach, self._high))
            return unit(totals[high] - totals[low])

        return np.concatenate([around(_NEAR), around(_WIDE), self._other_names()], axis=1)

    def _other_names(self) -> Floats:
        words, rows = self.tokens.words, self.tokens.rows
        ends = rows[np.array([self.firsts, self.lasts - 1])]
        weights = words.topic_weights[ends] * (self.kinds != _KIND_OF_LABEL["PER"])
        vectors = (words.table.take(ends, axis=0) * weights[:, :, None]).sum(axis=0, dtype=np.int32)
        totals = np.concatenate([np.zeros((1, words.width), np.int32), vectors.cumsum(axis=0, dtype=np.int32)])
        reach = np.array([np.maximum(self.firsts - _WIDE, self._low), np.minimum(self.firsts + _WIDE, self._high)])
        low, high = np.searchsorted(self.firsts, reach)
        # A name's repeats are no other names.
        keys = ((ends[0] * len(words.table) + ends[1]) * 2 + (weights[0] + weights[1] > 0)) * len(vectors)
        order = np.sort(keys + np.arange(len(keys)))
        repeats = np.searchsorted(order, keys + high) - np.searchsorted(order, keys + low)
        return unit(totals[high] - totals[low] - repeats[:, None].astype(np.int32) * vectors)

    @cached_property
    def name_rows(self) -> Rows:
        """The rows of each mention's first, middle and last word."""
        return self.tokens.rows[np.array([self.firsts, (self.firsts + self.lasts) // 2, self.lasts - 1]).T]

    @cached_property
    def name_shapes(self) -> Floats:
        lengths, cases = self.lasts - self.firsts, self.tokens.cases[self.firsts]
        return np.array([cases > CAPITALISED, lengths > 1, lengths > 2], np.float32).T

    def inputs(self) -> dict[str, Numbers]:
        """What the networks that read a context take."""
        rows, kinds = self.window
        return {"window": self.tokens.words.table.take(rows, axis=0), "kinds": kinds, "topics": self.topics}


# In one process, the types and coherence stages ask for the same batch in turn.
_latest_context = lru_cache(1)(Context)
