"""Keep an archive's watchlist in step with a pipeline's entities, which `kb add` may change at any time."""

import logging
import threading
from collections.abc import Callable

from vinculum.archive import Archive
from vinculum.archive.watchlist import set_watchlist
from vinculum.errors import VinculumError
from vinculum.kb.knowledge import Knowledge
from vinculum.streaming import Cluster, UpdateFollower

_CHECK_SECONDS = 0.2
_RETRY_SECONDS = 3

log = logging.getLogger(__name__)


class WatchlistFollower:
    """`open_knowledge` gives the workers' snapshot and entity files."""

    def __init__(self, archive: Archive, cluster: Cluster, open_knowledge: Callable[[], Knowledge]) -> None:
        self._archive, self._cluster, self._open_knowledge = archive, cluster, open_knowledge
        # Opened here, so that a bad file is an error at the start.
        self._unused: Knowledge | None = open_knowledge()
        self._is_ready = threading.Event()

    def start(self, stop: threading.Event) -> None:
        """Follow in a thread, across outages. Returns once the archive has the watchlist, so no story misses it."""
        threading.Thread(target=self._run, args=[stop], name="watchlist", daemon=True).start()
        while not (self._is_ready.wait(_CHECK_SECONDS) or stop.is_set()):
            pass

    def _run(self, stop: threading.Event) -> None:
        said = ""
        while not stop.is_set():
            try:
                self.follow(stop)
            except Exception as error:
                if said != (said := str(error)):
                    log.warning("the watchlist is not being updated for now: %s", error)
                stop.wait(_RETRY_SECONDS)

    def follow(self, stop: threading.Event, once: bool = False) -> None:
        # After an outage the topic may have been made again, so nothing is kept of its earlier updates.
        knowledge, self._unused = self._unused or self._open_knowledge(), None
        with UpdateFollower(self._cluster, knowledge) as updates:
            stored_version = -1
            while updates.failure is None:
                with updates.lock:
                    if stored_version != knowledge.overlay.version:
                        set_watchlist(self._archive.database, knowledge.overlay.entities())
                        stored_version = knowledge.overlay.version
                self._is_ready.set()
                if once or stop.wait(_CHECK_SECONDS):
                    return
            raise VinculumError(str(updates.failure))
