"""CPU, latency and memory of the five workers on a real broker. Linux only, since it reads /proc."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
from kafka import KafkaConsumer

from benchmarks.in_process import WARM_UP
from benchmarks.local_cluster import Pipeline, Worker, read_topic, wait_for
from vinculum.records import Document, Event
from vinculum.streaming import Client, Cluster
from vinculum.streaming.connections import open_consumer
from vinculum.streaming.polling import assign_all
from vinculum.streaming.topology import LINKED

PER_SECOND = 20
# Enough to reach every partition, and to have each worker open its connections.
_WARM_UP_DOCUMENTS = 50
_IDLE_SECONDS = 3


class Backlog(NamedTuple):
    """By stage."""

    cpu_seconds: dict[str, float]
    # Resident anonymous memory afterwards. The files that workers share are not in it.
    private_megabytes: dict[str, float]

    @property
    def total(self) -> float:
        return sum(self.cpu_seconds.values())


class Paced(NamedTuple):
    # From each append on raw-docs to its append on linked.
    latencies_ms: list[int]
    cpu_seconds: dict[str, float]
    # Of all five workers together, with nothing to do.
    idle_cores: float

    def latency_ms(self, percentile: int) -> float:
        return statistics.quantiles(self.latencies_ms, n=100, method="inclusive")[percentile - 1]


class Bench:
    """Five new workers, whose caches are cold, and a client."""

    def __init__(self, pipeline: Pipeline, client: Client, linked: KafkaConsumer) -> None:
        self._pipeline, self._client, self._linked = pipeline, client, linked
        self.workers = {stage: worker for stage, [worker] in pipeline.start().workers.items()}
        self._sent = 0
        self._send([Document(WARM_UP, f"warm-up {number}") for number in range(_WARM_UP_DOCUMENTS)])
        self._wait()

    def backlog(self, texts: Sequence[str]) -> Backlog:
        """All are sent at once."""
        with self._counting_cpu() as spent:
            self._send([Document(text, number) for number, text in enumerate(texts)])
            self._wait()
        return Backlog(spent, {stage: megabytes(worker, "RssAnon") for stage, worker in self.workers.items()})

    def paced(self, texts: Sequence[str]) -> Paced:
        with self._counting_cpu() as spent:
            started = time.monotonic()
            for number, text in enumerate(texts):
                time.sleep(max(0, started + number / PER_SECOND - time.monotonic()))
                self._send([Document(text, number)])
            time.sleep(1 / PER_SECOND)
        self._wait()
        with self._counting_cpu() as idle:
            time.sleep(_IDLE_SECONDS)
        latencies = _latencies_ms(self._pipeline.cluster)
        return Paced([latencies[number] for number in range(len(texts))], spent, sum(idle.values()) / _IDLE_SECONDS)

    def _send(self, documents: list[Document]) -> None:
        self._sent += self._client.send(documents)

    def _wait(self) -> None:
        """For every event. Asking the broker, and not the workers, costs them nothing."""
        partitions = list(self._linked.assignment())
        wait_for(lambda: sum(self._linked.end_offsets(partitions).values()) >= self._sent, "every event")

    @contextmanager
    def _counting_cpu(self) -> Iterator[dict[str, float]]:
        spent = {stage: -_cpu_seconds(worker) for stage, worker in self.workers.items()}
        yield spent
        for stage, worker in self.workers.items():
            spent[stage] += _cpu_seconds(worker)


@contextmanager
def new_bench(brokers: str, kb: Path | None, logs: Path) -> Iterator[Bench]:
    cluster = Cluster(brokers, f"{time.monotonic_ns()}.")
    with (
        Pipeline(cluster, kb, logs) as pipeline,
        Client(cluster) as client,
        closing(open_consumer(cluster, LINKED)) as linked,
    ):
        assign_all(linked, cluster.topic(LINKED))
        yield Bench(pipeline, client, linked)


def _latencies_ms(cluster: Cluster) -> dict[str | int, int]:
    """By id. The broker stamps both the document and the event as it appends them."""
    linked = [(msgspec.json.decode(record.value, type=Event), record) for record in read_topic(cluster, LINKED)]
    return {event.id: record.timestamp - event.origin.time for event, record in linked if event.origin}


def _cpu_seconds(worker: Worker) -> float:
    """By Linux's clock for that process. Its own metric counts in hundredths, which is too coarse for headlines."""
    return time.clock_gettime(~worker.process.pid << 3 | 2)


def megabytes(worker: Worker, field: str) -> float:
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6
