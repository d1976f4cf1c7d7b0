"""`nlp.add_pipe("vinculum")`. spaCy imports this for every pipeline, so nothing is loaded until it is added."""

from collections.abc import Callable, Iterable, Iterator
from operator import length_hint
from pathlib import Path
from typing import Any, Literal

import msgspec
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import load_config, raise_error

from vinculum.batches import arriving_batches, full_batches
from vinculum.documents import MAX_MENTION_CHARACTERS
from vinculum.errors import DocumentError
from vinculum.linker import Linker
from vinculum.records import Document, Event, LinkedEntity
from vinculum.stages.mentions.spacy_spans import NUMERIC_LABELS, name_within

# What spaCy's own linker gives a name that is not in the knowledge base.
NIL = "NIL"

Mentions = Literal["auto", "pipeline", "own"]
GivenSpans = dict[tuple[int, int], Span]
ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]

# The labels of spaCy's English pipelines, and the FIGER types that each stands for. The first match counts.
_LABELS = {
    "GPE": {"/location/country", "/location/city", "/location/province", "/location/county"},
    "ORG": {"/organization"},
    "PERSON": {"/person"},
    "FAC": {"/building", "/location/bridge", "/transportation/road"},
    "LOC": {"/location"},
    "NORP": {"/people/ethnicity", "/religion/religion"},
    "LANGUAGE": {"/language"},
    "EVENT": {"/event"},
    "LAW": {"/law"},
    "WORK_OF_ART": {"/art", "/music", "/written_work", "/broadcast_program", "/play"},
    "PRODUCT": {"/product", "/software", "/game"},
}


class VinculumComponent:
    """Sets `kb_id_` on `doc.ents`, with the details in `span._.vinculum` and `doc._.vinculum`."""

    def __init__(
        self, name: str, linker: Linker, mentions: Mentions, skip_labels: list[str], paths: dict[str, Any]
    ) -> None:
        self.name = name
        self.linker = linker
        self._mentions = mentions
        self._skip_labels = skip_labels
        self._paths = paths
        self._on_error: ErrorHandler = raise_error
        for holder in (Doc, Span):
            holder.set_extension("vinculum", default=None, force=True)

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process has to register the extensions too.
        arguments = (self.name, self.linker, self._mentions, self._skip_labels, self._paths)
        return type(self), arguments, {"_on_error": self._on_error}

    def __call__(self, doc: Doc) -> Doc:
        given = self._given_spans(doc)
        return _annotated(doc, self.linker.link(_document(doc, given)), given)

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """A batch is whatever has arrived, so spaCy's `batch_size` matters only if it is 1."""
        for batch in filter(None, _batches(docs, batch_size)):
            spans = [self._given_spans(doc) for doc in batch]
            results = self.linker.link_batch(list(map(_document, batch, spans)))
            for doc, given, result in zip(batch, spans, results, strict=True):
                if isinstance(result, DocumentError):
                    self._on_error(self.name, self, [doc], result)
                else:
                    yield _annotated(doc, result, given)

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        """Make the paths absolute in the config that spaCy has just saved, so that it loads from any folder."""
        if self._paths and (saved := path.with_name("config.cfg")).exists():
            config = load_config(saved, interpolate=False)
            config["components"][path.name].update(self._paths)
            config.to_disk(saved, interpolate=False)

    def get_error_handler(self) -> ErrorHandler:
        return self._on_error

    def set_error_handler(self, handler: ErrorHandler) -> None:
        self._on_error = handler

    def _given_spans(self, doc: Doc) -> GivenSpans | None:
        """The pipeline's entities by the offsets of their names, or None if the names are ours to find."""
        if self._mentions == "own" or (self._mentions == "auto" and not doc.has_annotation("ENT_IOB")):
            return None
        with self.linker.turn:
            return {
                name_within(span, self.linker.knowledge): span
                for span in doc.ents
                if span.label_ not in self._skip_labels and span.end_char - span.start_char <= MAX_MENTION_CHARACTERS
            }


def _batches(docs: Iterable[Doc], batch_size: int | None) -> Iterator[list[Doc]]:
    if batch_size == 1:
        return full_batches(docs, _characters, 1)
    if _is_at_hand(docs):
        return full_batches(docs, _characters)
    return arriving_batches(docs, _characters, alone=1)


def _is_at_hand(docs: object) -> bool:
    """Whether the caller's texts know their length, as a list does. spaCy wraps them in generators of its own."""
    while (frame := getattr(docs, "gi_frame", None)) and frame.f_globals["__name__"].startswith("spacy."):
        # ".0" is what a generator expression runs over.
        docs = frame.f_locals.get(".0", frame.f_locals.get("docs"))
    return length_hint(docs) > 0


def _characters(doc: Doc) -> int:
    # `doc.text` is joined anew each time.
    return doc[-1].idx if len(doc) else 0


def _document(doc: Doc, given: GivenSpans | None) -> Document:
    return Document(doc.text, 0, None if given is None else list(given))


def _annotated(doc: Doc, event: Event, given: GivenSpans | None) -> Doc:
    links = _set_entities(doc, event) if given is None else _set_ids(given, event)
    # Plain values, so that a Doc still goes through DocBin and between processes.
    details = msgspec.to_builtins(event)
    del details["text"]
    doc._.vinculum = details
    for span, index in links:
        span._.vinculum = details["entities"][index]
    return doc


def _set_ids(given: GivenSpans, event: Event) -> list[tuple[Span, int]]:
    links = [(given[entity.start, entity.end], index) for index, entity in enumerate(event.entities)]
    for span, index in links:
        for token in span:
            token.ent_kb_id_ = event.entities[index].entity_id or NIL
    return links


def _set_entities(doc: Doc, event: Event) -> list[tuple[Span, int]]:
    links: list[tuple[Span, int]] = []
    for index, entity in enumerate(event.entities):
        kb_id = entity.entity_id or NIL
        span = doc.char_span(entity.start, entity.end, _label(entity), kb_id, alignment_mode="expand")
        # Two names can share a token, and a token can be in only one entity.
        if span and (not links or links[-1][0].end <= span.start):
            links.append((span, index))
    doc.set_ents([span for span, _ in links])
    return links


def _label(entity: LinkedEntity) -> str:
    return next((label for label, types in _LABELS.items() if not types.isdisjoint(entity.types)), "MISC")


@Language.factory(
    "vinculum",
    assigns=["doc.ents", "token.ent_kb_id", "doc._.vinculum", "span._.vinculum"],
    default_config={
        "kb": None,
        "entities": [],
        "models": None,
        "mentions": "auto",
        "skip_labels": NUMERIC_LABELS,
        "min_confidence": None,
        "explain": False,
    },
)
def make_component(
    nlp: Language,
    name: str,
    kb: str | None,
    entities: str | list[str],
    models: str | None,
    mentions: Mentions,
    skip_labels: list[str],
    min_confidence: float | None,
    explain: bool,
) -> VinculumComponent:
    linker = Linker(kb, entities=entities, models=models, min_confidence=min_confidence, explain=explain)
    paths: dict[str, Any] = {key: str(Path(path).absolute()) for key, path in (("kb", kb), ("models", models)) if path}
    if entities:
        paths["entities"] = [
            str(Path(path).absolute()) for path in ([entities] if isinstance(entities, str) else entities)
        ]
    return VinculumComponent(name, linker, mentions, skip_labels, paths)
