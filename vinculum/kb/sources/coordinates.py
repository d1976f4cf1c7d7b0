"""Where an article says that its subject is: in {{coord}}, or in the separate fields that older infoboxes have."""

import re
from collections.abc import Mapping, Sequence

_COORD = re.compile(r"\{\{\s*+[Cc]oord\s*+\|([^{}]*+)[{}]")
_BY_TITLE = re.compile(r"display\s*+=\s*+(?:inline\W*+)?(?:title|it\b|ti?\b)")
_ELSEWHERE = re.compile(r"globe:(?!earth)", re.I)
_NUMBER = re.compile(r"[+-]?\d{1,3}(?:\.\d++)?")
_COORD_FIELDS = ("coordinates", "coords", "coord", "coor", "coordinate")
# Degrees, minutes, seconds and the side, with "lat" or "long" before each.
_SEPARATE_FIELDS = (
    ("d", "m", "s", "{}"),
    ("_d", "_m", "_s", "_{}"),
    ("_degrees", "_minutes", "_seconds", "_direction"),
)
# A hundred-thousandth of a degree is about a metre.
DECIMALS = 5

Point = tuple[float, float]


def coordinates_in(fields: Mapping[str, str], text: str) -> Point | None:
    """The infobox's, or else those that `text` shows by its title. Others in it are of other things."""
    boxed = [found for name in _COORD_FIELDS if name in fields for found in _COORD.findall(fields[name])]
    if point := _of_template(boxed[0]) if boxed else _of_fields(fields):
        return point
    titled = next((found[1] for found in _COORD.finditer(text) if _BY_TITLE.search(found[1])), None)
    return _of_template(titled) if titled else None


def _of_template(arguments: str) -> Point | None:
    values = [value.strip().upper() for value in arguments.split("|") if "=" not in value and ":" not in value]
    if _ELSEWHERE.search(arguments):
        return None
    middle = next((place for place, value in enumerate(values, 1) if value in ("N", "S")), None)
    return _point(values[:middle], values[middle:]) if middle else _point(values[:1], values[1:2])


def _of_fields(fields: Mapping[str, str]) -> Point | None:
    for endings in _SEPARATE_FIELDS:
        if f"lat{endings[0]}" in fields:
            latitude, longitude = (
                [fields.get(axis + ending.format(sides), "").upper() for ending in endings]
                for axis, sides in (("lat", "ns"), ("long", "ew"))
            )
            return _point(latitude, longitude)
    return _point([fields["latitude"]], [fields.get("longitude", "")]) if "latitude" in fields else None


def _point(latitude: Sequence[str], longitude: Sequence[str]) -> Point | None:
    north, east = _degrees(latitude, "NS", 90), _degrees(longitude, "EW", 180)
    return None if north is None or east is None else (north, east)


def _degrees(parts: Sequence[str], sides: str, most: int) -> float | None:
    numbers = [part or "0" for part in parts if part not in tuple(sides)]
    if not parts or not parts[0] or not numbers or not all(map(_NUMBER.fullmatch, numbers)):
        return None
    degrees = sum(abs(float(number)) / 60**place for place, number in enumerate(numbers[:3]))
    is_negative = sides[1] in parts or numbers[0].startswith("-")
    return round(-degrees if is_negative else degrees, DECIMALS) if degrees <= most else None
