"""Decide what each arriving event does to its story. Nothing here touches the database."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec.structs import replace

from vinculum.archive.times import story_time
from vinculum.records import Event

# In the `meta` of a story that `relink` sent through Kafka. Its links are new, and its text may be out of date.
RELINK_MARK = "vinculum_relink"

Order = tuple[int, int, int]
Outcome = Literal["new", "corrected", "refreshed", "unchanged", "older", "forgotten"]


class Version(NamedTuple):
    order: Order
    event: Event


class Change(NamedTuple):
    """What one event did, with the story's latest version before and after it."""

    outcome: Outcome
    before: Event | None
    after: Event | None


@dataclass
class History:
    """One story, as it is stored and then as a batch of events leaves it."""

    latest: Version | None = None
    time: int = 0
    forgotten_at: int = -1
    # Of the stored earlier versions, and of those in `superseded`.
    earlier_texts: set[str] = field(default_factory=set)
    superseded: list[Version] = field(default_factory=list)

    def receive(self, event: Event, order: Order, now: int) -> Change:
        before = self.latest.event if self.latest else None
        outcome = self._take_links(event) if is_relinked(event) else self._take_version(Version(order, event), now)
        return Change(outcome, before, self.latest.event if self.latest else None)

    def relink(self, event: Event) -> Change:
        before = self.latest.event if self.latest else None
        return Change(self._take_links(event), before, self.latest.event if self.latest else None)

    def _take_version(self, arrival: Version, now: int) -> Outcome:
        order, event = arrival
        # One with no origin comes straight from a linker: it is no repeat, and nothing can have overtaken it.
        if event.origin and order[0] <= self.forgotten_at:
            return "forgotten"
        time = story_time(event, order[0] or now)
        if self.latest is None:
            self.latest, self.time = arrival, time
            return "new"
        latest = self.latest.event
        if event.origin is None:
            order = max(order, self.latest.order)
        elif order <= self.latest.order:
            if event.text == latest.text:
                return "unchanged"
            if event.text not in self.earlier_texts:
                self._supersede(arrival)
            return "older"
        if event.text != latest.text:
            self._supersede(self.latest)
            # A correction can put a date right, but does not bring its story back to the top.
            self.latest, self.time = Version(order, event), min(self.time, time)
            return "corrected"
        same = _links_alike(event, latest) and event.meta == latest.meta
        # Its order is noted even so, or a version between the two could arrive late and win.
        self.latest = Version(order, latest if same else event)
        return "unchanged" if same else "refreshed"

    def _take_links(self, event: Event) -> Outcome:
        if self.latest is None:
            return "forgotten"
        order, latest = self.latest
        if event.text != latest.text:
            return "older"
        if _links_alike(event, latest):
            return "unchanged"
        self.latest = Version(order, replace(event, id=latest.id, meta=latest.meta, origin=latest.origin))
        return "refreshed"

    def _supersede(self, version: Version) -> None:
        self.superseded.append(version)
        self.earlier_texts.add(version.event.text)


def _links_alike(event: Event, stored: Event) -> bool:
    """An event of an earlier release has no facts, and that is no news of them."""
    return event.entities == stored.entities and event.facts in ({}, stored.facts)


def is_relinked(event: Event) -> bool:
    return isinstance(event.meta, dict) and RELINK_MARK in event.meta
