"""Copies of a server's linker in other processes, so that a busy server uses more than one core.

They are started afresh, since a fork would inherit the server's sockets and whatever locks its threads held.
"""

import asyncio
import gc
import logging
import pickle
from contextlib import ExitStack
from functools import cache

import msgspec
from msgspec.structs import replace

from vinculum.errors import DocumentError, VinculumError
from vinculum.linker import Linker
from vinculum.processes import process_pool
from vinculum.records import Document, Stamp
from vinculum.streaming import Cluster, UpdateFollower

# An event as JSON, or the reason that a document has none.
Answer = bytes | DocumentError


def answers_for(linker: Linker, documents: list[Document]) -> list[Answer]:
    results = linker.link_batch(documents, candidates=False)
    return [each if isinstance(each, DocumentError) else msgspec.json.encode(each) for each in results]


class Replica:
    """Opens the linker's files again, and follows the cluster's updates by itself."""

    def __init__(self, linker: Linker, cluster: Cluster | None) -> None:
        self._linker, self._cluster, self._pickled = linker, cluster, pickle.dumps(linker)
        self._running = ExitStack()

    async def start(self) -> None:
        self._pool = self._running.enter_context(process_pool(1, "spawn", "a linking process was killed"))
        await self.answer([])

    async def answer(self, documents: list[Document]) -> list[Answer] | None:
        """None while it lacks an update that the linker has. Raises if it can never answer as the linker would."""
        task = (self._pickled, self._cluster, self._linker.stamps(), documents)
        return await asyncio.wrap_future(self._pool.submit(_answer, *task))

    def close(self) -> None:
        self._running.close()


def _answer(
    pickled: bytes, cluster: Cluster | None, wanted: list[Stamp], documents: list[Document]
) -> list[Answer] | None:
    linker, updates = _opened(pickled), max(stamp.updates for stamp in wanted)
    if [replace(stamp, updates=0) for stamp in linker.stamps()] != [replace(stamp, updates=0) for stamp in wanted]:
        raise VinculumError("the snapshot, models or entity files have changed since the server started")
    if cluster and (updates or linker.knowledge.update_offset) and (failure := _follower(linker, cluster).failure):
        raise VinculumError(str(failure))
    return answers_for(linker, documents) if linker.knowledge.update_offset >= updates else None


@cache
def _opened(pickled: bytes) -> Linker:
    # The server has given every warning already.
    logging.disable()
    linker: Linker = pickle.loads(pickled)
    gc.freeze()
    return linker


@cache
def _follower(linker: Linker, cluster: Cluster) -> UpdateFollower:
    follower = UpdateFollower(cluster, linker.knowledge, linker.turn)
    follower.start()
    return follower
