"""Faust's aiokafka driver, changed where its defaults lose messages. All use of its internals is here."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Coroutine, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any, TypeVar, cast

import aiokafka.client
import faust
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import (
    CommitFailedError,
    ConsumerStoppedError,
    IllegalStateError,
    MessageSizeTooLargeError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
    RecordListTooLargeError,
)
from aiokafka.protocol.metadata import MetadataRequest
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from vinculum.streaming.checkpoints import CHECKPOINT_FORMAT, Checkpoint
from vinculum.streaming.cluster import Cluster
from vinculum.streaming.refusals import reason_for
from vinculum.streaming.remade import KnownTopics

from .delivery import TooLargeError, let_producer_write
from .ledger import MAX_HELD_BYTES, MAX_HELD_MESSAGES, Ledger, Message, Place
from .metrics import Metrics
from .outputs import Output

# How long a dead worker's partitions wait. Brokers accept 6 seconds or more.
SESSION_SECONDS = 8
HAND_OVER_SECONDS = 5
# Besides every second. It bounds what a crash repeats, and so how many messages can be suspects.
COMMIT_EVERY = 100
SUSPECTS = COMMIT_EVERY + 2 * MAX_HELD_MESSAGES
_SMALL_BYTES, _SMALL_AT_ONCE = 5_000, 8

Result = TypeVar("Result")
log = logging.getLogger("vinculum.worker")


class LedgerApp(faust.App):
    """A Faust app that reads one topic through the Consumer below."""

    def __init__(
        self, group: str, cluster: Cluster, known: KnownTopics, metrics: Metrics, stall_seconds: float, **settings: Any
    ) -> None:
        super().__init__(group, **settings)
        self.cluster, self.known, self.metrics, self.stall_seconds = cluster, known, metrics, stall_seconds
        self.failure: BaseException | None = None
        self.finished = asyncio.Event()
        # aiokafka has no setting for this, and would have the broker make a deleted topic again, with its defaults.
        aiokafka.client.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)

    @property
    def reader(self) -> "Consumer":
        return cast(Consumer, self.consumer)

    def fail(self, error: BaseException) -> None:
        self.failure = self.failure or error
        self.finished.set()

    @contextmanager
    def failing_on_error(self) -> Iterator[None]:
        """End the worker on an error. Faust would restart the agent in place, past the message that it held."""
        try:
            yield
        except Exception as error:
            self.fail(error)

    def _new_transport(self) -> "Transport":
        return Transport(self.conf.broker, self)

    _new_producer_transport = _new_transport

    def _create_directories(self) -> None:
        """A stage has no tables, and may run on a read-only file system."""


class _Carrier(ConsumerMessage):
    """Takes the messages of one fetch through Faust's stream, which costs more for an event than a headline does."""

    def __init__(self, topic: str, messages: list[Message], generation: int) -> None:
        first = messages[0]
        place, seconds = (topic, first.partition, first.offset), first.timestamp / 1000
        super().__init__(*place, seconds, 0, None, first.key, first.value, None, generation_id=generation)
        self.carried = messages


def messages_of(event: Any) -> list[Message]:
    return cast(_Carrier, event.message).carried


class _Tokens(AbstractTokenProvider):
    """kafka-python's kind of token provider, as aiokafka's."""

    def __init__(self, provider: Any) -> None:
        self._provider = provider

    async def token(self) -> str:
        return str(await asyncio.to_thread(self._provider.token))

    def extensions(self) -> Any:
        return self._provider.extensions()


def _connection(app: Any) -> dict[str, Any]:
    settings: dict[str, Any] = app.cluster.connection()
    if provider := settings.get("sasl_oauth_token_provider"):
        settings["sasl_oauth_token_provider"] = _Tokens(provider)
    return settings


class Producer(driver.Producer):
    async def queue(self, topic: str, output: Output) -> Awaitable[object]:
        [value] = output.values
        sent: Awaitable[object] = await self._ensure_producer().send(topic, value, output.key, headers=output.headers)
        return sent

    async def start_afresh(self) -> None:
        """A refused batch leaves a gap in the sequence numbers, for which the broker would refuse all that follow."""
        used, self._producer = self._ensure_producer(), self._new_producer()
        await self._producer.start()
        await used.stop()

    def _settings_auth(self) -> dict[str, Any]:
        return _connection(self.app)

    def _settings_extra(self) -> dict[str, Any]:
        # Retries then keep their order, and repeat nothing.
        return {"enable_idempotence": True}


class ConsumerThread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        app: Any = self.app
        return AIOKafkaConsumer(
            **_connection(app),
            client_id=app.conf.broker_client_id,
            group_id=app.conf.id,
            enable_auto_commit=False,
            # An offset that has expired must raise, so that it is never passed over in silence.
            auto_offset_reset="none",
            isolation_level="read_committed",
            max_partition_fetch_bytes=262_144,
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=1000,
            rebalance_timeout_ms=int(app.stall_seconds * 1000),
            metadata_max_age_ms=30_000,
        )


