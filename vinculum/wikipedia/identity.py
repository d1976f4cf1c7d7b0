"""How a page that has been read stands to what is known: whether it is an article that has moved, and what is news."""

import re

from msgspec.structs import replace

from vinculum.kb.followed.pages import Article, Page, Redirect
from vinculum.kb.followed.view import Wikipedia, title_in
from vinculum.records import Facts
from vinculum.wikipedia.reading import MOST_RELATED

_COUNTRY_CODE = re.compile("[A-Z]{3}")


def with_its_past(article: Article, moved_from: list[str], known: Wikipedia) -> Article:
    """With the id, titles and in-links that it had, cut to size, and without what the snapshot knows of it."""
    followed = (known.page(title) for title in (article.title, *moved_from))
    before = next((page for page in followed if isinstance(page, Article) and page.page_id == article.page_id), None)
    if before:
        # Wikidata takes a while to follow a move.
        article = replace(article, qid=article.qid or before.qid, in_links=before.in_links)
        titles = [*before.earlier_titles, before.title]
    else:
        titles = [title for title in moved_from if _may_have_been(article, title, known)][:1]
    article = replace(article, earlier_titles=_others(titles, article), related=article.related[:MOST_RELATED])
    article.facts = article.facts and _checked(article.facts, article.title, known)
    if (stored := known.inherited_title(article)) and (entry := known.snapshot.entity_entry(stored)):
        earlier = _others([stored, *titles], article)
        return Article(article.title, article.time, article.page_id, article.qid, entry.types, earlier)
    return article


def _checked(facts: Facts, title: str, known: Wikipedia) -> Facts:
    """As in a build, a parent is neither a person nor the entity itself, and a country is never left as a code."""

    def is_a(kind: str, reference: str | None) -> bool:
        entry = known.entity_entry(found) if reference and (found := known.meant_by(reference)) else None
        return entry is not None and kind in entry.types.split()

    is_no_parent = is_a("/person", facts.parent) or title in (facts.parent, known.meant_by(facts.parent or ""))
    is_no_country = _COUNTRY_CODE.fullmatch(facts.country or "") and not is_a("/location/country", facts.country)
    return replace(
        facts, parent=None if is_no_parent else facts.parent, country=None if is_no_country else facts.country
    )


def _may_have_been(article: Article, title: str, known: Wikipedia) -> bool:
    """A snapshot has no page ids, so only Wikidata's can show that another page had the title then."""
    entry = known.snapshot.entity_entry(title)
    if entry is None or isinstance(known.page(title), Article):
        return False
    return not (entry.qid and article.qid) or entry.qid == article.qid


def _others(titles: list[str], article: Article) -> tuple[str, ...]:
    return tuple(title for title in dict.fromkeys(titles) if title != article.title)


def titles_left(article: Article, known: Wikipedia) -> list[str]:
    """Those under which this article is still taken to be."""

    def is_still_there(title: str) -> bool:
        if (page := known.page(title)) is None:
            return known.inherited_title(article) == title
        return isinstance(page, Article) and page.page_id == article.page_id

    return list(filter(is_still_there, article.earlier_titles))


def is_news(page: Page, known: Wikipedia, is_up_for_deletion: bool) -> bool:
    """A page that is up for deletion is kept as gone, so that an edit which spares it is noticed."""
    if before := known.page(page.title):
        return replace(before, time=page.time) != page
    entry = known.snapshot.entity_entry(page.title)
    if isinstance(page, Article):
        return not (entry and entry.qid and entry.qid == page.qid)
    if isinstance(page, Redirect):
        return bool(entry) or known.meant_by(page.title) != (known.meant_by(page.target) or page.target)
    return is_up_for_deletion or title_in(known.snapshot, page.title) is not None
