"""The importer on real pages. Run with -s to see the figures."""

import bz2
import re
from collections import defaultdict
from xml.etree import ElementTree

import mwparserfromhell
import pytest

from tests.sources.dumps import rows, save
from vinculum import figer
from vinculum.errors import VinculumError
from vinculum.kb.sources import import_sources
from vinculum.kb.sources.titles import article_title
from vinculum.kb.tables import FACT_COLUMNS

pytestmark = pytest.mark.shared
UNCLOSED = "wp2txt-2014.xml.bz2"


@pytest.fixture(scope="module")
def dumps(shared, tmp_path_factory):
    folder = shared / "samples/wikipedia"
    closed = (folder / UNCLOSED).read_bytes() + bz2.compress(b"</mediawiki>")
    whole = [path for path in sorted(folder.iterdir()) if path.name != UNCLOSED]
    return [*whole, save(tmp_path_factory.mktemp("closed"), UNCLOSED, closed)]


@pytest.fixture(scope="module")
def tables(dumps, tmp_path_factory):
    return import_sources(tmp_path_factory.mktemp("work"), dumps=dumps)


@pytest.fixture(scope="module")
def texts(dumps):
    """Each title's wikitext. A few titles are in two dumps."""
    found = defaultdict(list)
    for dump in dumps:
        for page in ElementTree.fromstring(bz2.decompress(dump.read_bytes())).iterfind("{*}page"):
            found[page.findtext("{*}title")].append(page.findtext("{*}revision/{*}text"))
    return found


def entities(tables):
    return list({row[0]: row for row in rows(tables, "entities")}.values())


def test_the_sample_without_its_closing_tag_is_refused(shared, tmp_path):
    with pytest.raises(VinculumError, match="does not end with </mediawiki>"):
        import_sources(tmp_path, dumps=[shared / "samples/wikipedia" / UNCLOSED])


def test_links_agree_with_mwparserfromhell(tables, texts, request):
    # That parser is slow, so a quiet run takes every eighth article.
    step = 1 if request.config.getoption("capture") == "no" else 8
    titles = {row[0] for row in entities(tables)[::step]}
    ours = {(page, title) for page, links in rows(tables, "links") if page in titles for title in links.split("|")}
    theirs = set()
    for page in titles:
        for text in texts[page]:
            code = mwparserfromhell.parse(text, skip_style_tags=True)
            references = code.ifilter_tags(matches=lambda tag: tag.tag.lower() == "ref")
            cited = {id(link) for tag in references for link in tag.contents.ifilter_wikilinks()}
            for link in (link for link in code.ifilter_wikilinks() if id(link) not in cited):
                title = article_title(re.sub("<!--.*?-->", "", str(link.title)))
                if title and title != page:
                    theirs.add((page, title))
    agreement = len(ours & theirs) / len(ours | theirs)
    print(f"\n{len(titles)} articles, {len(ours | theirs)} links, {agreement:.2%} found by both")
    assert len(theirs) > 20_000
    assert agreement >= 0.99


def is_written_as_a_name(title, text):
    """Judged by the article's own capitals, so that the typing code does not choose what it is tested on."""
    name = re.sub(r" \(.*\)$", "", title)
    if re.match(r"(Lists?|Index|Outline|Timeline) of |[\d\s]+$|[A-Z][a-z]+ \d+$", name):
        return False
    if " " in name:
        return name.split()[-1] != name.split()[-1].lower() and not re.match(r"[A-Z]\w+ (of|in) the |\w+y of ", name)
    return len(re.findall(f"[a-z,] {re.escape(name)}\\b", text)) > len(re.findall(f" {re.escape(name.lower())}", text))


def test_named_things_get_a_type(tables, texts):
    named = [row for row in entities(tables) if is_written_as_a_name(row[0], texts[row[0]][0])]
    typed = sum(bool(row[4]) for row in named) / len(named)
    print(f"\n{len(named)} named things, {typed:.1%} typed")
    assert len(named) > 1500
    assert typed >= 0.9


