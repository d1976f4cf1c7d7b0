"""Wikipedia as it is now: a snapshot, under the pages that have changed since."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from vinculum.kb.entries import TICKER_ANCHORS, TICKER_PREFIX, Basis, EntityEntry, NameEntry
from vinculum.kb.followed.blocks import Block
from vinculum.kb.followed.index import PageIndex
from vinculum.kb.followed.pages import Article, Gone, Page, Redirect
from vinculum.kb.snapshot import Snapshot
from vinculum.names import base_name, fold, tidy
from vinculum.records import Facts

# A dump takes days to write, and its date is that of its last edit. So it may lack changes from this long before.
DUMP_SECONDS = 3 * 24 * 3600
_REDIRECT_HOPS = 4
_CACHED_TITLES = 5_000


def dump_time(snapshot: Snapshot) -> int | None:
    """The start of the day of its dump of Wikipedia, in Unix seconds. None if it was built from other sources."""
    try:
        return int(datetime.fromisoformat(snapshot.source_dates()["Wikipedia"][:10]).replace(tzinfo=UTC).timestamp())
    except (KeyError, ValueError):
        return None


def title_in(snapshot: Snapshot, reference: str) -> str | None:
    return reference if snapshot.entity_entry(reference) else snapshot.current_title(reference)


class _Standing(NamedTuple):
    types: str
    fame: float


class Wikipedia:
    """An article that the snapshot has keeps its anchors and links wherever it moves."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        dumped = dump_time(snapshot)
        # The snapshot's dump has every change before this.
        self.held_until = dumped - DUMP_SECONDS if dumped else 0
        self.pages = PageIndex()
        self.page = lru_cache(_CACHED_TITLES)(self._page)

    def put(self, number: int, block: Block | None) -> None:
        self.pages.put(number, block)
        self.page.cache_clear()

    def is_retired(self, page: Page) -> bool:
        """Whether the snapshot is newer, and holds it. One of another wiki, or of part of a dump, may not."""
        if page.time >= self.held_until:
            return False
        if entry := self.snapshot.entity_entry(page.title):
            return isinstance(page, Article) and bool(entry.qid or not page.qid)
        if (target := self.snapshot.current_title(page.title)) is None:
            return isinstance(page, Gone)
        return not isinstance(page, Article) or target not in page.earlier_titles

    def name_entries(self, folded_name: str) -> list[NameEntry]:
        entries = self.snapshot.name_entries(folded_name)
        if not self.pages:
            return entries
        added = []
        for page in self._near(folded_name):
            if not isinstance(page, Article):
                if fold(page.title) != folded_name:
                    continue
                if isinstance(page, Redirect) and (target := self._resolved(page.title)):
                    added.append(NameEntry(target, *self._standing(target), Basis.REDIRECT, []))
            elif entry := self._own_name(page, folded_name):
                added.append(entry)
            if fold(page.title) == folded_name:
                entries = _without_redirect(entries, self.snapshot.current_title(page.title))
        kept = [moved for entry in entries if (moved := self._followed(entry))]
        return _merged(kept + sorted(added, key=lambda entry: entry.key))

    def entity_entry(self, title: str) -> EntityEntry | None:
        if not self.pages:
            return self.snapshot.entity_entry(title)
        if (entry := self._entry(title)) is None or entry.facts is None:
            return entry
        return replace(entry, facts=self._with_present_titles(entry.facts))

    def meant_by(self, reference: str) -> str | None:
        """The article that has this title, old title or Wikidata id."""
        return self._resolved(reference) if self.pages else title_in(self.snapshot, reference)

    def first_title(self, title: str) -> str:
        """The id of an article with no Wikidata id: the first title that it was linked under, unless that is taken."""
        page = self.page(title) if self.pages else None
        earlier = page.earlier_titles if isinstance(page, Article) else ()
        return next((old for old in earlier if self._resolved(old) == title), title)

    def stored_title(self, title: str) -> str | None:
        """The title under which the snapshot has the article that now has this one."""
        if not self.pages or (page := self.page(title)) is None:
            return title
        stored = self.inherited_title(page) if isinstance(page, Article) else None
        return stored if stored and self.page(stored) else None

    def inherited_title(self, article: Article) -> str | None:
        """The snapshot's title for this article, which need not have been put yet."""
        if (stored := self._claimed_title(article)) is None:
            return None
        rivals = [each for each in self._claimants(stored) if each.page_id != article.page_id]
        best = max([article, *(each for each in rivals if each.title != article.title)], key=_strength(stored))
        return stored if best is article else None

    def _entry(self, title: str) -> EntityEntry | None:
        if (page := self.page(title)) is None:
            return self.snapshot.entity_entry(title)
        if not isinstance(page, Article):
            return None
        if (stored := self.stored_title(title)) and (entry := self.snapshot.entity_entry(stored)):
            return replace(entry, qid=page.qid or entry.qid)
        related = [self._resolved(other) or other for other in page.related]
        links = page.in_links
        return EntityEntry(page.qid, page.description, page.types, len(links) // 4, links, related, facts=page.facts)

    def _with_present_titles(self, facts: Facts) -> Facts:
        """A parent or a country may have come, moved or gone."""
        present: dict[str, str | None] = {}
        for field in ("parent", "country"):
            if given := getattr(facts, field):
                title = self._resolved(getattr(facts, f"{field}_id") or given) or self._resolved(given)
                entry = self._entry(title) if title else None
                entity_id = (entry.qid or self.first_title(title)) if title and entry else None
                present |= {field: title or given, f"{field}_id": entity_id}
        return replace(facts, **present)

    def _claimed_title(self, article: Article) -> str | None:
        """The snapshot's entity that this article is, unless another article has a better claim."""
        if article.qid and (title := self.snapshot.current_title(article.qid)):
            return title
        for title in (article.title, *article.earlier_titles):
            if (entry := self.snapshot.entity_entry(title)) and not (entry.qid and article.qid):
                return title
        return None

    def _near(self, term: str) -> list[Page]:
        """Every page in force that has this term, and perhaps others."""
        return [page for _, page in self.pages.find(term) if not self.is_retired(page)]

    def _page(self, title: str) -> Page | None:
        return next((page for page in self._near(fold(title)) if page.title == title), None)

    def _articles_once_at(self, title: str) -> list[Article]:
        near = self._near(fold(title))
        return [page for page in near if isinstance(page, Article) and title in page.earlier_titles]

    def _article_with(self, qid: str) -> Article | None:
        found = [page for page in self._near(qid) if isinstance(page, Article) and page.qid == qid]
        return max(found, key=lambda page: (page.time, page.title), default=None)

    def _heir(self, stored: str) -> str | None:
        """Today's title of one of the snapshot's entities, if it is still an article."""
        if self.page(stored) is None:
            return stored
        best = max(self._claimants(stored), key=_strength(stored), default=None)
        return best.title if best else None

    def _claimants(self, stored: str) -> list[Article]:
        entry = self.snapshot.entity_entry(stored)
        same_id = self._article_with(entry.qid) if entry and entry.qid else None
        pages = (same_id, *self._articles_once_at(stored), self.page(stored))
        return [each for each in pages if isinstance(each, Article) and self._claimed_title(each) == stored]

    def _successor(self, stored: str) -> str | None:
        """Its heir, or else the article that it was merged into."""
        return self._heir(stored) or (self._resolved(stored) if isinstance(self.page(stored), Redirect) else None)

    def _resolved(self, reference: str) -> str | None:
        """The article that a title or a Wikidata id leads to."""
        for _ in range(_REDIRECT_HOPS):
            page = self.page(reference)
            if isinstance(page, Article) or (page is None and self.snapshot.entity_entry(reference)):
                return reference
            if isinstance(page, Redirect):
                reference = page.target
            elif moved := self._articles_once_at(reference):
                return moved[-1].title
            elif page is not None:
                return None
            elif article := self._article_with(reference):
                return article.title
            elif (stored := self.snapshot.current_title(reference)) is None:
                return None
            elif (heir := self._heir(stored)) or not isinstance(self.page(stored), Redirect):
                return heir
            else:
                reference = stored
        return None

    def _standing(self, title: str) -> _Standing:
        """A new article has too few links to have any fame."""
        if stored := self.stored_title(title):
            for entry in self.snapshot.name_entries(fold(stored)):
                if entry.key == stored:
                    return _Standing(entry.types, entry.fame)
        whole = self._entry(title)
        return _Standing(whole.types if whole else "", 0.0)

    def _own_name(self, article: Article, folded_name: str) -> NameEntry | None:
        if not any(name == folded_name for name, _ in article.names(fame=1)):
            return None
        standing, sources = self._standing(article.title), 0
        for name, basis in article.names(standing.fame):
            sources |= basis * (name == folded_name)
        if folded_name.startswith(TICKER_PREFIX):
            ticker = folded_name.removeprefix(TICKER_PREFIX)
            return NameEntry(article.title, *standing, sources, [(ticker, TICKER_ANCHORS, 0.0)])
        # Wikipedia lists the pages that link to an article, but not their words. Most use its plain name.
        # A new one may have none yet, and then its own opening counts as one.
        anchor, count = tidy(base_name(article.title)), max(1, len(article.in_links) // 4)
        if fold(anchor) == folded_name and not self.stored_title(article.title):
            return NameEntry(article.title, *standing, sources | Basis.ANCHOR, [(anchor, count, 0.0)])
        return NameEntry(article.title, *standing, sources, []) if sources else None

    def _followed(self, entry: NameEntry) -> NameEntry | None:
        """One of the snapshot's entries, under its entity's present title."""
        if (title := self._successor(entry.key)) is None:
            return None
        if title == entry.key:
            return entry
        sources = entry.sources & ~Basis.TITLE | Basis.REDIRECT * bool(entry.sources & Basis.TITLE)
        return NameEntry(title, *self._standing(title), sources, entry.spellings)


def _strength(stored: str) -> Callable[[Article], tuple[bool, bool, int]]:
    """An article that moved away from a title is the one that the snapshot has there, and not the one that came."""
    return lambda article: (stored in article.earlier_titles, bool(article.qid), article.time)


def _without_redirect(entries: list[NameEntry], target: str | None) -> list[NameEntry]:
    """The snapshot's redirect to `target` has been deleted or changed."""
    changed = (
        replace(each, sources=each.sources & ~Basis.REDIRECT) if each.key == target else each for each in entries
    )
    return [entry for entry in changed if entry.sources]


def _merged(entries: list[NameEntry]) -> list[NameEntry]:
    by_key: dict[str, NameEntry] = {}
    for entry in entries:
        if known := by_key.get(entry.key):
            entry = replace(known, sources=known.sources | entry.sources, spellings=known.spellings + entry.spellings)
        by_key[entry.key] = entry
    return list(by_key.values())
