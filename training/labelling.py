"""Turn the labels of passages into the right option of each question, as far as they can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from training.corpora import UNSURE
from training.homonyms import PLAIN_WORD
from training.lessons import NAMESAKES, WEIGHTS, Lesson
from training.linked_data import FULLY_LABELLED, NEWS
from training.namesakes import RENAMED
from vinculum.figer import coarse_type
from vinculum.kb.knowledge import Entity, Knowledge
from vinculum.models.arrays import Floats
from vinculum.names import base_name, fold
from vinculum.records import Mention
from vinculum.stages.coherence.evidence import Evidence
from vinculum.stages.coherence.question_features import (
    age,
    is_described_after,
    is_described_after_age,
    is_described_before,
)
from vinculum.stages.coherence.questions import Questions
from vinculum.stages.mentions.own_names import PASSED_OVER

# AIDA was labelled against the Wikipedia of 2010, so many of its NILs have an article now.
_NIL_TRUST = {"aida-train": 0.6, "gum": 0.4}
# Labellers miss links, and Wikipedia has grown since. A name that the corpora link this often is no NIL elsewhere.
_USUALLY_LINKED = 2
# Titles so alike may be one entity's.
_SAME_TITLE = 0.75
# A journalist who names a namesake says who they are. So a bare famous name is a stranger's only this often.
_UNINTRODUCED = 0.2
# An age alone, in a sentence alone, makes a stranger only of a common name. These are sums of `bearers`, and tokens.
_RARE_TO_COMMON, _SENTENCE = (13, 17), 60
NIL = -1
# A word that the chooser passed over is the judge's to learn from, and hardly ever reaches the rankers otherwise.
_PASSED_OVER_TRUST = 0.01

# By question, how many of its mentions say that each row, or NIL, is right.
Votes = dict[int, dict[int, float]]


class Meant(NamedTuple):
    """The kind of lesson, and what a question really means, whether or not that is one of its options."""

    kind: str
    entity: Entity | None


class Labeller:
    def __init__(self, lessons: Sequence[Lesson], knowledge: Knowledge, reference: Knowledge) -> None:
        self._knowledge, self._reference = knowledge, reference
        whole = (lesson.passage for lesson in lessons if lesson.kind in FULLY_LABELLED)
        self._linked = Counter(
            fold(each.text[a:b]) for each in whole for a, b, title in each.spans if title not in ("", UNSURE)
        )

    def __call__(self, evidence: Evidence, batch: list[Lesson]) -> tuple[Floats, Floats, dict[int, Meant]]:
        """How much each row is right, how much NIL is for each question, and what the labelled questions mean."""
        questions = evidence.questions
        votes, meant = self._count_votes(questions, batch)
        right, nil = np.zeros(len(questions.typed), np.float32), np.zeros(len(questions.all), np.float32)
        namesake_odds = _namesake_odds(evidence)
        for number, counts in votes.items():
            question = questions.all[number]
            lesson = batch[question.story]
            trust = _NIL_TRUST.get(lesson.corpus, 1.0)
            if lesson.kind in NAMESAKES and namesake_odds[number] < 1 and question.option_count:
                trust = namesake_odds[number]
                counts[int(questions.rows.starts[number])] = counts[NIL] * (1 - trust)
                del meant[number]
            elif evidence.facts["score"][number] < 2 * PASSED_OVER:
                trust = _PASSED_OVER_TRUST
            for row, count in counts.items():
                # A name that a story repeats matters more, but is still one decision.
                weight = WEIGHTS[lesson.kind] * count / len(questions.clusters[question.cluster]) ** 0.5
                if row == NIL:
                    nil[number] = weight * trust
                else:
                    right[row] = weight
        return right, nil, meant

    def _count_votes(self, questions: Questions, batch: list[Lesson]) -> tuple[Votes, dict[int, Meant]]:
        votes: Votes = defaultdict(lambda: defaultdict(float))
        meant = {}
        for story, lesson, first in zip(questions.stories, batch, questions.first_mentions, strict=False):
            labels = {(start, end): title for start, end, title in lesson.passage.spans}
            for mention, number in zip(story.mentions, questions.question_of[first:], strict=False):
                if number < 0 or (label := labels.get((mention.start, mention.end), UNSURE)) == UNSURE:
                    continue
                name = story.text[mention.start : mention.end]
                titles = [label, *lesson.passage.other_titles.get(mention.start, ())]
                if (row := self._vote(questions, number, mention, name, titles, lesson)) is not None:
                    votes[number][row] += 1
                    title = label.removeprefix(RENAMED)
                    entity = None if title in ("", PLAIN_WORD) else self._reference.entity(title)
                    meant[number] = Meant(lesson.kind, entity)
        return votes, meant

    def _vote(
        self, questions: Questions, number: int, mention: Mention, name: str, titles: list[str], lesson: Lesson
    ) -> int | None:
        """The right row, or NIL, or None where the label cannot be trusted."""
        if titles[0].startswith(RENAMED) or titles[0] == PLAIN_WORD:
            return NIL
        if not titles[0]:
            # In plain news, a stranger is only someone whom the reference lacks.
            return NIL if lesson.corpus not in NEWS and self._linked[fold(name)] < _USUALLY_LINKED else None
        question, first_row = questions.all[number], int(questions.rows.starts[number])
        options = questions.options[question.first_option : question.first_option + question.option_count]
        rows = {option.candidate.key: row for row, option in enumerate(options, first_row)}
        known = [entity for title in titles if (entity := self._reference.entity(title))]
        references = [*titles, *(entity.key for entity in known), *(entity.qid for entity in known if entity.qid)]
        keys = (entity.key for reference in references if (entity := self._knowledge.entity(reference)))
        row = next((rows[key] for key in keys if key in rows), NIL)
        meant = known[0] if known else None
        if lesson.corpus.startswith("linked-") and not _is_plain_link(mention, name, titles[0], meant, row != NIL):
            return None
        if row == NIL and not (meant and meant.qid) and any(_may_be_same(titles[0], key) for key in list(rows)[:3]):
            return None
        return row


def _namesake_odds(evidence: Evidence) -> Floats:
    """How often a famous name, put in a stranger's place, would really mean a stranger there."""
    is_introduced = is_described_before(evidence) | (evidence.facts["role"] > 0) | is_described_after(evidence)
    has_only_age = (age(evidence) > 0) & ~is_described_before(evidence) & ~is_described_after_age(evidence)
    lengths = (evidence.tokens.lasts - evidence.tokens.firsts)[evidence.questions.story]
    bearers = evidence.facts["given_name_bearers"] + evidence.facts["surname_bearers"]
    by_name = np.interp(bearers, _RARE_TO_COMMON, (_UNINTRODUCED, 1))
    odds: Floats = np.where(has_only_age & (lengths < _SENTENCE), by_name, np.where(is_introduced, 1, _UNINTRODUCED))
    return odds


def _may_be_same(title: str, other: str) -> bool:
    """Sources of different ages may give one subject two titles."""
    name, other_name = fold(base_name(title)), fold(base_name(other))
    return name in other_name or other_name in name or SequenceMatcher(None, name, other_name).ratio() > _SAME_TITLE


def _is_plain_link(mention: Mention, name: str, title: str, entity: Entity | None, is_option: bool) -> bool:
    """Editors often link a name to something else nearby, such as "Turkey" to an election. Those teach nothing."""
    if fold(name) in (fold(base_name(title)), fold(title.partition(",")[0])):
        return True
    kind = coarse_type(entity.types) if entity else None
    if entity is None or kind is None:
        return False
    if is_option:
        return kind == "LOC" or (kind == "MISC") == (mention.label == "MISC") or "/title" in entity.types
    return kind == mention.label in ("PER", "ORG") or "/organization/sports_team" in entity.types
