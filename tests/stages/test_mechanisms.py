"""Each stage's part, on a knowledge base that has what it needs."""

import pytest

from tests.small_kb import CITY, TEAM, links
from vinculum import Linker, Method
from vinculum.ingest.knowledge import open_knowledge
from vinculum.records import FORMAT, Candidate, Mention, Name, Story
from vinculum.settings import Settings
from vinculum.stages import STAGES, load_stage
from vinculum.stages.types.stage import combine


@pytest.fixture(scope="module")
def linker(small_snapshot):
    return Linker(small_snapshot)


def typed(candidates, beliefs):
    name = Name("Seattle", [Candidate(str(n), *each, 0, 0, 0, 0) for n, each in enumerate(candidates)])
    story = Story(format=FORMAT, id=0, text="Seattle", mentions=[Mention(0, 7, name=0, types=beliefs)], names=[name])
    combine(story)
    return story.typed[0]


def test_the_papers_worked_example():
    airport = "/building/airport"
    scores = typed([(CITY, 0.6), (TEAM, 0.2), (airport, 0.1)], {CITY: 0.1, TEAM: 0.4, airport: 0.1})
    assert scores[1] > scores[0] > scores[2]
    assert sum(scores) == pytest.approx(0.9, abs=1e-3)


def test_an_untyped_candidate_keeps_its_prior():
    assert typed([("", 0.5), (CITY, 0.3), (TEAM, 0.2)], {TEAM: 0.9})[0] == 0.5


def test_a_rare_candidate_does_not_win_by_being_alone_in_its_type():
    scores = typed([(CITY, 0.99), (TEAM, 0.01)], {CITY: 0.4, TEAM: 0.6})
    assert scores[0] > 0.8


@pytest.mark.parametrize("learned", [True, False])
def test_types_choose_the_teams(small_snapshot, learned):
    event = Linker(small_snapshot, method=Method(learned=learned)).link("Seattle beat Portland 2-0 yesterday.")
    assert links(event) == [("Seattle", "Seattle Sounders FC"), ("Portland", "Portland Timbers")]


def test_the_prior_alone_chooses_the_cities(small_snapshot):
    event = Linker(small_snapshot, method=Method("none", False, "none", False)).link("Seattle beat Portland 2-0.")
    assert links(event) == [("Seattle", "Seattle"), ("Portland", "Portland, Oregon")]


@pytest.mark.parametrize(
    ("coherence", "title"),
    [("none", "Washington (state)"), ("ngd", "Denzel Washington"), ("relational", "Denzel Washington")],
)
def test_each_kind_of_coherence_overcomes_the_prior(small_snapshot, coherence, title):
    linker = Linker(small_snapshot, method=Method("none", False, coherence, False))
    assert linker.link("In 1990, Washington starred as Bleek Gilliam.").entities[0].title == title


def test_context_finds_the_actor(linker):
    assert links(linker.link("In 1990, Washington starred as Bleek Gilliam."))[0] == ("Washington", "Denzel Washington")


def test_a_nickname_is_an_alias(linker):
    assert links(linker.link("Rain fell on the Emerald City all week.")) == [("Emerald City", "Seattle")]


@pytest.mark.xfail(strict=True, reason="the capitals that follow make it look like part of a longer name")
def test_a_nickname_inside_a_headline(linker):
    text = "The Emerald City Council To Make Decision on Antibiotic Resolution"
    assert links(linker.link({"text": text, "spans": [[4, 16]]})) == [("Emerald City", "Seattle")]


def test_an_acronym_joins_its_unknown_full_name(linker):
    event = linker.link("The Northern Dairy Farmers Union met on Monday. Later the NDFU called a strike.")
    assert links(event) == [("Northern Dairy Farmers Union", None), ("NDFU", None)]
    assert [(entity.cluster, entity.types[0]) for entity in event.entities] == [(0, "/organization")] * 2


def test_given_spans_replace_mention_finding_and_meta_comes_back(linker):
    event = linker.link(
        {"id": 7, "text": "Barack Obama left Seattle.", "spans": [[18, 25]], "meta": {"a": [1]}, "x": 0}
    )
    assert (event.id, event.meta, links(event)) == (7, {"a": [1]}, [("Seattle", "Seattle")])


def test_min_confidence_turns_links_into_nil(small_snapshot):
    assert links(Linker(small_snapshot, min_confidence=1).link("He left Seattle.")) == [("Seattle", None)]


def test_explain_shows_how_each_stage_moved_the_candidates(small_snapshot):
    entity = Linker(small_snapshot, explain=True).link("Seattle beat Portland 2-0 yesterday.").entities[0]
    best = entity.candidates[0]
    assert (best.title, round(best.coherence, 2)) == (entity.title, pytest.approx(entity.confidence, abs=0.01))
    assert best.types > best.prior


def test_salience_ranks_what_the_story_is_about(linker):
    event = linker.link("Barack Obama spoke on Monday. Obama then flew to Seattle, where Obama met voters.")
    assert [(entity.title, entity.mentions) for entity in event.salience] == [("Barack Obama", 3), ("Seattle", 1)]


def test_another_language_is_marked_and_not_linked(linker):
    event = linker.link("Barack Obama ist am Montag nach Seattle gereist, wo er mit den Bürgern über die Wahl sprach.")
    assert (event.language, event.entities) == ("de", [])


def test_stages_on_different_snapshots_say_so_and_skip_unknown_entities(small_snapshot):
    story = Story(format=FORMAT, id=0, text="Barack Obama flew to Oslo.")
    starter, small = open_knowledge(), open_knowledge(small_snapshot)
    for name in STAGES:
        story = load_stage(name, small if name == "coherence" else starter, Settings())(story)
    assert links(story) == [("Barack Obama", "Barack Obama"), ("Oslo", None)]
    assert story.stages["candidates"].kb != story.stages["coherence"].kb == story.kb


def test_any_spacy_pipeline_can_find_the_mentions(small_snapshot, tmp_path):
    import spacy

    pipeline = spacy.blank("en")
    patterns = [{"label": "GPE", "pattern": "the Emerald City"}, {"label": "DATE", "pattern": "Monday"}]
    pipeline.add_pipe("entity_ruler").add_patterns(patterns)
    pipeline.to_disk(tmp_path)
    event = Linker(small_snapshot, mentions=f"spacy:{tmp_path}").link("Barack Obama left the Emerald City on Monday.")
    assert links(event) == [("Emerald City", "Seattle")]
