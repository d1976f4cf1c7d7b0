"""The steps of training, in order. docs/models.md describes each."""

import logging
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from training import calibration, chooser, context_data, contexts, judge, linked_data, ranker, tagger, teach, words
from training.corpora import Passage, read_lines
from training.homonyms import homonym_passages
from training.ranker_data import Example, gather_examples
from training.ranker_texts import gather_lessons
from training.saving import amend
from training.tagger_data import MarkedText, load_marked_text
from vinculum.kb.build import build_snapshot
from vinculum.kb.entries import NameEntry
from vinculum.kb.knowledge import Knowledge
from vinculum.kb.priors import weigh
from vinculum.kb.snapshot import Snapshot
from vinculum.kb.sources import import_sources
from vinculum.kb.starter import TABLES
from vinculum.kb.tables import table_files
from vinculum.models.folder import Models, load_models
from vinculum.records import Name

log = logging.getLogger("training")

STEPS = ("words", "teacher", "tagger", "chooser", "contexts", "rankers", "judge", "calibration")
OPEN = (
    *("linked-wikipedia", "linked-wikipedia-2024", "linked-current-events"),
    *("gum", "few-nerd", "uner-ewt", "wikigold", "wnut17"),
)
# These are for research, or state no terms. The teacher was itself trained on CoNLL-2003.
RESTRICTED = (
    "conll2003",
    "aida-train",
    "dwie-train",
    "worldwide-newswire",
    "news-articles",
    "news-headlines",
    "teacher",
)
_PLAIN_TEXT = ("news-articles", "news-headlines", "linked-current-events", "linked-wikipedia")
# A full dump has about this many times the reference tables' anchors.
_FULL_DUMP = 50
# The share of the lessons that the rankers meet over each knowledge base.
_SHARES = {"held-out": 0.7, "inflated": 0.3, "web": 0.35, "starter": 0.35}


class InflatedSnapshot(Snapshot):
    """Has the anchor counts of a full dump."""

    def name_entries(self, folded_name: str) -> list[NameEntry]:
        return [
            replace(entry, spellings=[(spelling, count * _FULL_DUMP, web) for spelling, count, web in entry.spellings])
            for entry in super().name_entries(folded_name)
        ]

    def weighed(self, folded_name: str, spelling: str) -> Name:
        return weigh(spelling, self.name_entries(folded_name))


