"""Floors on the tuning sets, by the data folder's own scorer."""

import runpy

import msgspec
import pytest

from vinculum import Linker

pytestmark = pytest.mark.shared


def scores(linker, shared, name):
    scorer = runpy.run_path(str(shared / "eval" / "score.py"))
    gold = scorer["read"](shared / "eval" / "gold" / f"{name}.jsonl")
    return scorer["score"](gold, msgspec.to_builtins(list(linker.link_many(gold))))


@pytest.mark.parametrize(
    ("name", "floor"), [("dwie-dev", 86.5), ("aida-dev", 82.5), ("msnbc", 78), ("news-fair-dev", 68)]
)
def test_f1_on_the_reference_kb(reference_kb, shared, name, floor):
    assert scores(Linker(reference_kb), shared, name)["f1"] >= floor


@pytest.mark.parametrize("name", ["msnbc", "news-fair-dev"])
def test_the_starter_links_real_news_precisely(shared, name):
    measured = scores(Linker(), shared, name)
    assert measured["f1"] >= 47.5
    assert measured["precision"] >= 73
