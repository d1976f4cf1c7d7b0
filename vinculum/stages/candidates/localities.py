"""Every country has a "Foreign Ministry" and most states a "Springfield". Offer the one where the story is set."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from vinculum.kb.entries import Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.kb.outlines import main_words
from vinculum.names import base_name, fold
from vinculum.records import Candidate, Name, Story
from vinculum.stages.candidates.guesses import worded_alike

_MOST_REGIONS, _MOST_TOWNS = 3, 30
_LEAST_PRIOR = 0.3
# A name with a reading this likely and this famous means it anywhere.
_SETTLED_PRIOR, _SETTLED_FAME = 0.9, 0.5
_ADDED_PRIOR = 0.02
# The last stage is trained on no more options than this.
_MOST_CANDIDATES = 12


def is_region(candidate: Candidate) -> bool:
    return "/location/province" in candidate.types or "/location/country" in candidate.types


@lru_cache(20_000)
def _words(name: str) -> list[str]:
    return main_words(fold(base_name(name)))


def offer_local_bearers(story: Story, knowledge: Knowledge) -> None:
    uses: dict[int, int] = {}
    for mention in story.mentions:
        if mention.label != "PER" and mention.role != "ticker":
            uses[mention.name] = uses.get(mention.name, 0) + 1
    # A name is no evidence for its own reading, so it takes two.
    if len(uses) < 2:
        return
    towns, region_of = _places(story, uses)
    totals: dict[str, int] = {}
    for number, region in region_of.items():
        totals[region] = totals.get(region, 0) + uses[number]
    chosen = sorted(totals, key=totals.__getitem__, reverse=True)[:_MOST_REGIONS]
    for number, count in uses.items() if towns or chosen else ():
        if _is_settled(name := story.names[number]):
            continue
        other_towns = (town for other, town in towns.items() if other != number)
        other_regions = [region for region in chosen if region != region_of.get(number) or totals[region] > count]
        holding = _holding(other_towns, name, knowledge) if towns else []
        if local := holding + _local_bearers(name, other_regions, knowledge):
            story.names[number] = _with(local, name)


def _places(story: Story, numbers: Iterable[int]) -> tuple[dict[int, str], dict[int, str]]:
    """By name: the town that it is likely to mean, and the region that it is likely to mean or to lie in."""
    towns, regions = {}, {}
    for number in numbers:
        candidates = story.names[number].candidates
        if candidates and (best := candidates[0]).prior > _LEAST_PRIOR and "/location" in best.types:
            if is_region(best):
                regions[number] = base_name(best.key)
            else:
                towns[number] = best.key
    # A town's title may give its region: "Spokane, Washington".
    return towns, regions | {number: town.partition(", ")[2] for number, town in towns.items() if ", " in town}


def lies_in(title: str, region: str, knowledge: Knowledge) -> bool:
    """Its triples know which Georgia it is in, and its title does not."""
    if (entity := knowledge.entity(title)) and entity.related:
        return region in entity.related
    return title.endswith(f", {base_name(region)}")


def _holding(towns: Iterable[str], name: Name, knowledge: Knowledge) -> list[Candidate]:
    """The regions of this name in which one of the towns lies: beside Tbilisi, "Georgia" is the country."""
    if not (regions := [each for each in name.candidates if is_region(each) and base_name(each.key) == name.text]):
        return []
    first_towns = list(islice(towns, _MOST_TOWNS))
    return [each for each in regions if any(lies_in(town, each.key, knowledge) for town in first_towns)]


def _is_settled(name: Name) -> bool:
    if not name.candidates:
        return False
    best = name.candidates[0]
    return bool(best.sources & (Basis.OWN | Basis.PINNED)) or (
        best.prior > _SETTLED_PRIOR and best.fame > _SETTLED_FAME
    )


def _local_bearers(name: Name, regions: list[str], knowledge: Knowledge) -> list[Candidate]:
    if not regions or (name.candidates and is_region(name.candidates[0])):
        return []
    words = _words(name.text)
    found = []
    for region in regions:
        # A lone word that differs by a letter is another word.
        for known, _ in worded_alike(knowledge, words + _words(region), may_slip=len(words) > 1)[:1]:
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
