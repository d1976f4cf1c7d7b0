"""The follower's blocks of pages. A page is changed where it lies, and a new one goes into the last block."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from vinculum.kb.followed.blocks import PAGES_A_BLOCK, Block, Progress, unpack
from vinculum.kb.followed.pages import Article, Page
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
                opened[number] = {page.title: page for page in unpack(block.pages)} if block else {}
            return opened[number]

        last, changed = max(self._blocks, default=0), set()
        for page in {page.title: page for page in pages}.values():
            near = self.wikipedia.pages.numbers(fold(page.title))
            if (number := next((each for each in near if page.title in contents(each)), None)) is None:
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
        for number, block in self._blocks.items():
            if block.latest >= time:
                yield from (page for page in self.wikipedia.pages.pages_in(number) if page.time >= time)

    def retire(self) -> int:
        """Take away the pages that the snapshot holds, and return how many they were."""
        retired = 0
        for number, block in list(self._blocks.items()):
            kept = self.wikipedia.pages.pages_in(number)
            if held := len(unpack(block.pages)) - len(kept):
                retired += held
                self._replace(number, kept)
                self._unwritten[number] = False
        self.write()
        return retired

    def _replace(self, number: int, pages: list[Page]) -> None:
        if pages:
            self._blocks[number] = Block.of(number, pages)
        else:
            del self._blocks[number]
        self.wikipedia.put(number, self._blocks.get(number))
