"""Where Wikipedia is, and how a request says who is asking."""

from dataclasses import dataclass

import requests
import urllib3

from vinculum.errors import VinculumError
from vinculum.kb.sources.server import BUSY, CONTACT_VARIABLE, BusyError, read_contact
from vinculum.release import RELEASE

API = "https://en.wikipedia.org/w/api.php"
STREAM = "https://stream.wikimedia.org/v2/stream/mediawiki.page_change.v1"
TIMEOUTS = (15, 60)
# Failures that may pass.
PASSING = (BusyError, requests.RequestException, urllib3.exceptions.HTTPError)
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 120.0


@dataclass(frozen=True)
class Site:
    api: str
    stream: str
    contact: str

    @classmethod
    def from_options(cls, api: str | None, stream: str | None) -> "Site":
        for address in filter(None, [api, stream]):
            try:
                requests.Session().get_adapter(requests.Request("GET", address).prepare().url or "")
            except requests.RequestException:
                raise VinculumError(f"{address!r} is not an http or https address") from None
        if not (contact := read_contact()):
            raise VinculumError(
                f"Wikimedia must know who is asking: set {CONTACT_VARIABLE} to your own e-mail address or site"
            )
        return cls(api or API, stream or STREAM, contact)

    def session(self) -> requests.Session:
        session = requests.Session()
        session.headers["User-Agent"] = f"Vinculum/{RELEASE} ({self.contact})"
        return session


def check_status(response: requests.Response, address: str) -> None:
    if response.status_code in BUSY:
        raise BusyError(f"HTTP {response.status_code}", retry_after(response))
    if not response.ok:
        hint = f"; {CONTACT_VARIABLE} must be your own e-mail address or site" * (response.status_code == 403)
        raise VinculumError(f"{address} answered HTTP {response.status_code}{hint}")


def retry_after(response: requests.Response) -> float | None:
    try:
        return urllib3.Retry().get_retry_after(response.raw)
    except urllib3.exceptions.InvalidHeader:
        return None


def pause_after(error: Exception, failures: int) -> float:
    """As long as the server asked, or else twice as long after each failure in a row."""
    asked = error.pause if isinstance(error, BusyError) else None
    return min(_FIRST_PAUSE * 2 ** min(failures - 1, 10), _LONGEST_PAUSE) if asked is None else asked


def reason_of(error: Exception) -> str:
    return str(error) if isinstance(error, BusyError | VinculumError) else type(error).__name__
