"""Find out, as a worker starts, which of its topics were deleted and made again, so that the alarm outlasts it."""

import time
from dataclasses import dataclass

from kafka import KafkaAdminClient
from kafka.admin import OffsetSpec

from vinculum.streaming.checkpoints import Checkpoint
from vinculum.streaming.cluster import Cluster
from vinculum.streaming.connections import partitions_of
from vinculum.streaming.topology import topology


@dataclass(frozen=True)
class KnownTopics:
    """It holds for a worker's whole life, since a worker exits when one of its topics is deleted."""

    input_id: str
    other_ids: dict[str, str]
    remade: dict[str, int]

    def write_on(self, checkpoint: Checkpoint) -> None:
        checkpoint.topic_id, checkpoint.other_ids, checkpoint.remade = self.input_id, self.other_ids, self.remade


def compare_topics(admin: KafkaAdminClient, cluster: Cluster, stage: str, ids: dict[str, str]) -> KnownTopics:
    """`ids` are those that the stage's topics have now, and its checkpoints say which they had."""
    wiring, group = topology().stages[stage], cluster.group(stage)
    reads, others = cluster.topic(wiring.reads), dict(ids)
    input_id = others.pop(reads)
    # Asked before the offsets, since a worker that starts beside this one saves its place before it writes.
    ends = dict.fromkeys(partitions_of(admin, cluster.topic(wiring.writes)), OffsetSpec.LATEST)
    has_written = any(end.offset > 0 for end in admin.list_partition_offsets(ends).values())
    saved = admin.list_group_offsets(group)[group]
    checkpoints = [Checkpoint.read(it.metadata) for at, it in saved.items() if at.topic == reads and it.offset >= 0]

    remade = {name: at for checkpoint in checkpoints for name, at in checkpoint.lately_remade().items()}
    # Kafka deletes a group's offsets along with their topic.
    changed = {reads} if has_written and not checkpoints else set()
    for checkpoint in checkpoints:
        if not checkpoint.is_of(input_id):
            changed.add(reads)
        changed |= {name for name, was in checkpoint.other_ids.items() if was and others.get(name) not in (None, was)}
    return KnownTopics(input_id, others, remade | dict.fromkeys(changed, int(time.time())))
