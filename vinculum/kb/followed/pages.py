"""What is now at a title. These are stored, so a field may only be added at the end, with a default."""

from collections.abc import Iterator

from msgspec import Struct

from vinculum.kb.derive import derived_names
from vinculum.kb.entries import TICKER_PREFIX, Basis
from vinculum.names import fold
from vinculum.records import Facts


class _Page(Struct, array_like=True, omit_defaults=True, gc=False):
    title: str
    # The hour in which it was found to be like this, in Unix seconds. Finer times would not compress.
    time: int


class Article(_Page, tag=0):
    """One that the snapshot has, under any title, leaves out all after `earlier_titles`."""

    page_id: int
    qid: str | None
    types: str
    # Those that it was linked under, oldest first.
    earlier_titles: tuple[str, ...] = ()
    description: str = ""
    related: tuple[str, ...] = ()
    # As in EntityEntry.
    in_links: bytes = b""
    # Its parent and country are titles as it links them, with no ids.
    facts: Facts | None = None

    def names(self, fame: float) -> Iterator[tuple[str, int]]:
        """Each as a snapshot keys it, with its Basis bit."""
        for spelling, basis in derived_names(self.title, self.types.split(), fame):
            yield fold(spelling), basis
        for title in self.earlier_titles:
            yield fold(title), Basis.REDIRECT
        for ticker in self.facts.tickers if self.facts else ():
            yield TICKER_PREFIX + ticker, Basis.LISTED


class Redirect(_Page, tag=1):
    target: str


class Gone(_Page, tag=2):
    """No page, or one that names no entity, such as a disambiguation page."""


Page = Article | Redirect | Gone


def terms_of(page: Page) -> set[str]:
    """All that it may be looked up by: folded names and titles, and a Wikidata id, which no folded name is like."""
    terms = {fold(page.title)}
    if isinstance(page, Article):
        # Only a snapshot knows how famous a moved article is, and the famous have the most names.
        terms |= {name for name, _ in page.names(fame=float(bool(page.earlier_titles)))}
        terms |= {page.qid} if page.qid else set()
    return terms
