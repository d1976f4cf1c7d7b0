"""Wikidata's JSON dump: the items that have an article, and the classes."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from vinculum.errors import VinculumError
from vinculum.kb.facts import fact_cells
from vinculum.kb.sources.chunks import read_start
from vinculum.kb.sources.parts import CorruptChunkError, Format, Tables, folder_for, write_parts
from vinculum.kb.sources.statements import Statement, item_facts, objects
from vinculum.kb.sources.titles import article_title
from vinculum.kb.tables import FACT_COLUMNS

_MODIFIED = re.compile(rb'"modified": ?"(\d{4}-\d\d-\d\d)')
_INSTANCE_OF, _SUBCLASS_OF = "P31", "P279"
# "Different from" joins exactly the namesakes that a relation should tell apart.
_NOT_RELATIONS = (_INSTANCE_OF, _SUBCLASS_OF, "P1889")
_DISAMBIGUATION_PAGE = "Q4167410"
_LANGUAGES = ("en", "mul")
ITEM_COLUMNS = f"qid title label description sitelinks aliases classes superclasses relations {FACT_COLUMNS}"
_HEADER = "\t".join(ITEM_COLUMNS.split())


class _Text(msgspec.Struct):
    value: str = ""


class _Sitelink(msgspec.Struct):
    title: str


class _Item(msgspec.Struct):
    """Older dumps write an empty map as []."""

    id: str
    labels: dict[str, _Text] | tuple[()] = ()
    descriptions: dict[str, _Text] | tuple[()] = ()
    aliases: dict[str, list[_Text]] | tuple[()] = ()
    claims: dict[str, list[Statement]] | tuple[()] = ()
    sitelinks: dict[str, _Sitelink] | tuple[()] = ()


def import_wikidata(source: Path, work: Path, site: str) -> Path:
    """A folder with the items staged. `site` is the wiki whose titles they take."""
    if not read_start(source).lstrip().startswith((b"[", b"{")):
        raise VinculumError(f"{source} is not a Wikidata JSON dump")
    folder = folder_for(work, "wikidata", [source], site)
    rows = write_parts([source], Format("Wikidata", b"\n", partial(_parse_items, site), _check_closing), folder)
    if not rows["staged/items"]:
        raise VinculumError(f"{source} holds no item with an article in {site}")
    return folder


def _check_closing(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Filtered dumps are often plain JSON lines, with no array to close."""
    first = last = b""
    for chunk in chunks:
        first = first or chunk[:64].lstrip()[:1]
        last = chunk[-64:].rstrip()[-1:] or last
        yield chunk
    if first == b"[" and last != b"]":
        raise CorruptChunkError("its array is not closed")


def _parse_items(site: str, chunk: bytes) -> Tables:
    rows = []
    wanted = (f'"{site}"'.encode(), f'"{_SUBCLASS_OF}"'.encode())
    for line in chunk.splitlines():
        line = line.strip().removesuffix(b",")
        if line in (b"", b"[", b"]"):
            continue
        if not (line.startswith(b"{") and line.endswith(b"}")):
            raise CorruptChunkError("a line is not one whole item")
        if any(key in line for key in wanted):  # most items are neither, and decoding is the cost
            try:
                row = _item_row(msgspec.json.decode(line, type=_Item), site)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise CorruptChunkError(str(error)) from error
            if row:
                rows.append(row)
    newest = max(_MODIFIED.findall(chunk), default=b"").decode()
    return {"staged/items": (_HEADER, rows), "staged/changes": ("day", [newest] if newest else [])}


def _item_row(item: _Item, site: str) -> str | None:
    sitelinks, labels, aliases = dict(item.sitelinks), dict(item.labels), dict(item.aliases)
    claims = {name: objects(statements) for name, statements in dict(item.claims).items()}
    classes, superclasses = claims.get(_INSTANCE_OF, []), claims.get(_SUBCLASS_OF, [])
    title = article_title(sitelinks[site].title) if site in sitelinks else None
    if not (title or superclasses) or not item.id.startswith("Q") or _DISAMBIGUATION_PAGE in classes:
        return None
    names = [labels[language].value for language in _LANGUAGES if language in labels]
    label = names[0] if names else ""
    names += [alias.value for language in _LANGUAGES for alias in aliases.get(language, [])]
    relations = [f"{name}:{qid}" for name, qids in claims.items() if name not in _NOT_RELATIONS for qid in qids]
    cells = [
        item.id,
        title or "",
        label,
        dict(item.descriptions).get("en", _Text()).value,
        str(len(sitelinks)),
        "|".join(name for name in dict.fromkeys(names) if "|" not in name) if title else "",
        "|".join(classes),
        "|".join(superclasses),
        "|".join(relations) if title else "",
    ]
    facts = fact_cells(item_facts(dict(item.claims) if title else {}))
    return "\t".join([*(" ".join(cell.split()) for cell in cells), facts])
