import random

import msgspec
import pytest

from tests.small_kb import build_small_kb
from vinculum.digests import short_digest
from vinculum.kb import snapshot
from vinculum.kb.entries import COMMON, WEIGHED_PREFIX, NameEntry
from vinculum.kb.priors import weigh

SPELLINGS = ["Union", "union", "UNION", "Unión", "Union."]


@pytest.fixture(scope="module")
def unions(tmp_path_factory):
    draw, titles = random.Random(0), [f"Union (meaning {number})" for number in range(40)]
    anchors = [(spelling, title, draw.randrange(1, 50)) for title in titles for spelling in draw.sample(SPELLINGS, 2)]
    tables = {
        "entities": [("title",), *((title,) for title in titles)],
        "aliases": [("alias", "title", "count"), *anchors],
    }
    return snapshot.Snapshot(build_small_kb(tmp_path_factory.mktemp("unions"), tables))


@pytest.mark.parametrize("spelling", [*SPELLINGS, "uNiOn"])
def test_what_the_build_weighed_is_what_a_look_up_would(unions, spelling):
    found = unions.weighed("union", spelling)
    assert found == weigh(spelling, unions.name_entries("union"))
    assert len(found.candidates) == 10


def test_only_rare_spellings_are_weighed_in_a_look_up(unions, monkeypatch):
    met = []
    monkeypatch.setattr(snapshot, "weigh", lambda spelling, entries: met.append(spelling))
    for spelling in [*SPELLINGS, "uNiOn"]:
        unions.weighed("union", spelling)
    assert len(met) == 2
    assert set(met) < set(SPELLINGS)


def test_another_way_of_weighing_takes_another_prefix():
    """If this fails, snapshots hold stale priors: raise the number in WEIGHED_PREFIX, and put the new pair here."""
    draw = random.Random(0)

    def entry(number):
        title = draw.choice(["Union {}", "19{:02} Union season"]).format(number)
        types = draw.choice(["", COMMON, "/person", "/organization /organization/sports_team"])
        spellings = [(each, draw.randrange(9), draw.choice([0, 0.02])) for each in SPELLINGS[: draw.randrange(4)]]
        return NameEntry(title, types, draw.randrange(100) / 100, 1 << draw.randrange(13), spellings)

    names = [weigh("Union", list(map(entry, range(count)))) for count in range(1, 31)]
    assert (WEIGHED_PREFIX, short_digest(msgspec.json.encode(names).decode())) == (b"w1:", "b9e273ba3482")
