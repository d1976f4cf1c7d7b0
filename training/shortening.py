"""Make linked text more like headlines and short items, which use surnames and towns with no full name in sight."""

import random
from dataclasses import replace

from training.corpora import Passage
from training.editing import rewritten
from vinculum.kb.derive import derived_names
from vinculum.kb.entries import Basis
from vinculum.kb.knowledge import Entity, Knowledge
from vinculum.records import Candidate

# How often each kind of short name stands in for a full one.
_ODDS = {Basis.SURNAME: 1.0, Basis.PLACE: 0.6, Basis.NICKNAME: 0.3, Basis.SHORT: 0.5}
_PLACE_SHARE, _UNIVERSITY_SHARE = 0.7, 0.3


def short_name(name: str, title: str, knowledge: Knowledge, rng: random.Random) -> str | None:
    entity = knowledge.entity(title) if title and " " in name else None
    fame = next((each.fame for each in knowledge.lookup(name).candidates if entity and each.key == entity.key), None)
    # Only the famous go by a surname alone, but every team goes by its town.
    if entity is None or fame is None or ("/person" in entity.types and rng.random() > 1.5 * fame**2):
        return None
    derived = derived_names(entity.title, entity.types, 1.0)
    options = [(short, _ODDS[source]) for short, source in derived if source in _ODDS and _is_part(short, name)]
    # A flight "to Cairo" goes to the city.
    options = [each for each in options if not _is_citys_airport(entity, knowledge.lookup(each[0]).candidates)]
    if "/educational_institution" in " ".join(entity.types) and rng.random() > _UNIVERSITY_SHARE:
        return None
    if not options and "/location" in entity.types and rng.random() < _PLACE_SHARE:
        # "the Amazon" and "Orange" are a rainforest and a county too.
        short = name.rpartition(" ")[0]
        is_offered = any(each.key == entity.key for each in knowledge.lookup(short).candidates)
        return short if is_offered and "," not in name and short.istitle() else None
    return rng.choices(*zip(*options, strict=True))[0] if options else None


def _is_citys_airport(entity: Entity, candidates: list[Candidate]) -> bool:
    return entity.title.endswith(" Airport") and any("/location/city" in each.types for each in candidates[:1])


def _is_part(short: str, name: str) -> bool:
    return short[0].isupper() and (name.startswith(f"{short} ") or name.endswith(f" {short}"))


def shortened(passage: Passage, knowledge: Knowledge, rng: random.Random) -> Passage:
    """The passage with short names for its linked full names. Its spans are those that changed."""
    shorts = [short_name(passage.text[start:end], title, knowledge, rng) for start, end, title in passage.spans]
    changed = {span: short for span, short in zip(passage.spans, shorts, strict=True) if short}
    changes = [(span.start, span.end, short) for span, short in changed.items()]
    return rewritten(replace(passage, spans=list(changed), is_whole=False), changes)
