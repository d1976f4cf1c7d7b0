"""Keep a store of pages up with Wikipedia: by its logs, which miss nothing, and by its stream, which is prompt."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from queue import SimpleQueue

from vinculum.kb.followed.blocks import BLOCK_FORMAT, Progress
from vinculum.kb.followed.pages import Article, Gone, Page, Redirect
from vinculum.kb.followed.view import dump_time
from vinculum.kb.snapshot import Snapshot
from vinculum.wikipedia.api import Api, StoppedError, UnreachableError
from vinculum.wikipedia.changes import Change
from vinculum.wikipedia.logs import RECENT_CHANGES_SECONDS, changes_between, written
from vinculum.wikipedia.shelf import Shelf, Store
from vinculum.wikipedia.site import Site
from vinculum.wikipedia.stream import Stream
from vinculum.wikipedia.updater import Updater
from vinculum.wikipedia.waiting import Waiting

_HOUR, _DAY = 3600, 24 * 3600
_SWEEP_SECONDS = 900
_LONGEST_SWEEP = 7 * _DAY
# A replica may have lagged when the last sweep ended.
_SWEEP_OVERLAP = 60
_UNDATED_START = 7 * _DAY
_RETRY_SECONDS = 60
# No event tells of a new Wikidata id or in-link, so a page is read again this long after it last changed.
_REREAD_AFTER = (_DAY, 7 * _DAY, 30 * _DAY)
_REREAD_WITH_NO_ID = (_HOUR, 6 * _HOUR, *range(_DAY, 31 * _DAY, _DAY))

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    site: Site
    # How many seconds a change must stand.
    wait: float
    # In Unix seconds. By default the snapshot's date.
    since: float | None = None


class Follower:
    """It loads its store when it is made. After any stop, the next one goes on from the last sweep of the logs."""

    def __init__(
        self,
        plan: Plan,
        snapshot: Snapshot,
        store: Store,
        stop: threading.Event,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._plan, self._snapshot, self._store, self._stop, self._clock = plan, snapshot, store, stop, clock
        blocks, saved = store.load()
        self._shelf, self._waiting = Shelf(snapshot, store, blocks), Waiting(plan.wait)
        self._api = Api(plan.site, stop)
        self._updater = Updater(self._api, self._waiting, self._shelf, clock)
        self._heard: SimpleQueue[Change] = SimpleQueue()
        # What happened before this is in the snapshot, or is not wanted.
        self._wanted_from = int(max(plan.since or 0, dump_time(snapshot) or 0))
        self._has_retired = not self._shelf.wikipedia.held_until
        self.progress = self._resumed(saved)
        self._save()
        log.info("following Wikipedia from %s", written(self.progress.until))
        self._sound_alarm()

    def close(self) -> None:
        self._api.close()

    def run(self) -> None:
        """Until it is stopped. It outlasts Wikipedia's outages."""
        ended = threading.Event()
        stream = Stream(self._plan.site, self._settled_until(), self._heard.put, ended)
        threading.Thread(target=stream.run, name="wikipedia-stream", daemon=True).start()
        sweep_at = 0.0
        try:
            with closing(self), suppress(StoppedError):
                while not self._stop.is_set():
                    try:
                        if self._clock() >= sweep_at:
                            self.catch_up()
                            sweep_at = self._clock() + _SWEEP_SECONDS
                        self.read_due()
                        # Pages gather meanwhile, and share a request and a write.
                        self._stop.wait(min(60, max(0.1, self._plan.wait / 10)))
                    except UnreachableError as error:
                        log.error("%s; trying again in a minute", error)
                        self._stop.wait(_RETRY_SECONDS)
        finally:
            ended.set()

    def catch_up(self) -> None:
        """Apply all that the logs list, up to the changes that are still too new."""
        end = int(self._settled_until())
        while True:
            self._sweep(max(self.progress.until, min(end, self.progress.until + _LONGEST_SWEEP)))
            if self.progress.until >= end:
                break
        if not self._has_retired and self._store.all_link_with(self._snapshot.manifest.id):
            # Saved first, so that a follower with an older snapshot would know to list them again.
            self.progress.since = max(self.progress.since, self._shelf.wikipedia.held_until)
            self._save()
            if retired := self._shelf.retire():
                log.info("retired %s pages that the snapshot holds", f"{retired:,}")
            for title in self._shelf.disputed_titles():
                self._waiting.add_now(title)
            self._has_retired = True
            self.read_due()

    def hear(self, change: Change) -> None:
        if not change.is_edit or self._is_worth_reading(change):
            self._waiting.add(change)

    def read_due(self) -> None:
        while True:
            while not self._heard.empty():
                self.hear(self._heard.get())
            if not self._updater.step():
                return

    def _settled_until(self) -> float:
        return self._clock() - self._plan.wait

    def _resumed(self, saved: Progress | None) -> Progress:
        start = int(max(self._plan.since or 0, self._shelf.wikipedia.held_until))
        if not start and not saved:
            log.warning("the snapshot has no date of Wikipedia, so this starts a week ago; see --wikipedia-since")
        start = start or (saved.since if saved else int(self._clock() - _UNDATED_START))
        progress = Progress(BLOCK_FORMAT, start, start, [], None, uuid.uuid4().hex)
        if saved is None:
            return progress
        for page, moved_from in saved.waiting:
            self._waiting.add_now(page, moved_from)
        if saved.since <= start <= saved.until:
            progress.since, progress.until = saved.since, saved.until
        if saved.gap and saved.gap[1] > self._wanted_from:
            progress.gap = max(saved.gap[0], self._wanted_from), saved.gap[1]
        return progress

    def _sweep(self, end: int) -> None:
        start = self.progress.until
        self._note_gap(max(start, self._wanted_from))
        for change in changes_between(self._api, start - _SWEEP_OVERLAP, end):
            self._waiting.add(change)
        for page in self._shelf.changed_since(start - _REREAD_AFTER[-1]):
            if page.title not in self._waiting.pages and any(start < at <= end for at in _rereadings(page)):
                self._waiting.add_now(page.title)
        self.read_due()
        self.progress.until = end
        self._save()
        counts = [f"{self._updater.shelved.pop(kind, 0):,}" for kind in (Article, Redirect, Gone)]
        log.info("up to %s: %s articles and %s redirects added or changed, and %s pages gone", written(end), *counts)

    def _note_gap(self, start: int) -> None:
        forgotten_until = int(self._clock() - RECENT_CHANGES_SECONDS)
        if start < forgotten_until:
            earlier = self.progress.gap
            self.progress.gap = min(start, earlier[0] if earlier else start), forgotten_until
            if not earlier or earlier[1] < start:
                self._sound_alarm()

    def _sound_alarm(self) -> None:
        if gap := self.progress.gap:
            log.error(
                "ALARM: Wikipedia no longer lists the edits from %s to %s, so the articles that became redirects then, "
                "and the redirects that became articles, are missed. Build a newer snapshot to fill the gap",
                *map(written, gap),
            )

    def _save(self) -> None:
        self.progress.waiting = [(page, pending.moved_from) for page, pending in self._waiting.pages.items()]
        self._store.save(self.progress)

    def _is_worth_reading(self, edit: Change) -> bool:
        """Those to pages that are followed, and those that may have made or unmade a redirect."""
        known, title = self._shelf.wikipedia, str(edit.page)
        if title in self._waiting.pages or known.page(title):
            return True
        if edit.is_redirect:
            return known.meant_by(title) is not None
        return edit.was_short and known.entity_entry(title) is None


def _rereadings(page: Page) -> list[int]:
    if not isinstance(page, Article):
        return []
    return [page.time + seconds for seconds in (_REREAD_AFTER if page.qid else _REREAD_WITH_NO_ID)]
