import pytest
from msgspec.structs import replace

from tests.archive.stories import rows, story
from vinculum.errors import DocumentError
from vinculum.records import Facts

STEEL = Facts("steel\0maker", ("NOR.OL", "NRVK"), "Norvik Group", "Q1", "Norway", "Q20")
OSLO = Facts("capital", latitude=59.91333, longitude=10.73889)


def told(key, marked, facts):
    return replace(story(key, marked), facts=facts)


def test_facts_are_stored_once_for_each_entity_and_tickers_one_a_row(archive):
    facts = {"Norvik Steel": STEEL, "Oslo": OSLO}
    archive.store([told(1, "[Norvik Steel] left [Oslo] for [Lima].", facts), told(2, "[Oslo] is cold.", facts)])
    assert rows(archive, "SELECT * FROM entity_facts ORDER BY 1") == [
        ("Norvik Steel", "steel\ufffdmaker", "NOR.OL NRVK", "Norvik Group", "Q1", "Norway", "Q20", *[None] * 5),
        ("Oslo", "capital", *[None] * 5, 59.91333, 10.73889, None, None, None),
    ]
    assert rows(archive, "SELECT * FROM entity_tickers ORDER BY 1") == [
        ("NOR.OL", "Norvik Steel"),
        ("NRVK", "Norvik Steel"),
    ]
    assert archive.story(1).event.facts == facts


def test_newer_facts_replace_older_ones_and_an_event_with_none_leaves_them(archive):
    archive.store([told(1, "[Norvik Steel] rose.", {"Norvik Steel": STEEL})])
    newer = {"Norvik Steel": Facts(tickers=("NVS",))}
    assert archive.store([told(1, "[Norvik Steel] rose.", newer)]) == {"refreshed": 1}
    assert archive.store([story(1, "[Norvik Steel] rose."), story(2, "[Norvik Steel] fell.")])["unchanged"] == 1
    assert rows(archive, "SELECT tickers, parent FROM entity_facts") == [("NVS", None)]
    assert rows(archive, "SELECT ticker FROM entity_tickers") == [("NVS",)]


def test_facts_go_with_their_entitys_last_story(archive):
    archive.store([told(1, "[Norvik Steel] left [Oslo].", {"Norvik Steel": STEEL, "Oslo": OSLO}), story(2, "[Oslo]")])
    archive.forget(1)
    assert rows(archive, "SELECT entity_id FROM entity_facts") == [("Oslo",)]
    assert rows(archive, "SELECT * FROM entity_tickers") == []


def test_a_year_that_no_database_could_hold_is_refused(archive):
    with pytest.raises(DocumentError, match="year of birth or death"):
        archive.store([told(1, "[Ada Quill]", {"Ada Quill": Facts(born=2**40)})])
