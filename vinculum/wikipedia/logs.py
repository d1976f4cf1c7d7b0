"""The changes of a past time, from Wikipedia's logs and its recent changes."""

from collections.abc import Iterator
from datetime import UTC, datetime

from vinculum.wikipedia.api import Api
from vinculum.wikipedia.changes import ARTICLES, Change

# The logs are kept for ever. Only the recent changes say which edits made or unmade a redirect.
RECENT_CHANGES_SECONDS = 30 * 24 * 3600
_REDIRECT_TAGS = ("mw-new-redirect", "mw-removed-redirect", "mw-changed-redirect-target")


def written(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"


def changes_between(api: Api, start: float, end: float) -> Iterator[Change]:
    """Creations, deletions, restorations, moves, and edits to redirects. No user or comment is asked for."""
    logged = {"list": "logevents", "ledir": "newer", "lestart": written(start), "leend": written(end), "lelimit": "max"}
    for kind in ("create", "delete"):
        for part in api.all(logged | {"letype": kind, "lenamespace": str(ARTICLES), "leprop": "title|timestamp"}):
            yield from (Change(each.title, each.timestamp.timestamp()) for each in part.logevents if each.title)
    # A move is logged under its old title, which for a published draft is in another namespace.
    for part in api.all(logged | {"letype": "move", "leprop": "ids|title|timestamp|details"}):
        for move in part.logevents:
            at, left = move.timestamp.timestamp(), move.title if move.ns == ARTICLES else None
            details = move.params if isinstance(move.params, dict) else {}
            arrived = str(details.get("target_title", "")) if details.get("target_ns") == ARTICLES else None
            if move.logpage and (left or arrived):
                yield Change(move.logpage, at, left)
            else:
                yield from (Change(title, at) for title in (left, arrived) if title)
    recent = {"list": "recentchanges", "rcdir": "newer", "rcstart": written(start), "rcend": written(end)}
    recent |= {"rcnamespace": str(ARTICLES), "rctype": "edit", "rcprop": "title|timestamp", "rclimit": "max"}
    for tag in _REDIRECT_TAGS:
        for part in api.all(recent | {"rctag": tag}):
            yield from (Change(each.title, each.timestamp.timestamp()) for each in part.recentchanges if each.title)
