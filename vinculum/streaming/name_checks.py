"""Check the names in a filter or an update against what a running pipeline knows."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import cached_property

from kafka.errors import TopicAuthorizationFailedError

from vinculum.errors import VinculumError
from vinculum.ingest.knowledge import open_knowledge, unknown_references, warn_of_shadowing
from vinculum.kb.resolving import UnknownNameError, describe, resolve
from vinculum.kb.updates import OwnEntity, Update
from vinculum.records import Event
from vinculum.streaming.cluster import Cluster, ClusterError
from vinculum.streaming.connections import ask_admin, kafka_errors, open_consumer
from vinculum.streaming.event_reader import read_event
from vinculum.streaming.filters import EventFilter, plain_name
from vinculum.streaming.polling import read_to_end, start_following
from vinculum.streaming.status import workers
from vinculum.streaming.topology import LINKED
from vinculum.streaming.update_format import ChangeReader
from vinculum.streaming.updates import apply_change, current_updates

RECENT_EVENTS_PER_PARTITION = 50

log = logging.getLogger(__name__)


class NameChecker:
    """Knows a local snapshot and entity files, under the pipeline's live updates.

    strict: an unknown name raises VinculumError, unless the pipeline is seen to know other things than we do.
        Otherwise it is logged.
    """

    def __init__(
        self,
        cluster: Cluster,
        kb: str | os.PathLike[str] | None = None,
        entity_files: Iterable[str | os.PathLike[str]] = (),
        strict: bool = False,
    ) -> None:
        self._cluster, self._strict = cluster, strict
        self._knowledge = open_knowledge(kb, entity_files)
        self._unread_updates = ""
        try:
            apply_change(self._knowledge, current_updates(cluster, ChangeReader(self._knowledge.put_pages)))
        except ClusterError as error:
            # A reader may have the right to `linked` alone.
            if not isinstance(error.__cause__, TopicAuthorizationFailedError):
                raise
            self._unread_updates = f"the live updates could not be read: {error}"

    def resolve(self, where: EventFilter) -> EventFilter:
        found, unknown = [], []
        for name in where.unresolved:
            try:
                entity = resolve(self._knowledge, name)
            except UnknownNameError as error:
                if not self._is_in_recent_events(name):
                    unknown.append(str(error))
                continue
            if plain_name(name) in {plain_name(own) for own in (entity.entity_id, entity.qid, entity.title) if own}:
                found.append(entity)
            # An id from the workers' own entity files may happen to be an alias here.
            elif not self._is_in_recent_events(name):
                log.warning("%r is taken to mean %s", name, describe(entity))
                found.append(entity)
        if unknown:
            self._report("\n".join(unknown))
        return where.resolved_to(found)

    def check(self, updates: Sequence[Update]) -> None:
        """Updates that are about to be added, which may name one another's entities."""
        own = [update for update in updates if isinstance(update, OwnEntity)]
        apply_change(self._knowledge, {update.key: update for update in own})
        self._knowledge.check_parents()
        warn_of_shadowing(self._knowledge.snapshot, own)
        if unknown := unknown_references(self._knowledge, (u for u in updates if not isinstance(u, OwnEntity))):
            self._report(f"pins or blocks name what the knowledge base lacks:\n{unknown}")
        # Such an entity is still found and linked, so this is no reason to refuse it.
        if unknown := unknown_references(self._knowledge, own):
            log.warning("entities name what the knowledge base lacks, to no effect:\n%s", unknown)

    def _report(self, problem: str) -> None:
        if doubt := self._unread_updates or self._other_snapshot():
            log.warning("%s\nGoing on, because %s.", problem, doubt)
        elif self._strict:
            hint = "Give the workers' --kb and --entities if they have any, or --allow-unknown to go on."
            raise VinculumError(f"{problem}\n{hint}")
        else:
            log.warning("%s", problem)

    def _other_snapshot(self) -> str:
        in_use: set[str] = set()
        with suppress(ClusterError):
            running = ask_admin(self._cluster, lambda admin: workers(admin, self._cluster.group("coherence")))
            in_use = {worker.kb for worker in running}
        in_use = in_use or {event.kb for event in self._recent_events[-1:]}
        local = self._knowledge.snapshot.manifest.id
        if others := ", ".join(sorted(in_use - {local})):
            return f"the pipeline runs snapshot {others} and the names were checked against {local} (see --kb)"
        return ""

    def _is_in_recent_events(self, name: str) -> bool:
        return any(map(EventFilter(name), self._recent_events))

    @cached_property
    def _recent_events(self) -> list[Event]:
        """Oldest first, and none if `linked` may not be read."""
        cluster, records = self._cluster, []
        with suppress(ClusterError), closing(open_consumer(cluster, LINKED)) as consumer, kafka_errors(cluster):
            start_following(consumer, cluster.topic(LINKED), RECENT_EVENTS_PER_PARTITION)
            records = sorted(read_to_end(consumer), key=lambda record: record.timestamp)
        return [event for record in records if (event := read_event(record))]
