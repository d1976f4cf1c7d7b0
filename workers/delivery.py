"""The delivery loop. A message counts as delivered only once the broker has acknowledged what it became.

1. The transport fetches a message, and the ledger holds it.
2. The stage runs on it, together with the messages that are already waiting behind it.
3. Its result, or its dead letter, is sent.
4. The broker acknowledges that, and the ledger lets the message go.
5. The transport commits, in each partition, the offset of the first message that the ledger still holds.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Protocol

from vinculum.errors import VinculumError
from vinculum.memory import collector_paused
from vinculum.processes import ChildError, run_in_child
from vinculum.streaming.limits import ENVELOPE_BYTES, USUAL_BYTES

from .ledger import Ledger, Message
from .metrics import Metrics
from .outputs import WORKER_FAULTS, Output, Processor

# The first message of a batch waits for the last, and a hand-over waits for them all.
MAX_BATCH_MESSAGES = 256
MAX_BATCH_BYTES = 750_000
# What Kafka adds to each record, its trace headers included.
RECORD_BYTES = 1_200
# Turns of the event loop in which the producer writes out a batch. It cannot while the stage runs on the next.
PRODUCER_TURNS = 8
TRIALS = 2
# Running out of memory can kill a worker together with its child, which then looks like any kill from outside.
MAX_UNSEEN_DEATHS = 10

log = logging.getLogger("vinculum.worker")


class TooLargeError(VinculumError):
    """The broker refused a message for its size. The text is its reason."""


async def let_producer_write() -> None:
    for _ in range(PRODUCER_TURNS):
        await asyncio.sleep(0)


class Connection(Protocol):
    """What the loop needs of Kafka."""

    @property
    def ledger(self) -> Ledger:
        """A new one after each rebalance."""

    async def send(self, output: Output) -> Awaitable[object]:
        """Queue an output of one value. What is returned ends with the broker's acknowledgement."""

    async def send_alone(self, output: Output) -> None:
        """Send an output while no other is on its way, and wait for the acknowledgement. Raises TooLargeError."""

    async def save(self) -> bool:
        """Commit the ledger. False if the group refused, because it is rebalancing."""

    def note_progress(self) -> None:
        """Hold off the watchdog."""

    def failing_on_error(self) -> AbstractContextManager[None]:
        """An error in this block ends the worker."""


class Delivery:
    def __init__(
        self,
        connection: Connection,
        processor: Processor,
        metrics: Metrics,
        updates_lock: AbstractContextManager[Any],
        stall_seconds: float,
    ) -> None:
        self._connection, self._processor, self._metrics = connection, processor, metrics
        self._updates_lock, self._stall_seconds = updates_lock, stall_seconds
        # The outputs on their way stay within this together, so that the broker can refuse no batch for its size.
        self._room = min(USUAL_BYTES - ENVELOPE_BYTES, *(limits.room for limits in processor.limits.values()))
        # The rest of the last batch. Each output is sent when its message's turn comes.
        self._ahead: deque[tuple[Message, Output]] = deque()

    async def deliver(self, message: Message) -> None:
        """Process one message and queue its output. The next may start while the broker has yet to answer."""
        ledger = self._connection.ledger
        if ledger.sending_bytes and not self._ahead:
            await let_producer_write()
        if not ledger.holds(message):
            return
        ledger.start(message)
        if ledger.is_suspect(message):
            output = await self._process_suspect(ledger, message)
        else:
            output = self._process_in_batch(ledger, message)
        if output is not None:
            await self._send(ledger, message, output)

    def _process_in_batch(self, ledger: Ledger, message: Message) -> Output:
        if not self._ahead or self._ahead[0][0] is not message:
            batch, size = [message], message.size
            for waiting in ledger.unstarted():
                size += waiting.size
                if len(batch) == MAX_BATCH_MESSAGES or size > MAX_BATCH_BYTES or ledger.is_suspect(waiting):
                    break
                batch.append(waiting)
            self._ahead = deque(zip(batch, self._process(batch), strict=True))
        return self._ahead.popleft()[1]

    def _process(self, messages: list[Message]) -> list[Output]:
        with self._updates_lock, collector_paused():
            return self._processor.process(messages)

    async def _send(self, ledger: Ledger, message: Message, output: Output) -> None:
        size = output.size + RECORD_BYTES
        await ledger.until_acknowledged(but_bytes=self._room - size if len(output.values) == 1 else 0)
        if not ledger.holds(message):
            return
        ledger.start_sending(message, size)
        if size < self._room and len(output.values) == 1:
            sent = asyncio.ensure_future(await self._connection.send(output))
            sent.add_done_callback(partial(self._acknowledged, ledger, message, output))
        else:
            self._delivered(ledger, message, await self._send_large(message, output))

    async def _send_large(self, message: Message, output: Output) -> Output:
        """Alone, so that a refusal is of this output and no other. Returns what the broker took."""
        try:
            await self._connection.send_alone(output)
        except TooLargeError as refusal:
            if output.refusal:
                raise
            output = self._processor.refuse_outgrown(message, output.size, f"the broker answered {refusal}")
            await self._connection.send_alone(output)
        return output

    def _acknowledged(self, ledger: Ledger, message: Message, output: Output, sent: "asyncio.Future[object]") -> None:
        with self._connection.failing_on_error():
            sent.result()
            self._delivered(ledger, message, output)

    def _delivered(self, ledger: Ledger, message: Message, output: Output) -> None:
        ledger.mark_delivered(message)
        self._connection.note_progress()
        self._metrics.count(output, time.time() - message.timestamp / 1000)
        if output.refusal:
            place = {"partition": message.partition, "offset": message.offset}
            log.warning("dead letter", extra={"cause": output.refusal, **place})

    async def _process_suspect(self, ledger: Ledger, message: Message) -> Output | None:
        """After a worker has died, take messages singly, and note each attempt with the broker before making it."""
        await ledger.until_acknowledged()
        checkpoint = ledger.places[message.partition].checkpoint
        deaths = checkpoint.attempts
        if not await self._note_attempts(ledger, message, deaths + 1):
            checkpoint.attempts = deaths
            return None
        try:
            if deaths == 0:
                return self._process([message])[0]
            output = self._try_in_child(message, deaths)
        except WORKER_FAULTS:
            await self._note_attempts(ledger, message, 0)
            raise
        # The message is cleared now, so that a failure to send its output is never held against it.
        return output if await self._note_attempts(ledger, message, 0) else None

    async def _note_attempts(self, ledger: Ledger, message: Message, attempts: int) -> bool:
        """False if the partition was taken away meanwhile."""
        ledger.places[message.partition].checkpoint.attempts = attempts
        while ledger.holds(message) and not await self._connection.save():
            await asyncio.sleep(0.1)
        return ledger.holds(message)

    def _try_in_child(self, message: Message, deaths: int) -> Output:
        """In a child, a crash can be seen, and told from a kill of the worker."""
        processor = self._processor
        if deaths >= MAX_UNSEEN_DEATHS:
            return processor.refuse(message, "crash", f"its worker died {deaths} times in a row while processing it")
        for _ in range(TRIALS):
            self._connection.note_progress()
            try:
                with self._updates_lock:
                    work = partial(processor.process, [message])
                    return run_in_child(work, self._stall_seconds * 0.8, passed_on=WORKER_FAULTS)[0]
            except ChildError as crash:
                cause = str(crash)
        return processor.refuse(message, "crash", f"it crashes its worker each time ({cause})")
