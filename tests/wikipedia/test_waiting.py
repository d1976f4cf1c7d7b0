"""What is undone within minutes never reaches a link."""

import pytest

from tests.wikipedia.rig import ARTICLE, NAME

RUDE = ARTICLE.replace("American robotics company", "A rude remark")


def description(rig):
    return (entity := rig.knowledge.entity(NAME)) and entity.description


def test_changes_that_are_soon_undone_leave_no_trace(rig, wiki):
    seattle = wiki.pages["Seattle"].text
    wiki.create(NAME, ARTICLE)
    wiki.move("Barack Obama", "A rude title")
    wiki.edit("Seattle", "#REDIRECT [[Portland, Oregon]]")
    rig.after(8)
    wiki.delete(NAME)
    wiki.move("A rude title", "Barack Obama", redirect=False)
    wiki.edit("Seattle", seattle)
    for _ in range(4):
        rig.after(4)
        rig.swept_after(0)
    assert rig.store.load()[0] == {} and rig.follower.progress.waiting == []


def test_vandalism_just_before_the_reading_is_waited_out(rig, wiki):
    wiki.create(NAME, ARTICLE)
    rig.after(9)
    wiki.edit(NAME, RUDE)
    rig.after(2)
    assert description(rig) is None
    wiki.edit(NAME, ARTICLE)
    rig.after(9)
    assert description(rig) is None
    rig.after(2)
    assert description(rig) == "American robotics company"


def test_an_article_that_is_edited_every_minute_is_still_linked(rig, wiki):
    wiki.create(NAME, ARTICLE)
    for minute in range(21):
        wiki.edit(NAME, ARTICLE.replace("robots", f"robots in [[Town {minute}]]"))
        rig.after(1)
    assert rig.knowledge.entity(NAME).related == {"Seattle", "Seattle Sounders FC"}


@pytest.mark.parametrize("tag", ["{{db-g11}}", "{{Db-multiple|A7|G11}}", "{{db|advertising}}"])
def test_a_page_that_is_tagged_for_speedy_deletion_waits_until_it_is_spared(rig, wiki, tag):
    wiki.create(NAME, tag + ARTICLE)
    rig.after(120)
    assert description(rig) is None
    wiki.edit(NAME, ARTICLE + "{{DBLP|1}} <!-- {{db-g11}} -->")
    rig.after()
    assert description(rig)


@pytest.mark.parametrize("change", ["create", "edit", "move", "delete"])
def test_an_answer_that_is_older_than_the_news_is_asked_for_again(rig, wiki, server, change):
    if change != "create":
        wiki.create(NAME, RUDE if change == "edit" else ARTICLE)
        rig.after()
    before, server.replica = rig.knowledge.entity(NAME), dict(wiki.pages)
    getattr(wiki, change)(NAME, *{"move": ["Zorblat Robotics"], "delete": []}.get(change, [ARTICLE]))
    rig.after()
    assert rig.knowledge.entity(NAME) == before
    server.replica, wiki.ahead = None, wiki.ahead + 60
    rig.follower.read_due()
    assert rig.knowledge.entity(NAME) != before


def test_a_page_whose_deletion_was_never_announced_is_given_up(rig, wiki):
    wiki.create(NAME, ARTICLE)
    wiki.loses_events = True
    wiki.delete(NAME)
    for _ in range(6):
        rig.after()
    rig.follower.catch_up()
    assert description(rig) is None and rig.follower.progress.waiting == []


def test_a_move_is_followed_although_only_its_redirect_was_announced(rig, wiki):
    wiki.create(NAME, ARTICLE)
    rig.after()
    wiki.move(NAME, "Zorblat Robotics")
    del wiki.events[-2]
    rig.after()
    assert rig.known_as(NAME) == (NAME, "Zorblat Robotics")
