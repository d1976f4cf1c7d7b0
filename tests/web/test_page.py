"""The page's stories, filters, entities and trends."""

import re

import pytest
from playwright.sync_api import expect

from tests.archive.stories import WIRE, story
from vinculum.web.page_api import CARDS_A_PAGE

pytestmark = pytest.mark.browser

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script> &amp;'


def texts(page):
    return page.locator("article .text")


def after_two_polls(page):
    for _ in range(2):
        page.wait_for_event("requestfinished", lambda request: "/page/state" in request.url)


def test_a_story_arrives_highlighted_at_code_points(page, site, archive):
    page.goto(site.url)
    expect(page.locator("#status")).to_have_text("Archive")
    expect(page.locator("#no-stories")).to_be_visible()
    title = "🎉🇩🇪 Ada Quill is back"
    archive.store([story(1, "🎉🇩🇪 [Ada Quill] is back\n𝒜 visit to [Oslo].", title=title, source="The Wire")])
    expect(page.locator("article h3")).to_have_text(title)
    expect(texts(page)).to_have_text("𝒜 visit to Oslo.")
    expect(page.locator("article a.mention")).to_have_text(["Ada Quill", "Oslo"])


def test_markup_stays_text(page, site, archive):
    archive.store(
        [story(1, f"[{MARKUP}] [?{MARKUP}] [Oslo]", source=MARKUP, published=MARKUP, url="javascript:alert(1)")]
    )
    page.goto(f"{site.url}?entity=<b>x</b>")
    expect(page.locator("#entity-title")).to_have_text("<b>x</b>")
    page.click("#entity-close")
    expect(texts(page)).to_have_text(f"{MARKUP} {MARKUP} Oslo")
    page.click("#new-names a")
    expect(page.locator("#entity-title")).to_have_text(MARKUP)
    page.click("text=Explain")
    expect(page.locator("#try-result")).to_have_text(f"{MARKUP} {MARKUP} Oslo")
    expect(page.locator("body img, body script, article a.source")).to_have_count(0)


def test_every_story_is_reached_newest_first_whatever_its_partition(page, site, archive):
    minutes = sorted(range(55), key=lambda minute: minute % 6)
    archive.store(story(n, f"Story {n}", partition=n % 6, published=f"2018-01-31T10:{n:02}:00Z") for n in minutes)
    page.goto(site.url)
    expect(page.locator("#count")).to_have_text("55 stories")
    for newest in range(54, 0, -CARDS_A_PAGE):
        expect(texts(page)).to_have_text([f"Story {n}" for n in range(newest, max(-1, newest - CARDS_A_PAGE), -1)])
        if newest > CARDS_A_PAGE:
            page.click("#older")
    expect(page.locator("#older")).to_be_hidden()
    expect(page.locator("#trends-period")).to_contain_text("None in the last day, so this is the day to 31 Jan 2018")


def test_a_correction_sent_during_a_pause_replaces_its_story(page, site, archive):
    archive.store([story("a", "Ten dead", hours_ago=1)])
    page.goto(site.url)
    expect(texts(page)).to_have_text(["Ten dead"])
    page.click("#pause")
    archive.store([story("a", "Two hurt"), *(story(n, f"Story {n}") for n in range(55))])
    after_two_polls(page)
    expect(texts(page)).to_have_text(["Ten dead"])
    page.click("#pause")
    expect(texts(page).first).to_have_text("Story 54")
    expect(page.get_by_text("Ten dead")).to_have_count(0)
    page.fill("#words", "hurt")
    expect(texts(page)).to_have_text(["Two hurt"])
    expect(page.locator(".corrected")).to_have_text("updated")


def test_the_same_stories_again_change_nothing(page, site, archive):
    archive.store([story("a", "One", hours_ago=2), story("b", "Two", hours_ago=1)])
    page.goto(site.url)
    expect(texts(page)).to_have_text(["Two", "One"])
    archive.store([story("c", "Three"), story("b", "Two"), story("a", "One")])
    expect(texts(page)).to_have_text(["Three", "Two", "One"])
    expect(page.locator(".corrected")).to_have_count(0)


def test_a_reader_down_the_list_keeps_it_and_still_gets_corrections(page, site, archive):
    archive.store(story(n, f"Story {n}", hours_ago=1) for n in range(CARDS_A_PAGE))
    page.goto(site.url)
    texts(page).last.scroll_into_view_if_needed()
    archive.store([story(0, "Corrected"), *(story(f"new {n}", f"New {n}") for n in range(30))])
    expect(texts(page).last).to_have_text("Corrected")
    page.click("#fresh")
    expect(texts(page).first).to_have_text("New 29")


