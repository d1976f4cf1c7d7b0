"""The messages on `kb-updates`, and how a reader puts them together into whole changes.

Format 1 is one update under its own key, with no `format` field, or a tombstone that takes it back.
Format 2 adds the parts of a change, by which several updates take effect at once with no Kafka transaction.
Format 3 adds blocks of Wikipedia's changed pages, and the progress of the follower that writes them.
"""

import logging
import re
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from vinculum.errors import VinculumError
from vinculum.kb.followed.blocks import BLOCK_FORMAT, BLOCK_PREFIX, PROGRESS_KEY, Block, Progress
from vinculum.kb.updates import Update

PART_FORMAT = 2
UPDATE_FORMAT = BLOCK_FORMAT
PART_BYTES = 500_000
# A part's key and its own fields.
_PART_OVERHEAD_BYTES = 500
_PART_PREFIX = "change:"
_BLOCK_KEY = re.compile(rf"{BLOCK_PREFIX}([0-9]{{1,10}})")

# Each key's new update, or None to take it back.
Change = Mapping[str, Update | None]

log = logging.getLogger(__name__)


class ChangePart(msgspec.Struct, tag="part", tag_field="action"):
    """A change takes effect once all its parts have been read. One that lacks a part never does."""

    format: int
    change: str
    number: int
    parts: int
    updates: dict[str, Update | None]

    @property
    def key(self) -> str:
        # Never an update's key, or compaction would drop that update for a change that may not be finished.
        return f"{_PART_PREFIX}{self.change}:{self.number}"


UpdateMessage = Update | ChangePart | Block | Progress
# Takes a block's number, and the block or None to take it back.
PutPages = Callable[[int, Block | None], object]


class _Version(msgspec.Struct):
    format: int = 1


_message_decoder: msgspec.json.Decoder[UpdateMessage] = msgspec.json.Decoder(UpdateMessage)
_version_decoder = msgspec.json.Decoder(_Version)


def split_change(change: Change, room: int) -> list[ChangePart]:
    """Into parts of at most `room` bytes. Raises VinculumError for an update that is larger by itself."""
    room -= _PART_OVERHEAD_BYTES
    shares: list[dict[str, Update | None]] = []
    free = 0
    for key, update in change.items():
        if (size := len(msgspec.json.encode({key: update}))) > room:
            raise VinculumError(f"the update {key[:100]!r} has {size:,} bytes, and its topic takes {room:,}")
        if size > free:
            shares.append({})
            free = min(room, PART_BYTES)
        shares[-1][key] = update
        free -= size
    name = uuid.uuid4().hex
    return [ChangePart(PART_FORMAT, name, number, len(shares), share) for number, share in enumerate(shares)]


class ChangeReader:
    """Takes the topic's records in order. Wikipedia's pages are no part of a change: they go to `put_pages`."""

    def __init__(self, put_pages: PutPages = lambda *_: None) -> None:
        self._put_pages = put_pages
        self.progress: Progress | None = None
        # The parts that have not been deleted, by their change and key, and when each change last grew, in epoch ms.
        self.parts: dict[str, dict[str, ChangePart]] = {}
        self.written_at: dict[str, int] = {}

    def read(self, record: Any) -> Change:
        """What takes effect with this record, which may be nothing."""
        try:
            key, message = _decode(record)
        except VinculumError as error:
            log.warning("skipped update %d: %s", record.offset, error)
            return {}
        if isinstance(message, ChangePart):
            self.parts.setdefault(message.change, {})[message.key] = message
            self.written_at[message.change] = record.timestamp
            return self.whole(message.change)
        if isinstance(message, Block):
            self._put_pages(message.number, message)
        elif isinstance(message, Progress):
            self.progress = message
        elif message is not None:
            return {key: message}
        elif key.startswith(_PART_PREFIX):
            self._forget(key)
        elif key == PROGRESS_KEY:
            self.progress = None
        elif block := _BLOCK_KEY.fullmatch(key):
            self._put_pages(int(block[1]), None)
        else:
            return {key: None}
        return {}

    def whole(self, change: str) -> Change:
        """Empty if a part is missing."""
        parts = self.parts[change].values()
        if any(part.parts != len(parts) for part in parts):
            return {}
        return {key: update for part in parts for key, update in part.updates.items()}

    def _forget(self, key: str) -> None:
        change = key.removeprefix(_PART_PREFIX).rpartition(":")[0]
        if self.parts.get(change, {}).pop(key, None) and not self.parts[change]:
            del self.parts[change], self.written_at[change]


def _decode(record: Any) -> tuple[str, UpdateMessage | None]:
    try:
        key = (record.key or b"").decode()
        if record.value is None:
            return key, None
        if (version := _version_decoder.decode(record.value).format) > UPDATE_FORMAT:
            raise VinculumError(f"it has format {version}, and this release reads formats up to {UPDATE_FORMAT}")
        return key, _message_decoder.decode(record.value)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise VinculumError(f"not a valid update: {error}") from error
