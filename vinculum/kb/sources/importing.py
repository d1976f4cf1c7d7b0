"""From what the user asked for to folders of tables."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from vinculum.errors import VinculumError
from vinculum.kb.sources.articles import import_articles
from vinculum.kb.sources.chunks import read_start
from vinculum.kb.sources.crosswikis import import_crosswikis
from vinculum.kb.sources.download import download_wiki
from vinculum.kb.sources.joins import join_sources
from vinculum.kb.sources.page_props import CREATE_TABLE, import_page_props
from vinculum.kb.sources.wikidata import import_wikidata

_log = logging.getLogger(__name__)
_SITE = re.compile(rb"<dbname>(\w+)</dbname>|-- Host: .*Database: (\w+)")


def import_sources(
    work: Path,
    *,
    wiki: str | None = None,
    dumps: Sequence[Path] = (),
    wikidata: Path | None = None,
    crosswikis: Path | None = None,
    mirror: str | None = None,
) -> list[Path]:
    """Folders of tables for `build_snapshot`. Downloads and finished parts stay in `work`, and a rerun reuses them.

    Workers are spawned, so a script that calls this needs an `if __name__ == "__main__"` guard.
    """
    for path in filter(None, [*dumps, wikidata, crosswikis]):
        if not path.is_file():
            raise VinculumError(f"{path} is not a file")
    if wiki and dumps:
        raise VinculumError(f"give either {wiki}, to download it, or --dump files, not both")
    try:
        if wiki:
            dumps = download_wiki(wiki, work / "downloads", mirror)
        pages, properties, site = _sort_dumps(dumps)
        # Shortest job first, so that a bad file is found early.
        priors = import_crosswikis(crosswikis, work) if crosswikis else None
        props = import_page_props(properties, work) if properties else None
        articles = import_articles(pages, work) if pages else None
        items = import_wikidata(wikidata, work, site) if wikidata else None
        if articles:
            # Articles with no links or redirects leave no table in their own folder.
            return [join_sources(work, articles, props, items, priors), *[articles] * any(articles.glob("*.tsv.gz"))]
        joined = join_sources(work, None, None, items, None) if items else None
        return [folder for folder in (joined, priors) if folder]
    except OSError as error:
        raise VinculumError(f"could not import into {work}: {error}") from error


def _sort_dumps(dumps: Sequence[Path]) -> tuple[list[Path], Path | None, str]:
    """The files of pages, the page_props file and their wiki, each known by its content."""
    pages, properties, sites = [], [], set()
    for path in sorted({path.resolve() for path in dumps}):
        start = read_start(path)
        if b"<mediawiki" in start[:1024]:
            pages.append(path)
        elif CREATE_TABLE in start:
            properties.append(path)
        elif "multistream-index" not in path.name:
            raise VinculumError(f"{path} is neither an XML dump of pages nor the page_props SQL dump")
        if site := _SITE.search(start):
            sites.add((site[1] or site[2]).decode())
    if properties and not pages:
        raise VinculumError("page_props needs the XML dump of pages beside it")
    if len(properties) > 1:
        raise VinculumError("give only one page_props dump")
    if len(sites) > 1:
        raise VinculumError(f"the dumps come from different wikis ({', '.join(sorted(sites))}), whose page ids clash")
    if pages and not properties:
        _log.warning("There is no page_props dump, so only --wikidata can give the entities their Wikidata ids.")
    return pages, next(iter(properties), None), next(iter(sites), "enwiki")
