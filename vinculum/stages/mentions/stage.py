"""Stage 1: find the spans that name something."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from vinculum.documents import check_mention_count
from vinculum.kb.knowledge import Knowledge
from vinculum.language import foreign_language
from vinculum.models.folder import load_models
from vinculum.models.tokens import PLACES_PER_TEXT, Tokens, texts_to_read, tokens_of
from vinculum.records import LABELS, Mention, Story
from vinculum.settings import Settings
from vinculum.stages.mentions.own_names import add_own_names
from vinculum.stages.mentions.proposals import Proposals
from vinculum.stages.mentions.roles import RoleMarker
from vinculum.stages.mentions.spans import Chooser, Span
from vinculum.stages.mentions.tagger import Tagger, Tagging
from vinculum.visible import read_visible

Offsets = list[tuple[int, int]]


class MentionsStage:
    def __init__(self, knowledge: Knowledge, settings: Settings) -> None:
        models = load_models(settings.models)
        self._knowledge = knowledge
        self._words, self._tagger, self._chooser = models.words, Tagger(models), Chooser(models)
        self._pipeline: Callable[[str], Offsets] | None = None
        if settings.mentions:
            from vinculum.stages.mentions.spacy_spans import PipelineSpans

            self._pipeline = PipelineSpans(settings.mentions.removeprefix("spacy:"), knowledge)

    def __call__(self, stories: list[Story]) -> list[Story]:
        for story in stories:
            story.language = foreign_language(read_visible(story.text)[0]) or "en"
        if to_search := [story for story in stories if story.spans is None]:
            self._find(to_search)
        if with_spans := [story for story in stories if story.spans and story.language == "en"]:
            self._describe(with_spans)
        return stories

    def _tag(self, stories: list[Story]) -> Tagging:
        return self._tagger(tokens_of(self._words, texts_to_read(stories)))

    def _find(self, stories: list[Story]) -> None:
        tagging = self._tag(stories)
        if self._pipeline:
            texts = texts_to_read(stories)
            found = [_apart(_given(tagging, number, self._pipeline(text))) for number, text in enumerate(texts)]
        else:
            found = self._chooser(Proposals(tagging, self._knowledge))
        if self._knowledge.overlay.has_names:
            add_own_names(tagging, found, self._knowledge)
        for number, spans in enumerate(found):
            marker = RoleMarker(tagging.tokens, number, spans)
            marker.settle_spans()
            marker.mark_roles()
            check_mention_count(len(spans))
        offsets = iter(_as_sent(tagging.tokens, list(chain.from_iterable(found))))
        for story, spans in zip(stories, found, strict=True):
            placed = zip(spans, offsets, strict=False)
            story.mentions = [
                Mention(start, end, span.label, span.score, role=span.role) for span, (start, end) in placed
            ]

    def _describe(self, stories: list[Story]) -> None:
        """A document's own spans stay as they are, and get only a class and a role."""
        tagging = self._tag(stories)
        for number, story in enumerate(stories):
            offsets = sorted(story.spans or ())
            spans = _given(tagging, number, offsets)
            RoleMarker(tagging.tokens, number, spans).mark_roles()
            story.mentions = [
                Mention(start, end, span.label, role=span.role)
                for (start, end), span in zip(offsets, spans, strict=True)
            ]


def _given(tagging: Tagging, text: int, offsets: Offsets) -> list[Span]:
    """Spans that were found elsewhere are certain, and take their class from the tagger."""
    starts, ends = np.array(offsets, np.intp).reshape(-1, 2).T
    firsts, lasts = tagging.tokens.touching(np.full(len(starts), text), starts, ends)
    labels = [LABELS[label] for label in tagging.classes(firsts, lasts).argmax(axis=1).tolist()]
    return list(map(Span, firsts.tolist(), lasts.tolist(), labels))


def _apart(spans: list[Span]) -> list[Span]:
    """Another tokenizer's spans may share one of our tokens."""
    return [
        span for previous, span in zip([Span(0, 0, ""), *spans], spans, strict=False) if previous.last <= span.first
    ]


def _as_sent(tokens: Tokens, spans: list[Span]) -> list[list[int]]:
    starts = tokens.sent_starts[[span.first for span in spans]]
    ends = tokens.sent_ends[[span.last - 1 for span in spans]]
    offsets: list[list[int]] = (np.array([starts, ends]).T % PLACES_PER_TEXT).tolist()
    return offsets
