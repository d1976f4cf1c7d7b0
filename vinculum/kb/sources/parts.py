"""Turning a file's chunks into table parts on every core, so that an interrupted run can go on."""

import gzip
import hashlib
import json
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from vinculum.kb.sources.chunks import progress_bar, read_chunks, refuse
from vinculum.processes import process_pool, usable_cores
from vinculum.release import RELEASE

# Raise this when an importer's output changes, so that parts left by an older one are not reused.
_PARTS_VERSION = 3
# One process cannot feed more, and this many stay under 4 GB.
_MOST_WORKERS = 20
_FILES_A_TABLE = 16
FINISHED = "finished.json"

# Each kind's header line and rows. Kinds under "staged/" are for a later join, out of the build's sight.
Tables = dict[str, tuple[str, list[str]]]


@dataclass(frozen=True)
class Format:
    """How to read one kind of source."""

    label: str
    record_ending: bytes
    parse: Callable[[bytes], Tables]
    # Sees a file's chunks in order, to strip its opening and to check that its closing is there.
    unwrap: Callable[[Iterator[bytes]], Iterator[bytes]] = iter


@dataclass(frozen=True)
class _Part:
    source: Path
    name: str
    chunk: bytes


class CorruptChunkError(Exception):
    """A parser's complaint; the caller adds the file's name."""


def worker_count() -> int:
    return min(usable_cores(), _MOST_WORKERS)


def folder_for(work: Path, label: str, sources: Iterable[Path], *settings: object) -> Path:
    """A folder that belongs to exactly these inputs."""
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in sources]
    digest = hashlib.sha256(repr((_PARTS_VERSION, RELEASE, stamps, settings)).encode()).hexdigest()
    folder = work / f"{label}-{digest[:12]}"
    (folder / "staged").mkdir(parents=True, exist_ok=True)
    return folder


def _write_whole(path: Path, content: Iterable[bytes]) -> None:
    """After a crash or a power cut the file is either absent or complete."""
    unfinished = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with unfinished.open("wb") as file:
        file.writelines(content)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def write_json(path: Path, value: object) -> None:
    _write_whole(path, [json.dumps(value).encode()])


def write_parts(sources: list[Path], layout: Format, folder: Path) -> Counter[str]:
    """Parses each chunk that has no receipt yet, and writes KIND-NUMBER.tsv.gz. Returns the rows of each kind."""
    (folder / "parts").mkdir(exist_ok=True)
    if not (folder / FINISHED).exists():
        with closing(_missing_parts(sources, layout, folder)) as parts:
            _parse_all(parts, layout, folder)
        write_json(folder / FINISHED, _merge_parts(folder))
    shutil.rmtree(folder / "parts")
    return Counter(json.loads((folder / FINISHED).read_bytes()))


def _merge_parts(folder: Path) -> Counter[str]:
    """DuckDB cannot take thousands of files a table. Gzip files join end to end, so this only copies."""
    rows: Counter[str] = Counter()
    parts: defaultdict[tuple[str, str], list[Path]] = defaultdict(list)
    for receipt in sorted((folder / "parts").glob("[0-9]*.json")):
        for kind, (header, count) in json.loads(receipt.read_bytes()).items():
            rows[kind] += count
            parts[kind, header].append(_part_file(folder, receipt.stem, kind))
    for (kind, header), paths in parts.items():
        for number in range(min(len(paths), _FILES_A_TABLE)):
            content = chain([_packed([header])], map(Path.read_bytes, paths[number::_FILES_A_TABLE]))
            _write_whole(folder / f"{kind}-{number:02}.tsv.gz", content)
    return rows


def _packed(lines: list[str]) -> bytes:
    return gzip.compress("\n".join([*lines, ""]).encode(), compresslevel=1, mtime=0)


def _part_file(folder: Path, name: str, kind: str) -> Path:
    return folder / "parts" / f"{name}.{kind.removeprefix('staged/')}.gz"


def _receipt(folder: Path, name: str) -> Path:
    return folder / "parts" / f"{name}.json"


def _missing_parts(sources: list[Path], layout: Format, folder: Path) -> Generator[_Part, None, None]:
    def finished(index: int) -> bool:
        contents = _receipt(folder, f"contents-{index}")
        return contents.exists() and all(_receipt(folder, name).exists() for name in json.loads(contents.read_bytes()))

    unfinished = [(index, source) for index, source in enumerate(sources) if not finished(index)]
    total = sum(source.stat().st_size for source in sources)
    left = sum(source.stat().st_size for _, source in unfinished)
    with progress_bar(f"Reading {layout.label}", total, total - left) as bar:
        for index, source in unfinished:
            names = []
            try:
                with closing(read_chunks(source, layout.record_ending, worker_count(), bar.update)) as chunks:
                    for number, chunk in enumerate(layout.unwrap(chunks)):
                        names.append(f"{index:03}-{number:06}")
                        if not _receipt(folder, names[-1]).exists():
                            yield _Part(source, names[-1], chunk)
            except CorruptChunkError as error:
                refuse(source, error)
            write_json(_receipt(folder, f"contents-{index}"), names)


def _parse_all(parts: Iterator[_Part], layout: Format, folder: Path) -> None:
    first = list(islice(parts, 2))
    if len(first) < 2:  # not worth starting processes
        for part in first:
            _write_part(part, layout, folder)
        return
    workers = worker_count()
    # Forking would copy the locks of the decompressor's threads.
    with process_pool(workers, "spawn", f"a worker died while reading {layout.label}; run this again to go on") as pool:
        running: set[Future[None]] = set()
        for part in chain(first, parts):
            running.add(pool.submit(_write_part, part, layout, folder))
            if len(running) > workers:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                for future in finished:
                    future.result()
        for future in running:
            future.result()


def _write_part(part: _Part, layout: Format, folder: Path) -> None:
    try:
        tables = layout.parse(part.chunk)
    except CorruptChunkError as error:
        refuse(part.source, error)
    written = {kind: (header, len(rows)) for kind, (header, rows) in tables.items() if rows}
    for kind in written:
        _write_whole(_part_file(folder, part.name, kind), [_packed(tables[kind][1])])
    write_json(_receipt(folder, part.name), written)