def test_types_agree_with_the_reference_tables(tables, shared):
    reference = [shared / "kb"]
    by_class = figer.class_types(dict(rows(reference, "class-labels")), rows(reference, "subclasses"))
    theirs = defaultdict(set)
    for title, classes in rows(reference, "classes"):
        theirs[title].update(label for name in classes.split("|") for label in by_class.get(name, ()))
    for title, names in rows(reference, "dbpedia-types"):
        theirs[title].update(label for name in names.split("|") for label in figer.dbpedia_types(name))
    pairs = [(set(row[4].split("|")), theirs[row[0]]) for row in entities(tables) if row[4] and theirs[row[0]]]
    overlap = sum(bool(ours & other) for ours, other in pairs) / len(pairs)
    nested = sum(ours <= other or other <= ours for ours, other in pairs) / len(pairs)
    print(f"\n{len(pairs)} typed by both: {overlap:.1%} share a type, in {nested:.1%} one set holds the other")
    assert len(pairs) > 500
    assert overlap >= 0.9
    assert nested >= 0.9


def filled(rows_of_kind, *columns):
    """How many of the rows have each of these facts. They are the table's last columns."""
    facts = [dict(zip(FACT_COLUMNS.split()[::-1], row[::-1], strict=False)) for row in rows_of_kind]
    return {"all": len(facts)} | {column: sum(bool(row[column]) for row in facts) for column in columns}


def test_companies_places_and_people_get_facts(tables):
    def typed(label):
        return [row for row in entities(tables) if label in row[4].split("|")]

    companies = filled(typed("/organization/company"), "ticker", "parent", "country")
    places = filled(typed("/location"), "country", "latitude")
    people = filled([row for row in typed("/person") if "/organization" not in row[4]], "born", "died")
    print(f"\ncompanies {companies}\nplaces {places}\npeople {people}")
    assert companies["country"] >= companies["all"] / 2
    assert min(places["country"], places["latitude"]) >= places["all"] / 2
    assert people["born"] >= 0.9 * people["all"]
    facts = {row[0]: row[5:] for row in entities(tables)}
    assert facts["Audi"][:3] == ("NSU.DE", "Volkswagen Group", "Germany")
    assert facts["Apple Inc."][:3] == ("AAPL", "", "United States")
    assert facts["Toronto"][2:5] == ("Canada", "43.7", "-79.4")
    assert facts["Aristotle"][5:] == ("-384", "-322")


def test_real_wikidata_gives_facts(shared, tmp_path):
    found = {}
    for dump in sorted((shared / "samples/wikidata").iterdir()):
        found |= {row[0]: row for row in rows(import_sources(tmp_path, wikidata=dump), "entities")}
    print(f"\nitems {filled(found.values(), *FACT_COLUMNS.split())}")
    assert found["Belgium"][6:9] == ("Belgium", "51.0", "5.0")
    assert found["George Washington"][9:] == ("1732", "1799")


def test_real_page_props(shared, tmp_path):
    from vinculum.kb.sources.page_props import import_page_props

    folder = import_page_props(shared / "samples/sql/rmwiki-20240301-page_props.sql.gz", tmp_path)
    assert [row[::2] for row in rows([folder / "staged"], "props")] == [
        ("1", "Q5296"),
        ("3824", "Q662541"),
        ("799", "Q72"),
    ]


@pytest.mark.parametrize("name", ["wikidata-100-items.json.bz2", "wikidata-2015-excerpt.json.bz2"])
def test_real_wikidata(shared, tmp_path, name):
    tables = import_sources(tmp_path, wikidata=shared / "samples/wikidata" / name)
    assert ("Belgium", "Q31") in [row[:2] for row in rows(tables, "entities")]
    assert ("Kingdom of Belgium", "Belgium", "0") in rows(tables, "aliases")
    assert rows(tables, "classes")
    assert rows(tables, "triples")


def test_real_crosswikis_lines(shared, tmp_path):
    tables = import_sources(tmp_path, crosswikis=shared / "samples/crosswikis/dictionary-excerpt.txt")
    assert rows(tables, "priors") == [("Maine", "Maine", "0.716553")]
