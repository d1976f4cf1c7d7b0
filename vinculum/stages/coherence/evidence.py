"""What is known of a batch's questions before any entity is read, and how given entities fit them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from vinculum.kb.knowledge import Entity
from vinculum.models.arrays import Floats, Numbers, Rows, Runs
from vinculum.models.context import context_of
from vinculum.models.type_vectors import NO_TYPE, TYPE_INDEX, type_beliefs
from vinculum.models.words import Words, name_slot
from vinculum.records import LABELS
from vinculum.stages.coherence.matcher import Matcher, Surroundings
from vinculum.stages.coherence.profiles import Profiles
from vinculum.stages.coherence.questions import Questions
from vinculum.stages.coherence.shortlist import numbered

PERSON = TYPE_INDEX["/person"]
_QUESTION_FACTS = np.dtype(
    [
        ("anchors", np.float32),
        ("lower_share", np.float32),
        ("exact_share", np.float32),
        ("score", np.float32),
        ("label", np.intp),
        ("role", np.intp),
        ("given_name_bearers", np.float32),
        ("surname_bearers", np.float32),
    ]
)
# In tokens.
_BESIDE = 3
ROLES = {None: 0, "dateline": 1, "byline": 2, "credit": 3, "ticker": 4}
_LABEL_NUMBERS = {label: number for number, label in enumerate(LABELS)}


@lru_cache(8_000)
def bearers(words: Words, name: str) -> tuple[int, int]:
    """How common a person's given name and surname are. A lone word is taken for both."""
    first, last = name.partition(" ")[0], name.rpartition(" ")[2]
    return int(words.given_names[name_slot(first)]), int(words.surnames[name_slot(last)])


class Evidence:
    """Its arrays have one row for each question, unless they say otherwise. There must be at least one."""

    def __init__(self, questions: Questions, matcher: Matcher) -> None:
        self.questions, self.matcher = questions, matcher
        mentions, head = questions.mentions, questions.head
        self.context = context_of(matcher.words, questions.stories)
        self.tokens = self.context.tokens
        # The tokens of each question's head: the first, and the one after the last.
        self.first, self.after = self.context.firsts[head], self.context.lasts[head]
        facts = [
            (
                question.name.anchors,
                question.name.lower_share,
                question.name.exact_share,
                mention.score,
                _LABEL_NUMBERS.get(mention.label, -1),
                ROLES[mention.role],
                *(bearers(matcher.words, question.name.text) if mention.label == "PER" else (0, 0)),
            )
            for question in questions.all
            for mention in [mentions[question.head]]
        ]
        self.facts = np.array(facts, _QUESTION_FACTS)

        self._clusters = Runs(map(len, questions.clusters))
        self._members = np.fromiter(chain.from_iterable(questions.clusters), np.intp)
        self.cluster_size = self._clusters.sizes[questions.cluster]
        # Beliefs in types, by the name in its context and by the context alone: at the head, and over its cluster.
        types = type_beliefs([mention.types for mention in mentions])
        context_types = type_beliefs([mention.context_types for mention in mentions])
        self.beliefs = {
            "types here": types[head],
            "types throughout": self._throughout(types),
            "context's types here": context_types[head],
            "context's types throughout": self._throughout(context_types),
            "types of the names beside": self._beside(types),
        }
        by_story = Runs(np.diff(questions.first_mentions))
        self.story_types = by_story.mean(types)[questions.story]
        surroundings = matcher.surroundings(self.context).table
        self.here, self.throughout = Surroundings(surroundings[head]), Surroundings(self._throughout(surroundings))

    def _beside(self, by_mention: Floats) -> Floats:
        """The names in a list or a fixture are of one type."""
        context, head = self.context, self.questions.head
        gaps = context.firsts[1:] - context.lasts[:-1]
        nearness = np.zeros(len(gaps) + 2, np.float32)
        nearness[1:-1] = (context.stories[1:] == context.stories[:-1]) / (2 + (gaps / _BESIDE) ** 2)
        before, after = by_mention.take(head - 1, axis=0), by_mention.take(head + 1, axis=0, mode="wrap")
        beside: Floats = before * nearness[head, None] + after * nearness[head + 1, None]
        return beside

    def _throughout(self, by_mention: Floats) -> Floats:
        return self._clusters.mean(by_mention[self._members])[self.questions.cluster]


class TypeAgreement(NamedTuple):
    """How far some entities' types are those that are believed of their questions."""

    coarse: Numbers
    best_fine: Numbers
    mean_fine: Numbers


def type_agreements(evidence: Evidence, questions: Rows, slots: Rows) -> dict[str, TypeAgreement]:
    """For each source of beliefs."""
    columns = np.ascontiguousarray(slots.T)
    cells = columns + questions * (NO_TYPE + 1)
    believed = np.array([beliefs.take(cells) for beliefs in evidence.beliefs.values()])
    fine, counts = believed[:, 1:], np.maximum((columns[1:] != NO_TYPE).sum(axis=0), 1)
    agreements = map(TypeAgreement, believed[:, 0], fine.max(axis=1), fine.sum(axis=1) / counts)
    return dict(zip(evidence.beliefs, agreements, strict=True))


class Fit:
    """One row for each of some entities, set against its question's context."""

    def __init__(self, evidence: Evidence, questions: Rows, entities: Sequence[Entity]) -> None:
        self.distinct, self.number = numbered(entities)
        profiles = Profiles(evidence.matcher.words, self.distinct)
        self.places = evidence.matcher.places(profiles)[self.number]
        self.slots = profiles.slots[self.number]
        is_person = self.slots[:, 0] == PERSON
        self.here = evidence.here.fit(questions, self.places, is_person)
        self.throughout = evidence.throughout.fit(questions, self.places, is_person)
        heads = evidence.questions.head[questions]
        self.name_overlap, self.description_overlap = profiles.overlap(self.number, heads, evidence.context)
