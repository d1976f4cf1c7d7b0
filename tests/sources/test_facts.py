"""Facts from infoboxes and from Wikidata's statements."""

import json

import pytest

from tests.sources.dumps import multistream, page, save
from vinculum.ingest.knowledge import open_knowledge
from vinculum.kb.build import build_snapshot
from vinculum.kb.sources import import_sources, wikitext
from vinculum.kb.sources.articles import article_types
from vinculum.kb.sources.infobox_facts import article_facts
from vinculum.records import Facts


def facts_of(kind, fields, rest=""):
    text = f"{{{{Infobox {kind}\n| name = Norvik\n| {fields}\n| website = {{{{URL|example.org}}}}\n}}}}\n{rest}"
    box = wikitext.infobox(wikitext.lead_section(text))
    return article_facts("Norvik", article_types("Norvik", "", "", box.names), box, text)


@pytest.mark.parametrize(
    ("field", "tickers"),
    [
        ("{{ubl|{{NASDAQ|NRV}}|[[Nasdaq-100]] component|{{LSE|NV.}}}}", ("NRV", "NV.L")),
        ("{{plainlist|\n* {{NYSE|NRV.A}} (Class A)\n* {{nyse|NRV.B}} (Class B)}}", ("NRV-A", "NRV-B")),
        ("{{TYO|7203}}, {{SEHK|700}}<br />{{FWB|NRV|isin=DE0001}}", ("7203.T", "0700.HK", "NRV.DE")),
        ("{{Euronext|NRV|FR0001|XPAR}} {{OMX|SSE101|NRV B}}", ("NRV.PA", "NRV-B.ST")),
        ("[[New York Stock Exchange|NYSE]]: NRV", ("NRV",)),
        ("{{NYSE was|OLD}}<br>{{NASDAQ|OLD}} (1990–2005)<br>{{NYSE|NRV}} (2005–present)", ("NRV",)),
        ("{{BSE}} {{Unknown exchange|NRV}}", ()),
    ],
)
def test_tickers(field, tickers):
    assert facts_of("company", f"traded_as = {field}").tickers == tickers


@pytest.mark.parametrize(
    ("fields", "parent"),
    [
        ("parent = [[Zephra (company)|Zephra]]<ref>[[A source]]</ref>", "Zephra (company)"),
        ("parent = [[Old]] (1990–2005)<br />[[Zephra]] (2005–present)", "Zephra"),
        ("parent = {{ubl|[[Old|The old]] (until 2005)|{{nowrap|[[Zephra|Z]]}}}}", "Zephra"),
        ("parent = [[Zephra]] ([[Its own parent]])", "Zephra"),
        ("parent = [[Old]] (1990–2005)", None),
        ("parent = [[Zephra]] (50%)<br>[[Orvane]] (50%)", None),
        ("parent = [[Zephra]] and [[Orvane]]", None),
        ("owner = [[Orvane]] (12%)<br>[[Zephra]] (50.1%)", "Zephra"),
        ("owner = [[Zephra]]", "Zephra"),
        ("owner = [[Zephra]] (8.5%)", None),
        ("owner = [[Zephra]] | traded_as = {{NYSE|NRV}}", None),
    ],
)
def test_a_parent_is_the_one_that_controls_it_today(fields, parent):
    assert facts_of("company", fields).parent == parent


@pytest.mark.parametrize(
    ("kind", "fields", "country"),
    [
        ("company", "hq_location_country = U.S.", "United States"),
        ("company", "hq_location = [[Leeds]], [[England]]", "United Kingdom"),
        ("company", "hq_location = [[Atlanta]], Georgia", None),
        ("company", "hq_location = [[Tbilisi]], [[Georgia (country)|Georgia]]", "Georgia (country)"),
        ("company", "location_country = [[France]]<br>[[Spain]]", None),
        ("company", "location_country = France, Spain", None),
        ("settlement", "subdivision_name = {{flag|Côte d'Ivoire}}", "Ivory Coast"),
        ("settlement", "subdivision_name = {{flagicon|CAN}} [[Canada]]", "Canada"),
        ("French commune", "area = 3", "France"),
        ("film", "country = France", None),
    ],
)
def test_a_country_has_one_title(kind, fields, country):
    assert facts_of(kind, fields).country == country


