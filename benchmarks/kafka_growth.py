"""How the workers' time and memory grow with a document's length: 1, 10 and 100 articles joined into one.

python -m benchmarks.kafka_growth --kb DIR ARTICLES...
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.kafka import megabytes
from benchmarks.local_cluster import Broker, Pipeline, read_topic
from vinculum.ingest.files import read_documents
from vinculum.records import Document
from vinculum.streaming import Client, Cluster
from vinculum.streaming.topology import DEAD_LETTERS

FACTORS = (1, 10, 100)


def growth_table(kb: Path | None, articles: Sequence[str]) -> Iterator[str]:
    """Each length gets fresh workers, and the same articles."""
    yield "| Articles in a document | Words | CPU ms a document | CPU µs a word | Peak memory of the largest worker |"
    yield "|--:|--:|--:|--:|--:|"
    count = len(articles) // max(FACTORS) * max(FACTORS)
    words = sum(len(article.split()) for article in articles[:count])
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        for factor in FACTORS:
            cluster = Cluster(broker.address, f"{factor}.")
            with Pipeline(cluster, kb, Path(folder)) as pipeline, Client(cluster) as client:
                workers = pipeline.start().all_workers()
                before = sum(worker.metrics()["process_cpu_seconds_total"] for worker in workers)
                sent = client.send("\n\n".join(articles[n : n + factor]) for n in range(0, count, factor))
                pipeline.drain()
                seconds = sum(worker.metrics()["process_cpu_seconds_total"] for worker in workers) - before
                if read_topic(cluster, DEAD_LETTERS):
                    raise RuntimeError(f"{factor} articles together pass a limit")
                peak = max(megabytes(worker, "VmHWM") for worker in workers)
            costs = f"{seconds / sent * 1e3:,.0f} | {seconds / words * 1e6:.1f}"
            yield f"| {factor} | {words // sent:,} | {costs} | {peak:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kb", type=Path, help="a snapshot; the default is the starter")
    parser.add_argument("articles", nargs="+", help="files or folders, as for `vinculum link --input`")
    options = parser.parse_args()
    articles = [item.text for item in read_documents(options.articles) if isinstance(item, Document)]
    for row in growth_table(options.kb, articles):
        print(row, flush=True)


if __name__ == "__main__":
    main()
