"""Lessons made from plain news by putting one name in the place of another."""

import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from training.corpora import UNSURE, Passage, Span, sentence_bounds
from training.editing import excerpt, rewritten
from training.lessons import Lesson
from training.namesakes import NamePool, coincidences, with_namesake
from vinculum.kb.knowledge import Knowledge
from vinculum.names import COMPANY_ENDING

_LEAD_CHARACTERS = 1_500
_ENDINGS = ("Inc.", "Inc", "Corp.", "Co.", "Ltd", "Group", "Holdings", "plc", "LLC", "Group Inc.", "& Co.")
_AGED_SHARE = 0.25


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
class Renamer:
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
