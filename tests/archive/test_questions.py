from datetime import UTC, date, datetime, timedelta

import pytest

from tests.archive.stories import WIRE, ids, story
from vinculum import VinculumError
from vinculum.archive import NotInArchiveError, times, trends
from vinculum.names import id_of_unknown


def test_words_are_whole_and_phrases_are_in_order(archive):
    texts = {
        "us": "The U.S. and Trump's plan",
        "pronoun": "Trump’s business is with us",
        "inside": "Russia must plan the trumpet",
        "accent": "Erdoğan in São Paulo, co\u00adoperating with AT&T",
        "long": "filler " * 20_000 + "the final words " + "x" * 3_000,
        "other": "Москва 東京都",
    }
    archive.store(story(key, text) for key, text in texts.items())
    expected = {
        "US": {"us"},
        "U.S.": {"us"},
        "us": {"us", "pronoun"},
        "Trump’s": {"us", "pronoun"},
        "trump's": {"us", "pronoun"},
        "trump plan": {"us"},
        '"plan the"': {"inside"},
        "“the plan”": set(),
        '"must plan': {"inside"},
        "erdogan SÃO cooperating at&t": {"accent"},
        '"the final words"': {"long"},
        "x" * 3: set(),
        "москва 東京": {"other"},
        "NOT OR * ( words: ' \\ \0 \ud800": set(),
        "???": set(),
    }
    assert {query: set(ids(archive.search(query))) for query in expected} == expected


def test_conditions_combine(archive):
    archive.store(
        [
            story(1, "[Ada Quill] in [Oslo]", source="The Harbour Wire", published="2024-05-14T09:00:00Z"),
            story(2, "[Norvik Steel] in [Oslo]", source="Market Notes", published="2024-05-15T09:00:00Z"),
            story(3, "[Oslo|dateline] - Rain in [Lima], the harbour wire said", published="2024-05-16T09:00:00Z"),
        ]
    )
    assert ids(archive.search(entity="oslo")) == [2, 1]
    assert ids(archive.search(entity=["Lima", "Ada_Quill"])) == [3, 1]
    assert ids(archive.search(entity="Oslo", type="politician")) == [1]
    assert ids(archive.search(type=["/organization", "person"], limit=1)) == [2]
    assert ids(archive.search(source="harbour wire")) == [1]
    assert ids(archive.search("in", since=date(2024, 5, 15), until="2024-05-16T09:00:00Z")) == [2]
    assert ids(archive.search(entity="Nobody")) == ids(archive.search(until="1970-01-01")) == []
    with pytest.raises(VinculumError, match="'zzz' is not a type"):
        archive.search(type="zzz")


def test_paging_reaches_every_story_once(archive):
    archive.store(story(n, f"[Oslo] {n}", published="2024-05-14") for n in range(450))
    assert ids(archive.search()) == ids(archive.search("oslo")) == list(reversed(range(450)))
    assert ids(archive.search("oslo", before=archive.story(300).number, limit=2)) == [299, 298]
    assert ids(archive.search('"oslo 3"', since="2024-05-14", fold_copies=True, limit=2)) == [3]


def test_an_entity_is_found_by_any_of_its_names(archive):
    event = story(1, "[Quill] spoke")
    [mention] = event.entities
    mention.entity_id, mention.qid, mention.title = "c-7", "Q77", "Ada Quill (minister)"
    archive.store([event, story(2, "[Quill] [?Zorvex]"), story(3, "[?Émile]")])
    assert {archive.entity(name).entity_id for name in ("c-7", "q77", "ada quill (minister)")} == {"c-7"}
    assert ids(archive.search("minister")) == [1]
    assert [archive.entity(name).entity_id for name in ("zorvex", "emile")] == ["unknown:Zorvex", "unknown:Émile"]
    with pytest.raises(NotInArchiveError, match="did you mean 'Zorvex'"):
        archive.entity("Zorvax")


@pytest.fixture
def surge(archive):
    """Oslo is in every story, and Lima in one in ten until the last hour."""
    usual = [story(f"old {n}", f"[Oslo] {n}" + " [Lima]" * (n % 10 == 0), hours_ago=2 + n / 2) for n in range(200)]
    recent = [
        story(n, f"[Reuters|credit] [Oslo] {n}" + " [Lima]" * (n < 6) + " [?Zorvex]" * (n < 4), hours_ago=0.5)
        for n in range(10)
    ]
    archive.store(usual + recent)
    return archive


