"""The words of entities' titles and descriptions, and where a story uses them."""

import struct
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vinculum.kb.knowledge import OWN_PREFIX, Entity
from vinculum.models.arrays import Floats, Numbers, Rows, Runs, unit
from vinculum.models.context import Context
from vinculum.models.type_vectors import type_flags, type_slots
from vinculum.models.words import Words
from vinculum.names import split_title

# So few weighted vectors add up within 16 bits.
_MOST_FROM_TITLE, _MOST_FROM_DESCRIPTION = 5, 12
# In tokens. A shared word counts half as much at this distance from the mention, and not at all past the reach.
_HALF_DISTANCE, _REACH, _CLOSE = 40, 500, 4
# More than the tokens of a batch.
_PLACES_PER_WORD = 1 << 32


@lru_cache(8_000)
def _profile(words: Words, title: str, description: str) -> tuple[bytes, int, int]:
    """An entity's distinct topical words: those of its name, and then those of its qualifier and description."""
    name, qualifier = split_title(title)
    least = words.function_words
    named = [row for row in dict.fromkeys(words.rows(name)) if row >= least][:_MOST_FROM_TITLE]
    described = [
        row for row in dict.fromkeys(words.rows(f"{qualifier} {description}")) if row >= least and row not in named
    ]
    rows = named + described[:_MOST_FROM_DESCRIPTION]
    return struct.pack(f"{len(rows)}i", *rows), len(named), len(rows) - len(named)


class Overlap(NamedTuple):
    """The weight of the words that an entity has to offer, of those that the story uses, and of those right beside."""

    offered: Numbers
    used: Numbers
    beside: Numbers


class Profiles:
    def __init__(self, words: Words, entities: Iterable[Entity]) -> None:
        self._words = words
        entities = list(entities)
        # The name of a user's entity would speak for its famous namesake.
        titles = ["" if each.key.startswith(OWN_PREFIX) and not each.article else each.title for each in entities]
        profiles = [_profile(words, title, each.description) for title, each in zip(titles, entities, strict=True)]
        self._rows = np.frombuffer(b"".join([profile[0] for profile in profiles]), np.int32).astype(np.intp)
        # Two runs for each entity: its name's words, and its description's.
        self._parts = Runs([count for profile in profiles for count in profile[1:]])
        self.slots = type_slots([" ".join(each.types) for each in entities])

    def for_matcher(self) -> Floats:
        weighted = self._words.table.take(self._rows, axis=0) * self._words.topic_weights[self._rows, None]
        totals = np.zeros((len(self._parts), self._words.width), weighted.dtype)
        # The runs are short, so going by place is many times quicker than `Runs.sum`.
        for place in range(self._parts.sizes.max()):
            [words] = (self._parts.place == place).nonzero()
            totals[self._parts.owner[words]] += weighted.take(words, axis=0)
        topics = unit(totals).reshape(len(self.slots), -1)
        return np.concatenate([topics, type_flags(self.slots)], axis=1)

    def overlap(self, entities: Rows, mentions: Rows, context: Context) -> tuple[Overlap, Overlap]:
        """Each of these entities against the story around its mention: by its name, and by its description."""
        parts = (2 * entities[:, None] + np.arange(2)).ravel()
        words = Runs(self._parts.sizes[parts])
        rows = self._rows[words.counting_from(self._parts.starts[parts])]
        distance = _distances(rows, mentions[words.owner // 2], context)
        # The mention's own words match every candidate alike, so they are no evidence.
        weights = self._words.topic_weights[rows] * (distance > 0) / 16
        used = weights * (distance < _REACH) * (0.3 + 0.7 * _HALF_DISTANCE / (_HALF_DISTANCE + distance))
        sums = [words.sum(each) for each in (weights, used, weights * (distance <= _CLOSE))]
        return Overlap(*(each[::2] for each in sums)), Overlap(*(each[1::2] for each in sums))


def _distances(rows: Rows, mentions: Rows, context: Context) -> Rows:
    """How many tokens away from its mention each word next occurs in the same story. 0 is inside the mention."""
    tokens = context.tokens
    is_wanted = np.zeros(len(tokens.words.table), bool)
    is_wanted[rows] = True
    places = np.flatnonzero(is_wanted[tokens.rows])
    index = np.concatenate([[-_PLACES_PER_WORD], np.sort(tokens.rows[places] * _PLACES_PER_WORD + places), [1 << 62]])
    base, firsts, stories = rows * _PLACES_PER_WORD, context.firsts[mentions], context.stories[mentions]
    after = np.searchsorted(index, base + firsts)
    earlier, later = index[after - 1] - base, index[after] - base
    back = np.where(earlier >= tokens.firsts[stories], firsts - earlier, _REACH)
    ahead = np.where(later < tokens.lasts[stories], (later - context.lasts[mentions] + 1).clip(0), _REACH)
    distances: Rows = np.minimum(back, ahead)
    return distances
