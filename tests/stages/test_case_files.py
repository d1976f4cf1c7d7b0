"""The hard cases beside this file, on the reference knowledge base. Only those listed here may fail."""

import runpy
from pathlib import Path

import msgspec
import pytest

from vinculum import Linker

pytestmark = pytest.mark.shared

HERE = Path(__file__).parent
NEWS_MISSES = ("Turkey prices are up", "Amazon shares fell after the retailer")
WATCHLIST_MISSES = ("Brightwater finance chief", "Apple Growers Brace")


@pytest.mark.parametrize(
    ("name", "entities", "known"),
    [("cases-news.txt", [], NEWS_MISSES), ("cases-watchlist.txt", [HERE / "watchlist.csv"], WATCHLIST_MISSES)],
)
def test_only_the_known_cases_fail(reference_kb, shared, name, entities, known):
    checker = runpy.run_path(str(shared / "eval" / "cases.py"))
    linker = Linker(reference_kb, entities=entities)
    cases = list(checker["read"](HERE / name))
    wrong = {c["text"]: list(checker["misses"](c, msgspec.to_builtins(linker.link(c["text"])))) for c in cases}
    assert len(cases) > 20
    assert {text: misses for text, misses in wrong.items() if misses and not text.startswith(known)} == {}
