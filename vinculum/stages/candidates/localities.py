"""Every country has a "Foreign Ministry" and most states a "Springfield". Offer the one where the story is set."""

from collections import Counter
from functools import lru_cache

from msgspec.structs import replace

from vinculum.kb.entries import Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.kb.outlines import main_words
from vinculum.names import base_name, fold
from vinculum.records import Candidate, Name, Story
from vinculum.stages.candidates.guesses import worded_alike

_MOST_REGIONS = 3
_LEAST_PRIOR = 0.3
# A name with a reading this likely and this famous means it anywhere.
_SETTLED_PRIOR, _SETTLED_FAME = 0.9, 0.5
_ADDED_PRIOR = 0.02
_MOST_CANDIDATES = 12


def is_region(candidate: Candidate) -> bool:
    return "/location/province" in candidate.types or "/location/country" in candidate.types


@lru_cache(20_000)
def _words(name: str) -> list[str]:
    return main_words(fold(base_name(name)))


def offer_local_bearers(story: Story, knowledge: Knowledge) -> None:
    uses = Counter(mention.name for mention in story.mentions if mention.label != "PER" and mention.role != "ticker")
    regions: Counter[str] = Counter()
    # The regions that are in a town's title: "Spokane, Washington".
    of_towns = set()
    for number, count in uses.items():
        for best in (each for each in story.names[number].candidates[:1] if each.prior > _LEAST_PRIOR):
            if is_region(best):
                regions[base_name(best.key)] += count
            elif "/location" in best.types and (region := best.key.partition(", ")[2]) and region != "D.C.":
                regions[region] += count
                of_towns.add(region)
    chosen = [region for region, _ in regions.most_common(_MOST_REGIONS)]
    for number in uses if chosen else ():
        name = story.names[number]
        if name.text in of_towns:
            local = [each for each in name.candidates if is_region(each) and base_name(each.key) == name.text]
            local = [each for each in local if "/location/province" in each.types][:1]
        else:
            local = [] if _is_settled(name) else _local_bearers(name, chosen, knowledge)
        if local:
            story.names[number] = _with(local, name)


def _is_settled(name: Name) -> bool:
    return any(
        each.sources & (Basis.OWN | Basis.PINNED) or (each.prior > _SETTLED_PRIOR and each.fame > _SETTLED_FAME)
        for each in name.candidates[:1]
    )


def _local_bearers(name: Name, regions: list[str], knowledge: Knowledge) -> list[Candidate]:
    if any(map(is_region, name.candidates[:1])):
        return []
    words = _words(name.text)
    found = []
    for region in regions:
        # A lone word that differs by a letter is another word.
        alike = worded_alike(knowledge, words + _words(region))
        if known := next((known for known, bits in alike if len(words) > 1 or not bits & Basis.MISSPELT), None):
            found += [each for each in knowledge.lookup(known).candidates[:1] if not each.sources & Basis.OWN]
    return found


def _with(local: list[Candidate], name: Name) -> Name:
    candidates = {each.key: each for each in name.candidates}
    for each in local:
        if known := candidates.get(each.key):
            candidates[each.key] = replace(known, sources=known.sources | Basis.LOCAL)
        elif len(candidates) < _MOST_CANDIDATES:
            candidates[each.key] = Candidate(each.key, each.types, _ADDED_PRIOR, 0.0, 0.0, Basis.LOCAL, each.fame)
    return replace(name, candidates=list(candidates.values()))
