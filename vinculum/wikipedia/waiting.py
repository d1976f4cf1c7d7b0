"""The pages that have changed and are yet to be believed. Most vandalism is undone within minutes."""

from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import replace

from vinculum.kb.followed.pages import Article, Page
from vinculum.wikipedia.api import PAGES_A_REQUEST, WikiPage
from vinculum.wikipedia.changes import Change

# A page that still looks stale after this many readings has changed again, in an event that never came.
_MOST_STALE_ANSWERS = 4
_STALE_SECONDS = 30

Key = TypeVar("Key", str, int)


@dataclass
class Pending:
    due: float
    latest: Change
    moved_from: list[str] = field(default_factory=list)
    # Whether it is known that the article which had this title is not simply elsewhere now.
    is_vacated: bool = False
    stale_answers: int = 0
    # What it last said, and since when it has.
    seen: Page | None = None
    seen_since: float = 0


class Waiting:
    """`wait` is how many seconds a page must have said the same."""

    def __init__(self, wait: float) -> None:
        self._wait = wait
        self.pages: dict[str | int, Pending] = {}

    def add(self, change: Change) -> None:
        due = change.time + self._wait
        pending = self.pages.setdefault(change.page, Pending(due, change))
        # An edit does not put the reading off, or an article on breaking news would never be read.
        if not change.is_edit:
            pending.due = max(pending.due, due)
        if change.time >= pending.latest.time:
            pending.latest = change
        if change.moved_from and change.moved_from not in pending.moved_from:
            pending.moved_from.append(change.moved_from)

    def add_now(self, page: str | int, moved_from: list[str] | None = None, is_vacated: bool = False) -> None:
        self.pages[page] = Pending(0, Change(page, 0), moved_from or [], is_vacated)

    def due(self, kind: type[Key], now: float) -> list[Key]:
        """Enough for one request. A title that a page has left waits for that page, so that no link is lost."""
        held = {title for pending in self.pages.values() for title in pending.moved_from}
        ready = [key for key, each in self.pages.items() if isinstance(key, kind) and each.due <= now]
        return [key for key in ready if key not in held][:PAGES_A_REQUEST]

    def is_fresh(self, key: str | int, answer: WikiPage | None, now: float) -> bool:
        """If the answer is older than the news, the page is put off."""
        pending = self.pages[key]
        revision = answer.revisions[-1].revid if answer and answer.revisions else 0
        is_stale = not answer or revision < pending.latest.revision or 0 < pending.latest.deleted_id == answer.pageid
        if is_stale and pending.stale_answers < _MOST_STALE_ANSWERS:
            pending.stale_answers += 1
            pending.due = now + min(_STALE_SECONDS, self._wait)
            return False
        return True

    def settled(self, key: str | int, answer: WikiPage, page: Page, now: float) -> Page | None:
        """What the page has said for the whole wait, if anything. Otherwise it is put off."""
        pending = self.pages[key]
        edited = min(now, answer.revisions[-1].timestamp.timestamp()) if answer.revisions else 0
        if edited + self._wait <= now:
            return page
        if pending.seen is None or _gist(pending.seen) != _gist(page):
            pending.seen, pending.seen_since = page, edited
        if (due := pending.seen_since + self._wait) > now:
            pending.due = due
            return None
        if isinstance(page, Article) and isinstance(pending.seen, Article):
            return replace(page, related=tuple(title for title in page.related if title in pending.seen.related))
        return page


def _gist(page: Page) -> Page:
    return replace(page, time=0, qid=None, related=()) if isinstance(page, Article) else replace(page, time=0)
