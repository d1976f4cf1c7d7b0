import csv
import gzip
import re
from collections import Counter, defaultdict
from importlib.resources import files

import pytest

from vinculum.figer import TYPES
from vinculum.kb.knowledge import Knowledge
from vinculum.kb.starter import open_starter

COLUMNS = ["title", "qid", "types", "weight", "aliases", "related", "description", "ticker", "parent", "country"]
FOLDER = files("vinculum.kb.starter_tables")
TABLES = [path for path in FOLDER.iterdir() if path.name.startswith("entities-")]


def read_rows(lines):
    return csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)


def items(cell):
    return cell.split("|") if cell else []


def repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]


@pytest.fixture(scope="module")
def rows():
    return [row for table in TABLES for row in read_rows(table.read_text(encoding="utf-8").splitlines())]


@pytest.fixture(scope="module")
def reference_qids(shared):
    """Every title of the reference tables, with the ids that they give it."""
    qids = defaultdict(set)
    for table in shared.glob("kb*/entities*.tsv.gz"):
        with gzip.open(table, "rt", encoding="utf-8", newline="") as lines:
            for row in read_rows(lines):
                qids[row["title"]].update(filter(None, [row.get("qid")]))
    return dict(qids)


def test_every_table_has_the_same_columns_in_every_row():
    assert TABLES
    for table in TABLES:
        header, *lines = table.read_text(encoding="utf-8").splitlines()
        assert header.split("\t") == COLUMNS, table.name
        assert [line for line in lines if line.count("\t") != len(COLUMNS) - 1] == []


def test_there_are_at_least_12000_entities_and_none_twice(rows):
    assert repeated(row["title"] for row in rows) == []
    assert repeated(row["qid"] for row in rows if row["qid"]) == []
    assert len(rows) >= 12000


def test_titles_are_spelled_as_wikipedia_stores_them(rows):
    titles = [row["title"] for row in rows]
    assert [title for title in titles if not title or title[0].islower() or set(title) & set("_|#<>[]{}")] == []


def test_names_have_no_blanks_or_stray_spaces(rows):
    names = [name for row in rows for name in [row["title"], *items(row["aliases"])]]
    assert [name for name in names if not name or name != " ".join(name.split())] == []


def test_every_entity_has_figer_types(rows):
    assert [row["title"] for row in rows if not set(row["types"].split("|")) <= set(TYPES)] == []


def test_weights_run_from_1_to_100(rows):
    assert [row["title"] for row in rows if not 1 <= int(row["weight"]) <= 100] == []


def test_every_entity_has_a_description(rows):
    assert [row["title"] for row in rows if not row["description"]] == []


def test_related_titles_name_other_entities_of_the_starter(rows):
    titles = {row["title"] for row in rows}
    pairs = [(row["title"], related) for row in rows for related in items(row["related"])]
    assert pairs
    assert [(title, related) for title, related in pairs if related not in titles or related == title] == []


def test_tickers_are_well_formed_and_none_is_given_twice(rows):
    tickers = [row["ticker"] for row in rows if row["ticker"]]
    assert len(tickers) > 900
    assert [ticker for ticker in tickers if not re.fullmatch(r"[A-Z0-9&-]+(\.[A-Z]{1,2})?", ticker)] == []
    assert repeated(tickers) == []


def test_the_snapshot_has_every_rows_facts_with_their_ids(rows):
    knowledge = Knowledge(open_starter())
    for row in (row for row in rows if row["ticker"] or row["parent"] or row["country"]):
        facts = knowledge.entity(row["title"]).facts
        assert list(facts.tickers) == items(row["ticker"])
        assert (facts.parent or "", facts.country or "") == (row["parent"], row["country"])
        assert (bool(facts.parent_id), bool(facts.country_id)) == (bool(row["parent"]), bool(row["country"]))
        for ticker in facts.tickers:
            assert [each.key for each in knowledge.listed_as(ticker).candidates] == [row["title"]]


def test_each_former_title_resolves_to_todays():
    knowledge = Knowledge(open_starter())
    redirects = {
        row["source"]: row["title"] for row in read_rows((FOLDER / "redirects.tsv").read_text("utf-8").splitlines())
    }
    assert redirects
    assert {source: knowledge.entity(source).title for source in redirects} == redirects


@pytest.mark.shared
def test_every_qid_agrees_with_the_reference_tables(rows, reference_qids):
    """An id may stand there under a former title, but the tables give this one no other."""
    known = set().union(*reference_qids.values())
    qids = {row["title"]: row["qid"] for row in rows if row["qid"]}
    assert qids
    assert [title for title, qid in qids.items() if qid not in (reference_qids.get(title) or known)] == []


@pytest.mark.shared
def test_the_reference_tables_confirm_nearly_every_title(rows, reference_qids):
    assert sum(row["title"] in reference_qids for row in rows) / len(rows) >= 0.99
