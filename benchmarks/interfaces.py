"""The command, the server and single documents."""

import asyncio
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import repeat, takewhile
from pathlib import Path

import aiohttp
import requests

from benchmarks.in_process import WARM_UP
from vinculum import Linker

COMMAND = [sys.executable, "-m", "vinculum"]
CLIENTS = 16
_STARTS = 7
# A server starts its linking processes when it is first busy.
_BUSY_SECONDS = 6
_LONG_DOCUMENT_CHARACTERS = 400_000


def seconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def _run(command: Sequence[str], *arguments: object) -> None:
    # An installed package has its bytecode.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run([*command, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, env=environment)


def start_to_exit(commands: Sequence[Sequence[str]], kb: Path) -> list[float]:
    """The median seconds of each command. They take turns, and the first turn is not counted."""
    arguments = ("link", "--kb", kb.absolute(), "Angela Merkel arrived in Paris.")
    turns = [[seconds(_run, command, *arguments) for command in commands] for _ in range(1 + _STARTS)]
    return [statistics.median(each) for each in zip(*turns[1:], strict=True)]


def file_seconds(kb: Path, texts: Sequence[str], jobs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "articles.jsonl")
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        return seconds(_run, COMMAND, "link", "--kb", kb, "--input", path, "--jobs", jobs)


def cpu_seconds_after_start(kb: Path, texts: Sequence[str]) -> float:
    """What these texts add to a run on a file of one: the median of several pairs of runs."""

    def cpu_seconds(some: Sequence[str]) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        file_seconds(kb, [WARM_UP, *some], 1)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return statistics.median(cpu_seconds(texts) - cpu_seconds([]) for _ in range(_STARTS))


@contextmanager
def _served(kb: Path, *options: str) -> Iterator[str]:
    """The address of a new server's `/link`."""
    command = [*COMMAND, "serve", "--kb", str(kb), "--port", "0", "--no-live", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield f"{server.stdout.readline().split()[-1]}link"
        finally:
            server.terminate()


def served_seconds(kb: Path, texts: Sequence[str], jobs: int) -> float:
    """Wall-clock time in which many clients post the texts, each waiting for one answer before it sends the next."""

    async def post_all(address: str, unsent: Iterator[str]) -> None:
        async def client() -> None:
            for text in unsent:
                async with session.post(address, json={"text": text}) as response:
                    await response.read()

        async with aiohttp.ClientSession(raise_for_status=True) as session:
            await asyncio.gather(*(client() for _ in range(CLIENTS)))

    with _served(kb, f"--jobs={jobs}") as address:
        until = time.monotonic() + _BUSY_SECONDS
        asyncio.run(post_all(address, takewhile(lambda _: time.monotonic() < until, repeat(WARM_UP))))
        return seconds(asyncio.run, post_all(address, iter(texts)))


def sized_inputs(articles: Sequence[str], headlines: Sequence[str]) -> dict[str, list[str]]:
    """No text is used twice."""
    some = len(articles) // 3
    return {
        "headline": list(headlines[:some]),
        "article": list(articles[:some]),
        f"{_LONG_DOCUMENT_CHARACTERS:,} characters": ["\n\n".join(articles[some:])[:_LONG_DOCUMENT_CHARACTERS]],
    }


def median_seconds(kb: Path, inputs: dict[str, list[str]]) -> dict[str, dict[str, float]]:
    """For one document at a time: by interface, then by size of input."""
    import spacy

    def post(address: str, text: str) -> None:
        session.post(address, json={"text": text}).raise_for_status()

    component = spacy.blank("en")
    component.add_pipe("vinculum", config={"kb": str(kb)})
    with _served(kb) as address, requests.Session() as session:
        interfaces: dict[str, Callable[[str], object]] = {
            "Linker.link": Linker(kb).link,
            "spaCy component": component,
            "POST /link": partial(post, address),
        }
        return {
            name: {size: statistics.median(seconds(link, text) for text in texts) for size, texts in inputs.items()}
            for name, link in interfaces.items()
        }
