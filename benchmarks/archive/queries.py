"""The time of each query behind the page, on a generated archive and again when it is ten times as large.

python -m benchmarks.archive.queries
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.archive.generated import generated_events
from vinculum.archive import Archive
from vinculum.archive.times import DAY, as_datetime, first_number, now
from vinculum.records import Event
from vinculum.web.page_api import CARDS_A_PAGE, NAMES_A_LIST

_RUNS = 21


def page_queries(archive: Archive) -> dict[str, Callable[[], object]]:
    """Entities and words are numbered from the commonest."""

    def cards(words: str = "", entity: str = "", type: str = "", before: int | None = None) -> object:
        found = archive.search(words, entity=entity, type=type, before=before, fold_copies=True, limit=CARDS_A_PAGE + 1)
        return archive.group_sizes(list(found))

    def profile(entity: str) -> object:
        return archive.company(entity, limit=NAMES_A_LIST), archive.count(entity), archive.timeline(entity)

    [newest] = archive.search(limit=1)
    end = int(newest.time.timestamp() * 1000) + 1
    until = as_datetime(end)
    return {
        "Has anything changed?": archive.size,
        "The newest stories": cards,
        "A page from three days ago": partial(cards, before=first_number(end - 3 * DAY)),
        "A common word": partial(cards, "w1"),
        "A rare word": partial(cards, "w3000"),
        "A word that no story has": partial(cards, "absent"),
        "A phrase": partial(cards, '"w2 w5"'),
        "A type": partial(cards, type="company"),
        "A common entity's stories": partial(cards, entity="Q1"),
        "A rare entity's stories": partial(cards, entity="Q700"),
        "A word, a type and an entity": partial(cards, "w1", "Q700", "person"),
        "A common entity's chart and company": partial(profile, "Q1"),
        "A rare entity's chart and company": partial(profile, "Q700"),
        **{
            f"Trending for the {window}": partial(archive.trends, window, until=until, limit=NAMES_A_LIST)
            for window in ("hour", "day", "week")
        },
    }


def milliseconds(query: Callable[[], object]) -> float:
    start = time.perf_counter()
    query()
    return 1000 * (time.perf_counter() - start)


def fill(archive: Archive, events: Iterable[Event]) -> None:
    began = time.monotonic()
    stored = archive.store(events).total()
    if not archive.database.is_sqlite:
        # The server would do this by itself within a minute or so.
        with archive.database.writing() as connection:
            connection.exec_driver_sql("ANALYZE")
    print(f"stored {stored:,} in {time.monotonic() - began:.0f} s", file=sys.stderr)


def growing_archive(db: str | Path, arguments: argparse.Namespace) -> Iterator[str | Path]:
    """Yields `db` when it has a tenth of the articles, and again when it has them all."""
    small, end = arguments.articles // 10, now()
    start = end - arguments.days * DAY
    more = (start, end) if arguments.denser else (start - 9 * arguments.days * DAY, start)
    for first_id, count, (first, last) in ((0, small, (start, end)), (small, 9 * small, more)):
        with Archive(db) as archive:
            fill(archive, generated_events(first_id, count, first, last, arguments.words))
        yield db


def archive_files(folder: Path, arguments: argparse.Namespace) -> list[Path]:
    """The smaller archive and the larger, which are generated unless the folder has them."""
    name = f"{arguments.articles}-{arguments.days}-{arguments.words}{'-denser' * arguments.denser}"
    files = [folder / f"{name}-{size}.sqlite" for size in ("small", "large")]
    if not all(file.exists() for file in files):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for grown, file in zip(growing_archive(Path(scratch) / "archive.sqlite", arguments), files, strict=True):
                Path(shutil.copy(grown, Path(scratch) / "copy")).replace(file)
    return files


def time_queries(*dbs: str | Path) -> list[dict[str, float]]:
    """Each archive's medians. They take turns, so that a change in the machine's speed falls on all alike."""
    with ExitStack() as stack:
        queries = [page_queries(stack.enter_context(Archive(db))) for db in dbs]
        runs = {name: [[milliseconds(its[name]) for its in queries] for _ in range(_RUNS)] for name in queries[0]}
    return [{name: statistics.median(run[at] for run in runs[name]) for name in runs} for at in range(len(dbs))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--articles", type=int, default=200_000, help="in the larger archive")
    parser.add_argument("--days", type=int, default=30, help="that the smaller archive spans")
    parser.add_argument("--denser", action="store_true", help="grow within those days, and not by adding earlier ones")
    parser.add_argument("--words", type=int, default=60, help="in each article, besides its 16 names")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--folder", type=Path, help="keep the two SQLite archives here, for the next run to use")
    place.add_argument("--db", help="a new archive to fill, such as a PostgreSQL database")
    arguments = parser.parse_args()

    if arguments.db:
        [small], [large] = map(time_queries, growing_archive(arguments.db, arguments))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            small, large = time_queries(*archive_files(arguments.folder or Path(scratch), arguments))
    print(f"| Query | ms at {arguments.articles // 10:,} | ms at {arguments.articles:,} | Ratio |\n|---|--:|--:|--:|")
    for name, first in small.items():
        print(f"| {name} | {first:.1f} | {large[name]:.1f} | {large[name] / first:.1f} |")


if __name__ == "__main__":
    main()
