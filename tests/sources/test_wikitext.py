import pytest

from vinculum.kb.sources import wikitext
from vinculum.kb.sources.articles import article_types
from vinculum.kb.sources.titles import article_title


@pytest.mark.parametrize(
    ("target", "title"),
    [
        (" new_York  City#Parks", "New York City"),
        ("AT&amp;T", "AT&T"),
        ("Caf%C3%A9", "Café"),
        ("100% Love", "100% Love"),
        (":Paris", "Paris"),
        ("ß", "ß"),
        ("CSI: Miami", "CSI: Miami"),
        ("Category:Cities", None),
        (":fr:Paris", None),
        ("User talk:Someone", None),
        ("wikt:port", None),
        ("#History", None),
        ("A%7CB", None),
    ],
)
def test_titles(target, title):
    assert article_title(target) == title


def test_links_in_comments_and_verbatim_tags_are_not_links():
    text = "[[A]]<!-- [[B]] --><nowiki>[[C]]</nowiki><nowiki/>[[bus]]es <math>[[D]]</math> [[File:x.png|a [[E|e]] b]]"
    assert wikitext.links(wikitext.visible(text)) == [("A", "", ""), ("bus", "", "es"), ("E", "e", "")]


def test_first_sentence_skips_what_is_not_prose():
    text = (
        "{{Hatnote|Not {{this}} one at all.}}\n[[File:x.png|thumb|Nor a [[caption]] like this.]]\n"
        "{| class=\"wikitable\"\n| Nor is a cell here.\n|}\n:''Nor an indented note either.''\n"
        "'''J. R. Hale Jr.''' ({{IPA|x}}; born 1950)<ref>A. B. C.</ref> is a [[Canada|Canadian]] [[judge]]. He sat."
    )
    assert wikitext.first_sentence(wikitext.lead_section(text)) == "J. R. Hale Jr. is a Canadian judge."


def test_short_description():
    assert wikitext.short_description("{{short description|1=Port &amp; city|noreplace}}") == "Port & city"
    assert wikitext.short_description("{{Short description|none}}") == ""


def test_infobox_links_belong_to_the_infobox_field():
    text = (
        "{{Infobox person|spouse={{marriage|end=div|[[A|a]]}}|image=[[B]]\n"
        "|module={{Infobox officeholder|embed=yes|office2=[[C]]}}}} [[D]]"
    )
    names, relations, fields = wikitext.infobox(text)
    assert (names, relations) == (["Infobox person", "Infobox officeholder"], [("spouse", "A"), ("office", "C")])
    assert (fields["spouse"], fields["office2"]) == ("{{marriage|end=div|[[A|a]]}}", "[[C]]")


@pytest.mark.parametrize(
    ("template", "is_index"),
    [
        ("disambiguation|geo", True),
        ("Human name disambiguation", True),
        ("hndis|Smith, John", True),
        ("Surname", True),
        ("disambiguation needed|date=May", False),
        ("Italic disambiguation", False),
        ("Other uses|Paris (disambiguation)", False),
    ],
)
def test_name_indexes(template, is_index):
    assert wikitext.is_name_index("Some text {{" + template + "}}") == is_index


def test_types_come_from_the_infobox_when_the_sentence_misleads():
    assert "/person" in article_types("Jo Hale", "", "Jo Hale is a city of many parts.", ["Infobox officeholder"])
    assert "/organization" in article_types("Hale", "", "Hale are a rock band.", ["Infobox musical artist"])
    assert "/product/ship" in article_types("Hale", "", "", ["Infobox ship begin"])


def test_a_common_noun_gets_no_type():
    assert article_types("Otter", "Species of mammal", "", ["Speciesbox"]) == ()


@pytest.mark.parametrize("piece", ["[[", "[[a|", "{{", "<ref>", "<ref ", "<math>", "(", " ", "{{a ", "|a", "*", "A. "])
def test_a_page_of_unclosed_markup_ends(piece):
    # At Wikipedia's limit of 2 MB, any quadratic pattern would run for hours.
    text = wikitext.visible("{{Infobox x|a=" + piece * (2_000_000 // len(piece)))
    lead = wikitext.lead_section(text)
    assert wikitext.links(text) == wikitext.index_entries(text) == []
    assert wikitext.first_sentence(lead) == wikitext.short_description(lead) == ""
    assert wikitext.infobox(lead).names == ["Infobox x"]
    assert not wikitext.is_name_index(text)
