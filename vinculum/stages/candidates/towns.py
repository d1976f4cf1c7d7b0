"""In "Vail, Colo." the state says which Vail."""

from itertools import pairwise

from msgspec.structs import replace

from vinculum.kb.entries import Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.names import base_name, fold
from vinculum.records import Candidate, Mention, Name, Story
from vinculum.regions import REGIONS
from vinculum.stages.candidates.localities import is_region

_STATES = frozenset(title for titles in REGIONS.values() for title in titles)
# Elsewhere in the story, the town's name may still mean its team.
_TOWNS_SHARE = 0.8


def place_towns(story: Story, knowledge: Knowledge) -> None:
    """Give a town, and the abbreviation after it, names of their own with only the candidates that fit."""
    placed: dict[str, Candidate] = {}
    for mention in story.mentions:
        text = story.names[mention.name].text
        if text.endswith(".") and text in REGIONS and mention.label == "LOC":
            _rename(story, mention, _region_name(text, REGIONS[text][0], knowledge))
    for town, region in pairwise(story.mentions):
        if story.text[town.end : region.start].strip() != ",":
            continue
        name, abbreviation = story.names[town.name], story.names[region.name].text
        titles = REGIONS.get(abbreviation) if town.label == "LOC" else None
        regions = titles or [each.key for each in story.names[region.name].candidates[:1] if is_region(each)]
        if regions and not any(each.sources & (Basis.OWN | Basis.PINNED) for each in name.candidates):
            title, found = _within(name, regions, town.label, bool(titles), knowledge)
            if titles:
                _rename(story, region, _region_name(abbreviation, title, knowledge))
            if found is not name:
                _rename(story, town, found)
                placed |= {fold(name.text): each for each in found.candidates[:1]}
    for number, name in enumerate(story.names if placed else ()):
        if len(name.candidates) > 1 and (found_town := placed.get(fold(name.text))):
            story.names[number] = _led_by(found_town, name)


def _rename(story: Story, mention: Mention, name: Name | None) -> None:
    if name is not None:
        mention.name = len(story.names)
        story.names.append(name)


def _region_name(text: str, title: str, knowledge: Knowledge) -> Name | None:
    entity, found = knowledge.entity(title), knowledge.lookup(title)
    if knowledge.overlay.updates_for(fold(text)):
        return None
    candidates = [replace(each, prior=1.0) for each in found.candidates if entity and each.key == entity.key]
    return replace(found, text=text, candidates=candidates) if candidates else None


def _within(name: Name, regions: list[str], label: str, is_abbreviated: bool, knowledge: Knowledge) -> tuple[str, Name]:
    """The region that is meant, and the town's name in it. A list of states or countries says nothing."""
    if not is_abbreviated and any(map(is_region, name.candidates[:1])):
        return regions[0], name
    for region in regions:
        found = knowledge.lookup(f"{name.text}, {base_name(region)}")
        if found.candidates and found.candidates[0].sources & (Basis.TITLE | Basis.REDIRECT):
            return region, replace(found, text=name.text, candidates=found.candidates[:1])
    if label != "LOC" or regions[0] not in _STATES:
        return regions[0], name
    # A knowledge base that lacks Paris, Tennessee must not offer Paris.
    for region in regions:
        if there := [each for each in name.candidates if _lies_in(each, region, knowledge)]:
            return region, replace(name, candidates=there)
    return regions[0], replace(name, candidates=[]) if is_abbreviated else name


def _lies_in(candidate: Candidate, region: str, knowledge: Knowledge) -> bool:
    entity = knowledge.entity(candidate.key)
    return bool(entity and (region in entity.related or base_name(region) in entity.title + entity.description))


def _led_by(town: Candidate, name: Name) -> Name:
    others = [
        replace(each, prior=round(each.prior * (1 - _TOWNS_SHARE), 5))
        for each in name.candidates
        if each.key != town.key
    ]
    own = [each for each in others if each.sources & (Basis.OWN | Basis.PINNED)]
    return (
        name if own else replace(name, candidates=[replace(town, prior=_TOWNS_SHARE), *others][: len(name.candidates)])
    )
