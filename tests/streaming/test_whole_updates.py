"""A change to the live updates takes effect whole or not at all."""

import json
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import msgspec
import pytest

from benchmarks.local_cluster import read_topic, wait_for
from tests.kafka_fixtures import run_vinculum
from tests.streaming.clients import make_again, start_vinculum
from vinculum import VinculumError
from vinculum.ingest.knowledge import open_knowledge
from vinculum.kb.updates import OwnEntity
from vinculum.streaming import ClusterError, UpdateFollower
from vinculum.streaming.connections import open_consumer, open_producer
from vinculum.streaming.polling import assign_all
from vinculum.streaming.update_format import ChangeReader
from vinculum.streaming.update_writer import ABANDONED_SECONDS, settle_leftovers, write_change
from vinculum.streaming.updates import current_updates

ROOM = 700


def entities(name, count=6):
    return {update.key: update for update in (OwnEntity(f"e{n}", f"{name} {n}") for n in range(count))}


class Topic:
    """The records of `kb-updates` in a list. Its writer dies once `fatal_at` have been written."""

    def __init__(self):
        self.records, self.fatal_at = [], None

    def send(self, messages):
        for _, key, value in messages:
            if len(self.records) == self.fatal_at:
                raise SystemExit
            assert len(key) + len(value or b"") <= ROOM
            self.records.append(SimpleNamespace(key=key, value=value, offset=0, timestamp=time.time() * 1000))

    def write(self, change, stop=None):
        write_change(self.send, change, ROOM, stop or threading.Event())

    def compact(self):
        latest = {record.key: record for record in self.records}
        self.records = [record for record in self.records if latest[record.key] is record and record.value is not None]

    def states(self, reader=None):
        """What a reader has in force after each record."""
        reader, in_force = reader or ChangeReader(), {}
        for record in self.records:
            in_force = {key: update for key, update in (in_force | reader.read(record)).items() if update}
            yield in_force

    def settle(self):
        *_, in_force = self.states(reader := ChangeReader())
        settle_leftovers(self.send, reader, in_force)


OLD, NEW = entities("Old"), entities("New", 8)
CHANGE = NEW | {"entity:e0": None}
AFTER = {key: update for key, update in CHANGE.items() if update}


def killed_after(written):
    topic = Topic()
    topic.write(OLD)
    topic.compact()
    topic.fatal_at = len(topic.records) + written
    with pytest.raises(SystemExit):
        topic.write(CHANGE)
    topic.fatal_at = None
    return topic


def records_of_the_change():
    topic = Topic()
    topic.write(CHANGE)
    return len(topic.records)


@pytest.mark.parametrize("written", range(records_of_the_change()))
def test_a_writer_killed_at_any_record_leaves_all_or_none_even_after_compaction(written):
    topic = killed_after(written)
    *states, last = list(topic.states())[len(OLD) - 1 :]
    assert all(state in (OLD, AFTER) for state in [*states, last])
    topic.compact()
    assert list(topic.states())[-1] == last

    topic.settle()
    topic.write({"entity:e1": None})
    topic.compact()
    assert list(topic.states())[-1] == {key: update for key, update in last.items() if key != "entity:e1"}


def test_a_finished_change_leaves_only_messages_of_format_1():
    topic = Topic()
    topic.write(NEW)
    topic.compact()
    assert [(record.key.decode(), record.value) for record in topic.records] == [
        (key, msgspec.json.encode(update)) for key, update in NEW.items()
    ]


def test_abandoned_parts_are_deleted_after_a_day():
    topic = killed_after(1)
    topic.settle()
    topic.compact()
    assert len(topic.records) == len(OLD) + 1
    topic.records[-1].timestamp -= (ABANDONED_SECONDS + 1) * 1000
    topic.settle()
    topic.compact()
    assert len(topic.records) == len(OLD)


def test_a_stopped_change_says_so_and_leaves_nothing():
    topic, stop = Topic(), threading.Event()

    def send_and_stop(messages):
        topic.send(messages)
        stop.set()

    with pytest.raises(VinculumError, match="interrupted; nothing was changed"):
        write_change(send_and_stop, NEW, ROOM, stop)
    assert topic.records and not any(topic.states())
    topic.compact()
    assert topic.records == []


