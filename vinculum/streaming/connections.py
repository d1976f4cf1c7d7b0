"""Open kafka-python clients, and turn their failures into one line."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError, TopicAuthorizationFailedError, UnknownBrokerIdError, UnknownTopicOrPartitionError

from vinculum.streaming.bootstrap import connect
from vinculum.streaming.cluster import Cluster, ClusterError
from vinculum.streaming.refusals import reason_for
from vinculum.streaming.topic_settings import codec_for, topic_settings
from vinculum.streaming.topology import DEAD_LETTERS, RAW_DOCS, topology

MAX_UNACKNOWLEDGED_BYTES = 8_000_000
MAX_UNACKNOWLEDGED_MESSAGES = 5_000
CONNECT_SECONDS = 5

Headers = list[tuple[str, bytes]]
# A topic (without the cluster's prefix), a key, a value and perhaps headers.
Outgoing = tuple[str, bytes | None, bytes | None] | tuple[str, bytes | None, bytes | None, Headers]
Answer = TypeVar("Answer")


@contextmanager
def kafka_errors(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise ClusterError(f"Kafka at {cluster.brokers}: {reason_for(error)}") from error


@contextmanager
def open_admin(cluster: Cluster, wait: float = 0) -> Iterator[KafkaAdminClient]:
    """`wait` gives a broker that is still starting that many more seconds."""
    deadline = time.monotonic() + wait
    while True:
        try:
            admin = connect(KafkaAdminClient, cluster, CONNECT_SECONDS, request_timeout_ms=15_000)
            break
        except ClusterError:
            if time.monotonic() > deadline:
                raise
    with closing(admin), kafka_errors(cluster):
        yield admin


def ask_admin(cluster: Cluster, question: Callable[[KafkaAdminClient], Answer], seconds: float = 10) -> Answer:
    """Ask again while a leader or a group's coordinator is moving or a broker joins. The admin client does not."""
    deadline = time.monotonic() + seconds
    while True:
        with open_admin(cluster) as admin:
            try:
                return question(admin)
            except KafkaError as error:
                if not (error.retriable or isinstance(error, UnknownBrokerIdError)) or time.monotonic() > deadline:
                    raise
        time.sleep(0.3)


def topic_ids(admin: KafkaAdminClient, names: Iterable[str]) -> dict[str, str]:
    """The id of each of these topics that exists. One made again has another. Before Kafka 2.8, all are empty."""
    ids = {}
    for topic in admin.describe_topics(list(names)):
        if topic["error_code"] == TopicAuthorizationFailedError.errno:
            raise TopicAuthorizationFailedError(topic["name"])
        if topic["error_code"] != UnknownTopicOrPartitionError.errno:
            ids[topic["name"]] = str(topic.get("topic_id") or "")
    return ids


def partitions_of(admin: KafkaAdminClient, name: str) -> list[TopicPartition]:
    [described] = admin.describe_topics([name])
    return [TopicPartition(name, partition["partition_index"]) for partition in described["partitions"]]


def require_topics(cluster: Cluster, *topics: str) -> dict[str, str]:
    """Returns their ids."""
    names = [cluster.topic(topic) for topic in topics]
    with open_admin(cluster) as admin:
        ids = topic_ids(admin, names)
    if missing := [name for name in names if name not in ids]:
        raise ClusterError(
            f"Kafka at {cluster.brokers} has no topic {', '.join(missing)}; run `vinculum topics` or `vinculum up`"
        )
    return ids


def open_consumer(cluster: Cluster, topic: str, group: str | None = None, **settings: Any) -> KafkaConsumer:
    """A consumer that has yet to be assigned or subscribed, and that commits only when told to."""
    require_topics(cluster, topic)
    return connect(
        KafkaConsumer,
        cluster,
        CONNECT_SECONDS,
        group_id=group,
        enable_auto_commit=False,
        metrics_enabled=False,
        **{"auto_offset_reset": "earliest", "isolation_level": "read_committed", "max_poll_records": 50} | settings,
    )


def open_producer(cluster: Cluster, **settings: Any) -> KafkaProducer:
    """It leaves a message's size to the broker, which counts it compressed."""
    with open_admin(cluster) as admin:
        codec = codec_for(cluster, topic_settings(admin, cluster.topic(RAW_DOCS)))
    return connect(
        KafkaProducer,
        cluster,
        CONNECT_SECONDS,
        metrics_enabled=False,
        max_request_size=topology().max_bytes(DEAD_LETTERS),
        **{"compression_type": codec, "batch_size": 131_072} | settings,
    )


def send_all(cluster: Cluster, producer: KafkaProducer, messages: Iterable[Outgoing]) -> int:
    """Return how many were sent, once the broker has acknowledged each. kafka-python's `flush` hides failures."""
    waiting: deque[tuple[Any, int]] = deque()
    sent = waiting_bytes = 0
    with kafka_errors(cluster):
        try:
            for topic, key, value, *headers in messages:
                waiting.append((producer.send(cluster.topic(topic), value, key, *headers), len(value or b"")))
                waiting_bytes += waiting[-1][1]
                sent += 1
                while waiting and (
                    waiting[0][0].is_done
                    or waiting_bytes > MAX_UNACKNOWLEDGED_BYTES
                    or len(waiting) > MAX_UNACKNOWLEDGED_MESSAGES
                ):
                    acknowledgement, size = waiting.popleft()
                    acknowledgement.get()
                    waiting_bytes -= size
        finally:
            # If `messages` raised, what came before still arrives.
            for acknowledgement, _ in waiting:
                acknowledgement.get()
    return sent
