"""Requests to a dump server, within Wikimedia's rules: say who is asking, and wait when told to."""

import logging
import os
import threading
from collections.abc import Callable
from typing import TypeVar

import requests
import urllib3

from vinculum.errors import VinculumError
from vinculum.release import RELEASE

ORIGIN = "https://dumps.wikimedia.org"
CONTACT_VARIABLE = "VINCULUM_CONTACT"
_TIMEOUTS = (15, 60)
_MOST_FAILURES = 8
# A server that has never answered is more likely mistyped than down.
_MOST_FAILURES_AT_FIRST = 2
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 600.0
BUSY = (408, 429, 500, 502, 503, 504)

_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")


class BusyError(Exception):
    """A failure that may pass."""

    def __init__(self, reason: str, pause: float | None = None) -> None:
        super().__init__(reason)
        self.pause = pause


def read_contact() -> str:
    """Empty if the user has given none."""
    contact = " ".join(os.environ.get(CONTACT_VARIABLE, "").split())
    if not contact.isascii():
        raise VinculumError(f"{CONTACT_VARIABLE} must be ASCII")
    return contact


class Server:
    def __init__(self, mirror: str | None) -> None:
        self.url = (mirror or ORIGIN).rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise VinculumError(f"the mirror must be an http or https address, not {mirror!r}")
        contact = read_contact()
        if not contact and not mirror:
            _log.warning("Wikimedia asks who is downloading: set %s to your e-mail address or site.", CONTACT_VARIABLE)
        agent = f"Vinculum/{RELEASE} ({contact or 'knowledge base builder'})"
        # Ranges and checksums are of the stored bytes.
        self._headers = {"User-Agent": agent, "Accept-Encoding": "identity"}
        self._is_mirror = bool(mirror)
        self._has_answered = False
        self.stopping = threading.Event()

    def address(self, path: str) -> str:
        """What is requested, where messages give `url` and the path."""
        return f"{self.url}/{path}"

    def request(self, method: str, path: str, start: int = 0) -> requests.Response:
        """One try, on a connection that closes with the response. The caller handles 404."""
        headers = self._headers | ({"Range": f"bytes={start}-"} if start else {})
        response = requests.request(method, self.address(path), headers=headers, stream=True, timeout=_TIMEOUTS)
        self._has_answered = True
        if response.ok or response.status_code == 404:
            return response
        response.close()
        reason = f"HTTP {response.status_code}"
        if response.status_code in BUSY:
            raise BusyError(reason, urllib3.Retry().get_retry_after(response.raw))
        is_wikimedia_refusal = response.status_code == 403 and not self._is_mirror
        hint = f"; set {CONTACT_VARIABLE} to your e-mail address, or use --mirror" * is_wikimedia_refusal
        raise VinculumError(f"{self.url}/{path} answered {reason}{hint}")

    def text(self, path: str) -> str | None:
        def read() -> str | None:
            with self.request("GET", path) as response:
                return response.content.decode(errors="replace") if response.ok else None

        return self.persist(path, read)

    def size(self, path: str) -> int:
        def ask() -> int:
            with self.request("HEAD", path) as response:
                if not response.ok or not response.headers.get("Content-Length", "").isdecimal():
                    raise VinculumError(f"{self.url}/{path} is listed, but the server does not have it")
                return int(response.headers["Content-Length"])

        return self.persist(path, ask)

    def persist(self, path: str, attempt: Callable[[], _Result], progress: Callable[[], int] = int) -> _Result:
        """Tries until several failures in a row have brought no progress."""
        failures, furthest = 0, progress()
        while True:
            try:
                return attempt()
            except (BusyError, requests.RequestException, urllib3.exceptions.HTTPError) as error:
                failures = 1 if progress() > furthest else failures + 1
                furthest = max(furthest, progress())
                reason = str(error) if isinstance(error, BusyError) else type(error).__name__
                asked = error.pause if isinstance(error, BusyError) else None
                pause = min(_FIRST_PAUSE * 2 ** (failures - 1) if asked is None else asked, _LONGEST_PAUSE)
                give_up = failures >= (_MOST_FAILURES if self._has_answered else _MOST_FAILURES_AT_FIRST)
                if not give_up:
                    _log.warning("%s: %s; trying again in %.0f s", path, reason, pause)
                if give_up or self.stopping.wait(pause):
                    message = f"could not download {self.url}/{path}: {reason}. Run this again to go on"
                    raise VinculumError(message) from error
