"""An event as rows of the archive's tables, and back."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec
import zstandard

from vinculum import figer
from vinculum.archive import words
from vinculum.archive.copies import Wording
from vinculum.errors import DocumentError
from vinculum.output.wording import meta_text
from vinculum.records import Event, Facts, LinkedEntity

_TITLE_CHARACTERS = 300
# An entity's id is a key, and PostgreSQL takes about 2,700 bytes in one.
_KEY_CHARACTERS = 600
_LATEST_YEAR = 9999
_decode_event = msgspec.json.Decoder(Event).decode

Row = tuple[Any, ...]


def pack(event: Event) -> bytes:
    return zstandard.compress(msgspec.json.encode(event), 1)


def unpack(packed: bytes) -> Event:
    return _decode_event(zstandard.decompress(packed))


def storable(text: str) -> str:
    """PostgreSQL's text cannot hold the null character. The packed event keeps it."""
    return text.replace("\0", "\ufffd")


def story_key(story_id: str | int) -> str:
    """17 and "17" are one story, as they are one key to Kafka."""
    return storable(str(story_id))


def id_digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def entity_key(mention: LinkedEntity) -> str | None:
    key = mention.entity_id or mention.unknown_id
    return key and as_entity_key(key)


def as_entity_key(entity_id: str) -> str:
    return storable(entity_id[:_KEY_CHARACTERS])


def title_of(event: Event) -> str:
    return (meta_text(event, "title") or event.text.lstrip().partition("\n")[0])[:_TITLE_CHARACTERS].strip()


def check_event(event: Event) -> None:
    """Raise DocumentError for one that no linker could have written, and that a database would refuse."""
    position = 0
    for mention in event.entities:
        if not position <= mention.start < mention.end <= len(event.text) or not 0 <= mention.confidence <= 1:
            raise DocumentError(f"story {event.id!r} has a mention that is out of order or out of range")
        position = mention.end
    if any(abs(year or 0) > _LATEST_YEAR for facts in event.facts.values() for year in (facts.born, facts.died)):
        raise DocumentError(f"story {event.id!r} has a year of birth or death that is out of range")
    if (origin := event.origin) and not (
        0 <= origin.partition < 2**31 and 0 <= origin.offset < 2**63 and 0 <= (origin.time or 0) < 2**43
    ):
        raise DocumentError(f"story {event.id!r} has an origin that is out of range")


@dataclass(slots=True)
class Appearance:
    """An entity, known or not, in the story proper."""

    mention: LinkedEntity
    facts: Facts | None
    mentions: int = 0

    def entity_row(self, key: str, stories: int) -> Row:
        mention = self.mention
        title = storable(mention.title or " ".join(mention.text.split()))
        known = mention.entity_id is not None
        return (key, title, known, mention.qid, mention.url, " ".join(mention.types), stories)


def appearances_in(event: Event) -> dict[str, Appearance]:
    found: dict[str, Appearance] = {}
    for mention in event.entities:
        if not mention.role and (key := entity_key(mention)):
            if (appearance := found.get(key)) is None:
                appearance = found[key] = Appearance(mention, event.facts.get(mention.entity_id or ""))
            appearance.mentions += 1
            # An unknown name goes by its fullest spelling.
            if len(mention.text) > len(appearance.mention.text):
                appearance.mention = mention
    return found


def story_columns(event: Event) -> Row:
    """From `title` to `event`."""
    source, url = (storable(meta_text(event, name)) or None for name in ("source", "url"))
    meta = msgspec.json.encode(event.meta).decode()
    return (storable(title_of(event)), source, url, storable(event.language), meta, storable(event.text), pack(event))


def mention_rows(number: int, event: Event) -> list[Row]:
    return [(number, m.start, m.end, storable(m.text), entity_key(m), m.confidence, m.role) for m in event.entities]


def appearance_rows(number: int, event: Event, found: dict[str, Appearance], counted: bool) -> list[Row]:
    salience = {entity.entity_id: entity.salience for entity in event.salience}
    return [(number, key, seen.mentions, salience.get(key, 0.0), counted) for key, seen in found.items()]


def indexed_words(event: Event, wording: Wording, found: dict[str, Appearance]) -> str:
    tags = [words.tag("entity", key) for key in found]
    tags += sorted({tag for seen in found.values() for tag in _type_tags(tuple(seen.mention.types))})
    tags += words.capitals_tags(wording.plain)
    tags += words.source_phrase(meta_text(event, "source")[:_TITLE_CHARACTERS])
    titles = [seen.mention.title for seen in found.values() if seen.mention.title]
    return words.indexed(tags, wording.words, titles)


@lru_cache(4_096)
def _type_tags(types: tuple[str, ...]) -> list[str]:
    return [words.tag("type", label) for label in figer.with_parents(types)]
