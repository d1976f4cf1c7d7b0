import pytest

from tests.small_kb import build_small_kb
from vinculum import Linker

TABLES = {
    "entities": [
        ("title", "types", "weight", "born", "died"),
        ("Edmund Varga", "/person/politician", 90, 1735, 1826),
        ("Tessa Morland", "/person/artist", 90, 1963, ""),
        ("Joel Okafor", "/person/athlete", 90, "", ""),
    ]
}


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    return build_small_kb(tmp_path_factory.mktemp("ages"), TABLES)


@pytest.fixture(scope="module")
def linker(kb):
    return Linker(kb=kb)


def is_linked(linker, text, name, published=None):
    start = text.index(name)
    document = {"text": text, "spans": [(start, start + len(name))], "meta": {"published": published}}
    return next(iter(linker.link_many([document]))).entities[0].title == name


@pytest.mark.parametrize(
    ("text", "published", "expected"),
    [
        ("Tessa Morland, 19, was charged.", "2026-03-01", False),
        ("Police charged Tessa Morland, aged 19.", "Sun, 01 Mar 2026 08:00:00 GMT", False),
        ("Police said 19-year-old Tessa Morland was charged.", "2026-03-01", False),
        ("Tessa Morland, 95, was rescued.", None, False),
        ("Tessa Morland, 62, sang on Friday.", "2026-03-01", True),
        ("Tessa Morland, 19, sang on Friday.", None, True),
        ("In 1982 Tessa Morland, 19, made her first record.", "2026-03-01", True),
        ("Tessa Morland, then 19, made her first record.", "2026-03-01", True),
        ("A 9-year-old Tessa Morland fan won.", "2026-03-01", True),
        ("The son of Tessa Morland, 19, sang too.", "2026-03-01", True),
        ("It was sung by Tessa Morland, 19 years after her debut.", "2026-03-01", True),
        ("Edmund Varga, 34, was arrested.", None, False),
        ("Edmund Varga, 99, was rescued.", None, False),
        ("Edmund Varga, 90, died on the same day as his rival.", "2026-03-01", True),
        ("Edmund Varga, 41, signed it in 1776.", "2026-03-01", True),
        ("Joel Okafor, 19, scored twice.", "2026-03-01", True),
    ],
)
def test_an_age_that_cannot_be_theirs_refuses_the_link(linker, text, published, expected):
    name = next(row[0] for row in TABLES["entities"][1:] if row[0] in text)
    assert is_linked(linker, text, name, published) == expected


def test_the_strangers_later_mentions_are_refused_too(linker):
    text = "Edmund Varga{} was arrested on Monday. Police said that Varga had fled."
    assert [entity.title for entity in linker.link(text.format("")).entities] == ["Edmund Varga"] * 2
    first, second = linker.link(text.format(", 34,")).entities
    assert (first.title, second.title) == (None, None)
    assert first.unknown_id == second.unknown_id


def test_a_pin_stands(kb, tmp_path):
    (tmp_path / "pins.jsonl").write_text('{"action": "pin", "alias": "Edmund Varga", "entity": "Edmund Varga"}\n')
    pinned = Linker(kb=kb, entities=[tmp_path / "pins.jsonl"])
    assert is_linked(pinned, "Edmund Varga, 34, was arrested.", "Edmund Varga")
