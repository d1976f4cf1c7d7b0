"""Catching up, going on after a stop, gaps, and newer snapshots."""

import sqlite3
from contextlib import closing

import pytest

from tests.small_kb import TABLES, build_small_kb
from tests.wikipedia.rig import ARTICLE, NAME, dated
from tests.wikipedia.wiki import DAY
from vinculum.errors import VinculumError
from vinculum.kb.followed.blocks import PAGES_A_BLOCK
from vinculum.wikipedia.file_store import FileStore
from vinculum.wikipedia.metrics import registry_of

GAP = "vinculum_wikipedia_gap_seconds"


def create_days_ago(wiki, days, title, qid=None):
    wiki.ahead -= days * DAY
    wiki.create(title, ARTICLE, qid)
    wiki.ahead += days * DAY


def stored_titles(rig):
    return sorted(page.title for block in rig.store.load()[0].values() for page in block.open())


def test_it_catches_up_from_just_before_the_snapshots_date(start, wiki, tmp_path, caplog):
    for days in (26, 21, 12, 1):
        create_days_ago(wiki, days, f"Firm {days}")
    rig = start(build_small_kb(tmp_path, dated(20)))
    rig.follower.catch_up()
    assert stored_titles(rig) == ["Firm 1", "Firm 12", "Firm 21"] and "ALARM" not in caplog.text


def test_with_no_date_it_starts_a_week_ago_or_where_it_is_told(start, wiki, small_snapshot, caplog):
    for days in (20, 9, 6):
        create_days_ago(wiki, days, f"Firm {days}")
    (rig := start(small_snapshot)).follower.catch_up()
    assert stored_titles(rig) == ["Firm 6"] and "no date of Wikipedia" in caplog.text
    (rig := start(small_snapshot, since=wiki.now() - 10 * DAY)).follower.catch_up()
    assert stored_titles(rig) == ["Firm 6", "Firm 9"]


def test_it_goes_on_after_a_stop_with_what_was_waiting_and_what_came_meanwhile(start, wiki, server):
    rig = start()
    wiki.create("Early", ARTICLE)
    wiki.create(NAME, ARTICLE)
    wiki.move("Portland Timbers", "Cascadia United", redirect=False)
    rig.after(9)
    wiki.edit(NAME, ARTICLE + "More.")
    wiki.edit("Cascadia United", "{{Short description|Soccer club}}")
    rig.swept_after(5)
    assert stored_titles(rig) == ["Early"]
    wiki.create("Late", ARTICLE)
    server.requests.clear()

    rig = start()
    assert rig.meanings("Early") == ["Early"] and not server.requests
    rig.swept_after()
    assert rig.meanings("Late") == ["Late"] and rig.links() == [(NAME, NAME)]
    assert rig.known_as("Portland Timbers") == ("Portland Timbers", "Cascadia United")
    assert "Early" not in server.titles_read()


def test_a_failure_at_any_request_of_a_catch_up_loses_nothing(start, wiki, server, tmp_path):
    wiki.create(NAME, ARTICLE)
    start().swept_after()
    saved = (tmp_path / "pages.sqlite").read_bytes()
    wiki.move(NAME, "Zorblat Robotics", redirect=False)
    wiki.create(NAME.upper(), "#REDIRECT [[Zorblat Robotics]]")
    wiki.delete("Barack Obama")
    server.requests.clear()
    start().swept_after()
    for good_answers in range(len(server.requests)):
        (tmp_path / "pages.sqlite").write_bytes(saved)
        server.faults = [None] * good_answers + [404]
        with pytest.raises(VinculumError, match="HTTP 404"):
            start().follower.catch_up()
        (rig := start()).follower.catch_up()
        assert rig.known_as(NAME.upper()) == (NAME, "Zorblat Robotics") and rig.meanings("Obama") == []


def test_the_logs_bring_what_the_stream_lost(rig, wiki):
    wiki.loses_events = True
    wiki.create(NAME, ARTICLE)
    rig.after()
    assert rig.links() == [(NAME, None)]
    rig.swept_after(0)
    assert rig.links() == [(NAME, NAME)]


