"""Poll a Kafka consumer: up to the present end of its topic, or for as long as messages come."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import (
    CommitFailedError,
    KafkaTimeoutError,
    LogTruncationError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
    RebalanceInProgressError,
)

from vinculum.streaming.bootstrap import topic_id
from vinculum.streaming.cluster import ClusterError
from vinculum.streaming.connections import CONNECT_SECONDS

POLL_MILLISECONDS = 250
SILENCE_SECONDS = 30

log = logging.getLogger(__name__)


class Gap(NamedTuple):
    """A partition no longer has a reader's place. If nothing expired, it was cut short or made again."""

    partition: TopicPartition
    resume_at: int
    expired: int


def assign_all(consumer: KafkaConsumer, topic: str) -> list[TopicPartition]:
    partitions = [TopicPartition(topic, number) for number in sorted(consumer.partitions_for_topic(topic))]
    consumer.assign(partitions)
    return partitions


def read_to_end(consumer: KafkaConsumer) -> Iterator[Any]:
    """The records from an assigned consumer's positions to where its partitions end now."""
    ends = _ask(consumer.end_offsets, list(consumer.assignment()))
    heard_at = time.monotonic()
    while _is_behind(consumer, ends):
        for partition, records in consumer.poll(POLL_MILLISECONDS).items():
            for record in records:
                if record.offset >= ends[partition]:
                    consumer.seek(partition, record.offset)
                    break
                yield record
            heard_at = time.monotonic()
        if time.monotonic() - heard_at > SILENCE_SECONDS:
            raise ClusterError(f"Kafka sent nothing for {SILENCE_SECONDS} s in the middle of a topic")


def start_following(consumer: KafkaConsumer, topic: str, tail: int | None) -> None:
    """Start at the beginning, or `tail` records before the end of each partition. A group resumes if it can."""
    partitions = assign_all(consumer, topic)
    starts = _ask(consumer.beginning_offsets, partitions)
    if tail is not None:
        ends = _ask(consumer.end_offsets, partitions)
        starts = {partition: max(start, ends[partition] - tail) for partition, start in starts.items()}
    if consumer.config["group_id"] is None:
        for partition, start in starts.items():
            consumer.seek(partition, start)
        return
    # A new group's place is saved now, or a partition that stays quiet would have none to resume from.
    unsaved = {partition: start for partition, start in starts.items() if consumer.committed(partition) is None}
    if passed_over := sum(unsaved.values()):
        log.warning(
            "group %s is new, or was away so long that Kafka dropped its place; it starts after %s earlier events",
            consumer.config["group_id"],
            f"{passed_over:,}",
        )
    commit(consumer, unsaved)
    consumer.unsubscribe()
    consumer.subscribe([topic])


def follow(
    consumer: KafkaConsumer,
    topic: str,
    idle_timeout: float | None,
    stop: threading.Event,
    on_gap: Callable[[Gap], None],
) -> Iterator[list[Any]]:
    """Batches of records, until `stop` is set, or all are read and none has come for `idle_timeout` seconds.

    A batch is empty while nothing comes. The consumer must have no policy of its own for resetting offsets.
    """
    heard_at = time.monotonic()
    known_id = topic_id(consumer, topic)
    while not stop.is_set():
        batch, gaps = [], []
        try:
            if consumer.config["group_id"] is None:
                _reassign_if_changed(consumer, topic)
            if (present_id := topic_id(consumer, topic)) not in (None, known_id):
                numbers = consumer.partitions_for_topic(topic)
                still_there = [partition for partition in consumer.assignment() if partition.partition in numbers]
                gaps = _restart(consumer, dict.fromkeys(still_there)) if known_id else []
                known_id = present_id
            elif batches := consumer.poll(POLL_MILLISECONDS):
                batch = [record for records in batches.values() for record in records]
            elif idle_timeout is not None and _is_idle(consumer, time.monotonic() - heard_at - idle_timeout):
                return
        except NoOffsetForPartitionError as error:
            _restart(consumer, dict.fromkeys(error.args[0]))
        except OffsetOutOfRangeError as error:
            gaps = _restart(consumer, error.args[0])
        except LogTruncationError as error:
            gaps = _restart(consumer, dict.fromkeys(error.divergent_offsets))
        for gap in gaps:
            on_gap(gap)
        yield batch
        if batch:
            heard_at = time.monotonic()


def commit(consumer: KafkaConsumer, offsets: dict[TopicPartition, int]) -> None:
    """Save a group's place. During a rebalance or an outage that fails, and the records are read again."""
    if offsets and consumer.config["group_id"] is not None:
        with suppress(CommitFailedError, KafkaTimeoutError, RebalanceInProgressError):
            consumer.commit(
                {partition: OffsetAndMetadata(offset, "", -1) for partition, offset in offsets.items()},
                SILENCE_SECONDS * 1000,
            )


def _restart(consumer: KafkaConsumer, wanted: dict[TopicPartition, int | None]) -> list[Gap]:
    """Go to the oldest records of these partitions, each given with the offset that it lacks, if that is known."""
    gaps = []
    for partition, start in _ask(consumer.beginning_offsets, list(wanted)).items():
        consumer.seek(partition, start)
        offset = wanted[partition]
        gaps.append(Gap(partition, start, 0 if offset is None else max(0, start - offset)))
    return gaps


def _ask(offsets: Callable[..., dict[TopicPartition, int]], *arguments: object) -> dict[TopicPartition, int]:
    """kafka-python raises KeyError for a partition that has yet to get a leader."""
    deadline = time.monotonic() + SILENCE_SECONDS
    while True:
        try:
            return offsets(*arguments)
        except KeyError as error:
            if time.monotonic() > deadline:
                raise ClusterError(f"Kafka has had no leader of {error} for {SILENCE_SECONDS} s") from error
        time.sleep(POLL_MILLISECONDS / 1000)


def _reassign_if_changed(consumer: KafkaConsumer, topic: str) -> None:
    """A group is given its topic's partitions when they change, but a lone reader must look for them."""
    if len(consumer.partitions_for_topic(topic)) not in (0, len(consumer.assignment())):
        assign_all(consumer, topic)


def _is_idle(consumer: KafkaConsumer, overdue_seconds: float) -> bool:
    # A member of a group has no partitions while it joins, and perhaps none afterwards.
    partitions = list(consumer.assignment())
    return overdue_seconds > (0 if partitions else SILENCE_SECONDS) and not _is_behind(
        consumer, _ask(consumer.end_offsets, partitions, CONNECT_SECONDS * 1000)
    )


def _is_behind(consumer: KafkaConsumer, ends: dict[TopicPartition, int]) -> bool:
    return any((consumer.position(partition, SILENCE_SECONDS * 1000) or 0) < end for partition, end in ends.items())
