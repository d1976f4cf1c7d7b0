"""Follow Wikipedia beside a linker in this process, as `watch` does."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from vinculum.errors import VinculumError
from vinculum.linker import Linker
from vinculum.wikipedia.api import StoppedError
from vinculum.wikipedia.file_store import FileStore
from vinculum.wikipedia.follower import Follower, Plan

_RETRY_SECONDS = 60
_PARTING_SECONDS = 2

log = logging.getLogger(__name__)


def catch_up(plan: Plan, linker: Linker, path: Path, stop: threading.Event) -> None:
    """Give the linker the pages in the file at `path`, and those that have changed since."""
    with (
        closing(FileStore(path, linker)) as store,
        closing(Follower(plan, linker.knowledge.snapshot, store, stop)) as follower,
        suppress(StoppedError),
    ):
        follower.catch_up()


@contextmanager
def following(plan: Plan, linker: Linker, path: Path) -> Iterator[None]:
    """The linker has the pages in the file at `path` at once, and later changes as they come.

    A failure of the follower is logged, and costs the linker nothing but news.
    """
    store, stop = FileStore(path, linker), threading.Event()

    def new_follower() -> Follower:
        return Follower(plan, linker.knowledge.snapshot, store, stop)

    def keep_following(follower: Follower | None) -> None:
        with closing(store):
            while not stop.is_set():
                try:
                    (follower or new_follower()).run()
                except Exception as error:
                    is_unexpected = not isinstance(error, VinculumError)
                    log.error("Wikipedia is not being followed for now: %s", error, exc_info=is_unexpected)
                follower = None
                stop.wait(_RETRY_SECONDS)

    try:
        thread = threading.Thread(target=keep_following, args=[new_follower()], name="wikipedia", daemon=True)
    except BaseException:
        store.close()
        raise
    thread.start()
    try:
        yield
    finally:
        stop.set()
        # It may be in the middle of a request, and loses nothing if it is cut off.
        thread.join(_PARTING_SECONDS)
