"""A server outlives its cluster's topics, and must not go on linking by the updates of one that is gone."""

import threading

import pytest

from benchmarks.local_cluster import PATIENCE_SECONDS, delete_topic, wait_for
from vinculum import Linker
from vinculum.kb.updates import OwnEntity
from vinculum.streaming import Client
from vinculum.streaming.topics import create_topics
from vinculum.streaming.topology import KB_UPDATES
from vinculum.web import watcher


@pytest.mark.kafka
def test_the_updates_of_a_deleted_topic_are_withdrawn(cluster, starter, archive, tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "CHECK_SECONDS", 0.2)
    (tmp_path / "ours.csv").write_text("id,name\nc-1,Brightmoor\n")
    linker, stop = Linker(starter, entities=tmp_path / "ours.csv"), threading.Event()

    def publish(*entities):
        create_topics(cluster, wait=PATIENCE_SECONDS)
        with Client(cluster) as client:
            client.add(entities)

    def linked():
        event = linker.link("Shares in Brightmoor, Quorvex, Zentrova and Halvik rose.")
        return {entity.text: entity.entity_id for entity in event.entities if entity.entity_id}

    publish(OwnEntity("c-1", "Quorvex"), OwnEntity("c-2", "Zentrova"))
    threading.Thread(target=watcher.Watcher(cluster, archive, linker).run, args=[stop], daemon=True).start()
    try:
        wait_for(lambda: "Zentrova" in linked(), "the first topic's updates")
        assert linked() == {"Quorvex": "c-1", "Zentrova": "c-2"}
        delete_topic(cluster, KB_UPDATES)
        publish(OwnEntity("c-3", "Halvik"))
        wait_for(lambda: "Halvik" in linked(), "the second topic's updates")
        assert linked() == {"Brightmoor": "c-1", "Halvik": "c-3"}
    finally:
        stop.set()
