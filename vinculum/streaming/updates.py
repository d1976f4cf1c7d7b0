"""Keep a knowledge base in step with the topic of live updates."""

import logging
import threading
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, closing
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vinculum.errors import VinculumError
from vinculum.kb.updates import OwnEntity, Update
from vinculum.memory import release_freed_memory
from vinculum.names import fold
from vinculum.streaming.bootstrap import topic_id
from vinculum.streaming.cluster import Cluster, ClusterError
from vinculum.streaming.connections import kafka_errors, open_consumer
from vinculum.streaming.polling import assign_all, read_to_end
from vinculum.streaming.topology import KB_UPDATES
from vinculum.streaming.update_format import Change, ChangeReader

if TYPE_CHECKING:
    from vinculum.kb.knowledge import Knowledge

# Larger fetches leave larger holes in the heap, between the updates that are kept.
_FETCH_BYTES = 256 << 10

log = logging.getLogger(__name__)


class UpdateFollower:
    """Reads the whole update topic, with no consumer group, and then follows it in a thread.

    `start` (or `with`) returns once `knowledge` has caught up. Updates are applied under `lock`: hold it while
    linking. If the thread fails, `failure` says why. `displaced`, if given, gathers what each key held before.
    """

    def __init__(
        self,
        cluster: Cluster,
        knowledge: "Knowledge",
        lock: AbstractContextManager[Any] | None = None,
        displaced: dict[str, Update | None] | None = None,
    ) -> None:
        self.lock = lock or threading.Lock()
        self.failure: Exception | None = None
        self._cluster = cluster
        self._knowledge, self._displaced = knowledge, displaced
        self._stopping = threading.Event()
        self._reader = ChangeReader(knowledge.put_pages)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        # A long wait at the broker costs no delay: it answers as soon as an update comes.
        consumer = open_consumer(
            self._cluster,
            KB_UPDATES,
            fetch_max_wait_ms=5000,
            max_poll_records=500,
            metadata_max_age_ms=5000,
            max_partition_fetch_bytes=_FETCH_BYTES,
        )
        try:
            with kafka_errors(self._cluster):
                partitions = assign_all(consumer, self._cluster.topic(KB_UPDATES))
                if len(partitions) > 1:
                    raise ClusterError(f"topic {partitions[0].topic} must have one partition, not {len(partitions)}")
                self._apply(read_to_end(consumer))
                # Compaction may have removed the last records, and readers must still agree on the offset.
                self._knowledge.update_offset = consumer.position(partitions[0])
        except BaseException:
            consumer.close()
            raise
        release_freed_memory()
        threading.Thread(target=self._follow, args=[consumer], name="kb-updates", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _follow(self, consumer: Any) -> None:
        try:
            with closing(consumer), kafka_errors(self._cluster):
                topic = self._cluster.topic(KB_UPDATES)
                first_id = topic_id(consumer, topic)
                while not self._stopping.is_set():
                    batches = consumer.poll(1000)
                    if first_id and topic_id(consumer, topic) not in (None, first_id):
                        raise ClusterError(f"topic {topic} was made again, so the updates held here are stale")
                    for records in batches.values():
                        self._apply(records)
        except Exception as error:
            log.error("live updates have stopped: %s", error)
            self.failure = error

    def _apply(self, records: Iterable[Any]) -> None:
        # One turn for the batch: a busy worker would let a single update through between two documents.
        with self.lock:
            for record in records:
                change = self._reader.read(record)
                if self._displaced is not None:
                    for key in change:
                        self._displaced.setdefault(key, self._knowledge.overlay.get(key))
                apply_change(self._knowledge, change)
                self._knowledge.update_offset = record.offset + 1


def apply_change(knowledge: "Knowledge", change: Change) -> None:
    for key, update in change.items():
        knowledge.apply(key, update)


def current_updates(cluster: Cluster, reader: ChangeReader | None = None) -> dict[str, Update]:
    """The updates in force, by key. `reader` is left with the parts that are on the topic."""
    reader = reader or ChangeReader()
    updates: dict[str, Update | None] = {}
    with closing(open_consumer(cluster, KB_UPDATES, max_poll_records=500)) as consumer, kafka_errors(cluster):
        assign_all(consumer, cluster.topic(KB_UPDATES))
        for record in read_to_end(consumer):
            updates.update(reader.read(record))
    return {key: update for key, update in updates.items() if update is not None}


def keys_to_remove(target: str, in_force: Mapping[str, Update]) -> set[str]:
    """The keys of the entity with this id, or else of this alias's pins and blocks, or else of this file's updates."""
    if (key := OwnEntity(target, "").key) in in_force:
        return {key}
    aliases = {key: update.alias for key, update in in_force.items() if not isinstance(update, OwnEntity)}
    if keys := {key for key, alias in aliases.items() if fold(alias) == fold(target)}:
        return keys
    if Path(target).is_file():
        from vinculum.ingest.entity_files import read_updates

        if keys := {update.key for update in read_updates(target)} & in_force.keys():
            return keys
    from vinculum.kb.resolving import did_you_mean

    # An entity's name is a likely mistake for its id.
    meant = {fold(alias): alias for alias in aliases.values()}
    for update in in_force.values():
        if isinstance(update, OwnEntity):
            meant |= dict.fromkeys([fold(update.id), fold(update.name)], update.id)
    near = dict.fromkeys(repr(meant[spelling]) for spelling in get_close_matches(fold(target), meant, cutoff=0.7))
    hint = did_you_mean(list(near)) or "; `vinculum kb updates` lists them"
    raise VinculumError(f"no live update matches {target!r}{hint}")
