"""Gather documents into batches, which link many times faster than the same documents one at a time.

An empty batch means that no other is at hand: whoever holds results should deliver them before asking again.
"""

import contextvars
import gc
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

Item = TypeVar("Item")

# A batch is full once it has this many of either.
BATCH_DOCUMENTS = 256
BATCH_CHARACTERS = 80_000
# So few gain little from batching, so a short stream never needs a thread.
_READ_ALONE = 8
_PAUSE_SECONDS = 0.002


def full_batches(
    items: Iterable[Item], characters: Callable[[Item], int], size: int = BATCH_DOCUMENTS
) -> Iterator[list[Item]]:
    """For items that never keep their reader waiting, such as those of a list or a file."""
    batch: list[Item] = []
    total = 0
    try:
        for item in items:
            batch.append(item)
            total += characters(item)
            if len(batch) >= size or total >= BATCH_CHARACTERS:
                yield batch
                batch, total = [], 0
    except Exception:
        yield from (batch, [])
        raise
    if batch:
        yield batch


def arriving_batches(
    items: Iterable[Item], characters: Callable[[Item], int], alone: int = _READ_ALONE
) -> Iterator[list[Item]]:
    """For items that may be slow to come. A batch is whatever has arrived, so that none waits for company.

    The first `alone` items are read in this thread, and are a batch each.
    """
    remaining = iter(items)
    count = 0
    for item in islice(remaining, alone):
        yield from ([item], [])
        count += 1
    if count == alone:
        yield from (
            full_batches(remaining, characters) if _reads_sqlite(remaining) else _ReadAhead(remaining, characters)
        )


def _reads_sqlite(items: Iterator[object]) -> bool:
    """SQLite refuses to be read from another thread. It never keeps its reader waiting, so it needs none."""
    pending: list[object] = [items]
    seen: set[int] = set()
    while pending:
        held = pending.pop()
        if any(kind.__module__ == "sqlite3" for kind in type(held).__mro__):
            return True
        # `map` and `zip` keep their sources in a tuple.
        if id(held) not in seen and (isinstance(held, Iterator) or (type(held) is tuple and len(held) < 10)):
            seen.add(id(held))
            pending += gc.get_referents(held)
    return False


class _ReadAhead(Generic[Item]):
    """Reads in a thread, at most a batch ahead."""

    def __init__(self, items: Iterator[Item], characters: Callable[[Item], int]) -> None:
        self._items, self._characters = items, characters
        self._changed = threading.Condition()
        self._batch: list[Item] = []
        self._total = 0
        self._ended = False
        self._error: BaseException | None = None

    def __iter__(self) -> Iterator[list[Item]]:
        threading.Thread(target=contextvars.copy_context().run, args=(self._read,), daemon=True).start()
        try:
            while True:
                batch = self._take(_PAUSE_SECONDS)
                yield batch
                if not batch:
                    if not (batch := self._take(None)):
                        break
                    yield batch
        finally:
            self._end()
        if self._error:
            raise self._error

    def _take(self, timeout: float | None) -> list[Item]:
        with self._changed:
            self._changed.wait_for(lambda: self._batch or self._ended, timeout)
            batch, self._batch, self._total = self._batch, [], 0
            self._changed.notify()
        return batch

    def _read(self) -> None:
        try:
            for item in self._items:
                with self._changed:
                    self._batch.append(item)
                    self._total += self._characters(item)
                    self._changed.notify()
                    while not self._ended and (len(self._batch) >= BATCH_DOCUMENTS or self._total >= BATCH_CHARACTERS):
                        self._changed.wait()
                    if self._ended:
                        break
        except BaseException as error:
            self._error = error
        self._end()

    def _end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify()
