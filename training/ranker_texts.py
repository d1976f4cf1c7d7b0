"""The passages that the rankers and the judge learn from: labelled ones, and hard cases made of them."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from training.capitals import as_governments
from training.corpora import UNSURE, Passage, Span, is_held_out
from training.editing import excerpt, joined, sentences
from training.lessons import WEIGHTS, Lesson
from training.linked_data import FULLY_LABELLED, NEWS, ranker_documents
from training.namesakes import NamePool, famous_people
from training.news_data import labelled_news, presumed_people
from training.renaming import Renamer
from training.running import Stages, batches, stories_of
from training.shortening import shortened
from training.stand_ins import stand_ins
from training.tagger_data import HELD_OUT
from vinculum.figer import coarse_type
from vinculum.kb.knowledge import Knowledge
from vinculum.models.folder import load_models

_SHORTENED_SHARE = {"aida-train": 0.2, "linked-wikipedia": 0.3, "news-articles": 0.4}
_NOT_NEWS = ("linked-wikipedia", "gum")
_SHARE_ALONE = 0.2
_DIGEST_ITEMS = 4
_BARE_SHARE = 0.05
_MOST_TWICE = 8


def gather_lessons(
    folder: Path,
    corpora: Collection[str],
    reference: Knowledge,
    models: Path,
    homonyms: list[Passage],
    names: Iterable[str],
    seed: int,
) -> list[Lesson]:
    """`names` are titles and anchors, among which are people's."""
    rng, words = random.Random(seed), load_models(models).words
    famous = famous_people(names, words, reference)
    held_out = [passage for passage in homonyms if is_held_out(passage.source, HELD_OUT)]
    lessons = [Lesson("homonyms", "homonyms", passage) for passage in held_out]
    lone_words = sorted(
        {each.text[start:end] for each in held_out for start, end, title in each.spans if title != UNSURE}
    )
    renamer = Renamer(reference, famous, NamePool(lone_words, [1] * len(lone_words)), rng)
    short: list[Lesson] = []
    plain: list[Lesson] = []
    for corpus in (name for name in WEIGHTS if name in corpora):
        passages = list(ranker_documents(folder, corpus, corpora))
        if corpus in NEWS:
            passages, presumed = map(list, zip(*_labelled(passages, reference, models), strict=True))
            lessons += renamer.little_known(corpus, passages, presumed)
            lessons += (Lesson(corpus, "stand-in", each) for each in stand_ins(passages, reference, rng))
            lessons += (lesson for passage in passages for lesson in renamer.lessons(corpus, passage))
            lessons += (Lesson(corpus, "capital", each) for each in as_governments(passages, reference, rng))
        else:
            whole = _digests(passages, rng) if corpus == "linked-current-events" else passages
            lessons += (Lesson(corpus, corpus, passage) for passage in whole)
        short += (
            Lesson(corpus, corpus, each) for passage in passages for each in _cut(passage, corpus, reference, rng)
        )
        plain += (Lesson(corpus, corpus, each) for passage in passages for each in sentences(passage))
    lessons += (_bare(lesson, rng) for lesson in plain if lesson.corpus in NEWS and rng.random() < _BARE_SHARE)
    return lessons + short + list(_twice(short + plain, reference, rng))


def _bare(lesson: Lesson, rng: random.Random) -> Lesson:
    """A name with no context at all means what it usually does."""
    span = rng.choice(lesson.passage.spans)
    alone = excerpt(lesson.passage, span.start, span.end)
    if " " not in alone.text and span.label != alone.text:
        alone = replace(alone, spans=[])
    return replace(lesson, passage=joined([alone] * 3, [". "] * 3) if rng.random() < 0.2 else alone)


def _labelled(passages: list[Passage], reference: Knowledge, models: Path) -> Iterator[tuple[Passage, Passage]]:
    stages, words = Stages(reference, models, "coref"), load_models(models).words
    for batch in batches(passages):
        for story, passage in zip(stages(stories_of(batch)), batch, strict=True):
            labelled = labelled_news(story, passage.source, words, reference)
            yield labelled, presumed_people(story, labelled, words)


def _digests(items: list[Passage], rng: random.Random) -> Iterator[Passage]:
    """Some items come among unrelated ones, so that near context learns to outweigh far."""
    for first in range(0, len(items), _DIGEST_ITEMS):
        some = items[first : first + _DIGEST_ITEMS]
        yield from [joined(some, ["\n\n"] * len(some))] if rng.random() < 0.4 else some


def _cut(passage: Passage, corpus: str, reference: Knowledge, rng: random.Random) -> Iterator[Passage]:
    """Sentences with short names, and sentences alone."""
    share = _SHORTENED_SHARE.get(corpus, 0.8)
    for sentence in (each for each in sentences(shortened(passage, reference, rng)) if rng.random() < share):
        # Only people who are in the news go by a surname alone there.
        if corpus not in _NOT_NEWS or not any(_is_surname(sentence, span, reference) for span in sentence.spans):
            yield sentence
    if corpus == "news-headlines":
        yield passage
    elif corpus != "linked-current-events":
        for sentence in sentences(passage):
            if rng.random() < _SHARE_ALONE / (1 if corpus in FULLY_LABELLED else 2) and sentence.text.count(" ") > 3:
                # Out of its story, the surname of someone who was introduced there could be anyone's.
                spans = [
                    span._replace(label=UNSURE) if _is_surname(sentence, span, reference) else span
                    for span in sentence.spans
                ]
                yield replace(sentence, spans=spans)


def _is_surname(passage: Passage, span: Span, reference: Knowledge) -> bool:
    entity = reference.entity(span.label) if span.label not in ("", UNSURE) else None
    return " " not in passage.text[span.start : span.end] and (entity is None or "/person" in entity.types)


def _twice(short: list[Lesson], reference: Knowledge, rng: random.Random) -> Iterator[Lesson]:
    """Pairs of sentences in which one name means things of two types."""
    uses: dict[str, dict[str | None, list[Lesson]]] = defaultdict(lambda: defaultdict(list))
    for lesson in short:
        for span in lesson.passage.spans:
            entity = reference.entity(span.label) if span.label not in ("", UNSURE) else None
            if entity and coarse_type(entity.types) in ("ORG", "LOC"):
                alone = replace(lesson, passage=replace(lesson.passage, spans=[span], is_whole=False))
                uses[lesson.passage.text[span.start : span.end]][coarse_type(entity.types)].append(alone)
    for by_class in (each for each in uses.values() if len(each) > 1):
        for _ in range(min(_MOST_TWICE, 2 * min(map(len, by_class.values())))):
            pair = [rng.choice(each) for each in rng.sample(list(by_class.values()), 2)]
            # Links are the labels that need the most care.
            corpus = next((each.corpus for each in pair if each.corpus.startswith("linked-")), pair[0].corpus)
            yield Lesson(corpus, "one name twice", joined([each.passage for each in pair], [" ", ""]))
