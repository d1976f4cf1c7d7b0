"""The stream's frames and the API's rules."""

import json
import threading
from contextlib import closing, suppress

import pytest
import requests

from benchmarks.local_cluster import wait_for
from tests.wikipedia.rig import ARTICLE, NAME
from tests.wikipedia.server import CONTACT
from tests.wikipedia.wiki import DAY, Page, event
from vinculum.errors import VinculumError
from vinculum.wikipedia.api import Api, UnreachableError
from vinculum.wikipedia.site import Site
from vinculum.wikipedia.stream import Stream, read_events


class Pauses(threading.Event):
    """A stop that notes how long it is waited for, and returns at once."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(round(timeout))
        return self.is_set()


@pytest.fixture
def site(server):
    return Site(server.api, server.stream, CONTACT)


@pytest.fixture
def pauses():
    return Pauses()


@pytest.fixture
def api(site, pauses):
    with closing(Api(site, pauses)) as opened:
        yield opened


def frame(title, ending="\n"):
    data = json.dumps(event("create", Page(1, title, "", 1, 0), 0), ensure_ascii=False)
    return f"event: message{ending}id: 1{ending}data: {data}{ending}{ending}".encode()


def titles(chunks):
    return [each.page.page_title for each in read_events(chunks)]


def test_frames_are_read_wherever_the_body_is_split_or_cut():
    first = b":ok\n\n" + frame("Łódź\u2028")
    body = first + frame("Two", "\r\n")
    for place in range(len(body)):
        assert titles([body[:place], body[place:]]) == ["Łódź\u2028", "Two"]
        assert titles([body[:place]]) == ["Łódź\u2028"] * (place >= len(first))


@pytest.mark.parametrize("data", [b"not JSON", b"[]", b'{"meta": {"dt": 7}}', b'{"wiki_id": "\xff"}', b"[" * 9999])
def test_a_bad_frame_costs_no_other(data, caplog):
    assert titles([frame("One") + b"data: %b\n\n" % data + frame("Two")]) == ["One", "Two"]
    assert "skipped a frame" in caplog.text


def test_a_cut_stream_is_joined_again_a_minute_before_its_last_event(site, wiki, server, pauses):
    heard = []
    stream = Stream(site, wiki.now() - 600, heard.append, pauses)
    wiki.create(NAME, ARTICLE)
    (thread := threading.Thread(target=stream.run)).start()
    wait_for(lambda: len(server.connections) >= 2, "a second connection")
    pauses.set()
    thread.join()
    assert {change.page for change in heard} == {NAME}
    assert server.connections[0] + 600 <= server.connections[1] + 0.001 <= stream.heard_until - 59.99


def test_a_stream_that_refuses_is_tried_ever_less_often(site, wiki, server, pauses, caplog):
    server.refuses = 503
    (thread := threading.Thread(target=Stream(site, wiki.now(), print, pauses).run)).start()
    wait_for(lambda: len(pauses.seconds) >= 9, "nine tries")
    pauses.set()
    thread.join()
    assert pauses.seconds[:9] == [1, 2, 4, 8, 16, 32, 64, 120, 120] and "stream: HTTP 503" in caplog.text


def test_a_stream_that_silently_starts_late_is_noticed(site, wiki, caplog):
    stream = Stream(site, wiki.now(), print, threading.Event())
    wiki.ahead = 8 * DAY
    with suppress(requests.RequestException):
        stream.listen()
    assert "stream skipped" in caplog.text


def test_the_parts_of_an_answer_are_merged(api, wiki, server):
    wanted = ["Seattle", "São Paulo", "United States", "Barack Obama", "Portland Timbers"]
    found = api.present([*wanted, "Nothing"])
    assert len(server.requests) == 3 and found.pop("Nothing").missing
    assert {title: (page.revisions[0].text, page.pageprops) for title, page in found.items()} == {
        title: (wiki.pages[title].text, wiki.pages[title].props) for title in wanted
    }


def test_a_famous_page_does_not_crowd_out_the_links_of_others(api, wiki, server):
    for number in range(100):
        wiki.hold(f"Page {number}", "[[Seattle]]" + "[[Barack Obama]]" * (number == 99))
    assert api.linking_pages(["Seattle", "Barack Obama"], 2) == {
        "Seattle": ["Page 0", "Page 1"],
        "Barack Obama": ["Page 99"],
    }
    assert len(server.requests) == 2


@pytest.mark.parametrize("fault", [429, 503, "maxlag"])
def test_it_waits_as_long_as_it_is_told(api, server, pauses, fault):
    server.faults, server.retry_after = [fault], 300
    assert api.present(["Seattle"])["Seattle"].revisions
    assert pauses.seconds == [0, pytest.approx(300, abs=30)]


def test_it_sends_fewer_than_two_hundred_requests_a_minute(api, pauses):
    for _ in range(199):
        api.present(["Nothing"])
    assert pauses.seconds[0] == 0 < pauses.seconds[-1]


@pytest.mark.parametrize(
    ("faults", "kind", "message"),
    [
        ([503] * 6, UnreachableError, "could not ask .*: HTTP 503"),
        ([403], VinculumError, "HTTP 403; VINCULUM_CONTACT"),
        ([b"<html>A login page</html>"], VinculumError, "does not answer as Wikipedia's API does"),
        ([b"{}"], VinculumError, "does not answer as Wikipedia's API does"),
        ([b'{"error": {"code": "badvalue", "info": "No."}}'], VinculumError, "answered 'badvalue': 'No.'"),
    ],
)
def test_a_lasting_failure_is_named(api, server, faults, kind, message):
    server.faults = list(faults)
    with pytest.raises(kind, match=message):
        api.present(["Seattle"])
