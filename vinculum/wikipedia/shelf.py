"""The follower's blocks of pages. A page is changed where it lies, and a new one goes into the last block."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from vinculum.kb.followed.blocks import PAGES_A_BLOCK, Block, Progress
from vinculum.kb.followed.pages import Article, Page, Redirect
from vinculum.kb.followed.view import Wikipedia
from vinculum.kb.snapshot import Snapshot
from vinculum.names import fold


class Store(Protocol):
    """Where blocks and progress outlive the follower, and reach those who link."""

    def load(self) -> tuple[dict[int, Block], Progress | None]: ...

    def write(self, blocks: Mapping[int, Block | None]) -> None:
        """In order. None takes a block away. It returns once they are safe."""

    def save(self, progress: Progress) -> None: ...

    def all_link_with(self, snapshot_id: str) -> bool:
        """Whether no reader has another snapshot, which might lack what this one holds."""


class Shelf:
    def __init__(self, snapshot: Snapshot, store: Store, blocks: dict[int, Block]) -> None:
        self.wikipedia = Wikipedia(snapshot)
        self._store, self._blocks = store, blocks
        # The blocks that the store lacks, each with whether an article was put in it.
        self._unwritten: dict[int, bool] = {}
        for number, block in blocks.items():
            self.wikipedia.put(number, block)

    def put(self, pages: Iterable[Page]) -> None:
        """`wikipedia` has them at once, and the store at the next `write`."""
        opened: dict[int, dict[str, Page]] = {}

        def contents(number: int) -> dict[str, Page]:
            if number not in opened:
                block = self._blocks.get(number)
                opened[number] = {page.title: page for page in block.open()} if block else {}
            return opened[number]

        last, changed = max(self._blocks, default=0), set()
        for page in {page.title: page for page in pages}.values():
            near = self.wikipedia.pages.find(fold(page.title))
            if (number := next((each for each, found in near if found.title == page.title), None)) is None:
                number = last = last + (len(contents(last)) >= PAGES_A_BLOCK)
            contents(number)[page.title] = page
            changed.add(number)
            self._unwritten[number] = self._unwritten.get(number, False) or isinstance(page, Article)
        for number in changed:
            self._replace(number, list(opened[number].values()))

    def write(self) -> None:
        # Articles first, so that one which moves is never under neither title.
        if numbers := sorted(self._unwritten, key=lambda number: not self._unwritten[number]):
            self._store.write({number: self._blocks.get(number) for number in numbers})
            self._unwritten.clear()

    def changed_since(self, time: float) -> Iterator[Page]:
        for block in self._blocks.values():
            if block.latest >= time:
                yield from (page for page in block.open() if page.time >= time and not self.wikipedia.is_retired(page))

    def retire(self) -> int:
        """Take away the pages that the snapshot holds, and return how many they were."""
        known, retired = self.wikipedia, 0

        def is_spent(page: Page) -> bool:
            # A build drops a redirect that leads to no article, so no snapshot will ever hold it.
            is_idle = isinstance(page, Redirect) and not (known.meant_by(page.target) or self._is_entity(page))
            return known.is_retired(page) or (page.time < known.held_until and is_idle)

        for number, block in list(self._blocks.items()):
            pages = block.open()
            if len(kept := [page for page in pages if not is_spent(page)]) < len(pages):
                retired += len(pages) - len(kept)
                self._replace(number, kept)
                self._unwritten[number] = False
        self.write()
        return retired

    def disputed_titles(self) -> list[str]:
        """Those that were no articles when they were read, and that the snapshot, which is newer, has as articles."""
        pages = (page for block in self._blocks.values() for page in block.open())
        older = (page for page in pages if page.time < self.wikipedia.held_until and not isinstance(page, Article))
        return [page.title for page in older if self._is_entity(page)]

    def _is_entity(self, page: Page) -> bool:
        return self.wikipedia.snapshot.entity_entry(page.title) is not None

    def _replace(self, number: int, pages: list[Page]) -> None:
        if pages:
            self._blocks[number] = Block.of(number, pages)
        else:
            del self._blocks[number]
        self.wikipedia.put(number, self._blocks.get(number))
