"""Each kind of change, as it comes by the stream and as it comes by the logs."""

import pytest

from tests.sources import dumps
from tests.wikipedia.rig import ARTICLE, NAME, STORY
from tests.wikipedia.wiki import COMMENT, EDITOR
from vinculum.kb.build import build_snapshot
from vinculum.kb.knowledge import Knowledge
from vinculum.kb.snapshot import Snapshot
from vinculum.kb.sources import import_sources
from vinculum.kb.updates import Block, OwnEntity, Pin
from vinculum.records import Facts

SOUNDERS = "Seattle Sounders FC"


@pytest.fixture(params=["stream", "logs"])
def settle(request, rig):
    return rig.after if request.param == "stream" else rig.swept_after


def test_a_new_article_is_linked_once_it_has_stood_for_ten_minutes(rig, wiki, settle):
    wiki.create(NAME, ARTICLE, "Q900")
    settle(9)
    assert rig.links() == [(NAME, None)]
    settle(2)
    [linked] = rig.linker.link(STORY).entities
    assert (linked.entity_id, linked.url) == ("Q900", "https://en.wikipedia.org/wiki/Zorblat_Dynamics")
    entity = rig.knowledge.entity("Q900")
    assert entity.description == "American robotics company" and "/organization/company" in entity.types
    assert entity.related == {"Seattle", SOUNDERS}


def test_a_followed_article_is_what_a_build_would_make_of_it(rig, wiki, tmp_path):
    texts = {
        "Zorblat Industries (company)": ARTICLE,
        "Ada Q. Voss": "'''Ada Q. Voss''' is an American judge who founded [[Zorblat Industries (company)]]."
        "[[Category:1970 births]]",
        "Moss gardening": "'''Moss gardening''' is the practice of growing moss, as [[Ada Q. Voss]] does.",
    }
    pages = [dumps.page(number, *page) for number, page in enumerate(texts.items())]
    (tmp_path / "dump.xml").write_text(dumps.HEADER + "".join(pages) + dumps.FOOTER)
    build_snapshot(import_sources(tmp_path / "work", dumps=[tmp_path / "dump.xml"]), tmp_path / "kb")
    built = Knowledge(Snapshot(tmp_path / "kb"))
    for page in texts.items():
        wiki.create(*page)
    rig.after()
    for title in texts:
        followed, expected = rig.knowledge.entity(title), built.entity(title)
        for field in ("entity_id", "description", "types", "in_degree", "in_links", "facts"):
            assert getattr(followed, field) == getattr(expected, field)
    assert rig.knowledge.entity("Ada Q. Voss").in_degree == 1
    for name in ("Zorblat", "Zorblat Industries", "Ada Voss"):
        assert rig.meanings(name) == [each.key for each in built.lookup(name).candidates] != []


def test_a_new_article_has_facts_that_follow_their_own_articles(rig, wiki):
    box = "| traded_as = {{Nasdaq|ZRBL}}\n| parent = [[Seattle Sounders]]\n| hq_location_country = [[United States]]\n"
    wiki.create(NAME, ARTICLE.replace("| name", box + "| name"), "Q900")
    wiki.create("Quillon", ARTICLE.replace("| name", "| owner = [[Barack Obama]]\n| country = {{XYZ}}\n| name"))
    wiki.move(SOUNDERS, "Cascadia United")
    rig.after()
    assert rig.knowledge.entity(NAME).facts == Facts(
        "", ("ZRBL",), "Cascadia United", "Q632511", "United States", "Q30"
    )
    assert [each.key for each in rig.knowledge.listed_as("ZRBL").candidates] == [NAME]
    assert rig.knowledge.entity("Quillon").facts == Facts()


def test_a_draft_is_nothing_until_it_is_published(rig, wiki, settle):
    wiki.create(f"Draft:{NAME}", ARTICLE)
    settle()
    assert rig.meanings(NAME) == rig.meanings(f"Draft:{NAME}") == []
    wiki.move(f"Draft:{NAME}", NAME)
    settle()
    assert rig.links() == [(NAME, NAME)] and rig.known_as(NAME) == (NAME, NAME)
    wiki.move(NAME, f"Draft:{NAME}")
    settle()
    assert rig.links() == [(NAME, None)]


