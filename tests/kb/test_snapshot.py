import json
import random
import shutil
import subprocess
import sys

import pytest

from tests.small_kb import TABLES, build_small_kb
from vinculum import SnapshotError
from vinculum.ingest.knowledge import open_knowledge
from vinculum.kb import snapshot


@pytest.fixture
def copy(small_snapshot, tmp_path):
    return shutil.copytree(small_snapshot, tmp_path / "kb")


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def everything(knowledge):
    names = [knowledge.lookup(alias) for alias, _, _ in TABLES["aliases"]]
    return names, [knowledge.entity(reference) for row in TABLES["entities"] for reference in row[:2]]


def vinculum(*arguments):
    return subprocess.run([sys.executable, "-m", "vinculum", *map(str, arguments)], capture_output=True, text=True)


def test_reading_writes_nothing_so_a_read_only_mount_works(copy):
    before = contents(copy)
    first, second = open_knowledge(copy), open_knowledge(copy)
    assert everything(first) == everything(second)
    del first, second
    assert contents(copy) == before


def test_a_rebuild_does_not_disturb_a_reader(small_snapshot, tmp_path):
    reader = open_knowledge(build_small_kb(tmp_path))
    build_small_kb(tmp_path, {"entities": [("title",), ("Oslo",)], "aliases": TABLES["aliases"][:1]})
    assert everything(reader) == everything(open_knowledge(small_snapshot))


def test_a_mistyped_path_is_refused_and_not_created(tmp_path):
    with pytest.raises(SnapshotError, match="not a snapshot"):
        open_knowledge(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


def test_an_unknown_format_is_refused(copy):
    (copy / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(SnapshotError, match="has format 99"):
        open_knowledge(copy)


def test_a_missing_or_cut_file_is_refused(copy):
    table = next(copy.glob("rocksdb/*.sst"))
    table.write_bytes(table.read_bytes()[:-1])
    with pytest.raises(SnapshotError, match="wrong size"):
        open_knowledge(copy)
    table.unlink()
    with pytest.raises(SnapshotError, match="is missing"):
        open_knowledge(copy)


def test_no_flipped_byte_gives_a_wrong_answer(copy, monkeypatch):
    # As in a large snapshot, whose table files are too long to check on opening.
    monkeypatch.setattr(snapshot, "_CHECKSUM_ON_OPEN_BYTES", 1_000)
    expected, rng, refused = everything(open_knowledge(copy)), random.Random(0), 0
    files = [path for path in sorted(copy.rglob("*")) if path.is_file() and path.stat().st_size]
    for path in files * 12:
        whole = path.read_bytes()
        place = rng.randrange(len(whole))
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        with pytest.raises(SnapshotError):
            snapshot.verify(copy)
        try:
            assert everything(open_knowledge(copy)) == expected
        except SnapshotError:
            refused += 1
        path.write_bytes(whole)
    assert refused > len(files) * 6


def test_names_are_listed_by_prefix(small_snapshot):
    opened = snapshot.Snapshot(small_snapshot)
    assert opened.names_starting("portl", 2) == ["portland", "portland oregon"]
    assert opened.names_starting("emer", 9) == ["emerald city"]
    assert opened.names_starting("zzz", 9) == []


def test_damage_does_not_cut_a_list_of_names_short(copy, monkeypatch):
    monkeypatch.setattr(snapshot, "_CHECKSUM_ON_OPEN_BYTES", 0)
    for table in copy.glob("rocksdb/*.sst"):
        table.write_bytes(b"\xff" + table.read_bytes()[1:])
    opened = snapshot.Snapshot(copy)
    with pytest.raises(SnapshotError, match="damaged"):
        opened.names_starting("b", 9)


def test_info_gives_the_dates_of_the_sources(tmp_path):
    kb = build_small_kb(tmp_path, {**TABLES, "sources": [("source", "date"), ("Wikipedia", "2026-10-31")]})
    assert vinculum("kb", "info", "--kb", kb).stdout.splitlines()[-1] == "source          Wikipedia, 2026-10-31"


def test_info_lookup_and_verify(copy):
    assert snapshot.verify(copy).id in vinculum("kb", "info", "--kb", copy).stdout
    assert "Seattle Sounders FC" in vinculum("kb", "lookup", "seattle", "--kb", copy).stdout.splitlines()[1]
    assert json.loads(vinculum("kb", "lookup", "Q76", "--json", "--kb", copy).stdout)["title"] == "Barack Obama"
    assert vinculum("kb", "verify", "--kb", copy).returncode == 0
    (copy / "own-entities.json").write_text("{}")
    failed = vinculum("kb", "verify", "--kb", copy)
    assert failed.returncode == 1
    assert failed.stderr.count("\n") == 1
    assert "own-entities.json fails its checksum" in failed.stderr


@pytest.mark.parametrize(
    ("title", "path"),
    [
        ("Portland, Oregon", "Portland,_Oregon"),
        ("São Paulo (state)", "S%C3%A3o_Paulo_(state)"),
        ("AT&T: 100% 'C++'?", "AT%26T:_100%25_%27C%2B%2B%27%3F"),
    ],
)
def test_an_entitys_url_is_spelled_as_wikipedias(tmp_path, title, path):
    kb = build_small_kb(tmp_path, {"entities": [("title",), (title,)], "aliases": TABLES["aliases"][:1]})
    assert open_knowledge(kb).entity(title).url == f"https://en.wikipedia.org/wiki/{path}"
