"""Turn the API's answer about a page into what the knowledge base keeps of it, by the importer's own code."""

import hashlib
import re
import struct
from collections.abc import Iterable

from vinculum.kb.contents import LONGEST_DESCRIPTION
from vinculum.kb.followed.pages import Article, Gone, Page, Redirect
from vinculum.kb.profiles import entity_types
from vinculum.kb.sources import wikitext
from vinculum.kb.sources.articles import page_tables
from vinculum.kb.sources.parts import Tables
from vinculum.kb.sources.titles import article_title
from vinculum.records import Facts
from vinculum.wikipedia.api import WikiPage

# A year of articles must fit in every worker's memory.
MOST_RELATED = 5
MOST_IN_LINKS = 4

# An administrator may take hours to come to a page that is tagged for speedy deletion.
_SPEEDY_DELETION = re.compile(r"\{\{\s*+(?:db(?:-[\w -]++)?|speedy(?:[ _]?delet(?:e|ion))?|delete|csd)\s*+[|}]", re.I)
# While a redirect is discussed, a notice hides it, and it looks like an article.
_DISCUSSED_REDIRECT = re.compile(r"#invoke:\s*+RfD\b", re.I)


def is_up_for_deletion(answer: WikiPage) -> bool:
    return any(_SPEEDY_DELETION.search(wikitext.visible(revision.text or "")) for revision in answer.revisions)


def read_page(answer: WikiPage, time: int) -> Page | None:
    """None if its text says nothing about what the title means. An article has no in-links or earlier titles yet."""
    title = answer.title
    if not answer.revisions:
        return Gone(title, time)
    if (text := answer.revisions[-1].text) is None or _DISCUSSED_REDIRECT.search(text):
        return None
    tables = page_tables(title, text)
    if redirects := _rows(tables, "redirects"):
        return Redirect(title, time, redirects[0]["title"])
    if not (articles := _rows(tables, "staged/pages")) or "disambiguation" in answer.pageprops:
        return Gone(title, time)
    [row] = articles
    description = row["short_description"] or answer.pageprops.get("wikibase-shortdesc") or row["first_sentence"]
    lead = wikitext.lead_section(wikitext.visible(text))
    linked = [triple["object"] for triple in _rows(tables, "triples")]
    # Few pages link to a new article, so the links of its opening prose say what else it belongs with.
    linked += filter(None, (article_title(target) for target, _, _ in wikitext.links("".join(wikitext.prose(lead)))))
    return Article(
        title,
        time,
        answer.pageid,
        answer.pageprops.get("wikibase_item"),
        entity_types(title, description, row["types"]),
        description=description[:LONGEST_DESCRIPTION],
        related=tuple(dict.fromkeys(other for other in linked if other != title)),
        facts=_facts_in(row),
    )


def in_links_of(linking_titles: Iterable[str]) -> bytes:
    """Each page is known by the hash that a build gives it: the top of DuckDB's `md5_number`."""
    digests = (hashlib.md5(title.encode(), usedforsecurity=False).digest() for title in linking_titles)
    hashes = sorted({int.from_bytes(digest[-4:], "little") for digest in digests})
    return struct.pack(f"<{len(hashes)}I", *hashes)


def _facts_in(row: dict[str, str]) -> Facts | None:
    latitude, longitude = (float(row[name]) if row[name] else None for name in ("latitude", "longitude"))
    born, died = (int(row[name]) if row[name] else None for name in ("born", "died"))
    facts = Facts(
        tickers=tuple(filter(None, row["ticker"].split("|"))),
        parent=row["parent"] or None,
        country=row["country"] or None,
        latitude=latitude,
        longitude=longitude,
        born=born,
        died=died,
    )
    return None if facts == Facts() else facts


def _rows(tables: Tables, kind: str) -> list[dict[str, str]]:
    header, lines = tables[kind]
    return [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]
