"""What the archive answers with, in Python and over HTTP."""

from datetime import datetime

from msgspec import Struct

from vinculum.records import Event


class ArchivedStory(Struct):
    """The latest version of a story."""

    # Its place in the order of time.
    number: int
    # When it was published or, failing that, received.
    time: datetime
    copy_group: int
    versions: int
    event: Event


class ArchivedEntity(Struct):
    """An entity, or a name that no knowledge base has. `stories` counts a group of copies once."""

    entity_id: str
    title: str
    known: bool
    qid: str | None
    url: str | None
    types: list[str]
    stories: int
    # An unknown name has an id for each coarse type that it was given. These are all but the commonest.
    other_ids: list[str] = []

    @property
    def ids(self) -> list[str]:
        return [self.entity_id, *self.other_ids]


class Trend(Struct):
    """An entity's stories in a period, and how many its share of all earlier stories would have given it."""

    entity: ArchivedEntity
    stories: int
    usual: float
    score: float


class Trends(Struct):
    """What rose from `since` up to `until`, among that period's `stories`."""

    since: datetime
    until: datetime
    stories: int
    known: list[Trend]
    unknown: list[Trend]


class Companion(Struct):
    """An entity, and how many stories it shares with another."""

    entity: ArchivedEntity
    stories: int


class Company(Struct):
    """Who appears with an entity, in its latest `stories`."""

    entity: ArchivedEntity
    stories: int
    companions: list[Companion]


class Timeline(Struct):
    """An entity's stories in each of a run of equal periods, the first of which begins at `start`."""

    start: datetime
    hours: int
    stories: list[int]
