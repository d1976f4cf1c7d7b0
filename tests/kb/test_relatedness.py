import math
import random

import numpy as np
import pytest

from tests.small_kb import build_small_kb
from vinculum.ingest.knowledge import open_knowledge
from vinculum.kb.relatedness import EntityPairs

PAGES = 30_000


def ngd(first, second):
    if not first & second:
        return 0
    sizes = sorted(map(math.log, (len(first), len(second))))
    return max(0, 1 - (sizes[1] - math.log(len(first & second))) / (math.log(PAGES) - sizes[0]))


def every_pair(entities, groups=1):
    """The same pairs in each of some groups."""
    group, left, right = np.indices((groups, len(entities), len(entities))).reshape(3, -1)
    return EntityPairs(entities, group, left, right)


def test_ngd_is_exact_for_small_entities_and_close_for_hubs(tmp_path):
    rng = random.Random(1)
    pools = {"A": (100, 40), "B": (150, 90), "C": (400, 300), "Hub": (8_000, 6_000), "Other hub": (9_000, 5_000)}
    in_links = {title: set(rng.sample(range(pool), size)) for title, (pool, size) in pools.items()}
    in_links["Loner"] = {20_000}
    tables = {
        "entities": [("title",), *((title,) for title in in_links)],
        "links": [("source", "titles"), *((page, title) for title, pages in in_links.items() for page in pages)],
    }
    entities = list(map(open_knowledge(build_small_kb(tmp_path, tables)).entity, in_links))
    measured, again = every_pair(entities, groups=2).link_similarity(PAGES).reshape(2, len(entities), -1)
    assert (measured == again).all()
    sets = list(in_links.values())
    for row, column in [(0, 1), (0, 2), (1, 2), (2, 1), (5, 0), (5, 3)]:
        assert measured[row, column] == pytest.approx(ngd(sets[row], sets[column]), abs=1e-4)
    for row, column in [(3, 4), (2, 3)]:
        assert measured[row, column] == pytest.approx(ngd(sets[row], sets[column]), abs=0.1)


def test_a_triple_joins_both_ways(small_snapshot):
    entities = list(map(open_knowledge(small_snapshot).entity, ["Bleek Gilliam", "Denzel Washington", "Seattle"]))
    assert every_pair(entities).share_triples().reshape(3, 3).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]


def test_an_obscure_entity_is_related_to_the_hub_that_shares_its_few_pages(tmp_path):
    """The hub's sample holds one page in 40, so by itself it would miss most of these."""
    rng = random.Random(2)
    hub = set(range(20_000))
    in_links = {"Hub": hub, "Other hub": set(range(18_000, 24_000)), "Known": {*range(300), *range(25_000, 25_200)}}
    in_links |= {
        f"Obscure {n}": {*rng.sample(range(18_000), 20), *rng.sample(range(24_000, PAGES), 30)} for n in range(30)
    }
    tables = {
        "entities": [("title",), *((title,) for title in in_links)],
        "links": [("source", "titles"), *((page, title) for title, pages in in_links.items() for page in pages)],
    }
    entities = list(map(open_knowledge(build_small_kb(tmp_path, tables)).entity, in_links))
    pages = 7_000_000
    measured, again = every_pair(entities, groups=2).link_similarity(pages).reshape(2, len(entities), -1)
    assert (measured == again).all()
    assert (measured == measured.T).all()
    assert measured[0, 3:] == pytest.approx([1 - math.log(20_000 / 20) / math.log(pages / 50)] * 30, abs=1e-4)
    assert not measured[1, 2:].any()
    assert measured[0, 2] == pytest.approx(1 - math.log(20_000 / 300) / math.log(pages / 500), abs=0.03)
