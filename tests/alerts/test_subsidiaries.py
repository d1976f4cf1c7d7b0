"""A watched company's subsidiaries count for it, where only the knowledge base knows that they are."""

import pytest

from tests.alerts.test_alerting import alerts, arrive
from tests.small_kb import build_small_kb
from vinculum import Linker
from vinculum.alerts.wording import body_of
from vinculum.archive.watchlist import backfill, set_watchlist, watchlist_page
from vinculum.ingest.entity_files import read_updates

COMPANY = "/organization/company"
TABLES = {
    "entities": [
        ("title", "qid", "types", "weight", "parent"),
        ("Zephra Holdings", "Q1", COMPANY, 50, ""),
        ("Norvik Group Inc.", "Q2", COMPANY, 50, "Zephra Holdings"),
        ("Norvik Steel", "Q3", COMPANY, 50, "Norvik Group Inc."),
        ("Quorlex Labs", "Q4", COMPANY, 50, "Norvik Steel"),
        ("Tessaly Foods", "Q5", COMPANY, 50, "Orvane Foods"),
        ("Orvane Foods", "Q6", COMPANY, 50, "Tessaly Foods"),
    ],
    "aliases": [("alias", "title", "count"), ("Orvane", "Orvane Foods", 9)],
}
TEXT = "Quorlex Labs was fined on Monday, and Tessaly Foods reported a loss."


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    return build_small_kb(tmp_path_factory.mktemp("owners"), TABLES)


def linked(kb, folder, rows):
    (folder / "watchlist.csv").write_text(f"id,name,wikidata,parent\n{rows}\n")
    return Linker(kb=kb, entities=[folder / "watchlist.csv"]).link(TEXT)


@pytest.mark.parametrize(
    ("rows", "parents"),
    [
        ("w,Our client,Q2,", [["Q3", "w"], []]),
        ("w,Norvik Group,,", [["Q3", "w"], []]),
        ("w,Norvik Group,none,", [[], []]),
        ("w,Top,Q1,\nv,Middle,Q3,", [["v", "Q2", "w"], []]),
        ("w,Top,Q1,\nv,Middle,Q3,u\nu,Buyer,,", [["v", "u"], []]),
        ("w,Orvane,,", [[], ["w"]]),
        ("w,Tessaly,,", [[], []]),
        ("w,In a cycle,Q6,", [[], ["w"]]),
    ],
)
def test_parents_reach_as_far_as_the_users_rows(kb, tmp_path, rows, parents):
    assert [entity.parents for entity in linked(kb, tmp_path, rows).entities] == parents


def test_an_alert_names_the_subsidiary(kb, tmp_path, archive):
    event = linked(kb, tmp_path, "w,Our client,Q2,")
    set_watchlist(archive.database, read_updates(tmp_path / "watchlist.csv"))
    arrive(archive, event)
    [alert] = alerts(archive)
    assert (alert.entity["id"], alert.via, alert.via_title) == ("w", "Q4", "Quorlex Labs")
    assert "via Quorlex Labs" in body_of(alert)
    [hit] = watchlist_page(archive.database, "", 0, 9, 9).entities[0].hits
    assert (hit.via, hit.via_title) == ("Q4", "Quorlex Labs")


def test_a_backfill_finds_a_story_that_names_only_a_subsidiary(kb, tmp_path, archive):
    event = linked(kb, tmp_path, "w,Our client,Q2,")
    set_watchlist(archive.database, read_updates(tmp_path / "watchlist.csv"))
    archive.store([event])
    assert backfill(archive.database, 0) == 1
