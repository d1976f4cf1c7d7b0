"""Make namesakes: put a known name into a context that belongs to someone else."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from training.corpora import UNSURE, Passage, Span
from training.editing import rewritten
from training.news_data import WELL_KNOWN
from vinculum.kb.knowledge import Knowledge
from vinculum.models.words import Words
from vinculum.stages.candidates.variants import look_up
from vinculum.stages.coherence.evidence import bearers

# A renamed span's label starts with this. Who is really meant follows: a title, or nothing for a stranger.
RENAMED = "!"
# Chance coincidences would hardly ever give a rare name, and yet those must be refused too.
_COMMONNESS_POWER = 0.45
# Real coincidences are labelled as their known bearers, so the made ones must outnumber them.
_TRIES = 6


class NamePool:
    def __init__(self, names: Sequence[str], weights: Iterable[float]) -> None:
        self._names, self._totals = names, list(accumulate(weights))

    def __bool__(self) -> bool:
        return bool(self._names)

    def draw(self, rng: random.Random) -> str:
        return rng.choices(self._names, cum_weights=self._totals)[0]


def famous_people(names: Iterable[str], words: Words, knowledge: Knowledge) -> NamePool:
    """The well known among these names. A common name is likelier to be a stranger's too."""
    famous = [
        name
        for name in sorted({each for each in names if each.count(" ") == 1 and each.istitle()})
        if bearers(words, name)[0] >= 3
        for best in knowledge.lookup(name).candidates[:1]
        if best.fame >= WELL_KNOWN and "/person" in best.types
    ]
    return NamePool(famous, (2 ** (_COMMONNESS_POWER * sum(bearers(words, name))) for name in famous))


def coincidences(name: str, surnames: Sequence[str], knowledge: Knowledge, rng: random.Random) -> Iterator[str]:
    """This name with other strangers' surnames, where that gives one that the knowledge base has or would guess at.

    They are as common, and of the same kinds, as the coincidences in real news. Set against the real names that find
    a bearer, they show how far each kind of match can be trusted.
    """
    for surname in rng.choices(surnames, k=_TRIES):
        if look_up(knowledge, other := f"{name.rpartition(' ')[0]} {surname}", "PER").candidates:
            yield other


def with_namesake(passage: Passage, chosen: Span, name: str) -> Passage:
    """Rename a span, and the others that repeat it or a word of it. Only those keep a label."""
    old = passage.text[chosen.start : chosen.end]
    old_words, words = old.split(), name.split()
    forms = {old_words[0]: words[0], old_words[-1]: words[-1], old: name}
    same = [
        span
        for span in passage.spans
        if passage.text[span.start : span.end] in forms and span.label in (chosen.label, UNSURE)
    ]
    changes = [(start, end, forms[passage.text[start:end]]) for start, end, _ in same]
    spans = [span._replace(label=RENAMED + chosen.label) for span in same]
    return rewritten(replace(passage, spans=spans, other_titles={}, is_whole=False), changes)
