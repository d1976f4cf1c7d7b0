"""An article's facts, from its infobox. Where a field is open to doubt, as with two owners, it gives none."""

import re
from collections.abc import Iterator, Mapping, Sequence

from vinculum.figer import coarse_type
from vinculum.kb.sources import wikitext
from vinculum.kb.sources.coordinates import coordinates_in
from vinculum.kb.sources.countries import country_named
from vinculum.kb.sources.templates import template_arguments
from vinculum.kb.sources.titles import article_title
from vinculum.records import Facts
from vinculum.regions import REGIONS
from vinculum.tickers import listing

Fields = Mapping[str, str]

_COUNTRY_FIELDS = ("country", "hq_location_country", "location_country", "subdivision_name")
_ADDRESS_FIELDS = ("hq_location", "headquarters", "hq_location_city", "location_city", "location")
_OWNED = ("/organization/company", "/newspaper", "/broadcast_network", "/news_agency", "/internet/website")

_INNERMOST_TEMPLATE = re.compile(r"\{\{([^{}|]*+)(?:\|([^{}]*+))?\}\}")
_DEEPEST_TEMPLATE = 4
_LIST = re.compile(r"ubl|ublist|unbulleted ?list|plain ?list|flat ?list|[hp]list|bulleted list")
_WRAPPER = re.compile(r"nowrap|nobr|small|flag|flagu|flagcountry|nobold")
_CODE = re.compile("[A-Z]{2,3}")
_BETWEEN_ITEMS = re.compile(r"<br[^<>]*+>|\n|;(?= )", re.I)
_BAR_OUTSIDE_LINK = re.compile(r"(\[\[[^\[\]]*+\]\])|\|")
_ASIDE = re.compile(r"(\[\[[^\[\]]*+\]\])|\([^()]*+\)")
_ENDED = re.compile(r"\d{4} ?(?:[–—-]|to) ?\d{2,4}|\b(?:until|former|previous|delisted|defunct|before)", re.I)
_SHARE = re.compile(r"(?<![\d.])(\d{1,3}(?:\.\d++)?) ?%")
_LISTING = re.compile(r"\b([A-Za-z][A-Za-z0-9&é -]{1,40}) ?: ?([A-Za-z0-9][\w&.-]*+(?: [A-C]\b)?)")
_NORDIC_EXCHANGES = {"SSE": "Nasdaq Stockholm", "CSE": "Nasdaq Copenhagen", "HEX": "Nasdaq Helsinki"}

_YEAR = re.compile(r"(?<![\d.])(\d{3,4}|\d\d?(?= ?BC))(?![\ds])")
_BEFORE_COMMON_ERA = re.compile(r"\bBCE?\b")
_AGE_AS_OF = re.compile(r"based on age (?:as of date|at death)\s*+\|\s*+(\d{1,3})\s*+\|\s*+(\d{4})", re.I)
_YEAR_CATEGORY = re.compile(r"\[\[[Cc]ategory: ?(\d{1,4})( BC)? (birth|death)s ?[\]|]")
# Categories close a page.
_CATEGORY_MARGIN = 10_000


def article_facts(title: str, types: Sequence[str], box: wikitext.Infobox, text: str) -> Facts:
    """`parent` is a title as the article links it. `country` may be a template's code, such as "GER"."""
    kind, fields = coarse_type(types), box.fields
    if kind == "PER" or (kind is None and "birth_date" in fields):
        return Facts(born=_year(fields, text, "birth"), died=_year(fields, text, "death"))
    is_placed = kind in ("ORG", "LOC")
    tickers = tuple(dict.fromkeys(_tickers(fields.get("traded_as", ""))))
    latitude, longitude = coordinates_in(fields, text if is_placed else "") or (None, None)
    return Facts(
        tickers=tickers,
        parent=_parent(fields, types, bool(tickers)) if kind != "LOC" else None,
        country=_country(title, kind, box) if is_placed else None,
        latitude=latitude,
        longitude=longitude,
    )


def _year(fields: Fields, text: str, which: str) -> int | None:
    """A wrong year would refuse right links, so the infobox and the category must not be far apart."""
    found = _YEAR_CATEGORY.findall(text[-_CATEGORY_MARGIN:])
    years = [_year_in(fields.get(f"{which}_date", ""))]
    years += [-int(year) if era else int(year) for year, era, kind in found if kind == which]
    known = [year for year in years if year]
    return known[0] if known and max(known) - min(known) <= 1 else None


