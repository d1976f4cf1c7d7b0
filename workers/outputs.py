"""Turn messages into what is written next: the stage's results, or dead letters."""

import time
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple

import msgspec

from vinculum.batches import full_batches
from vinculum.documents import story_of, value_of
from vinculum.errors import DocumentError, SnapshotError, VinculumError
from vinculum.records import Event, Story
from vinculum.stages import LoadedStage
from vinculum.stages.contracts import CONTRACTS
from vinculum.streaming.connections import Headers
from vinculum.streaming.letter_format import dead_letter_values
from vinculum.streaming.limits import Limits
from vinculum.streaming.topology import DEAD_LETTERS, RAW_DOCS, topology

from .ledger import Message
from .stories import Encoder, encoder_for, read_story

# No document is to blame for these, however often they come.
WORKER_FAULTS = (SnapshotError, OSError, ImportError)
# W3C Trace Context. Its specification lets a longer value be dropped.
TRACE_HEADERS = ("traceparent", "tracestate")
MAX_HEADER_BYTES = 512


class Output(NamedTuple):
    topic: str
    key: bytes | None
    # One value, unless it is a dead letter in parts.
    values: list[bytes]
    headers: Headers
    # For a dead letter: a word for its cause that is safe to log, and the reason, which may quote the document.
    refusal: str = ""
    reason: str = ""
    seconds: float = 0
    # Counted for events alone.
    mentions: int = 0
    nil_mentions: int = 0

    @property
    def size(self) -> int:
        return len(self.key or b"") + sum(map(len, self.values))


class Processor:
    def __init__(self, stage: str, run: LoadedStage, limits: Mapping[str, Limits]) -> None:
        """`limits` are those of the stage's output topic, and of `dead-letters`."""
        self._stage, self._run, self.limits = stage, run, limits
        self._wiring = topology().stages[stage]
        # Where compression may make a result fit, or the limit is unknown, it is for the broker to say.
        own = limits[self._wiring.writes]
        self._max_bytes = own.room if own.max_bytes and not own.codec else topology().max_bytes(self._wiring.writes)

    def process(self, messages: Sequence[Message]) -> list[Output]:
        """An output for each. Raises only where the worker is at fault, or has run out of memory."""
        try:
            return self._results(messages)
        except (*WORKER_FAULTS, MemoryError):
            raise
        except Exception as error:
            if len(messages) == 1:
                return [self._refuse_for(messages[0], error)]
        # One of them is at fault, and running each alone shows which.
        return [output for message in messages for output in self.process([message])]

    def check(self) -> None:
        """Try the input topic's example, so that a broken installation stops here and dead-letters nothing."""
        example = resources.files("vinculum.schemas") / f"{self._wiring.reads}.example.json"
        [output] = self.process([Message(0, 0, 0, None, example.read_bytes())])
        if output.refusal:
            reason = " ".join(output.reason.split())
            raise VinculumError(f"the {self._stage} stage cannot process {example.name}: {reason}")

    def refuse(self, message: Message, refusal: str, reason: str) -> Output:
        values = dead_letter_values(self._stage, reason, message, self.limits[DEAD_LETTERS].room)
        return Output(DEAD_LETTERS, None, values, _trace_headers(message), refusal, reason)

    def refuse_outgrown(self, message: Message, size: int, limit: str) -> Output:
        reason = f"it outgrew the topic {self._wiring.writes}: the result has {size:,} bytes, and {limit}"
        return self.refuse(message, "too large", reason)

    def _refuse_for(self, message: Message, error: Exception) -> Output:
        if isinstance(error, DocumentError):
            return self.refuse(message, "invalid", str(error))
        return self.refuse(message, type(error).__name__, f"the stage failed: {type(error).__name__}: {error}")

    def _results(self, messages: Sequence[Message]) -> list[Output]:
        started = time.perf_counter()
        stories, encoders = zip(*map(self._read, messages), strict=True)
        results = [each for batch in full_batches(stories, lambda it: len(it.text)) for each in self._run.many(batch)]
        seconds = (time.perf_counter() - started) / len(messages)
        return [self._output(*parts, seconds) for parts in zip(messages, results, encoders, strict=True)]

    def _read(self, message: Message) -> tuple[Story, Encoder]:
        """The story, and how to write what it becomes."""
        if self._wiring.reads == RAW_DOCS:
            return story_of(message), msgspec.json.encode
        story = read_story(value_of(message))
        return story, encoder_for(story, value_of(message), CONTRACTS[self._stage].leaves)

    def _output(self, message: Message, result: Story | Event, encode: Encoder, seconds: float) -> Output:
        key, value = str(result.id).encode(), encode(result)
        if (size := len(key) + len(value)) > self._max_bytes:
            return self.refuse_outgrown(message, size, f"the limit is {self._max_bytes:,}")
        entities = result.entities if isinstance(result, Event) else []
        nil = sum(entity.entity_id is None for entity in entities)
        return Output(self._wiring.writes, key, [value], _trace_headers(message), "", "", seconds, len(entities), nil)


def _trace_headers(message: Message) -> Headers:
    given = dict(message.headers)
    return [(name, given[name]) for name in TRACE_HEADERS if 0 < len(given.get(name) or b"") <= MAX_HEADER_BYTES]
