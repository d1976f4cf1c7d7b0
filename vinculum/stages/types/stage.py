"""Stage 3: predict each mention's types, and weigh its candidates by them."""

from itertools import chain

import numpy as np

from vinculum.figer import COARSE_TYPES
from vinculum.models.arrays import Runs
from vinculum.models.folder import load_models
from vinculum.models.type_vectors import NO_TYPE, SLOTS, type_beliefs, type_slots
from vinculum.records import Story
from vinculum.settings import Settings
from vinculum.stages.types.typer import Typer

# Added to each type's total prior, so that a rare candidate gains little from being alone in its type.
_SMOOTHING = 0.1
# The share of the prior that stays whatever the types say.
_PRIOR_SHARE = 0.2


class TypesStage:
    def __init__(self, settings: Settings) -> None:
        self._method = settings.method.types
        self._typer = Typer(load_models(settings.models))

    def __call__(self, stories: list[Story]) -> list[Story]:
        if self._method == "figer":
            self._typer(stories)
        elif self._method == "coarse":
            for mention in (mention for story in stories for mention in story.mentions):
                mention.types = {COARSE_TYPES[mention.label]: 1.0} if mention.label in COARSE_TYPES else {}
        combine(*stories)
        return stories


def combine(*stories: Story) -> None:
    """p(e|m) = Σₜ p(e|t,m) p(t|m), where p(e|t,m) is the prior renormalised among the candidates of type t."""
    ambiguous, beliefs, types = [], [], []
    for story in stories:
        name_priors = [[candidate.prior for candidate in name.candidates] for name in story.names]
        name_types = [[candidate.types for candidate in name.candidates] for name in story.names]
        story.typed = [name_priors[mention.name].copy() for mention in story.mentions]
        for mention, scores in zip(story.mentions, story.typed, strict=True):
            if len(scores) > 1 and mention.types:
                ambiguous.append(scores)
                beliefs.append(mention.types)
                types += name_types[mention.name]
    if ambiguous:
        _reweigh(ambiguous, beliefs, types)


def _reweigh(priors_of: list[list[float]], beliefs: list[dict[str, float]], types: list[str]) -> None:
    """Changes the priors in place. The arrays have one row for each candidate of each mention."""
    mentions = Runs(map(len, priors_of))
    priors = np.fromiter(chain.from_iterable(priors_of), float, len(types))
    # Sums over a few long lines are much quicker than over many short rows.
    slots = np.ascontiguousarray(type_slots(types).T)
    cells = slots + (NO_TYPE + 1) * mentions.owner
    type_totals = np.bincount(cells.T.ravel(), priors.repeat(SLOTS))[cells]
    type_counts = (slots != NO_TYPE).sum(axis=0)
    by_type = type_beliefs(beliefs).take(cells) / (type_totals + _SMOOTHING)
    # Dividing by a root of the count keeps an entity with many types from winning by their number.
    scores = priors * by_type.sum(axis=0) / np.sqrt(np.maximum(type_counts, 1))

    # Typed candidates share out their own mass, and an untyped one keeps its prior.
    typed_mass = mentions.sum(priors * (type_counts > 0))[mentions.owner]
    score_totals = mentions.sum(scores)[mentions.owner]
    moved = np.where((type_counts > 0) & (score_totals > 0), scores * typed_mass / (score_totals + 1e-12), priors)
    combined = (_PRIOR_SHARE * priors + (1 - _PRIOR_SHARE) * moved).round(4).tolist()
    for each, start in zip(priors_of, mentions.starts.tolist(), strict=True):
        each[:] = combined[start : start + len(each)]
