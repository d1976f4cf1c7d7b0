"""Time, memory and size of `vinculum kb build` on inputs of any size."""

import bz2
import os
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import pairwise, product
from pathlib import Path
from typing import Annotated, Any

import duckdb
import numpy as np
import psutil
import typer
from numpy.typing import NDArray

from vinculum.kb.tables import COLUMNS, load_tables, table_files

app = typer.Typer(help=__doc__, no_args_is_help=True, add_completion=False)
Out = Annotated[Path, typer.Option(help="A new folder, for the inputs and the snapshot `kb`.")]
Build = Annotated[bool, typer.Option(help="Build the snapshot, or only write the inputs.")]

# How a title, its short name and its description are written, and its types. A fifth are left to inference.
KINDS = [
    ("{0} {1}", "{1}", "{2}ian politician (born {3})", "/person|/person/politician"),
    ("{0} {1}", "{0:.1}. {1}", "{2}ian footballer (born {3})", "/person|/person/athlete"),
    ("{0} {1}", "{1}", "{0} {1} (born {3}) is a singer and actor from {2}, best known for touring widely.", ""),
    ("{1}, {2}", "{1}", "Town in {2}", "/location|/location/city"),
    ("{1} {0} River", "{1} River", "River in {2}", "/location|/location/body_of_water"),
    ("{1} {0} Corporation", "{1} Corp.", "{2}ian company founded in {3}", "/organization|/organization/company"),
    ("{1} United F.C.", "{1} United", "Association football club in {2}", "/organization|/organization/sports_team"),
    ("The {0} of {1}", "{0} of {1}", "{3} film by {0} {2}", "/art|/art/film"),
    ("{3} {1} general election", "{3} election", "Election in {2}", "/event|/event/election"),
    ("{1} {0}ensis", "{1:.1}. {0}ensis", "Species of moth", ""),
]
SYLLABLES = [onset + rest for onset in "bdfghklmnprstvz" for rest in ("a", "en", "i", "or", "ul")]
# In-links follow Zipf's law from this rank on. The top hub then has 0.2% of 200 million links.
HUB_OFFSET = 40
BATCH = 50_000


def zipf(random: np.random.Generator, size: int, count: int, offset: int) -> NDArray[np.int64]:
    """Ranks below `size`, each as likely as 1 / (rank + offset)."""
    ranks = offset * ((size + offset) / offset) ** random.random(count) - offset
    return np.minimum(ranks.astype(np.int64), size - 1)


def write_table(folder: Path, kind: str, header: str, lines: Iterable[str]) -> None:
    with (folder / f"{kind}.tsv").open("w", encoding="utf-8") as file:
        file.write(header.replace(" ", "\t") + "\n")
        file.writelines(lines)


