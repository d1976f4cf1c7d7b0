"""Run the first four stages over the lessons, and note which option of each question is right."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from training.corpora import UNSURE
from training.homonyms import PLAIN_WORD
from training.labelling import Labeller, Meant
from training.lessons import Lesson
from training.linked_data import fold_of
from training.running import Stages, batches, stories_of
from vinculum.kb.knowledge import Knowledge
from vinculum.models.arrays import Floats
from vinculum.models.folder import load_models
from vinculum.records import Mention, Story
from vinculum.stages.coherence.evidence import Evidence
from vinculum.stages.coherence.matcher import Matcher
from vinculum.stages.coherence.questions import Questions
from vinculum.stages.coherence.ranker import screen_table
from vinculum.stages.mentions.own_names import PASSED_OVER

# In this share of passages, the right entities are hidden unless they are so famous that no knowledge base lacks them.
_HIDDEN_SHARE, _NEVER_MISSING = 0.05, 0.6
_DOUBTED_SHARE, _DOUBTED_SCORES = 0.35, (0.2, 0.8)


@dataclass
class Example:
    """A batch, with its answers."""

    evidence: Evidence
    knowledge: Knowledge
    screened: Floats
    # How much each row is right for its question's labelled mentions, and for each question how much none is.
    right: Floats
    nil: Floats
    meant: dict[int, Meant]


def gather_examples(
    lessons: Sequence[Lesson], knowledge: Knowledge, reference: Knowledge, folds: Sequence[Path], seed: int
) -> Iterator[Example]:
    """Each of `folds` has models that have not learned that fold. `reference` resolves the labels' titles."""
    rng, labeller = random.Random(seed), Labeller(lessons, knowledge, reference)
    for number, models in enumerate(folds):
        stages, matcher = Stages(knowledge, models, "coref"), Matcher(load_models(models))
        in_fold = [lesson for lesson in lessons if fold_of(lesson.passage.source) == number]
        remaining = iter(in_fold)
        for passages in batches(lesson.passage for lesson in in_fold):
            batch = [next(remaining) for _ in passages]
            stories = stages(stories_of(passages), "mentions")
            for story, lesson in zip(stories, batch, strict=True):
                _doubt_words(story, lesson, rng)
            for story, lesson in zip(stages(stories, "candidates"), batch, strict=True):
                if lesson.kind == lesson.corpus and rng.random() < _HIDDEN_SHARE:
                    _hide(story, {span.label for span in lesson.passage.spans})
            questions = Questions(stages(stories, "types", "coref"), knowledge)
            if questions.options:
                evidence = Evidence(questions, matcher)
                yield Example(evidence, knowledge, screen_table(evidence, knowledge), *labeller(evidence, batch))


def _doubt_words(story: Story, lesson: Lesson, rng: random.Random) -> None:
    """A user's name is judged even where the chooser passed it over, so such words are put in.

    The chooser seldom doubts a word that is also a name, so some are made doubtful for the rankers to learn from.
    """
    for start, end, label in lesson.passage.spans if lesson.kind in ("homonyms", "company under another name") else ():
        found = [each for each in story.mentions if each.start < end and start < each.end]
        if not found and (label == PLAIN_WORD or lesson.kind != "homonyms"):
            found = [Mention(start, end, "ORG", PASSED_OVER)]
            story.mentions = sorted(story.mentions + found, key=attrgetter("start"))
        if found and lesson.kind == "homonyms" and label != UNSURE and rng.random() < _DOUBTED_SHARE:
            found[0].score = round(rng.uniform(*_DOUBTED_SCORES), 3)


def _hide(story: Story, titles: set[str]) -> None:
    for number, name in enumerate(story.names):
        kept = [each for each in name.candidates if each.key not in titles or each.fame > _NEVER_MISSING]
        if len(kept) < len(name.candidates):
            prior, share = (sum(getattr(each, field) for each in kept) + 1e-6 for field in ("prior", "anchor_share"))
            scaled = [replace(each, prior=each.prior / prior, anchor_share=each.anchor_share / share) for each in kept]
            story.names[number] = replace(name, candidates=scaled, anchors=round(name.anchors * share))