class Consumer(driver.Consumer):
    """Feeds Faust's stream from a Ledger, and commits only what the ledger says was delivered.

    It is the delivery loop's Connection.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ledger = Ledger()
        # When a message was last delivered, or none was waiting while every partition's broker answered.
        self.progress_at = time.monotonic()
        self._assigned_in: tuple[int, int] | None = None
        self._leaving = False
        self._committing = asyncio.Lock()
        self._topic = ""
        self._saved: dict[int, tuple[int, str]] = {}
        self._delivered_when_saved = 0

    def _new_consumer_thread(self) -> ConsumerThread:
        return ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    @property
    def _ledger_app(self) -> LedgerApp:
        return cast(LedgerApp, self.app)

    @property
    def _kafka(self) -> AIOKafkaConsumer:
        return self._thread._ensure_consumer()

    @property
    def _epoch(self) -> tuple[int, int]:
        """The consumer's thread changes this the moment that a rebalance starts or ends."""
        return self.app.rebalancing_count, self.app.consumer_generation_id

    async def _in_thread(self, work: Coroutine[Any, Any, Result]) -> Result:
        # Unlike Faust's queue of two workers, this can be cancelled, and is never held up by a fetch.
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._thread.thread_loop))

    def failing_on_error(self) -> AbstractContextManager[None]:
        return self._ledger_app.failing_on_error()

    def note_progress(self) -> None:
        self.progress_at = time.monotonic()

    async def send(self, output: Output) -> Awaitable[object]:
        return await cast(Producer, self.app.producer).queue(self._ledger_app.cluster.topic(output.topic), output)

    async def send_alone(self, output: Output) -> None:
        try:
            for value in output.values:
                await (await self.send(output._replace(values=[value])))
        except (MessageSizeTooLargeError, RecordListTooLargeError) as error:
            await cast(Producer, self.app.producer).start_afresh()
            raise TooLargeError(reason_for(error)) from error

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        await self._hand_over()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.stop_flow()
        self._assigned_in = self._epoch
        await super().on_partitions_assigned(assigned, generation_id)

    async def leave(self, failed: bool) -> None:
        """Hand over, and leave the group, so that the others need not wait for the session to time out."""
        self._leaving = True
        if failed:
            self.ledger.suspect_all_held()
        await self._hand_over()
        if self._assigned_in is not None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._in_thread(self._kafka.stop()), HAND_OVER_SECONDS)

    async def _hand_over(self) -> None:
        """Start no more messages, wait for the outputs in flight, and commit, so that nothing is repeated."""
        ledger = self.ledger
        ledger.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(ledger.until_acknowledged(), HAND_OVER_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.save(), HAND_OVER_SECONDS)
        if self.ledger is ledger:
            self.ledger = Ledger()

    async def perform_seek(self) -> None:
        """`_take_over` seeks instead: Faust would not go back to an offset of 0, or to none."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust only logs a stall. The watchdog ends the worker."""

    async def commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        """Faust calls this every second."""
        return self.ledger.open and await self.save()

    async def save(self) -> bool:
        """Commit the ledger. False if the group refused, because it is rebalancing."""
        async with self._committing:
            offsets, self._delivered_when_saved = self.ledger.offsets(), self.ledger.delivered
            if offsets and offsets != self._saved:
                places = {TopicPartition(self._topic, partition): at for partition, at in offsets.items()}
                try:
                    await self._in_thread(self._kafka.commit(places))
                except (CommitFailedError, IllegalStateError):
                    return False
                self._saved = offsets
            return True

    async def _drain_messages(self, fetcher: Any) -> None:
        with self.failing_on_error():
            while not (self._leaving or fetcher.should_stop):
                await self.can_resume_flow.wait()
                epoch = self._epoch
                try:
                    if epoch != self._assigned_in:
                        await asyncio.sleep(0.1)
                    elif not self.ledger.open:
                        await self._take_over(epoch)
                    else:
                        await self._feed(self.ledger, epoch)
                except (IllegalStateError, AssertionError, ConsumerStoppedError):
                    # aiokafka raises these for partitions that have just been taken away.
                    if epoch == self._epoch and not self._leaving:
                        raise

    async def _take_over(self, epoch: tuple[int, int]) -> None:
        places = await self._in_thread(self._seek_to_checkpoints())
        if epoch == self._epoch and not self._leaving:
            self.ledger, self._saved = Ledger(places), {}
            # Mark the partitions as in use before any message can kill this worker.
            await self.save()
            log.info("assigned", extra={"partitions": sorted(places)})

    async def _seek_to_checkpoints(self) -> dict[int, Place]:
        partitions = list(self._kafka.assignment())
        # The public `committed` drops the metadata.
        committed = await self._kafka._coordinator.fetch_committed_offsets(partitions)
        ends = await self._kafka.end_offsets(partitions) if partitions else {}
        places = {}
        for partition in partitions:
            self._topic = partition.topic
            offset, metadata = committed.get(partition, (0, ""))
            checkpoint = Checkpoint.read(metadata)
            if not checkpoint.is_of(self._ledger_app.known.input_id):
                log.error("the topic was made again; reading it afresh", extra={"partition": partition.partition})
                offset, checkpoint = 0, Checkpoint(CHECKPOINT_FORMAT)
            self._ledger_app.known.write_on(checkpoint)
            suspect_until = min(offset + SUSPECTS, ends[partition]) if checkpoint.in_use else 0
            places[partition.partition] = Place(checkpoint, offset, suspect_until)
            self._kafka.seek(partition, offset)
        return places

    async def _feed(self, ledger: Ledger, epoch: tuple[int, int]) -> None:
        await ledger.until_room()
        if ledger.delivered - self._delivered_when_saved >= COMMIT_EVERY:
            await self.save()
        if not ledger.open:
            return
        try:
            messages, idle_positions = await self._in_thread(self._fetch(2 * MAX_HELD_MESSAGES - ledger.held))
        except OffsetOutOfRangeError as error:
            await self._restart_from_earliest(ledger, list(error.args[0]))
            return
        except NoOffsetForPartitionError:
            # aiokafka looked for an offset before the take-over had set one. Take over again.
            await self._hand_over()
            return
        if not ledger.open or epoch != self._epoch:
            return
        if idle_positions is not None and not ledger.held:
            self.note_progress()
            # Offsets that hold no message, such as the marks of transactions, are not lag.
            for partition, position in idle_positions.items():
                ledger.places[partition.partition].position = position
        for message in messages:
            ledger.add(message)
        if messages:
            await self.callback(_Carrier(self._topic, messages, self.app.consumer_generation_id))
        if len(messages) == 1:
            await ledger.until_started()
            await let_producer_write()

    async def _fetch(self, most: int) -> tuple[list[Message], dict[TopicPartition, int] | None]:
        """Some messages or, if there are none and the brokers are answering, the partitions' positions."""
        messages: list[Message] = []
        size = 0
        self._kafka.resume(*self._kafka.paused())
        while len(messages) < most and size < MAX_HELD_BYTES:
            # A few at a time at most, since a small compressed fetch may hold many very large documents.
            count = min(_SMALL_AT_ONCE, most - len(messages)) if size < _SMALL_BYTES * len(messages) else 1
            fetched = await self._kafka.getmany(timeout_ms=0 if messages else 1000, max_records=count)
            if not fetched:
                break
            for it in chain.from_iterable(fetched.values()):
                messages.append(Message(it.partition, it.offset, it.timestamp or 0, it.key, it.value, it.headers))
                size += messages[-1].size
        partitions = self._kafka.assignment()
        if len(messages) == 1:
            # A lone message is seen on its way first. Asking for more now would take turns with the stage for the GIL.
            self._kafka.pause(*partitions)
        recently = (time.time() - SESSION_SECONDS) * 1000
        if messages or any((self._kafka.last_poll_timestamp(partition) or 0) < recently for partition in partitions):
            return messages, None
        return [], {partition: await self._kafka.position(partition) for partition in partitions}

    async def _restart_from_earliest(self, ledger: Ledger, partitions: list[TopicPartition]) -> None:
        """The partitions no longer have the offsets wanted. Raise the alarm, and go on from what is left."""
        await ledger.until_empty()
        starts = await self._in_thread(self._kafka.beginning_offsets(partitions))
        for partition, start in starts.items() if ledger.open else ():
            place = ledger.places[partition.partition]
            if (lost := start - place.position) > 0:
                place.checkpoint.expired += lost
                place.checkpoint.expired_at = int(time.time())
                self._ledger_app.metrics.expired.inc(lost)
                log.error("input expired before it was read", extra={"partition": partition.partition, "lost": lost})
            else:
                log.error("the partition was cut short; reading it again", extra={"partition": partition.partition})
            place.position = start
        # The take-over that follows seeks every partition to what this commits.
        await self._hand_over()

    def lag(self) -> int:
        """Messages of this worker's partitions that are not yet delivered."""
        with suppress(IllegalStateError, AssertionError):
            return sum(
                max(0, (self._kafka.highwater(TopicPartition(self._topic, partition)) or 0) - place.safe_offset)
                for partition, place in self.ledger.places.items()
            )
        return 0


class Transport(driver.Transport):
    Consumer = Consumer
    Producer = Producer
