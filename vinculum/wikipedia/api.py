"""Wikipedia's API, within its rules: one request at a time, fewer than 200 a minute, and a wait when it asks."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec

from vinculum.errors import VinculumError
from vinculum.kb.sources.server import BusyError
from vinculum.wikipedia.changes import ARTICLES
from vinculum.wikipedia.site import PASSING, TIMEOUTS, Site, check_status, pause_after, reason_of, retry_after

PAGES_A_REQUEST = 50
_REQUESTS_A_MINUTE = 180
_SLOW_SECONDS, _PAUSE_AFTER_SLOW = 1, 5
_MOST_FAILURES = 6
_LONGEST_QUERY_BYTES = 2_000
_ALWAYS = {"action": "query", "format": "json", "formatversion": "2", "maxlag": "5"}
_PASSING_CODES = ("maxlag", "ratelimited", "readonly", "internal_api_error")
_PRESENT_STATE = {
    "prop": "revisions|pageprops",
    "rvprop": "ids|timestamp|content",
    "rvslots": "main",
    "ppprop": "wikibase_item|wikibase-shortdesc|disambiguation",
}

log = logging.getLogger(__name__)


class UnreachableError(VinculumError):
    """Several tries in a row have failed in ways that may pass."""


class StoppedError(Exception):
    """The follower was told to stop while it waited."""


class _Slot(msgspec.Struct):
    # Absent if it has been hidden.
    content: str | None = None


class Revision(msgspec.Struct):
    revid: int
    timestamp: datetime
    slots: dict[str, _Slot] = {}

    @property
    def text(self) -> str | None:
        return self.slots.get("main", _Slot()).content


class _Title(msgspec.Struct):
    title: str


class WikiPage(msgspec.Struct):
    """A missing page has no revision."""

    title: str = ""
    ns: int | None = None
    pageid: int = 0
    revisions: list[Revision] = []
    pageprops: dict[str, str] = {}
    linkshere: list[_Title] = []
    missing: bool = False
    invalid: bool = False


class Listed(msgspec.Struct):
    """An entry of a log, or a recent change. One that has been hidden has no title."""

    timestamp: datetime
    title: str | None = None
    ns: int | None = None
    logpage: int = 0
    # An object, or an empty list.
    params: Any = None


class _Query(msgspec.Struct):
    pages: list[WikiPage] = []
    logevents: list[Listed] = []
    recentchanges: list[Listed] = []


class _Error(msgspec.Struct):
    code: str
    info: str = ""


class Answer(msgspec.Struct):
    query: _Query | None = None
    error: _Error | None = None
    continuation: dict[str, str | int] = msgspec.field(name="continue", default_factory=dict)


class Api:
    def __init__(self, site: Site, stop: threading.Event) -> None:
        self._address, self._session, self._stop = site.api, site.session(), stop
        self._sent_at: deque[float] = deque(maxlen=_REQUESTS_A_MINUTE)
        self._resting_until = 0.0

    def close(self) -> None:
        self._session.close()

    def present(self, wanted: Sequence[str] | Sequence[int]) -> dict[str | int, WikiPage]:
        """Up to PAGES_A_REQUEST pages, by their titles or their ids. One that was not given whole is left out."""
        by_id = isinstance(wanted[0], int)
        found: dict[str | int, WikiPage] = {}
        for query in self.all(_PRESENT_STATE | {"pageids" if by_id else "titles": "|".join(map(str, wanted))}):
            for page in query.pages:
                if known := found.get(key := page.pageid if by_id else page.title):
                    page.revisions = page.revisions or known.revisions
                    page.pageprops = known.pageprops | page.pageprops
                found[key] = page
        return {key: page for key, page in found.items() if page.revisions or page.missing or page.invalid}

    def linking_pages(self, titles: Sequence[str], most: int) -> dict[str, list[str]]:
        """Up to `most` of the articles that link to each of up to PAGES_A_REQUEST titles."""
        asked = {"prop": "linkshere", "lhprop": "title", "lhnamespace": str(ARTICLES), "lhshow": "!redirect"}
        found: dict[str, list[str]] = {}
        while titles:
            answer = self._ask(asked | {"lhlimit": "max", "titles": "|".join(titles)})
            for page in answer.query.pages if answer.query else ():
                found[page.title] = [each.title for each in page.linkshere[:most]]
            # Continuing would list every link to a famous page, so ask anew without those that have enough.
            short = [title for title in titles if len(found.get(title, ())) < most]
            titles = short if answer.continuation and len(short) < len(titles) else ()
        return found

    def all(self, parameters: Mapping[str, str]) -> Iterator[_Query]:
        """Each part of the answer."""
        continuation: Mapping[str, str | int] = {}
        while True:
            answer = self._ask({**parameters, **continuation})
            if answer.query is None or (answer.continuation and answer.continuation == continuation):
                raise VinculumError(f"{self._address} does not answer as Wikipedia's API does")
            yield answer.query
            if not (continuation := answer.continuation):
                return

    def _ask(self, parameters: Mapping[str, str | int]) -> Answer:
        failures = 0
        while True:
            self._wait_for_turn()
            try:
                return self._try({**_ALWAYS, **parameters})
            except PASSING as error:
                failures += 1
                pause = pause_after(error, failures)
                self._resting_until = max(self._resting_until, time.monotonic() + pause)
                if failures == _MOST_FAILURES:
                    raise UnreachableError(f"could not ask {self._address}: {reason_of(error)}") from error
                log.warning("Wikipedia's API: %s; trying again in %.0f s", reason_of(error), pause)

    def _wait_for_turn(self) -> None:
        is_full = len(self._sent_at) == _REQUESTS_A_MINUTE
        turn = max(self._resting_until, self._sent_at[0] + 60 if is_full else 0)
        if self._stop.wait(max(0, turn - time.monotonic())):
            raise StoppedError
        self._sent_at.append(time.monotonic())

    def _try(self, parameters: dict[str, str | int]) -> Answer:
        if len(str(parameters).encode()) <= _LONGEST_QUERY_BYTES:
            response = self._session.get(self._address, params=parameters, timeout=TIMEOUTS)
        else:
            # The header lets a replica answer, as it would a GET.
            reading = {"Promise-Non-Write-API-Action": "true"}
            response = self._session.post(self._address, parameters, headers=reading, timeout=TIMEOUTS)
        if response.elapsed.total_seconds() > _SLOW_SECONDS:
            self._resting_until = time.monotonic() + _PAUSE_AFTER_SLOW
        check_status(response, self._address)
        try:
            answer = msgspec.json.decode(response.content, type=Answer)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise VinculumError(f"{self._address} does not answer as Wikipedia's API does: {error}") from error
        if answer.error and answer.error.code.startswith(_PASSING_CODES):
            raise BusyError(answer.error.code, retry_after(response))
        if answer.error:
            raise VinculumError(f"{self._address} answered {answer.error.code!r}: {answer.error.info[:200]!r}")
        return answer