def test_an_update_too_large_for_the_topic_refuses_the_whole_change():
    topic = Topic()
    with pytest.raises(VinculumError, match=r"'entity:big' has \d+ bytes"):
        topic.write(NEW | {"entity:big": OwnEntity("big", "Big", description="x" * ROOM)})
    assert topic.records == []


def test_a_later_format_is_skipped_by_name(caplog):
    value = b'{"format": 4, "action": "pin", "alias": "a", "entity": "b"}'
    assert ChangeReader().read(SimpleNamespace(key=b"pin:a", value=value, offset=4)) == {}
    assert "skipped update 4: it has format 4" in caplog.text


@pytest.mark.kafka
def test_sigterm_during_kb_add_leaves_all_or_none_and_says_which(client, tmp_path):
    rows, file = 20_000, tmp_path / "many.csv"
    file.write_text("id,name,description\n" + "".join(f"e{n},Name {n},{'word ' * 30}\n" for n in range(rows)))
    with closing(open_consumer(client.cluster, "kb-updates")) as watcher:
        assign_all(watcher, client.cluster.topic("kb-updates"))
        with start_vinculum(client.cluster, "kb", "add", file) as adding:
            wait_for(lambda: watcher.poll(1000), "the first message", every=0)
            adding.terminate()
            said = adding.stderr.read().decode()
    outcome = (len(current_updates(client.cluster)), adding.returncode, "nothing was changed" in said)
    assert outcome in [(0, 1, True), (rows, 0, False)]


@pytest.mark.kafka
def test_updates_of_an_aborted_transaction_are_ignored(client):
    cluster, knowledge = client.cluster, open_knowledge()
    writer = open_producer(cluster, transactional_id=cluster.topic("writer"))
    with closing(writer), UpdateFollower(cluster, knowledge):
        writer.init_transactions()
        for name in "abc":
            update = OwnEntity(name, name)
            writer.begin_transaction()
            writer.send(cluster.topic("kb-updates"), msgspec.json.encode(update), update.key.encode()).get()
            (writer.commit_transaction if name == "b" else writer.abort_transaction)()
        wait_for(lambda: knowledge.entity("entity:b"), "the committed update")
    late = open_knowledge()
    with UpdateFollower(cluster, late):
        for each in (knowledge, late):
            assert [name for name in "abc" if each.entity(f"entity:{name}")] == ["b"]
    assert list(current_updates(cluster)) == ["entity:b"]


@pytest.mark.kafka
def test_a_follower_fails_rather_than_keep_the_updates_of_a_deleted_topic(client):
    client.add(NEW.values())
    with UpdateFollower(client.cluster, open_knowledge()) as follower:
        make_again(client.cluster, "kb-updates")
        failure = wait_for(lambda: follower.failure, "the failure")
    assert isinstance(failure, ClusterError) and "was made again" in str(failure)


@pytest.mark.kafka
def test_kb_add_refuses_a_pin_to_a_name_that_matches_nothing(client, tmp_path):
    client.add([OwnEntity("live", "Live Entity")])
    file = tmp_path / "own.jsonl"
    pins = {"One": "live", "Two": "zd-1", "Heiress": "Pariss Hilton"}
    rows = [{"action": "pin", "name": alias, "entity": entity} for alias, entity in pins.items()]
    file.write_text("\n".join(map(json.dumps, [*rows, {"id": "zd-1", "name": "Zorblat"}])))
    refused = run_vinculum(client.cluster, "kb", "add", file)
    assert refused.returncode == 1 and refused.stderr.count("matches no entity") == 1
    assert "the pin of 'Heiress': 'Pariss Hilton' matches no entity; did you mean 'Paris Hilton'" in refused.stderr
    assert len(read_topic(client.cluster, "kb-updates")) == 1
    assert run_vinculum(client.cluster, "kb", "add", file, "--allow-unknown").stdout == "Added 4.\n"
