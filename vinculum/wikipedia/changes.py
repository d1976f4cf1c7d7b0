"""News that a page has changed. It says only what to read: the page's present state is what counts."""

from typing import NamedTuple

ARTICLES = 0


class Change(NamedTuple):
    # A title or, for a page that has moved, its id.
    page: str | int
    # In Unix seconds.
    time: float
    # The title that it moved from, if that was an article's.
    moved_from: str | None = None
    # An answer is stale if it has an older revision than this, or still has the page with this id.
    revision: int = 0
    deleted_id: int = 0
    # Edits are far too many to read, so the follower chooses among them.
    is_edit: bool = False
    is_redirect: bool = False
    # Whether the text before the edit was as short as a redirect's.
    was_short: bool = False
