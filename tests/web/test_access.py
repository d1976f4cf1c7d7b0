"""The page on a phone, by keyboard, and as axe judges it."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.archive.stories import WIRE, story
from vinculum.web.page_api import CARDS_A_PAGE

pytestmark = pytest.mark.browser

LONG_NAME = "International Telecommunications Satellite Organization"


@pytest.fixture(autouse=True)
def stories(archive):
    archive.store(story(n, f"Rain in [Town{n}]\n[Oslo] and [?Zorvex] got {n} mm.", hours_ago=1) for n in range(30))
    archive.store([story("odd", f"[{LONG_NAME}] [{LONG_NAME}] {'x' * 200}", source="y" * 200, hours_ago=0.5)])
    archive.store(story(f"wire {n}", f"Strike\n{WIRE}", url="https://wire.example/strike") for n in range(2))


def tabs_to(page, selector):
    for presses in range(1, 100):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return presses
    raise AssertionError(f"Tab never reached {selector}")


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1024, "light")])
def test_stories_come_first_nothing_overflows_and_axe_finds_no_fault(page, site, width, scheme):
    def check():
        assert page.locator("html").evaluate("root => root.scrollWidth") == width
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()

    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.goto(site.url)
    expect(page.locator("#trending li").first).to_be_attached()
    assert page.locator("article").first.bounding_box()["y"] < 200
    page.click("text=1 copy")
    check()
    page.locator("article .chip", has_text="Oslo").first.click()
    expect(page.locator("#chart span").first).to_be_visible()
    check()
    page.click("#try-open")
    expect(page.locator("#why table")).to_be_visible()
    check()
    page.click("#try-close")
    expect(page.locator("#try")).to_be_hidden()


def test_a_phone_keeps_the_links_to_each_part_in_view(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(site.url)
    expect(page.locator("article")).to_have_count(CARDS_A_PAGE)
    page.click("[href='#trends']")
    expect(page.locator("#trends-heading")).to_be_in_viewport()
    expect(page.locator("#to-stories")).to_be_in_viewport(ratio=1)


def test_each_part_is_a_few_keys_away(page, site):
    page.goto(site.url)
    expect(page.locator("article")).to_have_count(CARDS_A_PAGE)
    assert tabs_to(page, "[href='#trends']") == 3
    page.keyboard.press("Enter")
    assert tabs_to(page, ".trend") == 4
    page.locator("#pause").focus()
    assert tabs_to(page, "article") == 1
    assert tabs_to(page, ".trend") <= 13


def test_the_focus_stays_through_new_stories_a_correction_and_a_dialog(page, site, archive):
    page.goto(site.url)
    page.locator("article").first.focus()
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    tabs_to(page, "button")
    explain = page.locator("article", has_text="Town29").get_by_role("button", name="Explain")
    expect(explain).to_be_focused()
    archive.store([story("new", "Fresh news")])
    expect(page.locator("article").first).to_contain_text("Fresh news")
    expect(explain).to_be_focused()
    archive.store(
        [story(29, "Rain in [Town29]\n[Oslo] and [?Zorvex] got less."), *(story(f"n{n}", f"{n}") for n in range(30))]
    )
    expect(page.locator("article", has_text="Town29")).to_contain_text("got less")
    expect(explain).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#try-result")).to_be_visible()
    page.keyboard.press("Escape")
    expect(explain).to_be_focused()
