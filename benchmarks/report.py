"""The parts of the speed benchmark. Each prints its figures."""

import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks import interfaces, kafka, vectors
from benchmarks.in_process import (
    Interface,
    count_words,
    in_new_process,
    link_many_seconds,
    race,
    spacy_seconds,
    stage_seconds,
)
from benchmarks.local_cluster import Broker
from vinculum.stages import STAGES

# A short run, or one of several processes, varies much. Its figure is the median of so many, each with cold caches.
_RUNS = 3
# A file must be long enough that start-up does not hide how it scales.
_FILE_REPEATS = 4


@dataclass
class Report:
    articles: list[str]
    headlines: list[str]
    kb: Path
    other_kbs: list[Path]
    spacy_model: str
    # The command of an earlier release, or nothing.
    earlier: list[str]

    def library(self) -> None:
        for kb in [self.kb, *self.other_kbs]:
            self._race(f"Articles through link_many on {kb.name}", self.articles, kb, "link_many", runs=1)
        for interface in ("link_many", "nlp.pipe"):
            self._race(f"Headlines through {interface}", self.headlines, self.kb, interface, _RUNS)

    def avx2(self) -> None:
        try:
            with vectors.held_to_avx2():
                print(f"Held to {', '.join(in_new_process(vectors.instructions))}:")
                self._race("  Articles through link_many", self.articles, self.kb, "link_many", runs=1)
                self._race("  Headlines through link_many", self.headlines, self.kb, "link_many", _RUNS)
        except vectors.CannotHoldError as reason:
            print(f"No run held to AVX2: {reason}")

    def stages(self) -> None:
        seconds, words = in_new_process(stage_seconds, self.articles, self.kb), count_words(self.articles)
        print("| Stage | µs a word, on articles | Share |")
        for name, spent in seconds.items():
            print(f"| {name} | {spent / words * 1e6:.1f} | {spent / sum(seconds.values()):.0%} |")

    def command(self) -> None:
        now, *earlier = interfaces.start_to_exit(list(filter(None, [interfaces.COMMAND, self.earlier])), self.kb)
        against = "".join(f", {now / seconds:.2f}× the earlier release's {seconds:.2f} s" for seconds in earlier)
        print(f"vinculum link, one sentence, start to exit: {now:.2f} s{against}")
        theirs = statistics.median(self._spacy(self.headlines) for _ in range(_RUNS))
        ours = interfaces.cpu_seconds_after_start(self.kb, self.headlines)
        _compare("Headlines through vinculum link --input, after its start", self.headlines, ours, theirs)
        one, two = (interfaces.file_seconds(self.kb, self.articles * _FILE_REPEATS, jobs) for jobs in (1, 2))
        print(f"vinculum link --input: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f}×")

    def server(self) -> None:
        texts, kb = self.articles, self.kb
        alone, served = _median_by_ratio(
            [
                (in_new_process(link_many_seconds, texts, kb), interfaces.served_seconds(kb, texts, jobs=2))
                for _ in range(_RUNS)
            ]
        )
        print(
            f"POST /link under {interfaces.CLIENTS} clients, with two processes: {len(self.articles) / served:.0f}"
            f" articles a second, {alone / served:.2f}× one core of link_many"
        )

    def single(self) -> None:
        inputs = interfaces.sized_inputs(self.articles, self.headlines)
        print("| One at a time, median ms |", " | ".join(inputs), "|")
        for name, by_size in in_new_process(interfaces.median_seconds, self.kb, inputs).items():
            print(f"| {name} |", " | ".join(f"{seconds * 1e3:,.1f}" for seconds in by_size.values()), "|")

    def kafka(self) -> None:
        with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
            place = (broker.address, self.kb, Path(folder))

            def backlog(texts: list[str]) -> tuple[kafka.Backlog, float]:
                with kafka.new_bench(*place) as bench:
                    return bench.backlog(texts), self._spacy(texts)

            def median_backlog(texts: list[str]) -> tuple[kafka.Backlog, float]:
                return sorted((backlog(texts) for _ in range(_RUNS)), key=lambda run: run[1] / run[0].total)[_RUNS // 2]

            def at_a_pace() -> kafka.Paced:
                with kafka.new_bench(*place) as bench:
                    return bench.paced(self.articles)

            articles, on_articles = median_backlog(self.articles)
            headlines, on_headlines = median_backlog(self.headlines)
            paced_runs = sorted((at_a_pace() for _ in range(_RUNS)), key=lambda run: run.latency_ms(99))
            paced = paced_runs[_RUNS // 2]
        _compare("Articles through Kafka, all workers' CPU", self.articles, articles.total, on_articles)
        _compare("Headlines through Kafka, all workers' CPU", self.headlines, headlines.total, on_headlines)
        print(
            f"Latency at {kafka.PER_SECOND} articles a second: p50 {paced.latency_ms(50):.0f} ms,"
            f" p99 {paced.latency_ms(99):.0f} ms, from {paced_runs[0].latency_ms(99):.0f}"
            f" to {paced_runs[-1].latency_ms(99):.0f} among the runs"
        )
        print(f"The largest worker's private memory: {max(articles.private_megabytes.values()):.0f} MB")
        print(f"Five idle workers: {paced.idle_cores:.3f} cores")
        print(f"| Worker | Articles a second | Headlines a second | Cores at {kafka.PER_SECOND} a second | MB |")
        for stage in STAGES:
            print(
                f"| {stage} | {len(self.articles) / articles.cpu_seconds[stage]:,.0f}"
                f" | {len(self.headlines) / headlines.cpu_seconds[stage]:,.0f}"
                f" | {paced.cpu_seconds[stage] / len(self.articles) * kafka.PER_SECOND:.2f}"
                f" | {articles.private_megabytes[stage]:.0f} |"
            )

    def _spacy(self, texts: list[str]) -> float:
        return in_new_process(spacy_seconds, texts, self.spacy_model)

    def _race(self, label: str, texts: list[str], kb: Path, interface: Interface, runs: int) -> None:
        results = [in_new_process(race, texts, kb, self.spacy_model, interface) for _ in range(runs)]
        _compare(label, texts, *_median_by_ratio(results))


def _median_by_ratio(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[len(pairs) // 2]


def _compare(label: str, texts: list[str], ours: float, theirs: float) -> None:
    words = count_words(texts)
    print(f"{label}: {words / ours:,.0f} words per CPU second, {theirs / ours:.2f}× spaCy's {words / theirs:,.0f}")