def write_entities(folder: Path, count: int, random: np.random.Generator, taken: Iterable[str] = ()) -> list[str]:
    """Entities, their aliases and their redirects. Returns the titles, best known first."""
    words = random.permutation(["".join(parts).title() for parts in product(SYLLABLES, repeat=3)]).tolist()
    namesakes = Counter(taken)
    titles: list[str] = []
    short_names: list[str] = []

    def entities() -> Iterator[str]:
        for first in range(0, count, BATCH):
            size = min(BATCH, count - first)
            draws = [zipf(random, 20_000, size, 30), zipf(random, len(words), size, 2000), zipf(random, 200, size, 5)]
            for rank, (given, family, country) in enumerate(np.column_stack(draws).tolist(), first):
                name, short_name, description, types = KINDS[rank % len(KINDS)]
                fields = (words[-1 - given], words[family], words[30_000 - country], 1900 + rank % 119)
                name = name.format(*fields)
                titles.append(f"{name} ({words[namesakes[name]]})" if name in namesakes else name)
                namesakes[name] += 1
                short_names.append(short_name.format(*fields))
                yield f"{titles[-1]}\tQ{10**9 + rank}\t{description.format(*fields)}\t{types}\n"

    def aliases() -> Iterator[str]:
        for rank, (title, short_name) in enumerate(zip(titles, short_names, strict=True)):
            anchors = 2 * count // (rank + HUB_OFFSET)
            name = title.partition(" (")[0]
            yield f"{name}\t{title}\t{anchors}\n{short_name}\t{title}\t{anchors // 4}\n"
            for number in range(anchors.bit_length() ** 2 // 9):
                yield f"{short_name} {words[(rank + number) % 500]}\t{title}\t{1 + anchors // (20 + 9 * number)}\n"

    def redirects() -> Iterator[str]:
        for rank, title in enumerate(titles):
            yield f"Old {title}\t{title}\n"
            if rank % 2:
                yield f"{title.upper()}\t{title}\n"

    write_table(folder, "entities-generated", "title qid description types", entities())
    write_table(folder, "aliases-generated", "alias title count", aliases())
    write_table(folder, "redirects-generated", "source title", redirects())
    return titles


def link_rows(titles: list[str], links: int, random: np.random.Generator) -> Iterator[str]:
    """Exactly `links` distinct links, from pages whose lengths are log-normal."""
    names, size = np.array(titles, dtype=object), len(titles)
    for first in range(0, size, BATCH):
        last = min(first + BATCH, size)
        wanted = links * last // size - links * first // size
        lengths = random.lognormal(0, 1, last - first)
        pairs = np.empty(0, np.int64)
        while (missing := wanted - len(pairs)) > 0:
            sources = random.choice(len(lengths), missing, p=lengths / lengths.sum())
            pairs = np.sort(np.concatenate([pairs, sources * size + zipf(random, size, missing, HUB_OFFSET)]))
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        targets = names[pairs % size]
        targets[::10] = "Old " + targets[::10]
        bounds = np.searchsorted(pairs, np.arange(len(lengths) + 1) * size).tolist()
        for source, (start, end) in enumerate(pairwise(bounds), first):
            if start < end:
                yield f"{titles[source]}\t{'|'.join(targets[start:end].tolist())}\n"


def generate_tables(folder: Path, entities: int, links: int) -> None:
    random = np.random.default_rng(0)
    titles = write_entities(folder, entities, random)
    write_table(folder, "links", "source titles", link_rows(titles, links, random))
    objects = zipf(random, entities, 3 * entities, HUB_OFFSET)
    triples = (f"{titles[number // 3]}\trelated\t{titles[rank]}\n" for number, rank in enumerate(objects))
    write_table(folder, "triples", "title property object", triples)


def grow_tables(folder: Path, real: Path, times: int) -> None:
    random = np.random.default_rng(0)
    for kind in COLUMNS:
        for path in table_files(real, kind):
            shutil.copyfile(path, folder / path.name)
    database = duckdb.connect()
    load_tables(database, [real])

    def rows(query: str) -> list[Any]:
        return database.execute(f"{query} ORDER BY ALL").fetchall()

    real_titles = [title for (title,) in rows("SELECT DISTINCT title FROM given_entities")]
    titles = write_entities(folder, (times - 1) * len(real_titles), random, real_titles)
    # The more a name is used, the more namesakes it gets. With a count of 0 they leave its priors nearly alone.
    if anchors := rows("SELECT alias, 1 + coalesce(sum(count), 0)::DOUBLE FROM given_aliases GROUP BY alias"):
        weights = np.array([weight for _, weight in anchors])
        drawn = random.choice(len(anchors), len(titles[::3]), p=weights / weights.sum()).tolist()
        namesakes = (f"{anchors[index][0]}\t{title}\t0\n" for index, title in zip(drawn, titles[::3], strict=True))
        write_table(folder, "aliases-namesakes", "alias title count", namesakes)
    pages = rows("SELECT source, titles FROM given_links WHERE titles IS NOT NULL")
    copies = (f"{source}#{copy}\t{targets}\n" for copy in range(1, times) for source, targets in pages)
    write_table(folder, "links-copies", "source titles", copies)
    # One in-link for each namesake, so that coherence has work to do on it.
    count = len(pages) if times > 1 else 0
    strays = ((source, titles[3 * number :: 3 * count]) for number, (source, _) in enumerate(pages[:count]))
    lines = (f"{source}#1\t{'|'.join(targets)}\n" for source, targets in strays if targets)
    write_table(folder, "links-namesakes", "source titles", lines)


def repeat_dumps(folder: Path, dumps: list[Path], times: int) -> None:
    """Only the titles differ between copies, and each copy is a bzip2 stream, as in a multistream dump."""
    page = re.compile(rb"<page>.*?</page>", re.S)
    pages = b"\n".join(found for dump in dumps for found in page.findall(bz2.decompress(dump.read_bytes())))
    with (folder / "pages.xml.bz2").open("wb") as file:
        file.write(bz2.compress(b"<mediawiki>\n"))
        for copy in range(times):
            file.write(bz2.compress(pages.replace(b"</title>", b" %d</title>" % copy) if copy else pages))
        file.write(bz2.compress(b"</mediawiki>\n"))
    print(f"{times * len(pages) / 1e6:,.0f} MB of XML", flush=True)


def megabytes(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in folder.rglob('*') if path.is_file()) / 1e6:,.0f} MB"


