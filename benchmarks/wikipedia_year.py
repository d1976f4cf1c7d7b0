"""What a year of following Wikipedia adds to a worker's memory and to its start.

python -m benchmarks.wikipedia_year --kb KB

The year is made of KB's titles, descriptions and redirects, so that it compresses as real text does. It goes onto
a real broker as compaction leaves it, followed by a day of writes that are yet to be compacted. The worker runs on
the starter, to which every page is new.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import count, cycle, islice
from pathlib import Path

import msgspec
import psutil

from benchmarks.local_cluster import Broker, Pipeline, wait_for
from vinculum.kb.entries import Basis
from vinculum.kb.followed.blocks import BLOCK_PREFIX, PAGES_A_BLOCK, Block
from vinculum.kb.followed.pages import Article, Gone, Page, Redirect
from vinculum.kb.snapshot import Snapshot
from vinculum.records import Facts
from vinculum.streaming import Client, Cluster
from vinculum.streaming.connections import open_producer, send_all
from vinculum.streaming.topology import KB_UPDATES
from vinculum.wikipedia.reading import MOST_IN_LINKS, MOST_RELATED

# A day's changes. Only the number of articles is Wikipedia's own figure.
ARTICLES, REDIRECTS, MOVES, DELETIONS = 470, 1000, 200, 100
# The last block is written once a minute, and about as many others are changed where they lie.
WRITES_A_DAY = 2 * 1440
# Each block is compressed alone, so it gains nothing when these come round again.
SAMPLED_NAMES = 50_000
STAGE = "candidates"
ROW = "{:12} start {:.2f} s ({:.2f} s of CPU), memory {:.1f} MB, peak {:.1f} MB"


class Samples:
    """A snapshot's real articles, redirects and linked titles, each in a random order and without end."""

    def __init__(self, snapshot: Snapshot, chance: random.Random) -> None:
        names = snapshot.names_starting("", snapshot.manifest.counts["names"])
        found = [
            (name, entry)
            for name in chance.sample(names, min(len(names), SAMPLED_NAMES))
            for entry in snapshot.name_entries(name)
        ]
        titles = [entry.key for _, entry in found if entry.sources & Basis.TITLE]
        articles = [(title, entry) for title in titles if (entry := snapshot.entity_entry(title)) and entry.description]
        self.articles = cycle(articles)
        self.redirects = cycle([(name.title(), entry.key) for name, entry in found if entry.sources & Basis.REDIRECT])
        linked = [title for _, entry in articles for title in entry.related]
        self.linked = cycle(chance.sample(linked, len(linked)))


def year_of_pages(snapshot: Snapshot, days: int, chance: random.Random) -> Iterator[Page]:
    samples, page_ids = Samples(snapshot, chance), count(80_000_000, 17)
    start = (int(time.time()) // 86_400 - days) * 86_400
    for day in range(days):
        changes: list[list[Page]] = []
        for title, entry in islice(samples.articles, ARTICLES):
            related = tuple(islice(samples.linked, MOST_RELATED))
            links = chance.randbytes(4 * chance.randint(0, MOST_IN_LINKS))
            facts = chance.choice([None, Facts(born=chance.randrange(1900, 2010)), a_place(chance)])
            qid = f"Q{135_000_000 + day * 20_000 + chance.randrange(20_000)}"
            about = (entry.types, (), entry.description, related, links, facts)
            changes.append([Article(title, 0, next(page_ids), qid, *about)])
        for (old, new), (_, entry) in islice(zip(samples.redirects, samples.articles, strict=True), MOVES):
            moved = Article(new, 0, chance.randrange(80_000_000), f"Q{chance.randrange(10**8)}", entry.types)
            moved.earlier_titles = (old,)
            changes.append([moved, Redirect(old, 0, new)])
        changes += [[Redirect(name, 0, title)] for name, title in islice(samples.redirects, REDIRECTS)]
        changes += [[Gone(title, 0)] for title, _ in islice(samples.articles, DELETIONS)]
        chance.shuffle(changes)
        for number, pages in enumerate(changes):
            for page in pages:
                page.time = start + day * 86_400 + number * 24 // len(changes) * 3600
                yield page


def a_place(chance: random.Random) -> Facts:
    latitude, longitude = (round(chance.uniform(-80, 80), 4) for _ in range(2))
    return Facts(country=chance.choice(["France", "India", "Brazil"]), latitude=latitude, longitude=longitude)


def fill(cluster: Cluster, blocks: list[Block], chance: random.Random) -> None:
    """Each in a batch of its own, as a follower sends them."""
    again = chance.choices(blocks, k=WRITES_A_DAY)
    with closing(open_producer(cluster, batch_size=1)) as producer:
        keyed = ((f"{BLOCK_PREFIX}{block.number}".encode(), msgspec.json.encode(block)) for block in blocks + again)
        send_all(cluster, producer, ((KB_UPDATES, key, value) for key, value in keyed))


def start_worker(pipeline: Pipeline) -> tuple[float, float, float, float]:
    """Seconds and CPU seconds until it has its updates, and its megabytes after a story: then, and at their peak."""
    began, worker = time.monotonic(), pipeline.add(STAGE)
    wait_for(lambda: '"starting"' in worker.output() or worker.process.poll() is not None, "a worker", every=0.02)
    seconds, process = time.monotonic() - began, psutil.Process(worker.process.pid)
    cpu_seconds = sum(process.cpu_times()[:2])
    worker.wait_ready()
    with Client(pipeline.cluster) as client:
        client.send(["Angela Merkel arrived in Paris for talks with NATO."])
    pipeline.drain(["mentions", STAGE])
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
    resident = process.memory_info().rss
    pipeline.remove(STAGE)
    return seconds, cpu_seconds, resident / 1e6, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kb", type=Path, required=True, help="a large snapshot, for real titles and descriptions")
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--runs", type=int, default=3)
    options, chance = parser.parse_args(), random.Random(0)
    pages, blocks, total = year_of_pages(Snapshot(options.kb), options.days, chance), list[Block](), 0
    while some := list(islice(pages, PAGES_A_BLOCK)):
        blocks.append(Block.of(len(blocks), some))
        total += len(some)
    sizes = [sum(len(getattr(block, part)) for block in blocks) / 1e6 for part in ("pages", "terms")]
    print(f"{total:,} pages in {len(blocks):,} blocks: {sizes[0]:.1f} MB, and {sizes[1]:.1f} MB of terms", flush=True)

    with tempfile.TemporaryDirectory() as name, Broker(folder := Path(name)) as broker:
        medians: list[list[float]] = []
        with Pipeline(Cluster(broker.address, ""), None, folder, partitions=1) as pipeline:
            pipeline.start(["mentions"])
            for label in ("no updates", f"{options.days} days"):
                if medians:
                    fill(pipeline.cluster, blocks, chance)
                runs = [start_worker(pipeline) for _ in range(options.runs)]
                medians.append([statistics.median(column) for column in zip(*runs, strict=True)])
                print(ROW.format(label, *medians[-1]), flush=True)
        added = [after - before for before, after in zip(*medians, strict=True)]
        print(ROW.format("added", *added))


if __name__ == "__main__":
    main()
