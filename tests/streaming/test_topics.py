"""Making topics, putting them right, and what happens when one is made again."""

import json
import random
import signal
from dataclasses import replace

import pytest
from kafka.errors import PolicyViolationError

from benchmarks.local_cluster import PATIENCE_SECONDS, delete_topic, read_topic, set_topic, wait_for
from tests.kafka_fixtures import run_vinculum
from tests.streaming.messages import ids_on, letters, put
from vinculum.streaming import Client, ClusterError
from vinculum.streaming.connections import open_admin
from vinculum.streaming.dead_letters import DeadLetters
from vinculum.streaming.limits import require_lasting_updates, topic_limits
from vinculum.streaming.status import pipeline_status
from vinculum.streaming.topic_settings import topic_settings
from vinculum.streaming.topics import TopicMaker, create_topics

pytestmark = pytest.mark.kafka


def settings_of(cluster, topic):
    with open_admin(cluster) as admin:
        return topic_settings(admin, cluster.topic(topic))


def partitions_of(cluster, topic):
    with open_admin(cluster) as admin:
        return len(admin.describe_topics([cluster.topic(topic)])[0]["partitions"])


def make_with_defaults(cluster, *topics):
    with open_admin(cluster) as admin:
        admin.create_topics([cluster.topic(topic) for topic in topics], wait_for_metadata=True)


def test_topics_that_the_broker_made_with_its_defaults_are_put_right(cluster):
    make_with_defaults(cluster, "kb-updates")
    with pytest.raises(ClusterError, match=r"needs cleanup\.policy=compact"):
        require_lasting_updates(cluster)
    assert len(create_topics(cluster, partitions=4).created) == 7
    assert settings_of(cluster, "linked").items() >= {"compression.type": "zstd", "retention.ms": "604800000"}.items()
    require_lasting_updates(cluster)

    delete_topic(cluster, "raw-docs")
    delete_topic(cluster, "typed")
    make_with_defaults(cluster, "raw-docs")
    said = run_vinculum(cluster, "topics")
    assert said.stdout == f"Created {cluster.topic('typed')}.\n"
    assert f"gave {cluster.topic('raw-docs')} 4 partitions" in said.stderr and "characters" not in said.stderr
    wait_for(lambda: partitions_of(cluster, "raw-docs") == partitions_of(cluster, "typed") == 4, "the partitions")
    wanted = {"max.message.bytes": "33554432", "message.timestamp.type": "LogAppendTime"}
    assert settings_of(cluster, "raw-docs").items() >= wanted.items()
    assert create_topics(cluster).notes == []


@pytest.mark.parametrize("setting", [{"max.message.bytes": "1000"}, {"cleanup.policy": "compact"}])
def test_a_worker_refuses_a_topic_that_would_lose_documents(cluster, setting):
    create_topics(cluster, partitions=1)
    set_topic(cluster, "coref", setting)
    failed = run_vinculum(cluster, "worker", "coref")
    assert failed.returncode == 1 and f"needs {next(iter(setting))}=" in failed.stderr


class Policed:
    """An admin client behind a policy like Confluent Cloud's: no codec of a topic's own, and 8 MiB at most."""

    def __init__(self, admin):
        self._admin = admin

    def __getattr__(self, name):
        return getattr(self._admin, name)

    def create_topics(self, topics, **options):
        [configs] = [request["configs"] for request in topics.values()]
        if "compression.type" in configs or int(configs.get("max.message.bytes", 0)) > 8 * 2**20:
            return {"topics": [{"error_code": PolicyViolationError.errno, "error_message": "not on this plan"}]}
        return self._admin.create_topics(topics, **options)


def test_topics_get_the_settings_that_a_policy_allows(cluster):
    with open_admin(cluster) as admin:
        outcome = TopicMaker(Policed(admin), cluster).make_all(partitions=1)
    assert len(outcome.created) == 8
    assert [note.split()[2] for note in outcome.notes] == [
        "compression.type=zstd",
        "max.message.bytes=33554432",
        "max.message.bytes=50331648",
    ]
    assert all(note.endswith("PolicyViolationError: not on this plan") for note in outcome.notes)
    kept = {"max.message.bytes": "8388608", "compression.type": "producer", "cleanup.policy": "compact"}
    assert settings_of(cluster, "kb-updates").items() >= kept.items()


