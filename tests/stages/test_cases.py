"""Inputs on which linkers are known to fail, on the reference knowledge base. docs/accuracy.md lists the misses."""

import json
import unicodedata

import pytest

from tests.small_kb import links
from vinculum import Linker

pytestmark = pytest.mark.shared


@pytest.fixture(scope="module")
def linker(reference_kb):
    return Linker(reference_kb)


def miss(*values, why):
    return pytest.param(*values, marks=pytest.mark.xfail(strict=True, reason=why))


@pytest.mark.parametrize(
    ("text", "mention", "title"),
    [
        ("Seattle scores high in the latest report of startup hubs.", "Seattle", "Seattle"),
        ("Olympia is the capital of the state of Washington.", "Washington", "Washington (state)"),
        miss("Washington refused to run for a third term.", "Washington", "George Washington", why="D.C. wins"),
        (
            "Seattle Sounders head coach Sigi Schmid has some ideas. Seattle beat Portland yesterday.",
            "Seattle",
            "Seattle Sounders FC",
        ),
        (
            "South Africa managed to avoid a fifth successive defeat in 1996 at the hands of the All Blacks.",
            "South Africa",
            "South Africa national rugby union team",
        ),
        ("Scott Walker removed himself from the race for governor.", "Scott Walker", "Scott Walker (politician)"),
        miss(
            "The Emerald City Council To Make Decision on Antibiotic Resolution",
            "Emerald City",
            "Seattle",
            why="no anchor has the nickname",
        ),
        miss("In 1990, Washington starred as Bleek Gilliam.", "Washington", "Denzel Washington", why="no candidate"),
        miss(
            "Instead of Los Angeles International, consider flying into Burbank or John Wayne Airport.",
            "Burbank",
            "Hollywood Burbank Airport",
            why="the city's prior wins",
        ),
        miss(
            "Barack Obama wrote a memoir. It is about his mysterious father, Barack Hussein Obama.",
            "Barack Hussein Obama",
            "Barack Obama Sr.",
            why="the name's prior is the son's",
        ),
    ],
)
def test_the_papers_examples(linker, text, mention, title):
    assert (mention, title) in links(linker.link(text))


@pytest.mark.xfail(strict=True, reason="the words of air travel outweigh the city's prior")
def test_one_flies_to_a_city():
    assert ("Cairo", "Cairo") in links(Linker().link("Angela Merkel flew to Cairo on flight 1."))


def test_cities_that_play_are_teams(linker):
    entities = linker.link("Boston lost to Chicago in overtime.").entities
    assert ["/organization/sports_team" in entity.types for entity in entities] == [True, True]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Oslo. Oslo. Oslo.", [("Oslo", "Oslo")] * 3),
        ("", []),
        ("\n\n", []),
        ("🚀 Talks in Cairo", [("Cairo", "Cairo")]),
        ("\u2003🚀 Talks in Cairo", [("Cairo", "Cairo")]),
        ("Talks in New\u00a0Delhi", [("New\u00a0Delhi", "New Delhi")]),
        ("Japan's exports rose. McDonald’s did not.", [("Japan", "Japan"), ("McDonald’s", "McDonald's")]),
        ("Japan’s exports rose. McDonald's did not.", [("Japan", "Japan"), ("McDonald's", "McDonald's")]),
        (
            "She left St. Louis for Washington, D.C. in May.",
            [("St. Louis", "St. Louis"), ("Washington, D.C.", "Washington, D.C.")],
        ),
        (
            "Boeing Wins Order From Qatar Airways As Rivals Stall",
            [("Boeing", "Boeing"), ("Qatar Airways", "Qatar Airways")],
        ),
        ("GERMANY AND FRANCE AGREE ON BUDGET", [("GERMANY", "Germany"), ("FRANCE", "France")]),
        ("angela merkel arrived in paris", [("angela merkel", "Angela Merkel"), ("paris", "Paris")]),
        ("The way ahead is 02 or -5.", []),
    ],
)
def test_kinds_of_input(linker, text, expected):
    assert links(linker.link(text)) == expected


@pytest.mark.parametrize("name", ["Sao Paulo", "São Paulo", unicodedata.normalize("NFD", "São Paulo")])
def test_accents(linker, name):
    assert links(linker.link(name)) == [(name, "São Paulo")]


@pytest.mark.parametrize(
    "name", ["São Paulo", unicodedata.normalize("NFD", "São Paulo"), miss("Sao Paulo", why="the state wins")]
)
def test_accents_in_a_sentence(linker, name):
    assert links(linker.link(f"Floods hit {name} today.")) == [(name, "São Paulo")]


def test_an_unknown_namesake_is_nil(linker):
    event = linker.link("Plumber Doreen Obama of Leeds said so. Obama is 54.")
    assert links(event) == [("Doreen Obama", None), ("Leeds", "Leeds"), ("Obama", None)]
    assert event.entities[0].cluster == event.entities[2].cluster


def test_a_paragraph_links_alike_inside_unrelated_ones(linker, shared):
    paragraph = "Olympia lies south of Tacoma. Boeing builds aircraft near Seattle and Everett."
    lines = (shared / "eval/gold/news-fair-dev.jsonl").read_text(encoding="utf-8").splitlines()
    others = [json.loads(line)["text"][:600] for line in lines]
    text = "\n\n".join([*others[:20], paragraph, *others[20:]])
    start = text.index(paragraph)
    inside = [each for each in linker.link(text).entities if start <= each.start < start + len(paragraph)]
    alone = links(linker.link(paragraph))
    assert [(entity.text, entity.title) for entity in inside] == alone
    assert sum(title is not None for _, title in alone) >= 4
