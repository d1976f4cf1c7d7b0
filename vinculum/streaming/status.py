"""How each stage is doing, as the broker sees it."""

import time

import msgspec
from kafka import KafkaAdminClient
from kafka.admin import OffsetSpec

from vinculum.streaming.checkpoints import ALARM_SECONDS, Checkpoint, WorkerName
from vinculum.streaming.cluster import Cluster
from vinculum.streaming.connections import ask_admin, partitions_of, require_topics, topic_ids
from vinculum.streaming.dead_letters import DeadLetters
from vinculum.streaming.topology import topology


class StageStatus(msgspec.Struct):
    stage: str
    workers: list[WorkerName]
    # Messages not yet committed, and messages committed a second.
    lag: int
    rate: float
    # Messages that expired unread: those still to be passed over, and those of partitions that lost some today.
    expired: int
    # Its topics that were found today to have been deleted and made again.
    remade: list[str]


class Status(msgspec.Struct):
    stages: list[StageStatus]
    # Those not yet replayed.
    dead_letters: int

    def table(self) -> str:
        lines = [f"{'stage':<11}{'workers':>8}{'lag':>12}{'docs/s':>9}  snapshot (release), metrics"]
        for stage in self.stages:
            figures = f"{stage.stage:<11}{len(stage.workers):>8}{stage.lag:>12,}{stage.rate:>9,.1f}"
            described = [f"{w.kb or 'none'} ({w.release}), {w.host} port {w.metrics_port}" for w in stage.workers]
            lines.append(f"{figures}  " + f"\n{'':<42}".join(described or ["-"]))
        return "\n".join([*lines, f"dead letters not yet replayed: {self.dead_letters:,}", ""])

    def remade(self) -> list[str]:
        return sorted({name for stage in self.stages for name in stage.remade})

    def alarms(self) -> list[str]:
        unstaffed = ", ".join(stage.stage for stage in self.stages if not stage.workers)
        return [
            *[f"no worker runs {unstaffed}"] * bool(unstaffed),
            *(f"{it.expired:,} messages expired before {it.stage} read them" for it in self.stages if it.expired),
            *(f"topic {name} was made again, or its offsets lost, in the last 24 hours" for name in self.remade()),
        ]


class Progress(msgspec.Struct):
    at: float
    done: int = 0
    lag: int = 0
    expired: int = 0
    remade: set[str] = set()


def pipeline_status(cluster: Cluster, seconds: float = 3) -> Status:
    """The rate is measured over `seconds`."""
    require_topics(cluster, *topology().topics)

    def sample(admin: KafkaAdminClient) -> dict[str, Progress]:
        return {
            stage: progress(admin, cluster.group(stage), cluster.topic(wiring.reads))
            for stage, wiring in topology().stages.items()
        }

    def compare(admin: KafkaAdminClient) -> Status:
        stages = []
        for stage, now in sample(admin).items():
            rate = round(max(0, now.done - before[stage].done) / (now.at - before[stage].at), 1)
            staff = workers(admin, cluster.group(stage))
            stages.append(StageStatus(stage, staff, now.lag, rate, now.expired, sorted(now.remade)))
        return Status(stages, DeadLetters(cluster).pending())

    before = ask_admin(cluster, sample)
    time.sleep(seconds)
    return ask_admin(cluster, compare)


def progress(admin: KafkaAdminClient, group: str, topic: str) -> Progress:
    partitions = partitions_of(admin, topic)
    topic_id = topic_ids(admin, [topic]).get(topic, "")
    committed = admin.list_group_offsets(group)[group]
    starts = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST))
    ends = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
    total = Progress(time.monotonic())
    for partition in partitions:
        saved = committed.get(partition)
        checkpoint = Checkpoint.read(saved.metadata if saved else None)
        done = max(0, saved.offset) if saved and checkpoint.is_of(topic_id) else 0
        start = starts[partition].offset
        total.done += done
        total.lag += max(0, ends[partition].offset - max(done, start))
        total.expired += max(0, start - done)
        if time.time() - checkpoint.expired_at < ALARM_SECONDS:
            total.expired += checkpoint.expired
        total.remade |= checkpoint.lately_remade().keys()
    return total


def workers(admin: KafkaAdminClient, group: str) -> list[WorkerName]:
    members = admin.describe_groups([group])[group]["members"]
    return [name for member in members if (name := WorkerName.read(member["client_id"]))]
