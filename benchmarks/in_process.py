"""CPU time of linking in one process, beside spaCy's NER alone."""

import gc
import multiprocessing
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from vinculum import Linker
from vinculum.batches import full_batches
from vinculum.documents import start_story
from vinculum.ingest.knowledge import open_knowledge
from vinculum.records import Document
from vinculum.settings import Settings
from vinculum.stages import STAGES, load_stage

Interface = Literal["link_many", "nlp.pipe"]
Result = TypeVar("Result")

# It is long enough for the language check, and has an unknown person, so that whatever loads on first use has loaded.
WARM_UP = "Marisol Quarlesby of Acme flew to Rome on Monday to open talks on a treaty, as officials had long hoped."
# The contenders take turns, so that a change in the machine's speed falls on both alike.
_TURN_WORDS = 50_000
# spaCy was quickest with about this many words in a batch, on articles and on headlines alike.
_SPACY_BATCH_WORDS = 3_000


def count_words(texts: Sequence[str]) -> int:
    return sum(len(text.split()) for text in texts)


def in_new_process(work: Callable[..., Result], *arguments: object) -> Result:
    """So that every cache is cold."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def race(texts: Sequence[str], kb: Path, spacy_model: str, interface: Interface) -> tuple[float, float]:
    """The CPU seconds of the interface, and of spaCy."""
    _baseline(spacy_model)
    link, size = _opened(kb, interface), _TURN_WORDS * len(texts) // count_words(texts)
    ours = theirs = 0.0
    for first in range(0, len(texts), size):
        theirs += spacy_seconds(texts[first : first + size], spacy_model)
        ours += _timed(link, texts[first : first + size])[0]
    return ours, theirs


def spacy_seconds(texts: Sequence[str], spacy_model: str) -> float:
    baseline, batch_size = _baseline(spacy_model), _SPACY_BATCH_WORDS * len(texts) // count_words(texts)
    return _timed(lambda some: baseline.pipe(some, batch_size=batch_size), texts)[0]


def link_many_seconds(texts: Sequence[str], kb: Path) -> float:
    return _timed(_opened(kb, "link_many"), texts)[0]


def stage_seconds(texts: Sequence[str], kb: Path) -> dict[str, float]:
    knowledge = open_knowledge(kb)
    stages = {name: load_stage(name, knowledge, Settings()) for name in STAGES}
    seconds: Any = Counter()
    for number, batch in enumerate([[WARM_UP], *full_batches(texts, len)]):
        flowing = [start_story(Document(text), 0) for text in batch]
        for name, stage in stages.items():
            spent, flowing = _timed(stage.many, flowing)
            seconds[name] += spent if number else 0
    return dict(seconds)


def _timed(run: Callable[[Any], Iterable[Any]], given: Any) -> tuple[float, list[Any]]:
    before = time.process_time()
    results = list(run(given))
    return time.process_time() - before, results


@cache
def _baseline(spacy_model: str) -> Any:
    import spacy

    baseline = spacy.load(spacy_model, enable=["ner"])
    baseline(WARM_UP)
    gc.collect()
    return baseline


def _opened(kb: Path, interface: Interface) -> Callable[[Any], Iterable[Any]]:
    link: Callable[[Any], Iterable[Any]]
    if interface == "link_many":
        link = Linker(kb).link_many
    else:
        import spacy

        pipeline = spacy.blank("en")
        pipeline.add_pipe("vinculum", config={"kb": str(kb)})
        link = pipeline.pipe
    list(link([WARM_UP]))
    # Loading leaves a full collection due, which would fall on whichever contender ran next.
    gc.collect()
    return link