@pytest.mark.parametrize(
    ("fields", "rest", "point"),
    [
        ("coordinates = {{coord|33|51|54|S|151|12|36|E|type:city|display=inline}}", "", (-33.865, 151.21)),
        ("coordinates = {{Coord|50.466|-4.718|region:GB}}", "", (50.466, -4.718)),
        ("coordinates = {{coord|0|30|S|0|30|W}}", "", (-0.5, -0.5)),
        ("latd=43 |latm=42 |lats= |latNS=N |longd=79 |longm=24 |longEW=W", "", (43.7, -79.4)),
        ("area = 3", "A mill {{coord|1|2}}.\n==Notes==\n{{coord|3|N|4|E|display=title}}", (3, 4)),
        ("coordinates = {{coord|9.6|N|20.1|W|globe:moon}}", "", (None, None)),
        ("coordinates = {{coord|95|N|20|E}}", "", (None, None)),
        ("coordinates = {{coord|||N|||E}}", "", (None, None)),
    ],
)
def test_coordinates(fields, rest, point):
    facts = facts_of("settlement", fields, rest)
    assert (facts.latitude, facts.longitude) == point


@pytest.mark.parametrize(
    ("fields", "rest", "years"),
    [
        ("birth_date = {{birth date and age|df=y|1963|2|17}}", "", (1963, None)),
        ("birth_date = 4 May 1920 | death_date = {{death date and age|1999|1|2|1920|5|4}}", "", (1920, 1999)),
        ("birth_date = {{circa|384}} BC | death_date = 15 March 44 BC", "", (-384, -44)),
        ("birth_date = {{birth based on age as of date|45|2019|3|1}}", "", (1974, None)),
        ("birth_date = 1950s | death_date = {{Death date and age|YYYY|MM|DD}}", "", (None, None)),
        ("birth_date = July 17", "[[Category:1986 births]]\n[[Category:2020 deaths|Norvik]]", (1986, 2020)),
        ("birth_date = 1987", "[[Category:1973 births]]", (None, None)),
    ],
)
def test_years(fields, rest, years):
    facts = facts_of("person", fields, rest)
    assert (facts.born, facts.died) == years


def snak(kind, value):
    return {"datavalue": {"type": kind, "value": value}}


def about(number, rank="normal", **qualifiers):
    target = snak("wikibase-entityid", {"entity-type": "item", "numeric-id": number})
    return {"mainsnak": target, "rank": rank, "qualifiers": qualifiers or []}


def item(qid, title, **claims):
    return json.dumps({"id": qid, "sitelinks": {"simplewiki": {"title": title}}, "claims": claims})


def test_infoboxes_and_wikidata_reach_the_snapshot(tmp_path):
    def dated(time, precision):
        return [{"mainsnak": snak("time", {"time": time, "precision": precision})}]

    def at(globe):
        point = {"latitude": 1.5, "longitude": 350, "globe": f"http://www.wikidata.org/entity/{globe}"}
        return [{"mainsnak": snak("globecoordinate", point)}]

    ended = [snak("time", {"time": "+2005-00-00T00:00:00Z"})]
    listings = [
        about(13677, P249=[snak("string", "OLD")], P582=ended),
        about(82059, P249=[snak("string", "NRV")]),
        about(171240, "preferred", P249=[snak("string", "NV")]),
    ]
    items = [
        item("Q1", "Norvik", P414=listings, P749=[about(3, P582=ended), about(2)], P17=[about(20)], P625=at("Q2")),
        item("Q2", "Zephra", P17=[about(20), about(142)], P749=[about(1), about(3)], P625=at("Q405")),
        item("Q3", "Ada Quill", P569=dated("-0384-01-01T00:00:00Z", 9), P570=dated("-0300-00-00T00:00:00Z", 7)),
    ]
    pages = [
        page(1, "Norvik", "{{Infobox company\n| hq_location_country = {{GER}}\n}}"),
        page(2, "Zephra", "{{Infobox company\n| traded_as = {{NYSE|ZPH}}\n| country = {{XYZ}}\n}}"),
        page(3, "Ada Quill", "'''Ada Quill''' was a Greek philosopher."),
        page(4, "Germany", "'''Germany''' is a country in Europe."),
        page(5, "Template:Country data Germany", "{{ {{{1}}}\n| alias = Germany\n}}", namespace=10),
        page(6, "Template:Country data GER", namespace=10, redirect="Template:Country data Germany"),
    ]
    dump, wikidata = save(tmp_path, "a.bz2", multistream(pages)), save(tmp_path, "b.json", "\n".join(items).encode())
    build_snapshot(import_sources(tmp_path / "work", dumps=[dump], wikidata=wikidata), tmp_path / "kb")
    knowledge = open_knowledge(tmp_path / "kb")
    assert [knowledge.entity(qid).facts for qid in ("Q1", "Q2", "Q3")] == [
        Facts("", ("NV.L", "NRV"), "Zephra", "Q2", "Germany", "Germany", 1.5, -10),
        Facts("", ("ZPH",)),
        Facts(born=-384),
    ]