def test_a_surge_trends_and_what_is_always_there_does_not(surge):
    found = surge.trends("hour")
    assert [(it.entity.title, it.stories, it.usual) for it in found.known] == [("Lima", 6, 1.0)]
    assert [(it.entity.title, it.stories, it.usual) for it in found.unknown] == [("Zorvex", 4, 0.0)]
    assert found.stories == 10


@pytest.mark.parametrize("window", ["hour", "day", "week"])
def test_a_trends_count_is_that_of_its_stories(surge, window):
    found = surge.trends(window)
    assert found.known
    for trend in found.known + found.unknown:
        period = {"since": found.since, "until": found.until}
        listed = list(surge.search(entity=trend.entity.entity_id, fold_copies=True, **period))
        assert trend.stories == len(listed) == surge.count(trend.entity.entity_id, **period)


def test_an_unknown_name_counts_once_although_its_type_wavers(archive):
    def typed(id, label, text, hours_ago=0.5):
        event = story(id, f"[?Zorvex] {text}", hours_ago=hours_ago)
        event.entities[0].unknown_id = id_of_unknown("Zorvex", label)
        return event

    archive.store([typed("old", "LOC", "[Lima]", 30), *(story(n, f"[Lima] {n}", hours_ago=30) for n in range(9))])
    archive.store([typed("wire", "ORG", WIRE, 0.6), typed("its copy", "PER", f"{WIRE} More soon.")])
    archive.store(typed(f"new {n}", label, f"[Oslo] {n}") for n, label in enumerate(["ORG", "ORG", "PER"]))
    [trend] = archive.trends("hour").unknown
    assert (trend.entity.entity_id, trend.stories, trend.usual) == (id_of_unknown("Zorvex", "ORG"), 4, 0.4)
    for name in ("zorvex", id_of_unknown("Zorvex", "PER")):
        assert archive.entity(name) == trend.entity
        assert len(list(archive.search(entity=name, fold_copies=True))) == archive.count(name) == 5
        assert sum(archive.timeline(name).stories) == archive.company(name).stories == 5
    assert [it.stories for it in archive.company("Oslo").companions if not it.entity.known] == [4]


def test_a_past_period_is_judged_by_what_came_before_it(surge):
    surge.store([story(f"then {n}", f"[Oslo] [Rome] {n}", hours_ago=50.2) for n in range(5)])
    surge.store([story(f"since {n}", f"[Oslo] [Rome] {n}", hours_ago=3) for n in range(100)])
    top = surge.trends("hour", until="49.9h").known[0]
    assert (top.entity.title, top.stories, top.usual) == ("Rome", 5, 0.0)


def test_a_busy_period_is_sampled_and_its_counts_stay_exact(archive, monkeypatch):
    monkeypatch.setattr(trends, "SAMPLED_STORIES", 100)
    archive.store(story(n, f"[Town{n % 100}] {n}" + " [Lima]" * (n % 10 == 0)) for n in range(500))
    top = archive.trends("hour", limit=1).known[0]
    assert (top.entity.title, top.stories) == ("Lima", 50)


def test_company_leaves_out_credits(surge):
    company = surge.company("Lima")
    assert (company.stories, [(it.entity.title, it.stories) for it in company.companions]) == (
        26,
        [("Oslo", 26), ("Zorvex", 4)],
    )
    assert surge.company("Lima", "hour").stories == 6


def test_a_timeline_is_by_the_readers_days_or_by_hours(archive):
    published = ["2024-05-01T12:00Z", "2024-05-14T22:00Z", "2024-05-14T23:30Z", "2024-01-01"]
    archive.store(story(n, f"[Oslo] {n}" + " [Lima]" * (n in (1, 2)), published=it) for n, it in enumerate(published))
    days, hours = archive.timeline("Oslo", utc_offset_minutes=60), archive.timeline("Lima")
    assert (days.hours, days.stories[-2:], sum(days.stories)) == (24, [1, 1], 3)
    assert days.start + timedelta(days=29) == datetime(2024, 5, 14, 23, tzinfo=UTC)
    assert (hours.hours, hours.stories[-3:]) == (1, [0, 1, 1])


@pytest.mark.parametrize(
    ("text", "hours"), [("90d", 2160), ("12 hours", 12), ("week", 168), ("30min", 0.5), ("1.5H", 1.5)]
)
def test_lengths_of_time(text, hours):
    assert times.read_duration(text) == hours * times.HOUR


@pytest.mark.parametrize("text", ["6m", "6 months", "90", "0d", "-1d", "", "500ms"])
def test_an_unclear_length_of_time_is_refused(text):
    with pytest.raises(VinculumError, match=repr(text)):
        times.read_duration(text)
