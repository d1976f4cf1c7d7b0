"""The five stages in one process, or in a pool of them."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, lru_cache
from operator import length_hint
from pathlib import Path
from typing import Any

from vinculum.batches import BATCH_DOCUMENTS, full_batches
from vinculum.documents import DocumentLike, start_story
from vinculum.errors import DocumentError
from vinculum.forking import fork_safe_lock
from vinculum.ingest.objects import document_from, numbered_documents, row_error
from vinculum.memory import collector_paused
from vinculum.pool import work_through
from vinculum.records import Document, Event, Stamp, Story
from vinculum.settings import Method, Settings
from vinculum.stages import STAGES, LoadedStage, load_stage


class Linker:
    """Links documents to a knowledge base. Threads may share one; they take turns. It can be pickled, and forked.

    kb: a snapshot folder. The default is VINCULUM_KB, or else the bundled starter.
    entities: CSV or JSONL files of your own entities, pins and blocks.
    mentions: "spacy:NAME" to find mentions with an installed spaCy pipeline.
    min_confidence: report links below this as NIL.
    models: a folder of models that you trained, in place of the bundled ones.
    explain: give each mention its candidates, with their scores after each stage.
    """

    def __init__(
        self,
        kb: str | os.PathLike[str] | None = None,
        *,
        entities: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
        mentions: str | None = None,
        min_confidence: float | None = None,
        explain: bool = False,
        method: Method | None = None,
        models: str | os.PathLike[str] | None = None,
    ) -> None:
        # Imported here so that `import vinculum` stays quick for programs that only use the Kafka client.
        from vinculum.ingest.knowledge import open_knowledge

        entity_files = [entities] if isinstance(entities, str | os.PathLike) else list(entities)
        settings = Settings(mentions, min_confidence, explain, method or Method(), _absolute(models))
        self.knowledge = open_knowledge(kb, entity_files)
        self._stages = [load_stage(name, self.knowledge, settings) for name in STAGES]
        # Hold this to change `knowledge` while other threads link.
        self.turn = fork_safe_lock()
        paths = (_absolute(kb or os.environ.get("VINCULUM_KB")), tuple(map(_absolute, entity_files)))
        self._recipe = (os.urandom(16), *paths, settings)

    def __reduce__(self) -> tuple[Any, ...]:
        # An open snapshot cannot be pickled, so a copy opens the same files.
        return _reopened, self._recipe

    def stamps(self) -> list[Stamp]:
        """What each stage runs with. Linkers with equal stamps give equal events."""
        return [stage.stamper.stamp() for stage in self._stages]

    def link(self, document: DocumentLike, position: str | int = 0, *, candidates: bool = True) -> Event:
        """Link a text, a Document or a dict of its fields. `position` is the id of a document that has none.

        With `candidates=False`, a linker that explains spares itself that work.
        """
        return self._run_stages([start_story(document_from(document), position)], candidates)[0]

    def link_batch(
        self, documents: Sequence[DocumentLike], first_position: int = 0, *, candidates: bool = True
    ) -> list[Event | DocumentError]:
        """For each document, its event or the reason that it has none. A bad document costs the others nothing."""
        results: dict[int, Event | DocumentError] = {}
        started = []
        for position, document in enumerate(documents, first_position):
            try:
                started.append((position, start_story(document_from(document), position)))
            except DocumentError as error:
                results[position] = error
        for batch in full_batches(started, lambda numbered: len(numbered[1].text)):
            positions, stories = zip(*batch, strict=True)
            try:
                results.update(zip(positions, self._run_stages(list(stories), candidates), strict=True))
            except DocumentError:
                # The stages have written on these stories, so each starts again from its document.
                for position in positions:
                    try:
                        document = documents[position - first_position]
                        results[position] = self.link(document, position, candidates=candidates)
                    except DocumentError as error:
                        results[position] = error
        return [results[position] for position in sorted(results)]

    def link_many(
        self,
        documents: Iterable[Any],
        *,
        text_column: str | Sequence[str] | None = None,
        id_column: str | None = None,
        jobs: int = 1,
        progress: bool = False,
        batch_size: int | None = None,
    ) -> Iterator[Event]:
        """Link documents lazily, in order: an iterable, or a pandas, Polars or Arrow column or frame.

        text_column, id_column: a frame's columns, where their names do not tell.
        jobs: how many processes link, or -1 for one a core.
        progress: show a bar.
        batch_size: read so many in this thread, then link them. By default another thread reads an iterator ahead.
        """
        if (jobs < 1 and jobs != -1) or (batch_size is not None and batch_size < 1):
            raise ValueError("jobs must be at least 1, or -1 for one a core, and batch_size at least 1")
        if jobs == -1:
            from vinculum.processes import usable_cores

            jobs = usable_cores()
        # What knows its length has its documents at hand.
        total = length_hint(documents) or None
        numbered = numbered_documents(documents, text_column, id_column)
        size = batch_size or (None if total is None else BATCH_DOCUMENTS)
        events = _until_error(work_through(numbered, self._link_numbered, lambda row: len(row[1].text), size, jobs))
        return _with_progress(events, total) if progress else events

    def _link_numbered(self, batch: list[tuple[int, Document]]) -> list[Event | DocumentError]:
        results = self.link_batch([document for _, document in batch], first_position=batch[0][0])
        return [
            row_error(position, result, document.id) if isinstance(result, DocumentError) else result
            for (position, document), result in zip(batch, results, strict=True)
        ]

    @cached_property
    def _unexplaining_stages(self) -> list[LoadedStage]:
        if not (settings := self._recipe[-1]).explain:
            return self._stages
        # Only the last stage explains. It keeps its stamp, or every event would say that its stages differed.
        last = load_stage(STAGES[-1], self.knowledge, replace(settings, explain=False))
        last.stamper = self._stages[-1].stamper
        return [*self._stages[:-1], last]

    def _run_stages(self, stories: list[Story], candidates: bool) -> list[Event]:
        flowing: Any = stories
        with self.turn, collector_paused():
            for stage in self._stages if candidates else self._unexplaining_stages:
                flowing = stage.many(flowing)
        return list(flowing)


def _absolute(path: str | os.PathLike[str] | None) -> Path | None:
    return Path(path).absolute() if path else None


@lru_cache(maxsize=2)
def _reopened(original: bytes, kb: Path | None, entities: tuple[Path, ...], settings: Settings) -> Linker:
    """Cached for each original, because `pool.map(linker.link, …)` sends the linker anew with every task."""
    return Linker(kb, entities=entities, **vars(settings))


def _until_error(batches: Generator[list[Event | DocumentError], None, None]) -> Iterator[Event]:
    # Closing ends the processes now, and not when the error's traceback is dropped.
    with closing(batches):
        for batch in batches:
            for result in batch:
                if isinstance(result, DocumentError):
                    raise result
                yield result


def _with_progress(events: Iterator[Event], total: int | None) -> Iterator[Event]:
    from tqdm.auto import tqdm

    yield from tqdm(events, total=total, unit=" documents")