def test_many_pages_fill_blocks_and_each_is_changed_where_it_lies(start, wiki, monkeypatch):
    # At Wikipedia's pace, this many pages would take over a minute.
    monkeypatch.setattr("vinculum.wikipedia.api._REQUESTS_A_MINUTE", 10_000)
    rig = start()
    titles = [f"Firm {number} {'ü' * 90}" for number in range(PAGES_A_BLOCK + 2)]
    for title in titles:
        wiki.create(title, ARTICLE)
    rig.after()
    wiki.delete(titles[0])
    rig.after()
    assert stored_titles(rig) == sorted(titles) and len(rig.store.load()[0]) == 2
    assert [title for title in titles if not rig.meanings(title)] == titles[:1]


def test_a_gap_is_an_alarm_until_a_snapshot_covers_it(start, wiki, tmp_path, caplog):
    def alarms_of(rig):
        rig.follower.catch_up()
        said, days = caplog.text.count("ALARM"), registry_of(rig.follower.progress).get_sample_value(GAP) / DAY
        caplog.clear()
        return said, int(days)

    old = build_small_kb(tmp_path, dated(45))
    create_days_ago(wiki, 40, NAME)
    assert alarms_of(rig := start(old)) == (1, 15) and rig.links() == [(NAME, NAME)]
    assert alarms_of(start(old)) == (1, 15)
    assert alarms_of(start()) == (0, 0)


def test_a_newer_snapshot_retires_what_it_holds_and_an_older_one_brings_it_back(start, wiki, tmp_path):
    old = build_small_kb(tmp_path / "old", dated(25))
    wiki.ahead = -20 * DAY
    wiki.create(NAME, ARTICLE, "Q900")
    start(old).swept_after()
    wiki.ahead = -DAY
    wiki.create("Late", ARTICLE)
    start(old).swept_after()
    wiki.ahead = 0

    row = (NAME, "Q900", "/organization/company", "as the dump has it", "")
    rig = start(build_small_kb(tmp_path / "new", dated(10, TABLES | {"entities": [*TABLES["entities"], row]})))
    assert stored_titles(rig) == ["Late", NAME] and rig.knowledge.wikipedia.page(NAME) is None
    rig.follower.catch_up()
    assert stored_titles(rig) == ["Late"] and rig.knowledge.entity("Q900").description == "as the dump has it"

    (rig := start(old)).follower.catch_up()
    assert stored_titles(rig) == ["Late", NAME]


def test_a_newer_snapshot_retires_nothing_that_it_lacks_unless_wikipedia_agrees(start, wiki, tmp_path):
    wiki.ahead = -20 * DAY
    rig = start(build_small_kb(tmp_path, dated(25)))
    wiki.create(NAME, ARTICLE)
    wiki.create("ZD Robots", f"#REDIRECT [[{NAME}]]")
    wiki.create("Idle", "#REDIRECT [[An article that nothing knows]]")
    wiki.delete("Barack Obama")
    seattle = wiki.delete("Seattle")
    rig.swept_after()
    # It comes back in a way that no log shows.
    wiki.pages["Seattle"], wiki.ahead = seattle, 0

    (rig := start()).follower.catch_up()
    assert stored_titles(rig) == ["Barack Obama", "Seattle", "ZD Robots", NAME]
    assert list(map(rig.meanings, ["ZD Robots", "Obama", "Emerald City"])) == [[NAME], [], ["Seattle"]]


def test_a_file_that_cannot_be_used_is_named(rig, tmp_path):
    (tmp_path / "text").write_text("not a database, " * 20)
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE notes (text)")
    problems = {"pages.sqlite": "another process follows", "text": "is damaged", "other": "another program's"}
    for name, problem in problems.items():
        with pytest.raises(VinculumError, match=problem):
            FileStore(tmp_path / name, rig.linker)
