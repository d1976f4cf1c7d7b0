"""Callers who post at the same time share batches and processes, and none of them can tell."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import psutil
import pytest

from benchmarks.local_cluster import wait_for
from tests.web.serving import serving
from vinculum import Document, Linker, VinculumError
from vinculum.documents import MAX_MENTIONS
from vinculum.kb.updates import OwnEntity
from vinculum.streaming import Client, UpdateFollower
from vinculum.streaming.topics import create_topics
from vinculum.web.batching import Batcher
from vinculum.web.replicas import Replica

TEXTS = [f"{who} arrived in {where}." for who in ("Angela Merkel", "Boeing", "NATO") for where in ("Paris", "Cairo")]
OWN = Document("Shares in Quorvex rose.", 0)


def alone(starter):
    plain = Linker(starter)
    return [msgspec.json.decode(msgspec.json.encode(plain.link(text))) for text in TEXTS]


def together(site, texts):
    with ThreadPoolExecutor(len(texts)) as callers:
        return [response.data for response in callers.map(lambda text: site.link({"text": text}), texts)]


def started(linker, cluster=None):
    replica = Replica(linker, cluster)
    asyncio.run(replica.start())
    return closing(replica)


def test_each_caller_gets_the_event_of_their_document_alone(site, starter):
    assert together(site, TEXTS * 4) == alone(starter) * 4


def test_a_document_that_a_stage_refuses_costs_its_batch_nothing(linker, starter):
    async def link_all(*documents):
        with ThreadPoolExecutor(1) as thread:
            batcher = Batcher(linker, thread, None, jobs=1)
            return await asyncio.gather(*map(batcher.event_json, documents), return_exceptions=True)

    answer, refusal = asyncio.run(link_all(Document(TEXTS[0], 0), Document("Angela Merkel, " * (MAX_MENTIONS + 9), 1)))
    assert msgspec.json.decode(answer) == alone(starter)[0]
    assert "mentions; the limit is" in str(refusal)


def test_a_free_replica_takes_only_its_share_of_the_callers(linker, monkeypatch):
    sizes, answer = [], Replica.answer

    async def counted(replica, documents):
        sizes.append(len(documents))
        return await answer(replica, documents)

    async def one_and_then_fifteen(batcher):
        def post(count):
            return asyncio.gather(*(batcher.event_json(Document(TEXTS[0], 0)) for _ in range(count)))

        # Until both replicas are running, and have each taken half.
        while sizes != [8, 8]:
            sizes.clear()
            await post(16)
        await asyncio.sleep(0.1)
        sizes.clear()
        first = post(1)
        while not sizes:
            await asyncio.sleep(0)
        await asyncio.gather(first, post(15))

    monkeypatch.setattr(Replica, "answer", counted)
    with ThreadPoolExecutor(1) as thread, closing(Batcher(linker, thread, None, jobs=2)) as batcher:
        asyncio.run(one_and_then_fifteen(batcher))
    assert (sizes[0], sum(sizes), max(sizes)) == (1, 16, 8)


def test_a_busy_server_starts_processes_outlives_their_death_and_leaves_none(starter, capfd):
    expected = alone(starter) * 4

    def replicas_after_a_burst():
        assert together(site, TEXTS * 4) == expected
        return [child for child in server.children() if "spawn_main" in " ".join(child.cmdline())]

    with serving("--kb", starter, "--no-live", "--jobs", 2) as site:
        server = psutil.Process(site.process.pid)
        site.link({"text": TEXTS[0]})
        assert server.children() == []
        killed, spared = wait_for(replicas_after_a_burst, "the replicas to start")
        killed.kill()
        wait_for(lambda: replicas_after_a_burst() and "one process fewer" in capfd.readouterr().err, "the warning")
        site.process.terminate()
        assert site.process.wait(60) == 0
        assert not spared.is_running()
    assert "Traceback" not in capfd.readouterr().err


def test_a_replica_refuses_files_that_have_changed_since_the_server_read_them(starter, tmp_path):
    (own := tmp_path / "own.csv").write_text("id,name,type\nc-7,Quorvex,company\n")
    linker = Linker(starter, entities=own)
    own.write_text("id,name,type\nc-8,Quorvex,company\n")
    with closing(Replica(linker, None)) as replica, pytest.raises(VinculumError, match="have changed"):
        asyncio.run(replica.start())


def test_a_replica_answers_only_while_it_has_the_linkers_updates(starter):
    linker = Linker(starter, explain=True)
    with started(linker) as replica:
        assert asyncio.run(replica.answer([OWN])) == [msgspec.json.encode(Linker(starter).link(OWN))]
        linker.knowledge.update_offset = 1
        assert asyncio.run(replica.answer([OWN])) is None


@pytest.mark.kafka
def test_a_replica_follows_the_live_updates(cluster, starter):
    create_topics(cluster)
    linker = Linker(starter, explain=True)
    with started(linker, cluster) as replica, Client(cluster) as client:
        client.add([OwnEntity("c-7", "Quorvex", types=("/organization/company",))])
        with UpdateFollower(cluster, linker.knowledge, linker.turn):
            [answer] = asyncio.run(replica.answer([OWN]))
    assert [entity["entity_id"] for entity in msgspec.json.decode(answer)["entities"]] == ["c-7"]
