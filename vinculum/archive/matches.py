"""Find the watched entities that a story names. Nothing here touches the database."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vinculum.archive.rows import as_entity_key, entity_key, storable
from vinculum.records import Event, LinkedEntity

# A sentence is cut this far before and after the mention.
_REACH_CHARACTERS = 300
_SHORTENED = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Gen|Gov|Sen|Rep|Lt|Col|Sgt|Capt|Rev|No|vs?|Jan|Feb|Aug|Sept?|Oct|Nov|Dec"
# The first branch passes over the full stop of an initial or a shortened word.
_SENTENCE_END = re.compile(rf"""\b(?:[A-Z]|{_SHORTENED})\.|(?P<end>\n|[.!?…]["'”’)]* +(?=["'“‘(]?[A-Z]))""")


class Watched(NamedTuple):
    """A row of the table `watchlist`."""

    entity_id: str
    title: str
    min_confidence: float
    min_salience: float
    details: str
    added: int


class Match(NamedTuple):
    watched: Watched
    # The subsidiary that was named, if the entity itself was not.
    via: str | None
    sentence: str
    confidence: float
    salience: float
    # The subsidiary's title, unless it has a row: Wikidata's id tells a reader nothing.
    via_title: str | None


def named_in(event: Event) -> Iterator[tuple[str, LinkedEntity]]:
    """Each mention in the story proper, under its own id and those of its parents."""
    for mention in event.entities:
        if mention.entity_id and not mention.role:
            for key in map(as_entity_key, (mention.entity_id, *mention.parents)):
                yield key, mention


def matches_in(event: Event, watchlist: Mapping[str, Watched]) -> dict[str, Match]:
    """By id, the entities that are named with enough confidence. A parent's salience includes its subsidiaries'."""
    mentions = defaultdict(list)
    for key, mention in named_in(event):
        if key in watchlist and mention.confidence >= watchlist[key].min_confidence:
            mentions[key].append(mention)
    matches = {}
    for key, its in mentions.items():
        best = max([each for each in its if entity_key(each) == key] or its, key=lambda each: each.confidence)
        named = {mention.entity_id for mention in its}
        salience = round(sum(entity.salience for entity in event.salience if entity.entity_id in named), 4)
        via = None if entity_key(best) == key else entity_key(best)
        sentence, via_title = storable(sentence_of(event, best)), best.title if via and via not in watchlist else None
        matches[key] = Match(watchlist[key], via, sentence, best.confidence, salience, via_title)
    return matches


def sentence_of(event: Event, mention: LinkedEntity) -> str:
    text = event.text
    first, last = max(0, mention.start - _REACH_CHARACTERS), min(len(text), mention.end + _REACH_CHARACTERS)
    ends = [found.end() for found in _SENTENCE_END.finditer(text, first, last) if found["end"]]
    # "Yahoo! Finance" is one name.
    ends = [end for end in ends if not any(each.start < end < each.end for each in event.entities)]
    start = max((end for end in ends if end <= mention.start), default=None)
    stop = min((end for end in ends if end >= mention.end), default=None)
    sentence = " ".join(text[start or first : stop or last].split())
    return f"{'…' if first and not start else ''}{sentence}{'…' if last < len(text) and not stop else ''}"
