"""The candidates of names that the knowledge base has in another form, or has many bearers of."""

import pytest

from tests.small_kb import build_small_kb
from vinculum.documents import start_story
from vinculum.kb.entries import Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.kb.snapshot import Snapshot
from vinculum.kb.updates import OwnEntity
from vinculum.records import Document, Mention
from vinculum.settings import Settings
from vinculum.stages.candidates.stage import CandidatesStage

PERSON, AGENCY, COUNTRY, CITY = "/person", "/government_agency", "/location/country", "/location/city"
ENTITIES = {
    "Senate of Berlin": AGENCY,
    "Senate of Peru": AGENCY,
    "Orlando Police Department": AGENCY,
    "Ministry of Foreign Affairs (Peru)": AGENCY,
    "Ministry of Foreign Affairs (Chile)": AGENCY,
    "Andrey Lugovoy": PERSON,
    "Kayumba Nyamwasa": PERSON,
    "Jeffrey Alexander Sterling": PERSON,
    "Martin James": PERSON,
    "Tom Ray": PERSON,
    "Peru": COUNTRY,
    "Chile": COUNTRY,
    "Georgia (country)": COUNTRY,
    "Georgia (U.S. state)": "/location/province",
    "Tbilisi": CITY,
    "Lima, Ohio": CITY,
    **{f"Union Trust {place}": "/organization/company" for place in ("India", "Israel", "Kenya", "Mali", "Togo")},
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    entities = [(title, types, "Georgia (country)" * (title == "Tbilisi")) for title, types in ENTITIES.items()]
    regions = "Peru|Chile|Georgia (country)|Georgia (U.S. state)"
    tables = {
        "entities": [("title", "types", "related"), *entities],
        "links": [("source", "titles"), *((f"page {number}", regions) for number in range(50))],
    }
    return Snapshot(build_small_kb(tmp_path_factory.mktemp("guesses"), tables))


def offered(knowledge, *names):
    """The first name's candidates with their Basis bits, in a story of these names and labels."""
    text = " and ".join(name for name, _ in names)
    story = start_story(Document(text), 0)
    story.mentions = [Mention(text.index(name), text.index(name) + len(name), label) for name, label in names]
    CandidatesStage(knowledge, Settings())([story])
    return {each.key: each.sources for each in story.names[0].candidates}


@pytest.mark.parametrize(
    ("name", "label", "title", "basis"),
    [
        ("Berlin Senate", "ORG", "Senate of Berlin", Basis.ALIKE),
        ("Senate for Berlin", "ORG", "Senate of Berlin", Basis.VARIANT),
        ("Chilean Ministry of Foreign Affairs", "ORG", "Ministry of Foreign Affairs (Chile)", Basis.ALIKE),
        ("Orlando Police", "ORG", "Orlando Police Department", Basis.LONGER),
        ("Andrei Lugovoy", "PER", "Andrey Lugovoy", Basis.MISSPELT),
        ("Andrei Lugovoi", "PER", "Andrey Lugovoy", Basis.ALIKE),
        ("Faustin Kayumba Nyamwasa", "PER", "Kayumba Nyamwasa", Basis.SHORTER),
        ("Jeffrey Sterling", "PER", "Jeffrey Alexander Sterling", Basis.LONGER),
    ],
)
def test_a_guess_is_marked_with_its_kind(snapshot, name, label, title, basis):
    found = offered(Knowledge(snapshot), (name, label))
    assert list(found) == [title]
    assert found[title] & basis


@pytest.mark.parametrize(
    ("name", "label"),
    [("James Martin", "PER"), ("Tim Ray", "PER"), ("Jeffrey Bruce Sterling", "PER"), ("Union Trust", "ORG")],
)
def test_another_name_gets_no_guess(snapshot, name, label):
    assert offered(Knowledge(snapshot), (name, label)) == {}


def test_a_guess_never_offers_a_users_entity(snapshot):
    knowledge = Knowledge(snapshot)
    own = OwnEntity("mine", "Andrey Lugovoy")
    knowledge.apply(own.key, own)
    assert list(offered(knowledge, ("Andrei Lugovoy", "PER"))) == ["Andrey Lugovoy"]


@pytest.mark.parametrize(
    ("name", "beside", "title"),
    [
        (("Foreign Ministry", "ORG"), "Peru", "Ministry of Foreign Affairs (Peru)"),
        (("Foreign Ministry", "ORG"), "Chile", "Ministry of Foreign Affairs (Chile)"),
        (("Senate", "ORG"), "Peru", "Senate of Peru"),
        (("Georgia", "LOC"), "Tbilisi", "Georgia (country)"),
    ],
)
def test_the_bearer_in_the_storys_region_is_marked(snapshot, name, beside, title):
    found = offered(Knowledge(snapshot), name, (beside, "LOC"))
    assert [key for key, basis in found.items() if basis & Basis.LOCAL] == [title]


def test_a_town_does_not_vouch_for_itself(snapshot):
    assert not offered(Knowledge(snapshot), ("Lima", "LOC"))["Lima, Ohio"] & Basis.LOCAL
