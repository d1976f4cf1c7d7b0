"""Wikipedia's XML dumps of pages, in any schema from 0.8 to 0.11."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from vinculum.errors import VinculumError
from vinculum.figer import coarse_type, infer_types, infobox_types, is_named, with_parents
from vinculum.kb.facts import fact_cells
from vinculum.kb.sources import templates, wikitext
from vinculum.kb.sources.current_events import news_items, portal_day
from vinculum.kb.sources.infobox_facts import article_facts
from vinculum.kb.sources.parts import CorruptChunkError, Format, Tables, folder_for, write_parts
from vinculum.kb.sources.titles import article_title, is_disambiguation
from vinculum.kb.tables import FACT_COLUMNS
from vinculum.names import base_name

PAGE_COLUMNS = f"id title short_description first_sentence types {FACT_COLUMNS}"
# A table that links one team in every row should not outvote many pages.
_MOST_ANCHORS_A_PAGE = 3
_LONGEST_ANCHOR = 100
_NOT_IN_A_NAME = re.compile(r"[{}|<>\[\]\x00-\x1f]")
_INFOBOX_PART = re.compile(r"/.*|[ _]begin$")
_BAND_OR_SINGER = re.compile(r"music(?:al[ _]artist|ian)")


def import_articles(sources: list[Path], work: Path) -> Path:
    """A folder of aliases, redirects, links and triples, with the articles themselves staged."""
    folder = folder_for(work, "articles", sources)
    rows = write_parts(sources, Format("articles", b"</page>", _parse_pages, _unwrap), folder)
    if not rows["staged/pages"]:
        raise VinculumError(f"there are no articles in {', '.join(map(str, sources))}")
    return folder


def _unwrap(chunks: Iterator[bytes]) -> Iterator[bytes]:
    tail = b""
    for number, chunk in enumerate(chunks):
        if not chunk.endswith(b"</page>"):
            tail = chunk
        else:
            yield chunk[max(0, chunk.find(b"<page>")) :] if number == 0 else chunk
    # A multistream file that is cut between two streams is valid bzip2, so only this shows it.
    if not tail.rstrip().endswith(b"</mediawiki>") or b"<page>" in tail:
        raise CorruptChunkError("it does not end with </mediawiki>")


def _parse_pages(chunk: bytes) -> Tables:
    rows = _Rows()
    try:
        for _, element in ElementTree.iterparse(io.BytesIO(b"<pages>%b</pages>" % chunk)):
            if element.tag == "page":
                rows.add_page(element)
                element.clear()
    except ElementTree.ParseError as error:
        raise CorruptChunkError(f"bad XML ({str(error).partition(':')[0]})") from error
    return rows.tables()


def page_tables(title: str, text: str) -> Tables:
    """The rows that one article, redirect or disambiguation page would add if it were in a dump."""
    page, rows = ElementTree.Element("page"), _Rows()
    ElementTree.SubElement(page, "ns").text = "0"
    ElementTree.SubElement(page, "title").text = title
    ElementTree.SubElement(ElementTree.SubElement(page, "revision"), "text").text = text
    rows.add_page(page)
    return rows.tables()


def article_types(title: str, short_description: str, first_sentence: str, infoboxes: list[str]) -> tuple[str, ...]:
    """Where they disagree, a short description is surer than an infobox, and an infobox than a sentence."""
    stated = infer_types(title, short_description) if short_description else ()
    described = stated or (infer_types(title, first_sentence) if first_sentence else ())
    names = [_INFOBOX_PART.sub("", name.lower()) for name in infoboxes]
    boxed = next(filter(None, map(infobox_types, names)), ())
    # The build takes a typed entity for a named one, so a fruit or a metal must stay untyped.
    if coarse_type(boxed) in (None, "MISC") and not is_named(title, short_description or first_sentence):
        return ()
    if not described or not boxed:
        return described or boxed
    if coarse_type(described) == coarse_type(boxed) != "MISC":
        return with_parents(described + boxed)
    return described if stated or _BAND_OR_SINGER.search(names[0]) or set(described) & set(boxed) else boxed


class _Rows:
    """The rows that one chunk of pages adds."""

    def __init__(self) -> None:
        self.pages: list[str] = []
        self.indexes: list[str] = []
        self.redirects: list[str] = []
        self.links: list[str] = []
        self.triples: list[str] = []
        self.anchors: Counter[str] = Counter()
        self.flags: list[str] = []
        self.countries: list[str] = []
        self.news: list[str] = []
        self.newest_edit = ""
        self._titles: dict[str, str | None] = {}

    def tables(self) -> Tables:
        return {
            "staged/pages": ("\t".join(PAGE_COLUMNS.split()), self.pages),
            "staged/disambiguations": ("title", self.indexes),
            "staged/flags": ("source\tcountry\tending\tlabel\tcount", self.flags),
            "staged/countries": ("country\tsame_as\tarticle\tname", self.countries),
            "staged/news": ("day\talias\ttitle", self.news),
            "staged/edits": ("day", [self.newest_edit] if self.newest_edit else []),
            "redirects": ("source\ttitle", self.redirects),
            "links": ("source\ttitles", self.links),
            "triples": ("title\tproperty\tobject", self.triples),
            "aliases": ("alias\ttitle\tcount", [f"{pair}\t{count}" for pair, count in self.anchors.items()]),
        }

    def add_page(self, page: ElementTree.Element) -> None:
        namespace, title = page.findtext("ns"), " ".join(page.findtext("title", "").split())
        if namespace is None or not title:
            raise CorruptChunkError("a page has no <title> or no <ns>")
        revisions = page.findall("revision")
        if not revisions:
            return
        self.newest_edit = max(self.newest_edit, revisions[-1].findtext("timestamp", "").strip()[:10])
        text = revisions[-1].findtext("text", "")
        written = wikitext.redirect_target(text) or ""
        redirect = page.find("redirect")
        target = (redirect is not None and redirect.get("title")) or written
        if namespace != "0":
            self._add_other_page(title, text, target)
            return
        if target:
            # A redirect to a section names a part of the article, such as one member of a band.
            if (article := article_title(target)) and article != title and not written.partition("#")[2].strip():
                self.redirects.append(f"{title}\t{article}")
            return
        text = wikitext.visible(text)
        if is_disambiguation(title) or wikitext.is_name_index(text):
            self._add_index(title, text)
        else:
            self._add_article(page.findtext("id", "").strip(), title, text)
            self._add_links(title, templates.expand_sortnames(wikitext.without_references(text)))

    def _add_other_page(self, title: str, text: str, target: str) -> None:
        if title.startswith(templates.COUNTRY_DATA):
            same_as = " ".join(target.replace("_", " ").split()).removeprefix(templates.COUNTRY_DATA)
            self.countries.append(
                "\t".join([title.removeprefix(templates.COUNTRY_DATA), same_as, *templates.country_data(text)])
            )
        elif day := portal_day(title):
            anchors: dict[str, int] = {}
            for number, item in enumerate(news_items(wikitext.without_references(wikitext.visible(text))), 1):
                anchors |= self._add_linking_page(f"{title}/{number}", item)
            self.news += [f"{day}\t{pair}" for pair in anchors]

    def _add_index(self, title: str, text: str) -> None:
        self.indexes.append(title)
        name = base_name(title)
        for entry in wikitext.index_entries(text):
            if "#" not in entry and (target := article_title(entry)):
                self.anchors[f"{name}\t{target}"] += 0

    def _add_article(self, page_id: str, title: str, text: str) -> None:
        lead = wikitext.lead_section(text)
        box = wikitext.infobox(lead)
        short, sentence = wikitext.short_description(lead), wikitext.first_sentence(lead)
        types = article_types(title, short, sentence, box.names)
        facts = fact_cells(article_facts(title, types, box, text))
        self.pages.append("\t".join([page_id, title, short, sentence, "|".join(types), facts]))
        for relation, target in dict.fromkeys((field, article_title(link)) for field, link in box.relations):
            if target and target != title:
                self.triples.append(f"{title}\t{relation}\t{target}")

    def _add_links(self, source: str, text: str) -> None:
        for pair, count in self._add_linking_page(source, text).items():
            self.anchors[pair] += min(count, _MOST_ANCHORS_A_PAGE)
        for flag, count in Counter(templates.flag_links(text)).items():
            if not _NOT_IN_A_NAME.search("".join(flag)):
                self.flags.append("\t".join([source, *flag, str(min(count, _MOST_ANCHORS_A_PAGE))]))

    def _add_linking_page(self, source: str, text: str) -> dict[str, int]:
        """Add the text's row of links, and return the count of each anchor and title, joined by a tab."""
        targets: dict[str, None] = {}
        anchors: dict[str, int] = {}
        for (target, label, trail), count in Counter(wikitext.links(text)).items():
            if target not in self._titles:
                self._titles[target] = article_title(target)
            if (title := self._titles[target]) is None:
                continue
            targets[title] = None
            if "#" in target:  # the anchor names a part of the article, not its subject
                continue
            anchor = wikitext.plain((label or target.lstrip(": ").replace("_", " ")) + trail)
            if 0 < len(anchor) <= _LONGEST_ANCHOR and not _NOT_IN_A_NAME.search(anchor):
                pair = f"{anchor}\t{title}"
                anchors[pair] = anchors.get(pair, 0) + count
        targets.pop(source, None)
        if targets:
            self.links.append(f"{source}\t{'|'.join(targets)}")
        return anchors
