import gzip
import unicodedata

import pytest

from tests.small_kb import TABLES, build_small_kb, write_tables
from vinculum import VinculumError
from vinculum.ingest.knowledge import open_knowledge
from vinculum.kb.build import build_snapshot
from vinculum.kb.snapshot import verify
from vinculum.kb.updates import OwnEntity


@pytest.fixture(scope="module")
def knowledge(small_snapshot):
    return open_knowledge(small_snapshot)


def keys(name):
    return [candidate.key for candidate in name.candidates]


def test_priors_follow_the_anchor_counts(knowledge):
    candidates = knowledge.lookup("Seattle").candidates
    assert [each.anchor_share for each in candidates] == pytest.approx([60 / 90, 20 / 90, 10 / 90], abs=1e-4)
    assert sum(each.prior for each in candidates) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("spelling", ["Sao Paulo", "SÃO PAULO", "Sa\u0303o\u00a0Paulo", "são-paulo"])
def test_look_up_ignores_case_accents_and_punctuation(knowledge, spelling):
    assert keys(knowledge.lookup(spelling)) == ["São Paulo"]


@pytest.mark.parametrize(
    ("name", "title"),
    [("Sounders", "Seattle Sounders FC"), ("WHO", "World Health Organization"), ("B. Obama", "Barack Obama")],
)
def test_names_are_derived_from_titles(knowledge, name, title):
    assert keys(knowledge.lookup(name)) == [title]


@pytest.mark.parametrize("reference", ["Seattle Sounders FC", "Seattle Sounders", "Q632511"])
def test_an_old_title_or_an_id_resolves(knowledge, reference):
    entity = knowledge.entity(reference)
    assert (entity.entity_id, entity.url) == ("Q632511", "https://en.wikipedia.org/wiki/Seattle_Sounders_FC")
    assert entity.in_degree == 7
    assert entity.related == {"Major League Soccer"}


def test_a_redirect_that_was_listed_as_an_entity_is_merged(knowledge):
    assert keys(knowledge.lookup("U.S.")) == ["United States"]


def test_the_id_follows_from_the_content(small_snapshot, tmp_path):
    shuffled = {kind: [rows[0], *reversed(rows[1:])] for kind, rows in TABLES.items()}
    changed = {**TABLES, "aliases": [*TABLES["aliases"], ("Rain City", "Seattle", 1)]}
    assert verify(build_small_kb(tmp_path / "same", shuffled)).id == verify(small_snapshot).id
    assert verify(build_small_kb(tmp_path / "other", changed)).id != verify(small_snapshot).id


def test_folders_combine_and_web_titles_resolve_through_redirects(tmp_path):
    priors = [("alias", "title", "probability"), ("Rave Green", "Seattle Sounders", 0.9), ("Tacoma", "Tacoma", 1)]
    build_snapshot([write_tables(tmp_path / "a"), write_tables(tmp_path / "b", {"priors": priors})], tmp_path / "kb")
    knowledge = open_knowledge(tmp_path / "kb")
    assert keys(knowledge.lookup("Rave Green")) == ["Seattle Sounders FC"]
    assert knowledge.entity("Tacoma").title == "Tacoma"


def test_own_entities_can_be_the_whole_snapshot(tmp_path):
    build_snapshot([], tmp_path / "kb", [OwnEntity("c-1", "Quorlex Labs")])
    knowledge = open_knowledge(tmp_path / "kb")
    assert knowledge.entity(keys(knowledge.lookup("quorlex labs"))[0]).entity_id == "c-1"


def test_tables_as_a_spreadsheet_saves_them_give_the_same_snapshot(small_snapshot, tmp_path):
    for path in write_tables(tmp_path / "tables").iterdir():
        header, rest = path.read_text(encoding="utf-8").split("\n", 1)
        rest = unicodedata.normalize("NFD", rest).replace("\tSeattle\t", "\t Seattle \t").replace(" FC", "\u00a0FC")
        path.write_text(f"{header.title()}\n{rest}  \n", encoding="utf-8-sig", newline="\r\n")
    assert build_snapshot([tmp_path / "tables"], tmp_path / "kb").id == verify(small_snapshot).id


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("aliases.tsv", b"alias,title,count\nA,B,1\n", "has no column 'alias'"),
        ("aliases.tsv", b"alias\ttitle\tcount\nA\tSeattle\tmany\n", "aliases.tsv cannot be read.*many"),
        ("aliases.tsv", b"alias\ttitle\tcount\nS\xe3o\tSeattle\t1\n", "aliases.tsv cannot be read"),
        ("aliases-2.tsv.gz", gzip.compress(b"alias\ttitle\tcount\n" + b"A\tSeattle\t1\n" * 9999)[:-20], "cut short"),
        ("entities.tsv", b"title\ttypes\nSeattle\ttown\n", "not a FIGER type"),
        ("entities.tsv", b"title\n", "no entities"),
        ("entities.tsv", b"title\tweight\nSeattle\tNaN\n", "weight: nan is not a number"),
        ("entities.tsv", b"title\rSeattle\r", "CR alone"),
        ("entities.tsv", b"title\r\nSeattle\nOslo\r\nRome\n", "mixes LF, CRLF or CR"),
    ],
    ids=["commas", "count", "encoding", "cut", "type", "empty", "nan", "cr", "mixed"],
)
def test_a_bad_table_is_named_and_the_previous_snapshot_stays(tmp_path, name, content, cause):
    kb = build_small_kb(tmp_path)
    before = verify(kb)
    (tmp_path / "tables" / name).write_bytes(content)
    with pytest.raises(VinculumError, match=cause):
        build_snapshot([tmp_path / "tables"], kb)
    assert verify(kb) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kb", "tables"]


def test_a_build_never_replaces_other_files(tmp_path):
    tables = write_tables(tmp_path / "tables")
    with pytest.raises(VinculumError, match="not a snapshot's"):
        build_snapshot([tables], tables)
    assert (tables / "entities.tsv").exists()