def test_every_codec_is_learned_written_and_read(idle_pipeline):
    cluster, codecs = idle_pipeline.cluster, {"gzip": "gzip", "snappy": "snappy", "lz4": "lz4", "uncompressed": None}
    set_topic(cluster, "mentions", {"compression.type": "producer"})
    for setting, codec in codecs.items():
        set_topic(cluster, "raw-docs", {"compression.type": setting})
        assert topic_limits(cluster, "raw-docs")["raw-docs"].codec == codec
        with Client(cluster) as client:
            client.send([{"id": setting, "text": "Cairo " * 50}])
    idle_pipeline.environment |= replace(cluster, compression="snappy").to_env()
    idle_pipeline.start(["mentions"]).drain(["mentions"])
    assert sorted(ids_on(cluster, "mentions")) == sorted(ids_on(cluster, "raw-docs")) == sorted(codecs)


def test_the_broker_judges_a_large_result_and_one_that_it_refuses_can_be_replayed(idle_pipeline):
    """Both documents have 1.6 MB, and only one compresses. The limit falls while the worker runs."""
    cluster, chance = idle_pipeline.cluster, random.Random(0)
    noise = "".join(chr(chance.randrange(0x10000, 0x110000)) for _ in range(400_000))
    set_topic(cluster, "dead-letters", {"max.message.bytes": "1048588"})
    [worker] = idle_pipeline.start(["mentions"]).all_workers()
    set_topic(cluster, "mentions", {"max.message.bytes": "1048588"})
    texts = ["Cairo", noise[0] * len(noise), noise, "Cairo"]
    put(
        cluster, "raw-docs", *[{"id": "same key", "text": text, "meta": n, "spans": []} for n, text in enumerate(texts)]
    )
    idle_pipeline.drain(["mentions"])

    [letter] = letters(cluster)
    assert letter.reason.startswith("it outgrew the topic mentions") and "MessageSizeTooLargeError" in letter.reason
    set_topic(cluster, "mentions", {"max.message.bytes": "8000000"})
    assert DeadLetters(cluster).replay() == 1
    idle_pipeline.drain(["mentions"])
    stories = [json.loads(record.value) for record in read_topic(cluster, "mentions")]
    assert [story["meta"] for story in stories] == [0, 1, 3, 2] and stories[-1]["text"] == noise
    assert worker.process.poll() is None


def test_a_topic_made_again_behind_a_workers_back_is_read_from_its_start(idle_pipeline):
    """The new topic is already longer than the old one, so the old offset is valid in it, and wrong."""
    cluster = idle_pipeline.cluster
    put(cluster, "raw-docs", *[{"text": "old"}] * 5, b"bad")
    [worker] = idle_pipeline.start(["mentions"]).all_workers()
    idle_pipeline.drain(["mentions"])

    worker.process.send_signal(signal.SIGSTOP)
    delete_topic(cluster, "raw-docs")
    create_topics(cluster)
    put(cluster, "raw-docs", *[{"text": "new"}] * 5, b"bad", *[{"text": "new"}] * 5)
    worker.process.send_signal(signal.SIGCONT)
    assert worker.process.wait(PATIENCE_SECONDS) == 1
    assert f"topic {cluster.topic('raw-docs')} was deleted under this worker" in worker.output()

    worker.launch()
    idle_pipeline.drain(["mentions"])
    stories = [json.loads(record.value) for record in read_topic(cluster, "mentions")]
    assert sorted({story["id"]: story["text"] for story in stories}.values()) == ["new"] * 10 + ["old"] * 5
    assert len({json.dumps(story["origin"]) for story in stories}) == 15
    assert [letter.offset for letter in letters(cluster)] == [5, 5]
    assert pipeline_status(cluster, 0).remade() == [cluster.topic("raw-docs")]


def test_the_alarm_for_a_deleted_topic_outlasts_its_workers_for_a_day(idle_pipeline, monkeypatch):
    cluster = idle_pipeline.cluster

    def run_a_worker():
        [worker] = idle_pipeline.start(["types"]).all_workers()
        found_at = worker.metrics()["vinculum_topic_remade_time_seconds"]
        idle_pipeline.remove("types")
        return found_at

    assert run_a_worker() == 0 and not pipeline_status(cluster, 0).remade()
    delete_topic(cluster, "typed")
    create_topics(cluster)
    assert 0 < run_a_worker() == run_a_worker()
    assert f"topic {cluster.topic('typed')} was made again" in run_vinculum(cluster, "status").stderr
    monkeypatch.setattr("vinculum.streaming.checkpoints.ALARM_SECONDS", 0)
    assert not pipeline_status(cluster, 0).remade()
