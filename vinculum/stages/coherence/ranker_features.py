"""What the ranker knows of a shortlisted option, beside SCREEN_FEATURES. To add one, add a line and train again."""

from collections.abc import Callable
from functools import partial

import numpy as np

from vinculum.models.arrays import Numbers, dots_of_pairs, log_odds
from vinculum.models.features import Features
from vinculum.models.type_vectors import NO_TYPE
from vinculum.stages.coherence.evidence import Evidence, Fit
from vinculum.stages.coherence.shortlist import Neighbours, Shortlist

_LEAST_ANCHOR = 0.15
# A neighbour counts half as much at these distances in tokens: about a paragraph, and about a clause.
_WIDE, _NEAR = 100, 8


class ShortlistView:
    """One row for each shortlisted option. There must be at least one."""

    def __init__(self, evidence: Evidence, shortlist: Shortlist, linking_pages: int) -> None:
        self.shortlist = shortlist
        self.fit = fit = Fit(evidence, shortlist.question, shortlist.entities)
        self.facts = np.array([(not each.description, not each.in_degree) for each in fit.distinct])[fit.number]

        near = Neighbours(evidence.questions, shortlist, shortlist.odds > _LEAST_ANCHOR, fit.distinct, fit.number)
        self._pairs = near.pairs
        trust = shortlist.odds[near.anchor]
        starts, head = evidence.context.firsts, evidence.questions.head[shortlist.question]
        distance = (starts[near.mention] - starts[head][near.row]).astype(np.float32)
        wide, close = 1 / (1 + (distance / _WIDE) ** 2), 1 / (1 + (distance / _NEAR) ** 2)
        # An entity is perfectly coherent with itself, which says nothing of its company.
        company = trust * (near.is_other_cluster & ~near.is_same_entity)
        self.weights = {"story": company * wide, "clause": company * close}
        self._root_weights = np.sqrt(self.weights["story"])
        self.totals = {reach: near.pairs.sum(weights) for reach, weights in self.weights.items()}
        self.echoes = near.pairs.max(trust * wide * (near.is_other_cluster & near.is_same_entity))
        is_repeat = ~near.is_other_cluster & (near.mention != head[near.row])
        self.repeats = near.pairs.sum(trust * wide * (is_repeat & near.is_same_entity))
        self.other_meanings = near.pairs.sum(trust * wide * (is_repeat & ~near.is_same_entity))

        ngd = near.entities.link_similarity(linking_pages).astype(np.float32)
        kinds = fit.slots[:, 1]
        self.measures: dict[str, Numbers] = {
            "shared in-links": ngd,
            "many shared in-links": ngd * ngd,
            "a shared triple": near.entities.share_triples(),
            "the same fine type": (kinds[near.row] == kinds[near.anchor]) & (kinds != NO_TYPE)[near.row],
            "alike descriptions": dots_of_pairs(fit.places, near.row, near.anchor),
        }
        self.sums = {
            (measure, reach): near.pairs.sum(values * weights)
            for measure, values in self.measures.items()
            for reach, weights in self.weights.items()
        }

    def mean(self, measure: str, reach: str) -> Numbers:
        means: Numbers = self.sums[measure, reach] / (self.totals[reach] + 0.2)
        return means

    def strongest(self, measure: str) -> Numbers:
        return self._pairs.max(self.measures[measure] * self._root_weights)

    def short_of_best(self, values: Numbers) -> Numbers:
        gaps: Numbers = self.shortlist.of_questions.max(values)[self.shortlist.question] - values
        return gaps


def _of_fit(feature: Callable[[Fit], Numbers], view: ShortlistView) -> Numbers:
    return feature(view.fit)


def _mean(measure: str, reach: str, view: ShortlistView) -> Numbers:
    return view.mean(measure, reach)


_MEASURES = ("shared in-links", "many shared in-links", "a shared triple", "the same fine type", "alike descriptions")

# The judge of the user's entities has these too.
FIT_FEATURES: Features[Fit] = {
    "fit with the context here": lambda f: f.here,
    "fit with the context throughout": lambda f: f.throughout,
    "words that its description offers": lambda f: np.log1p(f.description_overlap.offered),
    "words of its description in the story": lambda f: np.log1p(f.description_overlap.used),
    "share of its description in the story": lambda f: (
        f.description_overlap.used / (f.description_overlap.offered + 0.3)
    ),
    "words of its description beside the name": lambda f: np.log1p(f.description_overlap.beside),
}

RANKER_FEATURES: Features[ShortlistView] = {
    "the screen's odds": lambda s: s.shortlist.odds,
    "the screen's log odds": lambda s: log_odds(s.shortlist.odds),
    "has no description": lambda s: s.facts[:, 0],
    "has no in-links": lambda s: s.facts[:, 1],
    # Its fit with the text.
    **{name: partial(_of_fit, feature) for name, feature in FIT_FEATURES.items()},
    "fit here short of the best option's": lambda s: s.short_of_best(s.fit.here),
    "fit throughout short of the best option's": lambda s: s.short_of_best(s.fit.throughout),
    "other words that its title offers": lambda s: np.log1p(s.fit.name_overlap.offered),
    "other words of its title in the story": lambda s: np.log1p(s.fit.name_overlap.used),
    "share of its title in the story": lambda s: s.fit.name_overlap.used / (s.fit.name_overlap.offered + 0.3),
    "other words of its title beside the name": lambda s: np.log1p(s.fit.name_overlap.beside),
    # Its fit with the story's other entities.
    **{
        f"{measure} in the {reach}": partial(_mean, measure, reach)
        for measure in _MEASURES
        for reach in ("story", "clause")
    },
    "total of shared in-links": lambda s: np.log1p(s.sums["many shared in-links", "story"]),
    "total of shared triples": lambda s: np.log1p(s.sums["a shared triple", "story"]),
    "most shared in-links": lambda s: s.strongest("many shared in-links"),
    "nearest shared triple": lambda s: s.strongest("a shared triple"),
    "most alike description": lambda s: s.strongest("alike descriptions"),
    "company in the story": lambda s: np.log1p(s.totals["story"]),
    "company in the clause": lambda s: np.log1p(s.totals["clause"]),
    "named otherwise nearby": lambda s: s.echoes,
    "meant by this name nearby": lambda s: np.log1p(s.repeats),
    "other meanings of this name nearby": lambda s: np.log1p(s.other_meanings),
}