def test_redirects_are_names_while_they_last(rig, wiki, settle):
    wiki.create("ZD Robots", f"#REDIRECT [[{NAME}]]")
    wiki.create("Rave Green", f"#REDIRECT [[{SOUNDERS}]]")
    wiki.create("Sounders academy", f"#REDIRECT [[{SOUNDERS}#Academy]]")
    settle()
    wiki.create(NAME, ARTICLE)
    settle()
    assert list(map(rig.meanings, ["zd robots", "Rave Green", "Sounders academy"])) == [[NAME], [SOUNDERS], []]
    wiki.edit("Rave Green", "#REDIRECT [[Portland Timbers]]")
    wiki.delete("ZD Robots")
    wiki.delete("Seattle Sounders")
    settle()
    assert rig.meanings("ZD Robots") == [] and rig.meanings("Rave Green") == ["Portland Timbers"]
    assert rig.known_as("Seattle Sounders") is None


@pytest.mark.parametrize(("qid", "redirect"), [("Q900", True), (None, True), (None, False)])
def test_a_new_article_keeps_its_id_and_old_titles_through_moves(rig, wiki, settle, qid, redirect):
    wiki.create(NAME, ARTICLE, qid)
    settle()
    wiki.move(NAME, "Zorblat Robotics", redirect)
    wiki.set_props("Zorblat Robotics")
    settle()
    wiki.move("Zorblat Robotics", "Quillon (company)", redirect)
    settle()
    for title in (NAME, "Zorblat Robotics", "Quillon (company)"):
        assert rig.known_as(title) == (qid or NAME, "Quillon (company)")
    assert rig.links() == [(NAME, "Quillon (company)")] and rig.meanings("Quillon") == ["Quillon (company)"]


@pytest.mark.parametrize("title", [SOUNDERS, "Portland Timbers"])
def test_an_article_of_the_snapshot_moves_with_its_anchors_and_links(rig, wiki, settle, title):
    before, city = rig.knowledge.entity(title), title.split()[0]
    priors = [each.prior for each in rig.knowledge.lookup(city).candidates]
    wiki.move(title, "Cascadia United")
    settle()
    after = rig.knowledge.entity("Cascadia United")
    assert rig.knowledge.entity(title) == rig.knowledge.entity(before.entity_id) == after
    assert (after.entity_id, after.in_links, after.description) == (
        before.entity_id,
        before.in_links,
        before.description,
    )
    assert rig.meanings(city)[1] == "Cascadia United" and rig.meanings(title) == ["Cascadia United"]
    assert [each.prior for each in rig.knowledge.lookup(city).candidates] == priors


@pytest.mark.parametrize("title", [SOUNDERS, "Portland Timbers"])
def test_an_article_that_takes_a_vacated_title_inherits_nothing(rig, wiki, settle, title):
    before = rig.knowledge.entity(title)
    wiki.move(title, f"{title} (club)")
    wiki.edit(title, ARTICLE)
    wiki.set_props(title)
    settle()
    moved, newcomer = map(rig.knowledge.entity, [f"{title} (club)", title])
    assert moved.in_links == before.in_links and moved.entity_id != newcomer.entity_id
    assert (newcomer.description, newcomer.in_degree) == ("American robotics company", 0)
    assert title not in rig.meanings(title.split()[0])


def test_two_articles_swap_titles(rig, wiki, settle):
    wiki.move("Seattle", "Draft:Swap", redirect=False)
    wiki.move(SOUNDERS, "Seattle", redirect=False)
    wiki.move("Draft:Swap", SOUNDERS, redirect=False)
    settle()
    assert [rig.known_as(qid) for qid in ("Q5083", "Q632511")] == [("Q5083", SOUNDERS), ("Q632511", "Seattle")]
    assert rig.meanings("Emerald City") == [SOUNDERS]


def test_a_deleted_article_is_gone_until_it_is_restored(rig, wiki, settle):
    wiki.create(NAME, ARTICLE, "Q900")
    settle()
    deleted = [wiki.delete(NAME), wiki.delete("Barack Obama")]
    settle()
    assert [rig.known_as(each) for each in (NAME, "Q900", "Barack Obama", "Q76")] == [None] * 4
    assert rig.meanings("Obama") == [] and rig.links() == [(NAME, None)]
    for page in deleted:
        wiki.restore(page)
    settle()
    assert rig.meanings("Obama") == ["Barack Obama"] and rig.links() == [(NAME, NAME)]


def test_an_article_is_merged_away_and_a_redirect_grows_into_one(rig, wiki, settle):
    wiki.hold(NAME, "#REDIRECT [[Seattle]]")
    wiki.hold("Mo' Better Blues", "{{Short description|1990 film by Spike Lee}}")
    wiki.edit(NAME, ARTICLE)
    wiki.edit("Bleek Gilliam", "#REDIRECT [[Mo' Better Blues]]")
    settle()
    assert rig.links() == [(NAME, NAME)] and rig.meanings("Bleek Gilliam") == ["Mo' Better Blues"]