@dataclass
class Recipe:
    """Writes the models into `out`. Snapshots and the teacher's labels go into `work`, and are made once."""

    data: Path
    work: Path
    out: Path
    corpora: Collection[str]
    seed: int = 0
    vectors: str = "en_core_web_lg"
    crosswikis: Path | None = None
    # Scales every network's number of steps.
    effort: float = 1.0

    def run(self, steps: Collection[str]) -> None:
        for folder in (self.work, self.out):
            folder.mkdir(parents=True, exist_ok=True)
        amend(self.out, seed=self.seed, corpora=sorted(self.corpora))
        for step in (step for step in STEPS if step in steps):
            log.info("training: %s", step)
            getattr(self, step)()

    def words(self) -> None:
        words.train_words(self.vectors, self._plain_text(), _titles(self._tables), self.out)

    def teacher(self) -> None:
        for corpus in teach.SENTENCES.keys() & self.corpora if "teacher" in self.corpora else ():
            teach.teach(self._texts, corpus, self.work, self.seed)

    def tagger(self) -> None:
        tagger.train_tagger(self._marked, self._models.words, self.out, self.seed, self._steps(tagger.STEPS))

    def chooser(self) -> None:
        knowledge_bases = [
            self.reference,
            *(self._others[name] for name in ("held-out", "web", "starter") if name in self._others),
        ]
        chooser.train_chooser(self._marked, knowledge_bases, self._models, self.seed, self._steps(chooser.STEPS))

    def contexts(self) -> None:
        examples = context_data.gather_examples(self._texts, self.corpora, self.reference, self.out, self.seed)
        contexts.train_readers(
            examples, self._models.words, self.out, self._folds, self.seed, self._steps(contexts.STEPS)
        )

    def rankers(self) -> None:
        ranker.train_screen(self.examples, self.out, self.seed, self._steps(ranker.SCREEN_STEPS))
        batches = ranker.shortlisted_batches(self.examples, self.out)
        ranker.train_ranker(batches, self.out, self.seed, self._steps(ranker.RANKER_STEPS))

    def judge(self) -> None:
        wanted = (self._others["held-out"], self._others["starter"])
        examples = [example for example in self.examples if example.knowledge in wanted]
        judge.train_judge(examples, self._models, self.seed, self._steps(judge.STEPS))

    def calibration(self) -> None:
        if corpus := linked_data.calibration_corpus(self.corpora):
            documents = linked_data.read_corpus(self._texts, corpus)
            held_out = [each for each in documents if linked_data.is_for_calibration(corpus, each.source, self.corpora)]
            calibration.calibrate(held_out, [self.reference, self._others["starter"]], self._models)

    @cached_property
    def reference(self) -> Knowledge:
        return Knowledge(self._snapshot("reference", [*self._tables, TABLES]))

    @cached_property
    def examples(self) -> list[Example]:
        """The same texts over knowledge bases of very different sizes, so that one model serves any."""
        names = [*self._marked.names.get("PER", ()), *_titles([TABLES])]
        lessons = gather_lessons(self._texts, self.corpora, self.reference, self.out, self._homonyms, names, self.seed)
        rng, examples = random.Random(self.seed), list[Example]()
        for name, knowledge in self._others.items():
            # This one has counted the links of the linked texts.
            usable = (lesson for lesson in lessons if name != "web" or not lesson.corpus.startswith("linked-"))
            share = [lesson for lesson in usable if rng.random() < _SHARES[name]]
            examples += gather_examples(share, knowledge, self.reference, self._folds, self.seed)
        return examples

    @cached_property
    def _others(self) -> dict[str, Knowledge]:
        tables = self.work / "held-out-tables"
        if not (self.work / "held-out").exists():
            linked_data.write_held_out_tables(self._tables[0], self._texts, self.corpora, tables)
        snapshots = {
            "held-out": self._snapshot("held-out", [tables, *self._tables[1:], TABLES]),
            "starter": self._snapshot("starter", [TABLES]),
        }
        snapshots["inflated"] = InflatedSnapshot(snapshots["held-out"].folder)
        if self.crosswikis:
            snapshots["web"] = self._web(self.crosswikis)
        return {name: Knowledge(snapshot) for name, snapshot in snapshots.items()}

    @cached_property
    def _homonyms(self) -> list[Passage]:
        return list(homonym_passages(self._plain_text(), self._models.words, self.reference, self.seed))

    @cached_property
    def _marked(self) -> MarkedText:
        return load_marked_text(self._texts, self.work, self.reference, self.corpora, self._homonyms)

    @property
    def _texts(self) -> Path:
        return self.data / "train"

    @property
    def _tables(self) -> list[Path]:
        return [self.data / "kb", self.data / "kb-recent"]

    @property
    def _folds(self) -> list[Path]:
        return [self.work / f"models-without-fold-{fold}" for fold in (0, 1)]

    @property
    def _models(self) -> Models:
        return load_models(self.out)

    def _steps(self, usual: int) -> int:
        return max(int(usual * self.effort), 20)

    def _snapshot(self, name: str, tables: list[Path]) -> Snapshot:
        if not (self.work / name).exists():
            build_snapshot(tables, self.work / name)
        return Snapshot(self.work / name)

    def _web(self, crosswikis: Path) -> Snapshot:
        if (self.work / "web").exists():
            return Snapshot(self.work / "web")
        web = import_sources(
            self.work / "web-tables", wiki=None, dumps=[], wikidata=None, crosswikis=crosswikis, mirror=None
        )
        return self._snapshot("web", [*self._tables, *web, TABLES])

    def _plain_text(self) -> Iterator[Passage]:
        for corpus in (name for name in _PLAIN_TEXT if name in self.corpora):
            yield from linked_data.read_corpus(self._texts, corpus)


def _titles(folders: Sequence[Path]) -> Iterator[str]:
    for path in (path for folder in folders for path in table_files(folder, "entities")):
        lines = read_lines(path)
        column = next(lines).split("\t").index("title")
        yield from (line.split("\t")[column] for line in lines if line)
