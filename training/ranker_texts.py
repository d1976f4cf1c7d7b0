"""The passages that the rankers and the judge learn from: labelled ones, and hard cases made of them."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from training.capitals import as_governments
from training.corpora import UNSURE, Passage, Span, is_held_out, sentence_bounds
from training.editing import excerpt, joined, rewritten, sentences
from training.linked_data import FULLY_LABELLED, NEWS, ranker_documents
from training.namesakes import NamePool, coincidences, famous_people, with_namesake
from training.news_data import labelled_news, presumed_people
from training.running import Stages, batches, stories_of
from training.shortening import shortened
from training.stand_ins import stand_ins
from training.tagger_data import HELD_OUT
from vinculum.figer import coarse_type
from vinculum.kb.knowledge import Knowledge
from vinculum.models.folder import load_models
from vinculum.names import COMPANY_ENDING

# How much a decision in each kind of passage counts.
WEIGHTS = {
    "aida-train": 1.0,
    "dwie-train": 1.6,
    "gum": 1.2,
    "linked-current-events": 0.5,
    "linked-wikipedia": 0.3,
    # Plain news labels only the easy names, so these count where they are made hard.
    "news-articles": 0.3,
    "news-headlines": 0.3,
    "known person": 0.6,
    "stranger with a famous name": 0.15,
    "presumed person": 0.3,
    "coincidence": 0.3,
    "famous person under another's name": 0.05,
    "company under another name": 0.0,
    "homonyms": 0.6,
    "capital": 0.3,
    "stand-in": 0.3,
    "written otherwise": 0.3,
    "one name twice": 0.4,
}
NAMESAKES = ("stranger with a famous name", "famous person under another's name")
_SHORTENED_SHARE = {"aida-train": 0.2, "linked-wikipedia": 0.3, "news-articles": 0.4}
_NOT_NEWS = ("linked-wikipedia", "gum")
_SHARE_ALONE = 0.2
_DIGEST_ITEMS = 4
_LEAD_CHARACTERS = 1_500
_ENDINGS = ("Inc.", "Inc", "Corp.", "Co.", "Ltd", "Group", "Holdings", "plc", "LLC", "Group Inc.", "& Co.")
_BARE_SHARE = 0.05
_AGED_SHARE = 0.25
_MOST_TWICE = 8


@dataclass
class Lesson:
    # The corpus that labelled it, and the key of its weight.
    corpus: str
    kind: str
    passage: Passage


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
    renamer = _Renamer(reference, famous, NamePool(lone_words, [1] * len(lone_words)), rng)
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


def _written_otherwise(name: str, types: Collection[str], rng: random.Random) -> str | None:
    """Now and then, a company with a legal ending or a person with a slip of the pen."""
    if "/organization/company" in types and not COMPANY_ENDING.search(name) and rng.random() < 0.4:
        return f"{name} {rng.choice(_ENDINGS)}"
    if "/person" in types and len(name) > 10 and not name.isupper() and rng.random() < 0.1:
        place = rng.choice([place for place in range(1, len(name)) if name[place].islower()])
        return name[:place] + rng.choice(["", 2 * name[place], rng.choice("aeiouy")]) + name[place + 1 :]
    return None


def _firsts(passage: Passage) -> dict[str, Span]:
    """The first use of each labelled name."""
    return {passage.text[span.start : span.end]: span for span in reversed(passage.spans) if span.label != UNSURE}


@dataclass
class _Renamer:
    reference: Knowledge
    famous: NamePool
    lone_words: NamePool
    rng: random.Random

    def lessons(self, corpus: str, passage: Passage) -> Iterator[Lesson]:
        """Each full name of a news story in its own context, or with another name in its place."""
        for name, span in _firsts(passage).items():
            entity = self.reference.entity(span.label) if span.label else None
            types = entity.types if entity else ()
            draw = self.rng.random()
            if entity and (other := _written_otherwise(name, types, self.rng)):
                alone = self._around(replace(passage, spans=[span]), span)
                yield Lesson(corpus, "written otherwise", rewritten(alone, [(*alone.spans[0][:2], other)]))
            if "/organization/company" in types:
                yield from self._renamed(
                    corpus, "company under another name", passage, span, self.lone_words, draw < 0.7
                )
            elif " " in name and not span.label:
                yield from self._renamed(corpus, "stranger with a famous name", passage, span, self.famous, draw < 0.6)
            elif " " in name and (not types or "/person" in types):
                yield from self._renamed(
                    corpus, "famous person under another's name", passage, span, self.famous, draw < 0.3
                )
                own = replace(passage, spans=[each for each in passage.spans if each.label == span.label])
                # Most stories give a stranger's age and few a famous person's, but an age alone makes no stranger.
                if self.rng.random() < _AGED_SHARE and passage.text.startswith(" ", span.end):
                    aged = f"{name}, {self.rng.randrange(25, 85)},"
                    own = rewritten(own, [(span.start, span.end, aged)])
                    own.spans = [
                        each._replace(end=span.end) if each.start == span.start else each for each in own.spans
                    ]
                yield Lesson(corpus, "known person", self._around(own, span))

    def little_known(self, corpus: str, passages: list[Passage], presumed: list[Passage]) -> Iterator[Lesson]:
        """Full names that find a bearer who is not well known: real ones, and coincidences."""
        strangers = [
            (passage, name, span)
            for passage in passages
            for name, span in _firsts(passage).items()
            if " " in name and not span.label
        ]
        surnames = [name.rpartition(" ")[2] for _, name, _ in strangers]
        for passage, name, span in strangers:
            for other in coincidences(name, surnames, self.reference, self.rng):
                yield self._under(other, corpus, "coincidence", passage, span)
        for passage in presumed:
            for span in (span for name, span in _firsts(passage).items() if " " in name):
                own = replace(passage, spans=[each for each in passage.spans if each.label == span.label])
                yield Lesson(corpus, "presumed person", self._around(own, span))

    def _renamed(
        self, corpus: str, kind: str, passage: Passage, span: Span, names: NamePool, wanted: bool
    ) -> Iterator[Lesson]:
        if wanted and names:
            yield self._under(names.draw(self.rng), corpus, kind, passage, span)

    def _under(self, name: str, corpus: str, kind: str, passage: Passage, span: Span) -> Lesson:
        renamed = with_namesake(passage, span, name)
        full = max(renamed.spans, key=lambda each: each.end - each.start)
        return Lesson(corpus, kind, self._around(renamed, full))

    def _around(self, passage: Passage, span: Span) -> Passage:
        """The span's sentence, or else a few paragraphs."""
        reach = 0 if self.rng.random() < 0.65 else _LEAD_CHARACTERS // 2
        near = [
            (start, end)
            for start, end in sentence_bounds(passage.text)
            if start - reach < span.end and span.start < end + reach
        ]
        return excerpt(passage, near[0][0], near[-1][1])