def _year_in(date: str) -> int | None:
    if aged := _AGE_AS_OF.search(date):
        return int(aged[2]) - int(aged[1])
    date = wikitext.plain(date)
    if not (year := _YEAR.search(date)):
        return None
    return -int(year[1]) if _BEFORE_COMMON_ERA.search(date) else int(year[1])


def _items(field: str) -> list[str]:
    """The entries that still hold, with their templates written out."""
    for _ in range(_DEEPEST_TEMPLATE):
        field = _INNERMOST_TEMPLATE.sub(_written_out, field)
    items = (item.strip("* \t") for item in _BETWEEN_ITEMS.split(field))
    return [item for item in items if wikitext.plain(item) and not _ENDED.search(_ASIDE.sub(_aside_alone, item))]


def _aside_alone(found: re.Match[str]) -> str:
    return "" if found[1] else found[0]


def _written_out(template: re.Match[str]) -> str:
    name, arguments = " ".join(template[1].replace("_", " ").split()), template[2]
    if arguments is None:
        return name if _CODE.fullmatch(name) else ""
    parts = _BAR_OUTSIDE_LINK.sub(lambda found: found[1] or "\0", arguments).split("\0")
    if _LIST.fullmatch(name.lower()):
        return "\n".join(part for part in parts if not re.match(r"\s*+\w++\s*+=", part))
    if _WRAPPER.fullmatch(name.lower()):
        return parts[0]
    values = template_arguments(arguments)[0] + ["", "", ""]
    if name == "Euronext":
        name = values[2]
    elif name == "OMX":
        name, values = _NORDIC_EXCHANGES.get(values[0][:3], ""), values[1:]
    return f", {name}: {values[0]}," if listing(name, values[0]) else ""


def _tickers(field: str) -> Iterator[str]:
    for item in _items(field):
        for exchange, symbol in _LISTING.findall(wikitext.plain(wikitext.unlinked(item))):
            if ticker := listing(exchange, symbol):
                yield ticker


def _parent(fields: Fields, types: Sequence[str], is_listed: bool) -> str | None:
    """A listed company's "owner" is often only its largest shareholder."""
    stated = _first(fields, ("parent", "parent_company", "parent_organization", "parent_organisation"))
    owners = _first(fields, ("owner", "owners")) if any(label in _OWNED for label in types) else ""
    items = _items(stated or owners)
    shares = [float(share[1]) if (share := _SHARE.search(item)) else None for item in items]
    sure = [item for item, share in zip(items, shares, strict=True) if share and share > 50]
    if not sure and shares == [None] and (stated or not is_listed):
        sure = items
    if len(sure) != 1:
        return None
    linked = wikitext.links(_ASIDE.sub(lambda found: found[1] or "", sure[0]))
    return article_title(linked[0][0]) if len(linked) == 1 and "#" not in linked[0][0] else None


def _first(fields: Fields, names: Sequence[str]) -> str:
    return next((fields[name] for name in names if name in fields), "")


def _country(title: str, kind: str | None, box: wikitext.Infobox) -> str | None:
    fields = box.fields
    if kind == "LOC" and country_named(title) == title:
        return title
    if "country1" in fields or "country2" in fields:
        return None
    for name in (*_COUNTRY_FIELDS, *_ADDRESS_FIELDS):
        items = _items(fields.get(name, ""))
        # An address may run over several lines, and ends with its country.
        named = {_country_ending(item, name) for item in items} - {None}
        if named:
            return named.pop() if len(named) == 1 else None
    # "Infobox UK place", "Infobox South African town", "Infobox Region of Italy"
    words = "".join(box.names[:1]).replace("_", " ").split()[1:] if kind == "LOC" else []
    guesses = (" ".join(words[:2]), "".join(words[:1]), " ".join(words).partition(" of ")[2])
    return next(filter(None, map(country_named, guesses)), None)


def _country_ending(item: str, field: str) -> str | None:
    parts = _ASIDE.sub(lambda found: found[1] or "", item)
    *earlier, last = map(str.strip, wikitext.plain(wikitext.unlinked(parts, by_target=True)).split(","))
    if field in _COUNTRY_FIELDS and set(map(country_named, earlier)) - {None, country_named(last)}:
        return None
    # "Atlanta, Georgia"
    if "country" not in field and (last in REGIONS or last == "Georgia"):
        return None
    is_code = field in _COUNTRY_FIELDS and len(last) == 3 and _CODE.fullmatch(last)
    return country_named(last) or (last if is_code else None)
