"""Wikimedia's stream of page changes. It brings news quickly, and what it misses the logs give later."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

import msgspec

from vinculum.errors import VinculumError
from vinculum.kb.sources.server import BusyError
from vinculum.wikipedia.changes import ARTICLES, Change
from vinculum.wikipedia.site import PASSING, TIMEOUTS, Site, check_status, pause_after, reason_of

_WIKI = "enwiki"
# Events come out of order, so a connection starts this long before the last one heard.
_OVERLAP_SECONDS = 60
# An hour of the stream is 160 MB, so the logs are the cheaper way over a longer break.
_LONGEST_REPLAY_SECONDS = 3600
# Every second has events, so a first one that is this much later than was asked for shows a skip.
_SKIP_SECONDS = 300
_LONGEST_FRAME_BYTES = 4 << 20
_LONGEST_REDIRECT_BYTES = 600

log = logging.getLogger(__name__)


# These name only the fields that are used, so nothing about an editor is even decoded.
class _Meta(msgspec.Struct):
    dt: datetime
    domain: str = ""


class _Page(msgspec.Struct):
    page_id: int = 0
    page_title: str | None = None
    namespace_id: int | None = None
    is_redirect: bool = False


class _Revision(msgspec.Struct):
    rev_id: int = 0
    rev_size: int | None = None


class _Prior(msgspec.Struct):
    page: _Page = msgspec.field(default_factory=_Page)
    revision: _Revision = msgspec.field(default_factory=_Revision)


class PageEvent(msgspec.Struct):
    meta: _Meta
    page_change_kind: str = ""
    wiki_id: str = ""
    page: _Page = msgspec.field(default_factory=_Page)
    revision: _Revision = msgspec.field(default_factory=_Revision)
    prior_state: _Prior = msgspec.field(default_factory=_Prior)


_decoder = msgspec.json.Decoder(PageEvent)


def read_events(chunks: Iterable[bytes]) -> Iterator[PageEvent]:
    """From a body of server-sent events, without its canaries. A frame that was cut short is dropped."""
    rest, data = b"", list[bytes]()
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line.removeprefix(b"data:"))
            elif not line.strip() and data:
                if (event := _decode(b"\n".join(data))) and event.meta.domain != "canary":
                    yield event
                data = []
        if len(rest) + sum(map(len, data)) > _LONGEST_FRAME_BYTES:
            raise BusyError("a frame has no end")


def _decode(data: bytes) -> PageEvent | None:
    try:
        return _decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        log.warning("skipped a frame of Wikipedia's stream: %s", error)
        return None


def change_of(event: PageEvent) -> Change | None:
    """None unless it is about the articles of the English Wikipedia."""
    page, prior, kind, at = event.page, event.prior_state, event.page_change_kind, event.meta.dt.timestamp()
    if event.wiki_id != _WIKI or not page.page_title:
        return None
    title, revision = page.page_title.replace("_", " "), event.revision.rev_id
    if kind == "move":
        # The earlier state has only what changed, so a published draft may have no earlier title.
        was_article = (page.namespace_id if prior.page.namespace_id is None else prior.page.namespace_id) == ARTICLES
        left = (prior.page.page_title or title).replace("_", " ") if was_article else None
        return Change(page.page_id, at, left, revision) if left or page.namespace_id == ARTICLES else None
    if page.namespace_id != ARTICLES:
        return None
    if kind == "delete":
        return Change(title, at, deleted_id=page.page_id)
    if kind in ("create", "undelete"):
        return Change(title, at, revision=revision)
    was_short = prior.revision.rev_size is not None and prior.revision.rev_size <= _LONGEST_REDIRECT_BYTES
    return Change(title, at, revision=revision, is_edit=True, is_redirect=page.is_redirect, was_short=was_short)


class Stream:
    """One connection at a time, made again whenever it is cut. `since` is in Unix seconds."""

    def __init__(self, site: Site, since: float, hear: Callable[[Change], object], stop: threading.Event) -> None:
        self._site, self._hear, self._stop = site, hear, stop
        self.heard_until = since

    def run(self) -> None:
        failures = 0
        while not self._stop.is_set():
            before = self.heard_until
            try:
                self.listen()
                error: Exception = BusyError("it ended with no news")
            except (*PASSING, VinculumError) as raised:
                error = raised
            # The server cuts every connection after a quarter of an hour, usually inside a frame.
            failures = 0 if self.heard_until > before else failures + 1
            pause = pause_after(error, max(failures, 1))
            if failures > 1:
                log.warning("Wikipedia's stream: %s; trying again in %.0f s", reason_of(error), pause)
            self._stop.wait(pause)

    def listen(self) -> None:
        """Until the connection ends."""
        since = max(self.heard_until - _OVERLAP_SECONDS, time.time() - _LONGEST_REPLAY_SECONDS)
        asked = {"since": int(since * 1000)}
        with (
            self._site.session() as session,
            session.get(self._site.stream, params=asked, stream=True, timeout=TIMEOUTS) as response,
        ):
            check_status(response, self._site.stream)
            for number, event in enumerate(read_events(response.iter_content(None))):
                if self._stop.is_set():
                    return
                at = event.meta.dt.timestamp()
                if number == 0 and at > since + _SKIP_SECONDS:
                    log.warning("Wikipedia's stream skipped %.0f s; its logs will fill that in", at - since)
                self.heard_until = max(self.heard_until, at)
                if change := change_of(event):
                    self._hear(change)