def test_filters_combine_and_survive_a_reload_and_back(page, site, archive):
    marked = ["Rain hit [Oslo] and us.", "[Ada Quill]’s US tour of [Oslo].", "[Ada Quill]'s business in [Lima]."]
    archive.store(story(n, text) for n, text in enumerate(marked))
    rain, tour, business = (re.sub(r"[][]", "", text) for text in marked)
    page.goto(site.url)
    page.select_option("#type", label="People")
    expect(texts(page)).to_have_text([business, tour])
    page.click("article .chip:has-text('Oslo')")
    expect(texts(page)).to_have_text([tour])
    page.reload()
    expect(page.locator("#entity-title")).to_have_text("Oslo")
    page.go_back()
    expect(texts(page)).to_have_text([business, tour])
    expect(page.locator("#entity")).to_be_hidden()
    page.go_back()
    for words, found in {
        "": [business, tour, rain],
        "US": [tour],
        "Quill’s": [business, tour],
        '"hit oslo"': [rain],
    }.items():
        page.fill("#words", words)
        expect(texts(page)).to_have_text(found)
    page.fill("#words", '"oslo hit"')
    expect(page.locator("#no-match")).to_have_text("No story matches.")


def test_copies_are_folded_and_a_long_text_unfolds(page, site, archive):
    archive.store([story(1, f"Strike\n{WIRE}", hours_ago=1), story(2, f"Furnaces cool\n{WIRE}", source="Daily Copy")])
    page.goto(site.url)
    expect(page.locator("article h3")).to_have_text(["Strike"])
    page.click("text=1 copy")
    expect(page.locator(".copies li")).to_contain_text(["Daily Copy"])
    expect(texts(page)).not_to_contain_text("look elsewhere")
    page.click("text=More")
    expect(texts(page)).to_contain_text("look elsewhere.")


def test_a_trend_leads_to_exactly_the_stories_that_it_counted(page, site, archive):
    archive.store(story(f"old {n}", f"Old {n}" + " [Oslo]" * (n < 3), hours_ago=30) for n in range(40))
    archive.store(story(n, f"[Oslo] [?Zorvex] {n}", hours_ago=n / 3) for n in range(1, 6))
    archive.store([story("lone", "[?Aarvik] is named once"), *(story(f"copy {n}", WIRE) for n in range(4))])
    page.goto(site.url)
    expect(page.locator("#new-names li")).to_have_text(["Zorvex5"])
    expect(page.locator("#trending li").first).to_have_text("Oslo6")
    page.click("#trending a")
    expect(page.locator("#count")).to_have_text("6 stories")
    expect(texts(page)).to_have_count(6)
    page.click("text=Show all dates")
    expect(texts(page)).to_have_count(9)
    page.click("#windows [value=hour]")
    expect(page.locator("#new-names li")).to_have_text(["Zorvex2"])


def test_an_entitys_view(page, site, archive, linker):
    days = ["2024-05-01", "2024-05-14", "2024-05-14"]
    text = "Angela Merkel held talks in Cairo on day {}."
    archive.store(
        linker.link({"id": n, "text": text.format(n), "meta": {"published": f"{day}T18:00Z"}})
        for n, day in enumerate(days)
    )
    page.goto(site.url)
    page.locator("article .mention", has_text="Angela Merkel").first.click()
    expect(page.locator("#entity-description")).to_have_text(linker.knowledge.entity("Q567").description)
    expect(page.get_by_role("link", name="Wikipedia")).to_have_attribute(
        "href", "https://en.wikipedia.org/wiki/Angela_Merkel"
    )
    expect(page.locator("#chart span").last).to_have_attribute("title", "14 May: 2 stories")
    expect(page.locator("#chart span").nth(16)).to_have_attribute("title", "1 May: 1 story")
    expect(page.locator("#company li")).to_have_text(["Cairo3"])


def test_dates_directions_and_languages(page, site, archive):
    archive.store([story(1, "مرحبا is how the day began.", published="2024-05-14", source="Wire\u202e")])
    archive.store([story(2, "Der Kanzler sprach.", language="de")])
    page.goto(site.url)
    expect(page.locator("article .facts").first).to_contain_text("in German, so not linked")
    expect(page.locator("article time").last).to_have_text("14 May 2024")
    expect(texts(page).last).to_have_css("direction", "ltr")
    assert page.locator(".source").last.text_content() == "Wire"


def test_the_page_says_when_the_server_is_gone_and_recovers(page, site, archive):
    page.goto(site.url)
    page.context.set_offline(True)
    expect(page.locator("#status")).to_have_text("No server")
    archive.store([story(1, "Floods")])
    page.context.set_offline(False)
    expect(page.locator("article")).to_have_count(1)
