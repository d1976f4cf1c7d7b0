"""What the judge knows of a user's entity that a name may mean. To add a feature, add a line and train again."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from vinculum.kb.knowledge import Entity
from vinculum.models.arrays import Numbers, dots, log_odds
from vinculum.models.features import Features
from vinculum.models.type_vectors import NO_TYPE
from vinculum.names import base_name, fold
from vinculum.stages.coherence.evidence import PERSON, Evidence, Fit, type_agreements
from vinculum.stages.coherence.question_features import QUESTION_FEATURES
from vinculum.stages.coherence.ranker_features import FIT_FEATURES

_OF_THE_QUESTION = (
    *("one token", "casing of its last word", "short story", "goes with the next word", "goes with its sentence"),
    *("stranger here", "stranger throughout", "tagged PER", "described before", "described after"),
)


class Claim(NamedTuple):
    """That a question means one of the user's entities, and not its rival: the ranker's best option, if any."""

    question: int
    entity: Entity
    rival: Entity | None
    rival_odds: float
    # Whether the story names something that is related to the entity.
    has_company: bool


class ClaimView:
    def __init__(self, evidence: Evidence, claims: list[Claim]) -> None:
        self.evidence, self.claims = evidence, claims
        self.question = np.array([claim.question for claim in claims])
        self.own = Fit(evidence, self.question, [claim.entity for claim in claims])
        self.rival = Fit(evidence, self.question, [claim.rival or claim.entity for claim in claims])
        self.agreement = type_agreements(evidence, self.question, self.own.slots)
        self.rival_odds = self.each(lambda claim: claim.rival_odds)
        # What is said of a rival counts as far as it is likely.
        self.rival_weight = np.sqrt(self.rival_odds)

    def each(self, fact: Callable[[Claim], float]) -> Numbers:
        return np.array([fact(claim) for claim in self.claims], np.float32)

    def is_rivals_full_name(self, claim: Claim) -> bool:
        """A user who lists "Apple Inc." means Wikipedia's. One who lists just the name in the text may not."""
        name, written = fold(claim.entity.title), fold(self.evidence.questions.all[claim.question].name.text)
        return claim.rival is not None and written != name == fold(base_name(claim.rival.title))

    def shares_with_rival(self, slot: int) -> Numbers:
        own, rivals = self.own.slots[:, slot], self.rival.slots
        shared: Numbers = (rivals == own[:, None]).any(axis=1) & (own != NO_TYPE)
        return shared


def _of_own(feature: Callable[[Fit], Numbers], view: ClaimView) -> Numbers:
    return feature(view.own)


def _of_question(name: str, view: ClaimView) -> Numbers:
    return QUESTION_FEATURES[name](view.evidence)[view.question]


JUDGE_FEATURES: Features[ClaimView] = {
    **{name: partial(_of_own, feature) for name, feature in FIT_FEATURES.items()},
    **{name: partial(_of_question, name) for name in _OF_THE_QUESTION},
    "log odds of the span": lambda c: log_odds(c.evidence.facts["score"][c.question].clip(0.05, 0.95)),
    "is a person": lambda c: c.own.slots[:, 0] == PERSON,
    "has a coarse type": lambda c: c.own.slots[:, 0] != NO_TYPE,
    "has a fine type": lambda c: c.own.slots[:, 1] != NO_TYPE,
    "coarse type agrees": lambda c: c.agreement["types throughout"].coarse,
    "a fine type agrees": lambda c: c.agreement["types throughout"].best_fine,
    "coarse type agrees with the context": lambda c: c.agreement["context's types throughout"].coarse,
    "a fine type agrees with the context": lambda c: c.agreement["context's types throughout"].best_fine,
    "something related is named": lambda c: c.each(lambda claim: claim.has_company),
    "the rival's odds": lambda c: c.rival_odds,
    "the rival's log odds": lambda c: log_odds(c.rival_odds),
    "the rival's fit here": lambda c: c.rival_weight * c.rival.here,
    "the rival's fit throughout": lambda c: c.rival_weight * c.rival.throughout,
    "words of the rival's description in the story": lambda c: (
        c.rival_weight * np.log1p(c.rival.description_overlap.used)
    ),
    "described like the rival": lambda c: c.rival_weight * dots(c.own.places, c.rival.places),
    "has the rival's coarse type": lambda c: c.rival_weight * c.shares_with_rival(0),
    "has a fine type of the rival's": lambda c: c.rival_weight * c.shares_with_rival(1),
    "has the rival's full name": lambda c: c.rival_weight * c.each(c.is_rivals_full_name),
}
