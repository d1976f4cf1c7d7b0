"""What `vinculum link` adds to the cost of linking, from Parquet to Parquet, and how its memory grows."""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq

from vinculum import Linker
from vinculum.documents import DocumentLike
from vinculum.kb import starter_tables

_PATTERNS = (
    "{} to meet {} as talks on trade resume",
    "{} says it will not follow {} after {} vote",
    "Shares fall as {} warns of a slower year",
    "What the new rules mean for families this winter",
    "{} backs {} in row over prices",
)
_GROUP_ROWS = 100_000


def headlines(count: int) -> list[str]:
    """Generated from the starter's titles, so that few are alike."""
    tables = sorted(Path(starter_tables.__file__).parent.glob("entities-*.tsv"))
    names = [
        line.partition("\t")[0].partition(" (")[0] for table in tables for line in table.read_text().splitlines()[1:]
    ]
    chance = random.Random(0)
    return [chance.choice(_PATTERNS).format(*chance.choices(names, k=3)) for _ in range(count)]


def write_input(texts: list[str], path: Path) -> None:
    numbers = pa.array(range(len(texts)))
    columns = {"id": numbers, "headline": texts, "published": numbers.cast(pa.timestamp("s", "UTC"))}
    columns["source"] = [f"wire-{number % 50}" for number in range(len(texts))]
    pq.write_table(pa.table(columns), path, row_group_size=_GROUP_ROWS)


def run_command(folder: Path, kb: str | None, rows: int) -> None:
    """Run `vinculum link` in this process, with a clock around its linking."""
    from vinculum.cli.main import main as vinculum

    link_batch, linked, linking = Linker.link_batch, 0, 0.0
    # Peak megabytes, by the tenths of the input that have been linked.
    peaks: dict[int, float] = {}

    def timed(linker: Linker, documents: Sequence[DocumentLike]) -> object:
        nonlocal linked, linking
        peaks[10 * linked // rows] = peak_megabytes()
        start = time.thread_time()
        events = link_batch(linker, documents)
        linked, linking = linked + len(documents), linking + time.thread_time() - start
        return events

    files = ["-i", str(folder / "in.parquet"), "-o", str(folder / "out.parquet")]
    command = ["vinculum", "link", "-j", "1", *files, *(["--kb", kb] if kb else [])]
    with patch.object(Linker, "link_batch", timed), patch.object(sys, "argv", command), suppress(SystemExit):
        vinculum()
    total = time.process_time()
    if linked != rows or not (folder / "out.parquet").exists():
        sys.exit("vinculum link failed")
    print(f"{rows:,} headlines gave {pq.read_metadata(folder / 'out.parquet').num_rows:,} rows of mentions")
    print(f"Linking: {linking:.1f} s of CPU, or {linking / rows * 1e6:.0f} µs a headline")
    print(f"The whole command, with its start: {total:.1f} s, which is {total / linking:.2f} times that")
    print(f"Peak MB after a tenth, a half and all: {peaks[0]:.0f}, {peaks[4]:.0f}, {peak_megabytes():.0f}")


def peak_megabytes() -> float:
    """`getrusage` would count the memory of the process that started this one."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--kb", help="a snapshot; the default is the starter")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_input(headlines(arguments.rows), Path(folder) / "in.parquet")
        # A fresh process, whose time and memory are the command's alone.
        command = get_context("spawn").Process(target=run_command, args=(Path(folder), arguments.kb, arguments.rows))
        command.start()
        command.join()
    sys.exit(command.exitcode)


if __name__ == "__main__":
    main()
