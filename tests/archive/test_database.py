import gzip
import re
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from msgspec.structs import replace

from tests.archive.stories import WIRE, check_counts, ids, rows, story
from vinculum.archive import Archive, ArchiveError
from vinculum.records import Facts

DOCS = Path(__file__).parents[2] / "docs"


def test_a_new_file_is_its_owners_alone(tmp_path):
    with Archive(tmp_path / "a b?#%" / "news.sqlite") as archive:
        archive.store([story(1, "[Oslo]")])
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "a b?#%").iterdir()}
    assert modes == {"news.sqlite": 0o600, "news.sqlite-wal": 0o600, "news.sqlite-shm": 0o600}


def test_a_reader_makes_no_archive(db, tmp_path):
    with pytest.raises(ArchiveError, match="there is no archive at"):
        Archive(db, create=False)
    assert list(tmp_path.iterdir()) == []


def test_another_file_is_left_as_it_was(tmp_path):
    (tmp_path / "notes.csv").write_text("id,text\n" * 50)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE clients (name)")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for name, cause in (("notes.csv", "not a database"), ("other.db", "has a table 'clients'"), ("", "is a folder")):
        with pytest.raises(ArchiveError, match=cause):
            Archive(tmp_path / name)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_later_format_is_refused(archive, db):
    with archive.database.writing() as connection:
        connection.exec_driver_sql("UPDATE vinculum_archive SET format = 4")
    with pytest.raises(ArchiveError, match="an archive of format 4; this release reads up to 3"):
        Archive(db)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@/news?host={folder}",
        "postgres://ann@/news?host={folder}&password=hunter2",
        "postgresql://ann:a@hunter2@/news?host={folder}",
        "postgresql://ann:hunter2/news?host={folder}",
        "mysql://ann:hunter2@/news",
    ],
)
def test_an_error_is_one_line_with_no_password(tmp_path, url):
    with pytest.raises(ArchiveError) as failure:
        Archive(url.format(folder=tmp_path))
    assert not re.search("hunter2|\n", str(failure.value))


def restore(db, version):
    """An archive as this format was released. Never make these files again."""
    folder = Path(__file__).parent / f"format-{version}"
    if "://" in db:
        with psycopg.connect(db) as connection:
            connection.execute((folder / "postgresql.sql").read_text(encoding="utf-8"))
    else:
        Path(db).write_bytes(gzip.decompress((folder / "archive.sqlite.gz").read_bytes()))


@pytest.fixture
def released(db):
    restore(db, 1)
    with Archive(db, create=False) as archive:
        yield archive


def test_format_1_opens_whole_and_takes_more(released):
    assert ids(released.search()) == [7, "copy", "wire"]
    assert [event.text for event in released.earlier_versions(7)] == ["Snow in Oslo"]
    assert ids(released.search('"sao paulo" US', entity="Zorvex", type="location", source="market notes")) == [7]
    assert released.trends("week", until="2024-05-15").known[0].stories == 2
    again = [
        story("gone", "Forgotten", at=1_000),
        story(7, "Snow in [Oslo]", at=1_000),
        story("third", f"Strike\n{WIRE}"),
    ]
    assert released.store(again) == {"forgotten": 1, "older": 1, "new": 1}
    assert ids(released.copies(released.story("third"))) == ["wire", "copy"]
    assert released.forget("wire", 7) == ["wire", 7]
    check_counts(released)


def test_format_2_keeps_its_identity_and_alerts_and_takes_facts(db):
    restore(db, 2)
    with Archive(db, create=False) as archive:
        assert ids(archive.search()) == ["alerted", 7, "copy", "wire"]
        assert rows(archive, "SELECT count(*) FROM vinculum_identity") == [(1,)]
        assert rows(archive, "SELECT entity_id, story_id FROM alerts") == [("Quito", "alerted")]
        archive.store([replace(story("new", "[Quito]"), facts={"Quito": Facts("capital")})])
        assert rows(archive, "SELECT entity_id, description FROM entity_facts") == [("Quito", "capital")]
        check_counts(archive)


def test_the_documented_queries(released):
    listed = story("listed", "[Norvik Steel] fell.", title="Shares")
    released.store([replace(listed, facts={"Norvik Steel": Facts(tickers=("NRVK",), country="Norway")})])
    queries = re.findall(r"```sql\n(.*?)```", (DOCS / "archive-schema.md").read_text(encoding="utf-8"), re.DOTALL)
    assert [rows(released, query) for query in queries] == [
        [("Norvik Steel", 2), ("Oslo", 2), ("Ada Quill", 1), ("Lima", 1)],
        [
            ("Market Notes", "Rain in Oslo and São Paulo, said Zorvex of the U.S."),
            ("Harbour Wire", "Steel workers walk out"),
        ],
        [("Zorvex", "/location", 1)],
        [("Steel workers walk out", 2)],
        [("7", "Snow in Oslo", "Rain in Oslo and São Paulo, said Zorvex of the U.S.")],
        [("Shares",), ("Steel workers walk out",)],
    ]
