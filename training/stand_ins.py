"""A name with several bearers, in the place of something of one bearer's kind: "Georgia" for Ohio, or for Peru."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from training.corpora import UNSURE, Passage, Span
from training.editing import rewritten, sentences
from vinculum.kb.entries import ITS_OWN_NAME, Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.records import Candidate

_KINDS = (
    *("/location/country", "/location/province", "/location/city", "/location/body_of_water"),
    *("/organization/company", "/person/politician", "/person/athlete", "/person/actor"),
)
_LEAST_PRIOR, _LEAST_FAME = 0.02, 0.55
# For each name. Where a sentence does not tell, the label should fall to each bearer about as its prior does.
_EXAMPLES, _PRIOR_POWER = 16, 0.7


def _kind(types: str) -> str | None:
    return next((kind for kind in _KINDS if kind in types), None)


def _bearers(name: str, knowledge: Knowledge) -> dict[str, Candidate]:
    """The likeliest well-known bearer of each kind."""
    return {
        kind: each
        for each in reversed(knowledge.lookup(name).candidates)
        if each.prior > _LEAST_PRIOR and each.fame > _LEAST_FAME and each.sources & (ITS_OWN_NAME | Basis.SURNAME)
        if (kind := _kind(each.types))
    }


def stand_ins(passages: Sequence[Passage], knowledge: Knowledge, rng: random.Random) -> Iterator[Passage]:
    uses: dict[str, int] = defaultdict(int)
    contexts: dict[str | None, list[tuple[Passage, Span]]] = defaultdict(list)
    for sentence in (sentence for passage in passages for sentence in sentences(passage)):
        for span in (span for span in sentence.spans if sentence.text[span.start : span.end].isalpha()):
            name = sentence.text[span.start : span.end]
            uses[name] += 1
            entity = knowledge.entity(span.label) if span.label not in ("", UNSURE) else None
            # A nationality is no stand-in for its country.
            if entity and name in entity.title.replace(",", "").split():
                contexts[_kind(" ".join(entity.types))].append((sentence, span))
    for name in (name for name in sorted(uses) if name.istitle()):
        bearers = {kind: each for kind, each in _bearers(name, knowledge).items() if contexts[kind]}
        weights = [each.prior**_PRIOR_POWER for each in bearers.values()]
        count = int(_EXAMPLES * uses[name] ** 0.5) if len(bearers) > 1 else 0
        for kind in rng.choices(list(bearers), weights, k=count) if count else ():
            sentence, span = rng.choice(contexts[kind])
            labelled = replace(sentence, spans=[span._replace(label=bearers[kind].key)])
            yield rewritten(labelled, [(span.start, span.end, name)])
