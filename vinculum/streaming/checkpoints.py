"""What a worker leaves with the broker, for the next worker and for `vinculum status`."""

import re
import socket
import time
from typing import Self

import msgspec

CHECKPOINT_FORMAT = 1
ALARM_SECONDS = 24 * 3600


class Checkpoint(msgspec.Struct, omit_defaults=True):
    """The metadata of a committed offset. It lasts as long as the offset, whichever host reads it next."""

    format: int
    # False once a worker has handed the partition over in good order. If it is found true, a worker died.
    in_use: bool = False
    # How often the message at this offset has been started on its own, with no result.
    attempts: int = 0
    # Messages that expired before the stage read them, and when that was last noticed, in Unix seconds.
    expired: int = 0
    expired_at: int = 0
    # The id of the topic that the offset is in. A topic made again has another, and the offset means nothing there.
    topic_id: str = ""
    # The ids of the stage's other topics, by name, and when each topic was last found to have been made again.
    other_ids: dict[str, str] = {}
    remade: dict[str, int] = {}

    @classmethod
    def read(cls, metadata: str | None) -> Self:
        """An offset that another tool set has no checkpoint."""
        try:
            return msgspec.json.decode(metadata or "", type=cls)
        except msgspec.DecodeError:
            return cls(CHECKPOINT_FORMAT)

    def is_of(self, topic_id: str) -> bool:
        return not (self.topic_id and topic_id) or self.topic_id == topic_id

    def lately_remade(self) -> dict[str, int]:
        return {name: at for name, at in self.remade.items() if time.time() - at < ALARM_SECONDS}

    def __str__(self) -> str:
        return msgspec.json.encode(self).decode()


class WorkerName(msgspec.Struct):
    """Travels as the worker's Kafka client id, which the broker shows for each member of a group."""

    release: str
    # Empty for a stage that reads no snapshot.
    kb: str
    pid: int
    metrics_port: int
    host: str = socket.gethostname()

    @classmethod
    def read(cls, client_id: str) -> Self | None:
        parts = re.fullmatch(r"vinculum_([^_]*)_([^_]*)_(\d+)_(\d+)_(.*)", client_id)
        return cls(parts[1], parts[2], int(parts[3]), int(parts[4]), parts[5]) if parts else None

    def __str__(self) -> str:
        return "_".join(map(str, ["vinculum", *msgspec.structs.astuple(self)]))