def test_a_wikidata_id_that_comes_with_no_event_is_found(rig, wiki):
    wiki.create(NAME, ARTICLE)
    rig.after()
    rig.swept_after(3 * 24 * 60)
    assert rig.known_as(NAME) == (NAME, NAME)
    wiki.set_props(NAME, wikibase_item="Q900")
    rig.swept_after(24 * 60)
    assert rig.known_as(NAME) == rig.known_as("Q900") == ("Q900", NAME)


def test_edits_are_read_only_where_they_may_matter(rig, wiki, server):
    wiki.create(NAME, ARTICLE)
    wiki.hold("Moss", "An article that the snapshot lacks. " * 30)
    rig.after()
    wiki.edit(NAME, ARTICLE.replace("American", "Canadian"))
    for title in ("Seattle", "Moss"):
        wiki.edit(title, wiki.pages[title].text + " More.")
    rig.after()
    assert rig.knowledge.entity(NAME).description == "Canadian robotics company"
    assert set(server.titles_read()) == {NAME}


def test_pages_that_name_nothing_are_left_out(rig, wiki, settle):
    wiki.create("Zorblat", f"'''Zorblat''' may be:\n* [[{NAME}]]\n{{{{Disambiguation}}}}")
    wiki.create("Quillon", "It may be many things. {{An unusual template}}")
    wiki.set_props("Quillon", disambiguation="")
    wiki.create("Hidden", None)
    wiki.create("Talk:Zorblat", ARTICLE)
    wiki.edit("Seattle Sounders", "{{safesubst:#invoke:RfD|content=#REDIRECT [[Seattle Sounders FC]]}}")
    settle()
    assert not rig.knowledge.wikipedia.pages and rig.meanings("Seattle Sounders") == [SOUNDERS]


def test_a_new_namesake_wins_only_in_its_own_context(start, wiki, tmp_path):
    rig = start(kb=None)
    rig.follower.catch_up()
    text = """{{Short description|English football goalkeeper}}{{Infobox football biography|club=[[Arsenal F.C.]]}}
'''Michael Jordan''' is an English footballer who plays as a goalkeeper in the [[Premier League]]."""
    wiki.create("Michael Jordan (goalkeeper)", text, "Q901")
    for number in range(6):
        wiki.hold(f"Season {number}", "[[Michael Jordan (goalkeeper)]]")
    rig.after()
    football = "Arsenal goalkeeper Michael Jordan saved a penalty in the Premier League on Saturday."
    basketball = "Michael Jordan won six NBA titles with the Chicago Bulls."
    assert dict(rig.links(football))["Michael Jordan"] == "Michael Jordan (goalkeeper)"
    assert dict(rig.links(basketball))["Michael Jordan"] == "Michael Jordan"


def test_the_users_rows_come_first(rig, wiki):
    def linked_with(update):
        rig.knowledge.apply(update.key, update)
        [entity] = rig.linker.link(STORY).entities
        rig.knowledge.apply(update.key, None)
        return entity.entity_id

    wiki.create(NAME, ARTICLE, "Q900")
    rig.after()
    assert linked_with(OwnEntity("mine", NAME, types=["/organization/company"])) == "mine"
    assert linked_with(Pin(NAME, "Seattle")) == "Q5083"
    assert linked_with(Block(NAME, "Q900")) is None


def test_rows_extend_articles_that_come_or_move_later(rig, wiki):
    for row in (OwnEntity("robots", "Supplier 7", same_as="Q900"), OwnEntity("club", "Client 9", same_as=SOUNDERS)):
        rig.knowledge.apply(row.key, row)
    wiki.create(NAME, ARTICLE, "Q900")
    wiki.move(SOUNDERS, "Cascadia United")
    rig.after()
    event = rig.linker.link(f"{NAME} said it would sponsor Cascadia United next season.")
    assert [(each.entity_id, each.qid) for each in event.entities] == [("robots", "Q900"), ("club", "Q632511")]


def test_nothing_about_an_editor_is_asked_for_or_kept(rig, wiki, server, tmp_path):
    wiki.create(f"User:{EDITOR}/sandbox", ARTICLE)
    wiki.move(f"User:{EDITOR}/sandbox", NAME)
    rig.after(0)
    rig.swept_after(0)
    waiting = (tmp_path / "pages.sqlite").read_bytes()
    rig.swept_after()
    blocks, progress = rig.store.load()
    kept = repr([block.open() for block in blocks.values()]) + repr([progress, waiting, server.requests])
    assert NAME in kept and EDITOR not in kept and COMMENT not in kept
    assert not any({"user", "comment"} & set(value.split("|")) for asked in server.requests for value in asked.values())
