"""A Wikidata item's statements, and the facts among them."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeVar

import msgspec

from vinculum.kb.sources.coordinates import DECIMALS
from vinculum.kb.sources.countries import country_named
from vinculum.records import Facts
from vinculum.tickers import listing

_EXCHANGE, _SYMBOL, _PARENT, _COUNTRY, _PLACE, _BORN, _DIED = "P414", "P249", "P749", "P17", "P625", "P569", "P570"
_END_TIME = "P582"
_EARTH = "/Q2"
_TO_THE_YEAR = 9
_YEAR = re.compile(r"([+-])0*(\d{1,4})-")

Value = TypeVar("Value")


class _Value(msgspec.Struct):
    type: str
    value: msgspec.Raw


class _Snak(msgspec.Struct):
    datavalue: _Value | None = None


class Statement(msgspec.Struct):
    mainsnak: _Snak
    rank: str = "normal"
    # Decoded only for the few statements that give facts.
    qualifiers: msgspec.Raw = msgspec.Raw(b"{}")


class _Reference(msgspec.Struct, rename="kebab"):
    entity_type: str = ""
    numeric_id: int = 0


class _Time(msgspec.Struct):
    time: str = ""
    precision: int = 0


class _Point(msgspec.Struct):
    latitude: float | None = None
    longitude: float | None = None
    globe: str | None = None


def objects(statements: list[Statement]) -> list[str]:
    snaks = [statement.mainsnak for statement in statements if statement.rank != "deprecated"]
    references = _values(snaks, "wikibase-entityid", _Reference)
    return list(dict.fromkeys(f"Q{found.numeric_id}" for found in references if found.entity_type == "item"))


def item_facts(claims: Mapping[str, list[Statement]]) -> Facts:
    """The parent is given by its id alone. An item with two parents or countries at once gets neither."""
    parents, countries = (objects(_best(claims.get(name, []))) for name in (_PARENT, _COUNTRY))
    latitude, longitude = next(_points(claims.get(_PLACE, [])), (None, None))
    return Facts(
        tickers=tuple(dict.fromkeys(_tickers(claims.get(_EXCHANGE, [])))),
        parent_id=parents[0] if len(parents) == 1 else None,
        country=country_named(countries[0]) if len(countries) == 1 else None,
        latitude=latitude,
        longitude=longitude,
        born=_year(claims.get(_BORN, [])),
        died=_year(claims.get(_DIED, [])),
    )


def _values(snaks: list[_Snak], kind: str, shape: type[Value]) -> list[Value]:
    found = (snak.datavalue for snak in snaks)
    return [msgspec.json.decode(each.value, type=shape) for each in found if each and each.type == kind]


def _qualifiers(statement: Statement) -> dict[str, list[_Snak]]:
    """Older dumps write an empty map as []."""
    return dict(msgspec.json.decode(statement.qualifiers, type=dict[str, list[_Snak]] | tuple[()]))


def _current(statements: list[Statement]) -> list[Statement]:
    """Those that still hold, the preferred ones first."""
    held = [each for each in statements if each.rank != "deprecated" and _END_TIME not in _qualifiers(each)]
    return sorted(held, key=lambda each: each.rank != "preferred")


def _best(statements: list[Statement]) -> list[Statement]:
    held = _current(statements)
    return [each for each in held if each.rank == held[0].rank]


def _tickers(statements: list[Statement]) -> Iterator[str]:
    for statement in _current(statements):
        for exchange in objects([statement]):
            symbols = _values(_qualifiers(statement).get(_SYMBOL, []), "string", str)
            yield from filter(None, (listing(exchange, symbol) for symbol in symbols))


def _points(statements: list[Statement]) -> Iterator[tuple[float, float]]:
    for point in _values([each.mainsnak for each in _best(statements)], "globecoordinate", _Point):
        north, east = point.latitude, point.longitude
        if north is not None and east is not None and abs(north) <= 90 and (point.globe or _EARTH).endswith(_EARTH):
            # Wikidata lets a longitude run to 360.
            yield round(north, DECIMALS), round(east if abs(east) <= 180 else (east + 180) % 360 - 180, DECIMALS)


def _year(statements: list[Statement]) -> int | None:
    for time in _values([each.mainsnak for each in _best(statements)], "time", _Time):
        if time.precision >= _TO_THE_YEAR and (year := _YEAR.match(time.time)):
            return int(year[1] + year[2])
    return None
