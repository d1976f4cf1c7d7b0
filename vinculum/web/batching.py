"""Link together the documents that callers have waiting. On a quiet server, none waits for company."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Coroutine
from concurrent.futures import Executor
from typing import Any, NamedTuple

from vinculum.batches import BATCH_DOCUMENTS, full_batches
from vinculum.errors import DocumentError
from vinculum.linker import Linker
from vinculum.records import Document
from vinculum.streaming import Cluster
from vinculum.web.replicas import Answer, Replica, answers_for

# Replicas take memory, so they start only once this many documents wait at the same time.
BUSY = 4
# The callers of a batch come back one by one. A replica that took the first at once would link it alone, at twice the
# cost. So it pauses while they are answered, unless as many others are waiting.
_PAUSE_SECONDS = 0.004

log = logging.getLogger(__name__)


class _Call(NamedTuple):
    document: Document
    answer: "asyncio.Future[Answer]"


class Batcher:
    """Links in `thread` or, once it has been busy, in `jobs` replicas. The thread links whatever a replica cannot."""

    def __init__(self, linker: Linker, thread: Executor, cluster: Cluster | None, jobs: int) -> None:
        self._linker, self._thread = linker, thread
        self._waiting: deque[_Call] = deque()
        # Those who wait, and those whose documents are being linked. Each lane takes an even share of them.
        self._callers = 0
        self._replicas = [Replica(linker, cluster) for _ in range(jobs if jobs > 1 else 0)]
        self._unstarted = list(self._replicas)
        # Each replica that is running, and whether it is free. None stands for the thread.
        self._is_free: dict[Replica | None, bool] = {None: True}
        self._tasks: set[asyncio.Task[None]] = set()

    async def event_json(self, document: Document) -> bytes:
        loop = asyncio.get_running_loop()
        self._waiting.append(call := _Call(document, loop.create_future()))
        # Not at once, so that the requests which this turn of the loop has read go together.
        loop.call_soon(self._hand_out)
        self._callers += 1
        try:
            answer = await call.answer
        except asyncio.CancelledError:
            self._waiting = deque(other for other in self._waiting if other is not call)
            raise
        finally:
            self._callers -= 1
        if isinstance(answer, DocumentError):
            raise answer
        return answer

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for replica in self._replicas:
            replica.close()

    def _hand_out(self) -> None:
        while self._unstarted and len(self._waiting) >= BUSY:
            self._run(self._start(self._unstarted.pop()))
        # Beside replicas, the thread would only keep the event loop from feeding them.
        lanes = [lane for lane in self._is_free if lane or len(self._is_free) == 1]
        free = [lane for lane in lanes if self._is_free[lane]]
        while free and self._waiting:
            share = min(BATCH_DOCUMENTS, math.ceil(self._callers / len(lanes)))
            calls = next(full_batches(self._waiting, lambda call: len(call.document.text), share))
            for _ in calls:
                self._waiting.popleft()
            self._is_free[lane := free.pop()] = False
            self._run(self._link(lane, calls))

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _start(self, replica: Replica) -> None:
        try:
            await replica.start()
        except Exception as error:
            self._retire(replica, error)
        else:
            self._is_free[replica] = True
            self._hand_out()

    async def _link(self, lane: Replica | None, calls: list[_Call]) -> None:
        try:
            answers = await self._answers(lane, [call.document for call in calls])
            for call, answer in zip(calls, answers, strict=True):
                if not call.answer.done():
                    call.answer.set_result(answer)
        except Exception as error:
            for call in calls:
                if not call.answer.done():
                    call.answer.set_exception(error)
        if lane and len(calls) > max(len(self._waiting), 1):
            await asyncio.sleep(_PAUSE_SECONDS)
        if lane in self._is_free:
            self._is_free[lane] = True
        self._hand_out()

    async def _answers(self, lane: Replica | None, documents: list[Document]) -> list[Answer]:
        if lane:
            try:
                if answers := await lane.answer(documents):
                    return answers
            except Exception as error:
                self._retire(lane, error)
        return await asyncio.get_running_loop().run_in_executor(self._thread, answers_for, self._linker, documents)

    def _retire(self, replica: Replica, error: Exception) -> None:
        log.warning("linking with one process fewer until the server is restarted: %s", error)
        self._is_free.pop(replica, None)
        self._run(asyncio.to_thread(replica.close))
