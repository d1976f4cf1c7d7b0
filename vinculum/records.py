"""What flows between the stages: a Document comes in, travels as a Story, and leaves as an Event."""

from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

FORMAT = 1
# In the `meta` of an item that its feed already listed when it was first polled. It raises no alert.
FIRST_POLL = "first_poll"
# The coarse classes of name.
LABELS = ("PER", "ORG", "LOC", "MISC")

Role = Literal["dateline", "byline", "credit", "ticker"]
Offset = Annotated[int, Meta(ge=0)]


class Document(Struct, omit_defaults=True):
    """A text to link. `spans` replaces mention finding, and `meta` comes back untouched."""

    text: str
    id: str | int | None = None
    spans: list[tuple[Offset, Offset]] | None = None
    meta: Any = None


class Origin(Struct, frozen=True, omit_defaults=True):
    """Where a document stood on `raw-docs`. A repeat has the same origin; a corrected story has another."""

    partition: int
    offset: int
    # When the broker received it, in epoch milliseconds. Offsets repeat if the topic is made again, and this does not.
    time: int | None = None


class Stamp(Struct, frozen=True):
    """What a stage ran with. A part is empty where the stage does not use it, or its release did not record it."""

    release: str
    # The snapshot's id, and how far the live updates had been read.
    kb: str
    updates: int = 0
    # Digests of the models, the settings and the user's entity files.
    models: str = ""
    settings: str = ""
    entities: str = ""


class Mention(Struct, array_like=True, gc=False):
    """A span that names something."""

    start: int
    end: int
    # The tagger's coarse class, and its belief that the span is a name.
    label: str = ""
    score: float = 1.0
    # An index into Story.names.
    name: int = -1
    # p(t|m) for the likely FIGER types: from the name and its context, and from the context alone.
    types: dict[str, float] = {}
    context_types: dict[str, float] = {}
    role: Role | None = None


class Candidate(Struct, array_like=True, gc=False):
    """An entity that a name may mean, with the evidence for it."""

    key: str
    # FIGER types, joined by spaces. Empty if unknown, and "common" for a concept that is not a name.
    types: str
    prior: float
    # Shares of the name's link anchors, and of its anchors on the web (CrossWikis).
    anchor_share: float
    web_share: float
    # Bits of `vinculum.kb.entries.Basis`.
    sources: int
    # How well known the entity is, from 0 to 1, whatever the size of the knowledge base.
    fame: float


class Name(Struct, array_like=True, gc=False):
    """A distinct name in a story, and its best few candidates."""

    text: str
    candidates: list[Candidate]
    # How many link anchors the priors rest on, and the shares of those in lower case and in this very spelling.
    anchors: int = 0
    lower_share: float = 0.0
    exact_share: float = 0.0


class MentionCluster(Struct, array_like=True, gc=False):
    """Mentions of one thing, as indexes into Story.mentions."""

    mentions: list[int]
    representative: int
    # Longer names in the story that this one may be short for, as indexes into Story.names.
    longer_names: list[int] = []


class Story(Struct, kw_only=True, omit_defaults=True):
    """A document on its way through the stages. Each fills in its part."""

    format: int
    id: str | int
    text: str
    meta: Any = None
    origin: Origin | None = None
    spans: list[tuple[Offset, Offset]] | None = None
    language: str = "en"
    mentions: list[Mention] = []
    names: list[Name] = []
    # For each mention, p(e|m) after the types stage, in the order of its name's candidates.
    typed: list[list[float]] = []
    clusters: list[MentionCluster] = []
    stamps: dict[str, Stamp] = {}


class ExplainedCandidate(Struct):
    """A candidate's score after each stage. `prior` and `types` are 0 for one that came by coreference."""

    entity_id: str
    title: str
    description: str
    prior: float
    types: float
    coref: float
    coherence: float


class LinkedEntity(Struct, omit_defaults=True, gc=False):
    """A mention and what it means. For a NIL mention, `entity_id`, `title`, `qid` and `url` are null."""

    start: int
    end: int
    text: str
    entity_id: str | None
    title: str | None
    qid: str | None
    url: str | None
    types: list[str]
    confidence: float
    cluster: int
    # Set where the mention is part of the story's apparatus, and not of the story proper.
    role: Role | None = None
    # For a NIL mention: the same in every story that has this full name for this kind of thing.
    unknown_id: str | None = None
    candidates: list[ExplainedCandidate] | None = None
    # For a user's entity, or a subsidiary of one: the ids of those above it, nearest first.
    parents: list[str] = []


class SalientEntity(Struct, gc=False):
    """A distinct entity of a story. The saliences of a story sum to 1."""

    entity_id: str
    title: str
    salience: float
    mentions: int


class Facts(Struct, frozen=True, omit_defaults=True, gc=False):
    """What the knowledge base says of an entity. What it does not know is left out."""

    description: str = ""
    # Such as "AAPL", and outside the United States "BP.L".
    tickers: tuple[str, ...] = ()
    # Each is a title, with the `entity_id` of that entity if the knowledge base has it.
    parent: str | None = None
    parent_id: str | None = None
    country: str | None = None
    country_id: str | None = None
    # In degrees north and east.
    latitude: float | None = None
    longitude: float | None = None
    # A person's years. Those before the common era are negative.
    born: int | None = None
    died: int | None = None


class Event(Struct, kw_only=True, omit_defaults=True):
    """A linked document."""

    format: int
    id: str | int
    text: str
    kb: str
    meta: Any
    language: str
    entities: list[LinkedEntity]
    salience: list[SalientEntity]
    # By `entity_id`, for each distinct entity of which anything is known.
    facts: dict[str, Facts] = {}
    origin: Origin | None = None
    # The document's own spans, if it had any.
    spans: list[tuple[Offset, Offset]] | None = None
    # Present only where the stages differed in a part of their stamps.
    stages: dict[str, Stamp] | None = None

    def _repr_html_(self) -> str:
        """What a notebook shows. The renderer is found by name, since it is built on these records."""
        return str(resolve_name("vinculum.output.page:fragment")(self))
