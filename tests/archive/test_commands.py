"""The commands that need no broker, as a user runs them."""

import csv
import json
import subprocess
import sys

import duckdb
import msgspec
import pytest

from tests.archive.stories import WIRE, ids, story
from vinculum import Document, Linker
from vinculum.archive import Archive
from vinculum.kb.starter import open_starter


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "news.sqlite")


@pytest.fixture
def vinculum(db, monkeypatch):
    monkeypatch.delenv("VINCULUM_KB", raising=False)

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "vinculum", *map(str, arguments), "--db", db]
        result = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert result.returncode == status, result.stderr
        return result

    return run


def test_files_with_no_ids_are_linked_into_the_archive_once(vinculum, db, tmp_path):
    for name, text in (("a", "Angela Merkel spoke."), ("b", "It rained in Cairo."), ("a", "Angela Merkel spoke.")):
        (tmp_path / f"{name}.csv").write_text(f"text\n{text}\n")
        result = vinculum("link", "--input", tmp_path / f"{name}.csv")
    assert (result.stdout, result.stderr.splitlines()[-1]) == ("", "Archived: 1 unchanged.")
    assert [json.loads(line)["text"] for line in vinculum("search").stdout.splitlines()] == [
        "It rained in Cairo.",
        "Angela Merkel spoke.",
    ]


def test_search_and_trends_in_each_format(vinculum, archive, db, tmp_path):
    archive.store([story("w", f"Strike\x1b\n{WIRE}", hours_ago=2, source="Wire"), story(7, "[Oslo] [?Zorvex]")])
    table = vinculum("search", "walked", "out", "--entity", "oslo", "--since", "3h", "--format", "table").stdout
    assert [line.split()[2:] for line in table.splitlines()[1:]] == [["Wire", "Strike", "w"]]
    vinculum("search", "--output", tmp_path / "found.parquet")
    assert duckdb.read_parquet(str(tmp_path / "found.parquet")).select("id").fetchall() == [("7",), ("w",)]
    vinculum("trends", "--window", "hour", "--output", tmp_path / "rising.csv")
    with (tmp_path / "rising.csv").open(encoding="utf-8-sig") as file:
        assert [(row["title"], row["stories"]) for row in csv.DictReader(file)] == [("Zorvex", "1")]
    assert json.loads(vinculum("trends", "--entity", "Zorvex").stdout)["title"] == "Oslo"
    assert "did you mean 'Oslo'" in vinculum("search", "--entity", "Osloo").stderr
    assert "would overwrite it" in vinculum("search", "--format", "csv", "--output", db, status=1).stderr


def test_forget_names_the_ids_that_it_lacks(vinculum, archive):
    archive.store([story(7, "One"), story("b", "Two")])
    assert vinculum("forget", 7, "c", status=1).stderr == "Removed 1 story.\nvinculum: the archive has no story 'c'\n"
    assert ids(archive.search()) == ["b"]


def test_a_missing_archive_is_one_line(vinculum, db):
    assert vinculum("search", status=1).stderr.startswith(f"vinculum: there is no archive at {db};")


def test_relink_reports_what_changed_and_touches_nothing_else(vinculum, db, tmp_path):
    (tmp_path / "own.csv").write_text("id,name,type\nc-7,Quorvex,company\n")
    documents = [
        Document("Shares in Quorvex rose.", "a", meta={"published": "2024-05-14"}),
        Document("Angela Merkel met Quorvex.", "spans", [(0, 13)]),
        Document("It rained in Cairo.", "other"),
    ]
    with Archive(db) as archive:
        archive.store(Linker(open_starter().folder).link_many(documents))
        before = {it.event.id: it for it in archive.search()}
        arguments = ["relink", "--entities", tmp_path / "own.csv", "--name", "Quorvex"]
        assert vinculum(*arguments, "--dry-run").stderr.endswith("Linked 2 stories again; 1 would change.\n")
        assert ids(archive.search(entity="c-7")) == []
        report = json.loads(vinculum(*arguments).stdout)
        assert (report["id"], [change["after_id"] for change in report["changes"]]) == ("a", ["c-7"])
        [after] = archive.search(entity="c-7")
        assert (after.number, after.versions, after.event.meta) == (before["a"].number, 1, documents[0].meta)
        assert [archive.story(key) for key in ("spans", "other")] == [before["spans"], before["other"]]


def test_relink_leaves_a_story_that_links_an_article_newer_than_its_snapshot(vinculum, archive):
    known, followed = Linker().link_many(
        [{"id": "known", "text": "Boeing grew."}, {"id": "new", "text": "Norvik grew too."}]
    )
    followed.entities = [msgspec.structs.replace(known.entities[0], entity_id="Norvik", title="Norvik", qid=None)]
    archive.store([known, followed])
    said = vinculum("relink").stderr
    assert "Left 1 with articles newer" in said and "Linked 1 story" in said
    assert ids(archive.search(entity="Norvik")) == ["new"]


def test_relink_does_not_fall_back_on_the_starter_unasked(vinculum, archive):
    archive.store([story("a", "[Norvik Steel] grew.")])
    assert "give --kb" in vinculum("relink", status=1).stderr
    assert ids(archive.search(entity="Norvik Steel")) == ["a"]
