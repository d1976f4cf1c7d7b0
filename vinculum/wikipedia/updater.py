"""Read the pages that have waited long enough, and shelve what has changed."""

from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from vinculum.kb.followed.pages import Article, Gone, Page, Redirect
from vinculum.wikipedia.api import Api, WikiPage
from vinculum.wikipedia.changes import ARTICLES
from vinculum.wikipedia.identity import is_news, titles_left, with_its_past
from vinculum.wikipedia.reading import MOST_IN_LINKS, in_links_of, is_up_for_deletion, read_page
from vinculum.wikipedia.shelf import Shelf
from vinculum.wikipedia.waiting import Waiting


class Updater:
    """A page waits until it is on the shelf, so any step that fails can be taken again."""

    def __init__(self, api: Api, waiting: Waiting, shelf: Shelf, clock: Callable[[], float]) -> None:
        self._api, self._waiting, self._shelf, self._clock = api, waiting, shelf, clock
        self._known = shelf.wikipedia
        # How many pages of each kind it has shelved.
        self.shelved: Counter[type[Page]] = Counter()

    def step(self) -> bool:
        """One request's worth of moves, and then of titles. False if nothing was due."""
        if moved := self._waiting.due(int, self._clock()):
            self._read(moved)
        if titles := self._waiting.due(str, self._clock()):
            self._read(titles)
        self._shelf.write()
        return bool(moved or titles)

    def _read(self, keys: list[str] | list[int]) -> None:
        answers, now = self._api.present(keys), self._clock()
        hour = int(now // 3600 * 3600)
        decided: dict[str | int, Page | None] = {}
        for key in keys:
            if not self._waiting.is_fresh(key, answer := answers.get(key), now):
                continue
            is_wanted = answer and answer.ns == ARTICLES and not self._awaits_a_move(key, answer)
            if not (answer and is_wanted and (page := read_page(answer, hour))):
                decided[key] = None
            elif page := self._waiting.settled(key, answer, page, now):
                decided[key] = self._to_keep(page, answer, self._waiting.pages[key].moved_from)
        read = self._with_in_links([page for page in decided.values() if page])
        tagged = {answer.title for answer in answers.values() if is_up_for_deletion(answer)}
        pages = [page for page in read if is_news(page, self._known, page.title in tagged)]
        left = [title for page in pages if isinstance(page, Article) for title in titles_left(page, self._known)]
        merged_into = [page.target for page in pages if isinstance(page, Redirect) and self._is_lost(page)]
        self._shelf.put([*(Gone(title, hour) for title in left), *pages])
        self.shelved.update(map(type, pages))
        for key in decided:
            left += self._waiting.pages.pop(key).moved_from
        for title in left:
            self._waiting.add_now(title, is_vacated=True)
        for title in merged_into:
            if title not in self._waiting.pages:
                self._waiting.add_now(title)

    def _awaits_a_move(self, key: str | int, answer: WikiPage) -> bool:
        """Whether a page's move is to be read first. Reading it brings this title's turn again."""
        if isinstance(key, int):
            return False
        before, waiting = self._known.page(key), self._waiting
        if isinstance(before, Article) and before.page_id != answer.pageid and not waiting.pages[key].is_vacated:
            # The event of its move may never have come.
            if before.page_id not in waiting.pages:
                waiting.add_now(before.page_id)
            waiting.pages[before.page_id].moved_from.append(key)
            return True
        return answer.pageid in waiting.pages

    def _to_keep(self, page: Page, answer: WikiPage, moved_from: list[str]) -> Page:
        if not isinstance(page, Article):
            return page
        article = with_its_past(page, moved_from, self._known)
        if is_up_for_deletion(answer) and not self._known.inherited_title(article):
            return Gone(page.title, page.time)
        return article

    def _with_in_links(self, pages: list[Page]) -> list[Page]:
        lacking = [
            page.title
            for page in pages
            if isinstance(page, Article)
            and len(page.in_links) < 4 * MOST_IN_LINKS
            and not self._known.inherited_title(page)
        ]
        linking = self._api.linking_pages(lacking, MOST_IN_LINKS)
        return [
            replace(page, in_links=in_links_of(linking[page.title])) if page.title in linking else page
            for page in pages
        ]

    def _is_lost(self, redirect: Redirect) -> bool:
        """Whether an entity has become a redirect to an article that is not known, as in a partial snapshot."""
        return bool(self._known.entity_entry(redirect.title)) and self._known.meant_by(redirect.target) is None
