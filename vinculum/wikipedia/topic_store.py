"""Keep the pages and the follower's progress on `kb-updates`, so that a follower needs no disk."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing

import msgspec

from vinculum.errors import VinculumError
from vinculum.kb.followed.blocks import BLOCK_PREFIX, PROGRESS_KEY, Block, Progress
from vinculum.stages.contracts import CONTRACTS
from vinculum.streaming.cluster import Cluster, ClusterError
from vinculum.streaming.connections import (
    ask_admin,
    kafka_errors,
    open_consumer,
    open_producer,
    require_topics,
    send_all,
)
from vinculum.streaming.limits import require_lasting_updates
from vinculum.streaming.polling import assign_all, read_to_end
from vinculum.streaming.status import workers
from vinculum.streaming.topic_settings import topic_settings
from vinculum.streaming.topology import KB_UPDATES, topology
from vinculum.streaming.update_format import ChangeReader

_COMPACTION_LAG = "max.compaction.lag.ms"

log = logging.getLogger(__name__)


def _warn_of_slow_compaction(cluster: Cluster) -> None:
    """A topic that an earlier release made lacks this setting."""
    topic, wanted = cluster.topic(KB_UPDATES), topology().config_of(KB_UPDATES)[_COMPACTION_LAG]
    settings = ask_admin(cluster, lambda admin: topic_settings(admin, topic))
    if int(settings.get(_COMPACTION_LAG, wanted)) > int(wanted):
        log.warning("set %s=%s on topic %s, or workers will be slow to start", _COMPACTION_LAG, wanted, topic)


class TopicStore:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._topic_ids = cluster, require_topics(cluster, KB_UPDATES)
        require_lasting_updates(cluster)
        _warn_of_slow_compaction(cluster)
        self._reader = ChangeReader()
        self._writer: str | None = None
        with ExitStack() as stack, kafka_errors(cluster):
            self._consumer = stack.enter_context(closing(open_consumer(cluster, KB_UPDATES, max_poll_records=500)))
            assign_all(self._consumer, cluster.topic(KB_UPDATES))
            self._producer = open_producer(cluster)
            stack.callback(self._producer.close, timeout=5)
            self.close = stack.pop_all().close

    def load(self) -> tuple[dict[int, Block], Progress | None]:
        blocks: dict[int, Block | None] = {}
        progress = self._read(ChangeReader(blocks.__setitem__))
        return {number: block for number, block in blocks.items() if block}, progress

    def write(self, blocks: Mapping[int, Block | None]) -> None:
        self._send((f"{BLOCK_PREFIX}{number}", block) for number, block in blocks.items())

    def save(self, progress: Progress) -> None:
        self._send([(PROGRESS_KEY, progress)])
        self._writer = progress.writer

    def all_link_with(self, snapshot_id: str) -> bool:
        groups = [self._cluster.group(stage) for stage, contract in CONTRACTS.items() if contract.reads_knowledge]
        try:
            running = ask_admin(self._cluster, lambda admin: [w for group in groups for w in workers(admin, group)])
        except ClusterError as error:
            log.warning("no page is retired, since the workers' snapshots are not known: %s", error)
            return False
        if others := ", ".join(sorted({worker.kb for worker in running} - {snapshot_id})):
            log.warning("no page is retired while workers run snapshot %s, and this has %s", others, snapshot_id)
        return not others

    def _read(self, reader: ChangeReader) -> Progress | None:
        with kafka_errors(self._cluster):
            for record in read_to_end(self._consumer):
                reader.read(record)
        return reader.progress

    def _send(self, messages: Iterable[tuple[str, Block | Progress | None]]) -> None:
        """Two followers would each overwrite the other's blocks, so the earlier one gives way."""
        topic = self._cluster.topic(KB_UPDATES)
        if require_topics(self._cluster, KB_UPDATES) != self._topic_ids:
            raise ClusterError(f"topic {topic} was made again; start this again to fill it")
        if (latest := self._read(self._reader)) and self._writer and latest.writer != self._writer:
            raise VinculumError(f"another `vinculum kb follow` has taken over {topic}, and only one may run")
        encoded = ((KB_UPDATES, key.encode(), msgspec.json.encode(value) if value else None) for key, value in messages)
        send_all(self._cluster, self._producer, encoded)
