"""Facts from tables to events, and tickers as names."""

import json

import pytest
from typer.testing import CliRunner

from tests.small_kb import build_small_kb, links
from vinculum import Linker
from vinculum.cli.kb import kb_app
from vinculum.errors import VinculumError
from vinculum.ingest.knowledge import open_knowledge
from vinculum.records import Facts
from vinculum.tickers import readings

COMPANY = "/organization/company"
TABLES = {
    "entities": [
        ("title", "qid", "types", "weight", "description", "ticker", "parent", "country", "latitude", "longitude"),
        ("Norvik Steel", "Q1", COMPANY, 50, "steelmaker", "NRVK|nv.ol", "Old Zephra", "Norway", "", ""),
        ("Zephra Holdings", "Q2", COMPANY, 50, "", "NV|ZPH-B", "Ada Quill", "Atlantis", "", ""),
        ("Quorlex Labs", "", COMPANY, 50, "", "ASX", "Quorlex Labs", "", "", ""),
        ("Ada Quill", "", "/person", 50, "", "", "", "", "", ""),
        ("Norway", "Q20", "/location/country", 50, "", "", "", "", 61, -8.5),
    ],
    "entities-more": [("title", "country", "born"), ("Norvik Steel", "Norway", ""), ("Ada Quill", "", -44)],
    "redirects": [("source", "title"), ("Old Zephra", "Zephra Holdings")],
}


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    return build_small_kb(tmp_path_factory.mktemp("facts"), TABLES)


@pytest.fixture(scope="module")
def linker(kb):
    return Linker(kb=kb)


def test_facts_name_other_entities_by_todays_title_and_their_id(kb):
    knowledge = open_knowledge(kb)
    assert [knowledge.entity(row[0]).facts for row in TABLES["entities"][1:]] == [
        Facts("", ("NRVK", "NV.OL"), "Zephra Holdings", "Q2", "Norway", "Q20"),
        Facts("", ("NV", "ZPH-B"), country="Atlantis"),
        Facts("", ("ASX",)),
        Facts(born=-44),
        Facts(latitude=61, longitude=-8.5),
    ]


def test_an_event_has_each_entitys_facts_once(linker):
    event = linker.link("Norvik Steel is based in Norway. Norvik Steel makes rails.")
    assert len(event.entities) == 3
    assert event.facts == {
        "Q1": Facts("steelmaker", ("NRVK", "NV.OL"), "Zephra Holdings", "Q2", "Norway", "Q20"),
        "Q20": Facts(latitude=61, longitude=-8.5),
    }


@pytest.mark.parametrize(
    ("text", "symbol", "title"),
    [
        ("Traders bought $NRVK on Monday.", "NRVK", "Norvik Steel"),
        ("Traders bought NV.OL on Monday.", "NV.OL", "Norvik Steel"),
        ("Traders bought NV.N on Monday.", "NV.N", "Zephra Holdings"),
        ("Traders bought NV.L on Monday.", "NV.L", None),
        ("Traders bought $ZPH.B on Monday.", "ZPH.B", "Zephra Holdings"),
        ("The holding company (NYSE: NV) rose.", "NV", "Zephra Holdings"),
        ("The miner (ASX: NV) rose.", "NV", None),
        ("The miner (ASX: NV) rose.", "ASX", None),
        ("Shares of NRVK fell 3% after the company cut its forecast.", "NRVK", "Norvik Steel"),
        ("Shares of NV fell 3% after the company cut its forecast.", "NV", None),
        ("The sheriff told NRVK that the road would stay closed.", "NRVK", None),
    ],
)
def test_a_ticker_means_its_company_on_its_own_exchange(linker, text, symbol, title):
    assert dict(links(linker.link(text))).get(symbol) == title


def test_reuters_spellings_are_read():
    assert [readings(text)[-1] for text in ("BRKb.N", "700.HK", "NESN.S")] == ["BRK-B", "0700.HK", "NESN.SW"]


def test_lookup_takes_a_ticker_and_prints_facts(kb):
    def printed(*words):
        return CliRunner().invoke(kb_app, ["lookup", *words, "--kb", str(kb)]).stdout

    assert "steelmaker · tickers NRVK NV.OL · parent Zephra Holdings · country Norway" in printed("NV.OL")
    row = json.loads(printed("Norvik Steel", "--json"))
    assert (row["description"], row["tickers"], row["parent_id"]) == ("steelmaker", ["NRVK", "NV.OL"], "Q2")


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("ticker", "NYSE: X", "'Acme' has the ticker 'NYSE: X'"),
        ("latitude", 91, "latitude: 91.0 is not a number from -90 to 90"),
        ("longitude", "nan", "longitude: nan is not"),
        ("born", "1950-02-01", "entities.tsv cannot be read.*1950-02-01"),
    ],
)
def test_a_bad_fact_is_named(tmp_path, column, value, message):
    with pytest.raises(VinculumError, match=message):
        build_small_kb(tmp_path, {"entities": [("title", column), ("Acme", value)]})
