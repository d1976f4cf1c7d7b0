"""`kb follow` beside running workers, and `watch --follow-wikipedia`, as a user runs them."""

import json
import sys
from contextlib import ExitStack, closing
from itertools import count
from types import SimpleNamespace

import msgspec
import pytest
import requests

from benchmarks.local_cluster import PATIENCE_SECONDS, Pipeline, Process, free_port, read_topic, wait_for
from tests.feeds.feed_server import Publisher, rss
from tests.kafka_fixtures import run_vinculum
from tests.small_kb import build_small_kb
from tests.wikipedia.rig import ARTICLE, NAME, STORY, dated
from tests.wikipedia.server import CONTACT
from tests.wikipedia.wiki import DAY
from vinculum.archive import Archive
from vinculum.cli.wikipedia_options import plan_from
from vinculum.errors import VinculumError
from vinculum.kb.followed.blocks import BLOCK_FORMAT, Block, Progress
from vinculum.kb.followed.pages import Article
from vinculum.kb.knowledge import Knowledge
from vinculum.kb.snapshot import Snapshot
from vinculum.streaming import Client
from vinculum.streaming.update_format import ChangeReader
from vinculum.wikipedia.topic_store import TopicStore


@pytest.fixture
def run(server, todays_kb, tmp_path):
    """Runs a command against the local server until the test ends."""
    variables = server.variables | {"VINCULUM_WIKIPEDIA_WAIT": "0.5", "VINCULUM_KB": str(todays_kb)}
    with ExitStack() as stack:

        def started(*arguments, **more):
            command = [sys.executable, "-m", "vinculum", *map(str, arguments)]
            process = Process(command, variables | more, tmp_path / f"{arguments[0]}.log")
            stack.callback(process.kill)
            return process

        yield started


def follow_a_life(wiki, server, link):
    """`link` sends STORY, and gives its event."""

    def wait_until_linked_to(*expected):
        wait_for(lambda: [(each.entity_id, each.title) for each in link().entities] == [expected], expected, 0.3)

    wait_until_linked_to(None, None)
    server.faults += [429, "maxlag"]
    wiki.create(NAME, ARTICLE, "Q900")
    wait_until_linked_to("Q900", NAME)
    wiki.move(NAME, "Zorblat Robotics")
    wait_until_linked_to("Q900", "Zorblat Robotics")
    yield
    wiki.delete("Zorblat Robotics")
    wait_until_linked_to(None, None)


@pytest.mark.kafka
def test_running_workers_follow_an_article_through_a_move_and_a_deletion(
    run, wiki, server, cluster, todays_kb, tmp_path
):
    with Pipeline(cluster, todays_kb, tmp_path, partitions=1) as pipeline, Client(cluster) as client:
        follower = run("kb", "follow", f"--metrics-port={(port := free_port())}", **cluster.to_env())
        pipeline.start()
        events = client.events(idle_timeout=PATIENCE_SECONDS)
        follower.wait_for_output("up to")

        for _ in follow_a_life(wiki, server, lambda: client.send([STORY]) and next(events)):
            assert "vinculum_wikipedia_gap_seconds 0.0" in requests.get(f"http://127.0.0.1:{port}/metrics").text
            # Commands that check names know the article, and those for the user's own updates leave it out.
            pin = tmp_path / "pin.jsonl"
            pin.write_text(json.dumps({"action": "pin", "alias": "ZR", "entity": "Zorblat Robotics"}))
            assert run_vinculum(cluster, "kb", "add", pin, "--kb", todays_kb).stdout == "Added 1.\n"
            assert len(run_vinculum(cluster, "kb", "updates").stdout.splitlines()) == 1
            follower.kill()
            follower.launch()

        with closing(TopicStore(cluster)) as store:
            assert store.all_link_with(Snapshot(todays_kb).manifest.id) and not store.all_link_with("newer")
        assert follower.stop() == 0


def test_watch_follows_an_article_through_a_move_and_a_deletion(run, wiki, server, tmp_path):
    numbers, db = count(), tmp_path / "archive.sqlite"
    with closing(Publisher()) as publisher, Archive(db) as archive:

        def link():
            story = f"urn:story:{next(numbers)}"
            publisher.pages["/feed"] = rss((story, STORY))
            return wait_for(lambda: archive.story(story), story).event

        publisher.pages["/feed"] = rss()
        options = ["--follow-wikipedia", "--no-web", "--interval=1", f"--db={db}", f"--state={tmp_path / 'feeds'}"]
        watch = run("watch", publisher.url("/feed"), *options)
        watch.wait_for_output("up to")
        list(follow_a_life(wiki, server, link))
        assert watch.stop() == 0 and "Traceback" not in watch.output()


@pytest.mark.kafka
def test_once_catches_up_and_fails_on_a_gap(idle_pipeline, wiki, server, tmp_path):
    wiki.ahead = -33 * DAY
    wiki.create(NAME, ARTICLE)
    wiki.ahead = 0
    arguments = ["kb", "follow", "--once", "--kb", build_small_kb(tmp_path, dated(35))]
    result = run_vinculum(idle_pipeline.cluster, *arguments, **server.variables)
    assert result.returncode == 1 and result.stderr.count("ALARM") == 1
    assert [record.key for record in read_topic(idle_pipeline.cluster, "kb-updates")].count(b"wikipedia:0") == 1
    assert not server.connections


@pytest.mark.kafka
def test_a_follower_gives_way_to_a_later_one(idle_pipeline):
    with closing(TopicStore(idle_pipeline.cluster)) as first, closing(TopicStore(idle_pipeline.cluster)) as second:
        for writer, store in (("first", first), ("second", second)):
            store.load()
            store.save(Progress(BLOCK_FORMAT, 0, 0, [], None, writer))
        second.write({0: None})
        with pytest.raises(VinculumError, match="has taken over"):
            first.write({0: None})


@pytest.mark.parametrize(
    ("contact", "since", "api", "message"),
    [
        (" ", None, None, "set VINCULUM_CONTACT"),
        (CONTACT, None, "api.php", "'api.php' is not an http or https address"),
        (CONTACT, None, "ftp://127.0.0.1/api.php", "is not an http or https address"),
        (CONTACT, "2999-01-01", None, "must be a time in the past"),
        (CONTACT, "yesterweek", None, "is not a time"),
    ],
)
def test_a_bad_setting_is_named(server, monkeypatch, contact, since, api, message):
    monkeypatch.setenv("VINCULUM_CONTACT", contact)
    with pytest.raises(VinculumError, match=message):
        plan_from(since, 600, api or server.api, server.stream)


@pytest.mark.parametrize("damage", [{"pages": b"not compressed"}, {"terms": b"odd"}, {"number": -1}])
def test_a_damaged_block_is_skipped(small_snapshot, damage, caplog):
    knowledge = Knowledge(Snapshot(small_snapshot))
    reader = ChangeReader(knowledge.put_pages)
    for number, (title, changes) in enumerate([("Lost", damage), ("Kept", {})]):
        block = msgspec.to_builtins(Block.of(number, [Article(title, 1, number, None, "")])) | changes
        assert reader.read(SimpleNamespace(key=b"wikipedia:0", value=msgspec.json.encode(block), offset=number)) == {}
    assert knowledge.entity("Kept") and not knowledge.entity("Lost") and "skipped" in caplog.text