def prepare(folder: Path, write: Callable[..., None], *arguments: object) -> None:
    if folder.exists():
        raise typer.BadParameter(f"{folder} exists")
    folder.mkdir(parents=True)
    start = time.monotonic()
    # In a process of its own, or the build would inherit its peak memory.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, folder, *arguments).result()
    print(f"Wrote {folder}: {megabytes(folder)} in {time.monotonic() - start:.0f} s", flush=True)


def measure_build(out: Path, *options: str | Path) -> None:
    command = [sys.executable, "-m", "vinculum", "kb", "build", *map(str, options), "--out", str(out / "kb")]
    start, peak = time.monotonic(), 0
    build = psutil.Process(os.posix_spawn(sys.executable, command, os.environ))
    while not (ended := os.wait4(build.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            peak = max(peak, sum(process.memory_info().rss for process in [build, *build.children(recursive=True)]))
        time.sleep(0.2)
    _, status, usage = ended
    if status:
        raise SystemExit(f"the build failed with status {os.waitstatus_to_exitcode(status)}")
    peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    print(
        f"time {time.monotonic() - start:.1f} s, CPU time {usage.ru_utime + usage.ru_stime:.1f} s,"
        f" peak memory {peak / 1e6:,.0f} MB, size {megabytes(out / 'kb')}"
    )


@app.command(epilog="Example: python -m benchmarks.kb_scale generate --entities 7000000 --links 200000000 --out big")
def generate(
    out: Out,
    entities: Annotated[int, typer.Option(min=100)] = 100_000,
    links: Annotated[int, typer.Option(min=0)] = 3_000_000,
    build: Build = True,
) -> None:
    """Build from generated tables that are skewed like Wikipedia."""
    if links > entities**2 // 4:
        raise typer.BadParameter("too many links for so few entities")
    prepare(out / "tables", generate_tables, entities, links)
    if build:
        measure_build(out, "--tables", out / "tables")


@app.command("tables", epilog="Example: python -m benchmarks.kb_scale tables older recent --starter --out built")
def from_tables(
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    out: Out,
    starter: Annotated[bool, typer.Option("--starter", help="Include the bundled starter.")] = False,
) -> None:
    """Build from folders of tables, as they are."""
    measure_build(out, *(f"--tables={folder}" for folder in folders), *["--starter"] * starter)


@app.command(epilog="Example: python -m benchmarks.kb_scale grow tables --times 10 --out grown")
def grow(
    tables: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    out: Out,
    times: Annotated[int, typer.Option(min=1)] = 10,
    build: Build = True,
) -> None:
    """Build from real tables with TIMES the entities and in-links, and rare namesakes for the real names."""
    prepare(out / "tables", grow_tables, tables, times)
    if build:
        measure_build(out, "--tables", out / "tables")


@app.command(epilog="Example: python -m benchmarks.kb_scale dump samples/*.xml.bz2 --times 10 --out repeated")
def dump(
    dumps: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    out: Out,
    times: Annotated[int, typer.Option(min=1)] = 10,
    build: Build = True,
) -> None:
    """Build from the pages of small .xml.bz2 dumps, repeated TIMES times."""
    prepare(out / "dump", repeat_dumps, dumps, times)
    if build:
        measure_build(out, "--dump", out / "dump/pages.xml.bz2")


if __name__ == "__main__":
    app()
