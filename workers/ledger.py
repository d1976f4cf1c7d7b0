"""Which fetched messages have been delivered, and so which offsets may be committed."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from vinculum.streaming.checkpoints import Checkpoint

# A worker fetches no more while it holds this much, so a slow stage builds lag in Kafka rather than memory here.
MAX_HELD_MESSAGES = 128
MAX_HELD_BYTES = 2_000_000


@dataclass(eq=False, slots=True)
class Message:
    """A record of the stage's input topic. One that is fetched again is another Message."""

    partition: int
    offset: int
    # In epoch milliseconds.
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()

    @property
    def size(self) -> int:
        return len(self.value or b"")


@dataclass
class Place:
    """A worker's place in one partition."""

    checkpoint: Checkpoint
    # The offset after the last message fetched.
    position: int
    # The last owner may have died of any message before this offset.
    suspect_until: int = 0
    # Fetched and not yet delivered, by rising offset.
    waiting: dict[int, Message] = field(default_factory=dict)

    @property
    def safe_offset(self) -> int:
        """Everything before this offset has been delivered."""
        return next(iter(self.waiting), self.position)


class Ledger:
    """Lasts from one rebalance to the next. Faust's own acks are no record of delivery: it acks what it skips."""

    def __init__(self, places: dict[int, Place] | None = None) -> None:
        self.places = places or {}
        self.open = places is not None
        self.delivered = 0
        self._unstarted: deque[Message] = deque()
        self._held_bytes = 0
        # The size of each output that the broker has yet to acknowledge.
        self._sending: dict[Message, int] = {}
        self.sending_bytes = 0
        self._changed = asyncio.Event()

    def add(self, message: Message) -> None:
        place = self.places[message.partition]
        place.waiting[message.offset] = message
        place.position = message.offset + 1
        self._unstarted.append(message)
        self._held_bytes += message.size

    def holds(self, message: Message) -> bool:
        """False for a message fetched before a rebalance. Its partition's owner will fetch it again."""
        place = self.places.get(message.partition)
        return self.open and place is not None and place.waiting.get(message.offset) is message

    def is_suspect(self, message: Message) -> bool:
        return message.offset < self.places[message.partition].suspect_until

    def start(self, message: Message) -> None:
        """A skipped message would hold back every commit, unseen. Better to restart, and fetch it again."""
        if self._unstarted.popleft() is not message:
            raise RuntimeError("the stream skipped a message")
        self._changed.set()

    def unstarted(self) -> Iterator[Message]:
        return iter(self._unstarted)

    def start_sending(self, message: Message, size: int) -> None:
        self._sending[message] = size
        self.sending_bytes += size

    def mark_delivered(self, message: Message) -> None:
        """The broker has acknowledged this message's output."""
        place = self.places[message.partition]
        del place.waiting[message.offset]
        self.sending_bytes -= self._sending.pop(message)
        place.checkpoint.attempts = 0
        self._held_bytes -= message.size
        self.delivered += 1
        self._changed.set()

    def suspect_all_held(self) -> None:
        for place in self.places.values():
            place.suspect_until = max(place.suspect_until, place.position)

    def close(self) -> None:
        self.open = False
        self._changed.set()

    @property
    def held(self) -> int:
        return sum(len(place.waiting) for place in self.places.values())

    async def until_room(self) -> None:
        await self._until(
            lambda: not self.open or (self.held < MAX_HELD_MESSAGES and self._held_bytes < MAX_HELD_BYTES)
        )

    async def until_started(self) -> None:
        await self._until(lambda: not self.open or not self._unstarted)

    async def until_empty(self) -> None:
        await self._until(lambda: not self.open or not self.held)

    async def until_acknowledged(self, but_bytes: int = 0) -> None:
        """Until the broker has acknowledged every output, or all but so many bytes of them."""
        await self._until(lambda: not self._sending or self.sending_bytes < but_bytes)

    def offsets(self) -> dict[int, tuple[int, str]]:
        """What to commit. A partition given up with suspects left stays marked for its next owner."""
        return {
            partition: (
                place.safe_offset,
                str(replace(place.checkpoint, in_use=self.open or place.safe_offset < place.suspect_until)),
            )
            for partition, place in self.places.items()
        }

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()
