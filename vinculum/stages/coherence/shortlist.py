"""The options that get a closer look, and the entities that the story names around them."""

from collections.abc import Sequence

import numpy as np

from vinculum.kb.knowledge import Entity, Knowledge
from vinculum.kb.relatedness import EntityPairs
from vinculum.models.arrays import Flags, Floats, Rows, Runs, previous
from vinculum.stages.coherence.questions import Questions

# An option is set against this many anchors on each side, so time is linear in a story's length.
_ANCHORS_A_SIDE = 14
_QUESTIONS_A_GROUP = 96


def numbered(entities: Sequence[Entity]) -> tuple[list[Entity], Rows]:
    """The distinct entities, and each given one's place among them."""
    distinct = {entity.key: entity for entity in entities}
    numbers = {key: number for number, key in enumerate(distinct)}
    return list(distinct.values()), np.array([numbers[entity.key] for entity in entities], np.intp)


class Shortlist:
    """Some of the questions' rows, with their entities read and their odds so far."""

    def __init__(self, questions: Questions, rows: Rows, odds: Floats, knowledge: Knowledge) -> None:
        options = questions.options
        found = [knowledge.entity(options[option].candidate.key) for option in questions.option_of_row[rows].tolist()]
        # An earlier stage may have another snapshot, so an entity that this one lacks is passed over.
        self.entities: list[Entity] = [entity for entity in found if entity]
        self.rows: Rows = rows[np.array([entity is not None for entity in found], bool)]
        self.odds: Floats = odds[self.rows]
        self.question: Rows = questions.rows.owner[self.rows]
        self.of_questions = Runs(np.bincount(self.question, minlength=len(questions.all)))


class Neighbours:
    """Pairs each row of a shortlist with the anchors near it: the likely entities of the other clusters' mentions."""

    def __init__(
        self, questions: Questions, shortlist: Shortlist, is_anchor: Flags, distinct: Sequence[Entity], number: Rows
    ) -> None:
        """`number` gives each row's place in `distinct`."""
        anchor_rows = np.flatnonzero(is_anchor)
        # A last, empty run serves the mentions that have no question.
        by_question = Runs(np.bincount(shortlist.question[anchor_rows], minlength=len(questions.all) + 1))
        question_of = np.array(questions.question_of)
        by_mention = Runs(by_question.sizes[question_of])
        anchors = anchor_rows[by_mention.counting_from(by_question.starts[question_of])]
        story_of_anchor = questions.story[shortlist.question[anchors]]

        story, head = questions.story[shortlist.question], questions.head[shortlist.question]
        middle = by_mention.starts[head]
        low = np.maximum(middle - _ANCHORS_A_SIDE, np.searchsorted(story_of_anchor, story))
        high = np.minimum(middle + _ANCHORS_A_SIDE + 1, np.searchsorted(story_of_anchor, story, "right"))
        self.pairs = Runs(high - low)
        places = self.pairs.counting_from(low)
        # For each pair: its row, its anchor's row, and its anchor's mention.
        self.row, self.anchor, self.mention = self.pairs.owner, anchors[places], by_mention.owner[places]
        cluster = questions.cluster[shortlist.question]
        self.is_other_cluster: Flags = cluster[self.row] != cluster[self.anchor]
        self.is_same_entity: Flags = number[self.row] == number[self.anchor]

        block = (shortlist.question - np.searchsorted(questions.story, story)) // _QUESTIONS_A_GROUP
        groups = ((story != previous(story)) | (block != previous(block))).cumsum()
        self.entities = EntityPairs(distinct, groups[self.row], number[self.row], number[self.anchor])
