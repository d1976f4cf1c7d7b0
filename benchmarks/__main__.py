"""Time Vinculum and spaCy's NER in one run, on unseen articles and headlines. docs/speed.md has the method."""

import argparse
import os
import shlex
import sys
from pathlib import Path

# One math thread, for us and for spaCy. It must be set before numpy loads.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

from benchmarks import unseen, vectors
from benchmarks.contention import lookup_nanoseconds
from benchmarks.in_process import count_words
from benchmarks.report import Report
from vinculum.kb.snapshot import verify
from vinculum.processes import usable_cores

PARTS = ("library", "avx2", "stages", "command", "server", "single", "kafka")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the data folder, with eval/ and samples/")
    parser.add_argument("--kb", type=Path, action="append", required=True, help="more than one are compared")
    parser.add_argument("--spacy", default="en_core_web_sm", help="the pipeline's name or folder")
    parser.add_argument("--earlier", type=shlex.split, default=[], help="an earlier release's `vinculum` command")
    parser.add_argument("--only", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--limit", type=int, help="use only so many texts of each kind, to try the benchmark out")
    options = parser.parse_args()
    articles, headlines = (texts(options.data)[: options.limit] for texts in (unseen.articles, unseen.headlines))
    for kb in options.kb:
        # This reads every byte, so the snapshot starts in the page cache, as it is on a running host.
        verify(kb)

    print(f"{usable_cores()} cores of {vectors.processor()}, with {', '.join(vectors.instructions())}")
    for label, texts in (("articles", articles), ("headlines", headlines)):
        print(f"{len(texts):,} {label} of {count_words(texts):,} words")
    report = Report(articles, headlines, options.kb[0], options.kb[1:], options.spacy, options.earlier)
    for part in options.only:
        sys.stdout.flush()
        before = lookup_nanoseconds()
        getattr(report, part)()
        print(f"A look-up in a large dictionary: {before:.0f} ns before, {lookup_nanoseconds():.0f} ns after")


if __name__ == "__main__":
    main()
