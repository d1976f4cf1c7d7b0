"""The templates that write most of the links in tables of countries, teams and people."""

import re
from collections.abc import Iterator

COUNTRY_DATA = "Template:Country data "
# What each template adds to a country's name, to make the title that it links.
_TEAMS = {
    "fb": " national football team",
    "fbw": " women's national football team",
    "cr": " national cricket team",
    "crw": " women's national cricket team",
    "ru": " national rugby union team",
    "rl": " national rugby league team",
    "bk": " men's national basketball team",
    "bkw": " women's national basketball team",
    "ih": " men's national ice hockey team",
    "hb": " men's national handball team",
    "vb": " men's national volleyball team",
}
_ARGUMENTS = r"\s*+\|([^{}\[\]]*+)\}\}"
_FLAG = re.compile(rf"\{{\{{\s*+(flagcountry|flag|{'|'.join(_TEAMS)})(?:-rt)?{_ARGUMENTS}", re.I)
_SORTNAME = re.compile(rf"\{{\{{\s*+[Ss]ort ?name{_ARGUMENTS}")
_COUNTRY_FIELD = re.compile(r"^\| *+(alias|shortname alias) *+= *+([^{}|<\n]++)$", re.M)


def template_arguments(text: str) -> tuple[list[str], dict[str, str]]:
    """The unnamed ones, and the named ones."""
    parts = [" ".join(part.split()).partition("=") for part in text.split("|")]
    named = {key.strip(): value.strip() for key, equals, value in parts if equals}
    return [value for value, equals, _ in parts if not equals], named


def expand_sortnames(text: str) -> str:
    """Write {{sortname|Ada|Voss|dab=judge}} as the link that it shows."""

    def link(template: re.Match[str]) -> str:
        unnamed, named = template_arguments(template[1])
        name = " ".join(unnamed[:2]).strip()
        if named.get("nolink") or not name:
            return name
        qualified = f"{name} ({named['dab']})" if named.get("dab") else name
        return f"[[{''.join(unnamed[2:3]) or qualified}|{name}]]"

    return _SORTNAME.sub(link, text)


def flag_links(text: str) -> Iterator[tuple[str, str, str]]:
    """Each flag's country or code, the ending of the title that it links, and its label or "" for the country's name.

    Only the dump's "Country data" templates know that GER is Germany, so a later join finishes these links.
    """
    for template, arguments in _FLAG.findall(text):
        unnamed, named = template_arguments(arguments)
        if unnamed and unnamed[0]:
            label = named.get("name") or (unnamed[0] if template.lower() == "flag" else "")
            yield unnamed[0], _TEAMS.get(template.lower(), ""), label


def country_data(text: str) -> tuple[str, str]:
    """The article and the short name that a "Country data" template gives, each "" if it has none."""
    fields = {key: " ".join(value.split()) for key, value in reversed(_COUNTRY_FIELD.findall(text))}
    article = fields.get("alias", "")
    return article, fields.get("shortname alias", article)
