"""Countries and territories under one title each, whatever an infobox calls them. The starter's tables list them."""

import csv
from functools import cache

from vinculum.kb.starter import TABLES
from vinculum.names import base_name, fold

_UNITED_KINGDOM = "United Kingdom"
_ITS_NATIONS = ("England", "Scotland", "Wales", "Northern Ireland")


@cache
def _titles() -> dict[str, str]:
    titles: dict[str, str] = {}
    for kind in ("countries", "territories"):
        lines = (TABLES / f"entities-{kind}.tsv").read_text("utf-8").splitlines()
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            title = row["title"]
            for name in filter(None, [title, base_name(title), row["qid"], *row["aliases"].split("|")]):
                titles.setdefault(fold(name), _UNITED_KINGDOM if title in _ITS_NATIONS else title)
    return titles


def country_named(name: str) -> str | None:
    """By its title, its Wikidata id, another name such as "U.S.", or its adjective."""
    return _titles().get(fold(name))
