"""Link and archive what a poller finds, with the entity files as they now are."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select

from vinculum.archive import Archive
from vinculum.archive.database import in_chunks
from vinculum.archive.schema import identity
from vinculum.archive.storing import store_events
from vinculum.archive.times import read_duration
from vinculum.archive.watchlist import set_watchlist
from vinculum.errors import DocumentError, VinculumError
from vinculum.ingest.knowledge import with_entity_files
from vinculum.linker import Linker
from vinculum.memory import release_freed_memory
from vinculum.records import Document, Event

_CHECK_SECONDS = 0.5
_TRIM_SECONDS = 600
# A file is read once it has stayed the same for this long, since an editor may be halfway through saving it.
_SETTLE_SECONDS = 0.2
# Few enough that an alert leaves within a second of its story being linked.
_STORIES_A_TRANSACTION = 32

log = logging.getLogger(__name__)

FileMarks = list[tuple[int, int, int] | None]


def marks_of(files: Sequence[Path]) -> FileMarks:
    """They differ once a file has changed."""

    def mark(path: Path) -> tuple[int, int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        # A pipe cannot be read again.
        return (status.st_mtime_ns, status.st_size, status.st_ino) if path.is_file() else None

    return list(map(mark, files))


def destination_of(archive: Archive) -> str:
    """The name under which the feed state records what an archive has. A new archive gets every item again."""
    with archive.database.reading() as connection:
        return f"archive:{connection.scalar(select(identity.c.id))}"


class Watch:
    """`marks` are those of the entity `files` from before `linker` read them. `keep` is as in `--keep`."""

    def __init__(
        self, linker: Linker, archive: Archive, files: Sequence[Path], marks: FileMarks, keep: str | None = None
    ) -> None:
        self._linker, self._archive, self._files, self._marks = linker, archive, files, marks
        # The linker and the archive change their watchlists between two batches of stories.
        self._turn = threading.Lock()
        self._keep = keep
        self.bad_items = self.watched = 0
        if keep is not None:
            read_duration(keep)

    def start(self) -> None:
        self.watched = set_watchlist(self._archive.database, self._linker.knowledge.overlay.entities())
        release_freed_memory()

    def send(self, documents: list[Document]) -> None:
        """Returns once each is stored with its alerts. A repeat after a crash changes nothing."""
        for batch in in_chunks(documents, _STORIES_A_TRANSACTION):
            with self._turn:
                self._reload_if_changed()
                events = self._link(batch)
                with self._archive.database.writing() as connection:
                    store_events(connection, events, is_live=True)

    def tend(self, stop: threading.Event) -> None:
        """Until stopped, read the entity files when they change, and remove old stories."""
        trim_at = 0.0
        while not stop.wait(_CHECK_SECONDS):
            try:
                with self._turn:
                    self._reload_if_changed()
                if time.monotonic() >= trim_at:
                    trim_at = time.monotonic() + _TRIM_SECONDS
                    self.trim()
            except VinculumError as error:
                log.warning("%s", error)

    def trim(self) -> None:
        if self._keep is not None:
            self._archive.keep_only(self._keep)

    def _link(self, documents: list[Document]) -> list[Event]:
        events = []
        for document, result in zip(documents, self._linker.link_batch(documents), strict=True):
            if isinstance(result, DocumentError):
                self.bad_items += 1
                log.warning("skipped %s: %s", document.id, result)
                continue
            # The page shares the linker, and has it explain.
            for entity in result.entities:
                entity.candidates = None
            events.append(result)
        return events

    def _reload_if_changed(self) -> None:
        marks = self._marks
        while marks != (marks := marks_of(self._files)):
            time.sleep(_SETTLE_SECONDS)
        if marks == self._marks:
            return
        try:
            fresh = with_entity_files(self._linker.knowledge.snapshot, self._files)
        except VinculumError as error:
            log.error("%s\nThe watchlist stays as it was until this is put right.", error)
        else:
            self.watched = set_watchlist(self._archive.database, fresh.overlay.entities())
            with self._linker.turn:
                self._linker.knowledge.adopt(fresh)
            log.info("read the watchlist again: %d entities", self.watched)
        self._marks = marks
        release_freed_memory()
