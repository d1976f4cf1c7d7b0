"""Label plain news by what needs no model: names with one plain reading, and full names that nobody known bears."""

import re
from dataclasses import replace

from training.corpora import UNSURE, Passage, Span
from vinculum.figer import coarse_type
from vinculum.kb.entries import GUESSED, ITS_OWN_NAME, Basis
from vinculum.kb.knowledge import Entity, Knowledge
from vinculum.models.words import UNKNOWN, Words
from vinculum.records import Candidate, Mention, MentionCluster, Name, Story
from vinculum.stages.candidates.localities import is_region, lies_in
from vinculum.stages.coherence.evidence import bearers

_SURE_SPAN = 0.8
_PLAIN_PRIOR = 0.8
WELL_KNOWN = 0.42
# A surname that so few have, as a logarithm to base 2, is hardly ever a coincidence.
_RARE_SURNAME = 1
_LEAST_COUNTRIES = 2
_CAPITALS_FAME = 0.6
_SPORT = re.compile(
    r"(?i)\b(?:beats?|defeats?|thrash\w*|goals?|match|cup|coach|league|championships?|tournament|\w*-?finals?|squad"
    r"|striker|innings?|wickets?|touchdowns?|play-?offs?|qualif\w+|vs?|wins?|draws?|medals?|\d{1,3}-\d{1,3})\b"
)
_CHARACTERS_PER_SPORT_WORD = 400
_CAPITAL = re.compile(r"(?i)(?:federal |the )?capital\b")


def labelled_news(story: Story, source: str, words: Words, knowledge: Knowledge) -> Passage:
    """`story` has its clusters. A stranger's mentions get an empty title, and doubtful ones are unsure."""
    bests = [name.candidates[0] for name in story.names if name.candidates]
    is_sport = sum("/sports_" in best.types or "/athlete" in best.types for best in bests) > len(bests) / 8
    # "England beat Spain" names nothing that the knowledge base takes for a team.
    is_sport |= len(_SPORT.findall(story.text)) > len(story.text) // _CHARACTERS_PER_SPORT_WORD
    countries = {best.key for best in bests if "/location/country" in best.types}
    is_world_news = len(countries) >= _LEAST_COUNTRIES and not is_sport
    spans = []
    for cluster in story.clusters:
        title = _title(story, cluster, is_sport, words)
        if title == UNSURE and not is_sport:
            title = _region(story, cluster, knowledge)
        if title == UNSURE and is_world_news:
            title = _capital(story, cluster, knowledge)
        spans += [Span(story.mentions[index].start, story.mentions[index].end, title) for index in cluster.mentions]
    return Passage(story.text, sorted(spans), source, is_whole=False)


def presumed_people(story: Story, labelled: Passage, words: Words) -> Passage:
    """The other full names, each taken for its one known bearer. Some are strangers who share the name by chance."""
    spans = []
    for cluster in story.clusters:
        head = story.mentions[cluster.representative]
        for best in story.names[head.name].candidates[:1]:
            is_open = _is_full_name(story, head) and _title(story, cluster, False, words) in ("", UNSURE)
            if is_open and head.score >= _SURE_SPAN and best.prior >= _PLAIN_PRIOR and not cluster.longer_names:
                spans += [
                    Span(each.start, each.end, best.key) for each in map(story.mentions.__getitem__, cluster.mentions)
                ]
    return replace(labelled, spans=sorted(spans))


def _is_full_name(story: Story, mention: Mention) -> bool:
    name = story.names[mention.name].text
    return mention.label == "PER" and 1 <= name.count(" ") <= 2 and name.istitle()


def is_capital(entity: Entity) -> bool:
    return "/location/city" in entity.types and bool(_CAPITAL.match(entity.description))


def _region(story: Story, cluster: MentionCluster, knowledge: Knowledge) -> str:
    """Among its own towns, the name of a state or a country means that, unless one of them has the name too."""
    head = story.mentions[cluster.representative]
    candidates = story.names[head.name].candidates if head.label == "LOC" and not head.role else []
    regions = [each.key for each in candidates if each.sources & Basis.LOCAL and is_region(each)]
    if len(regions) != 1 or any(lies_in(each.key, regions[0], knowledge) for each in candidates[:2]):
        return UNSURE
    return regions[0]


def _capital(story: Story, cluster: MentionCluster, knowledge: Knowledge) -> str:
    """Among countries, the name of a capital means the capital, or its government."""
    head = story.mentions[cluster.representative]
    for candidate in story.names[head.name].candidates[:2] if head.label == "LOC" else ():
        entity = knowledge.entity(candidate.key)
        if entity and is_capital(entity) and candidate.fame > _CAPITALS_FAME and candidate.prior > 0.15:
            return candidate.key
    return UNSURE


def _title(story: Story, cluster: MentionCluster, is_sport: bool, words: Words) -> str:
    head = story.mentions[cluster.representative]
    name = story.names[head.name]
    is_full_name = _is_full_name(story, head)
    if head.score < _SURE_SPAN or cluster.longer_names:
        return UNSURE
    if all(each.sources & GUESSED for each in name.candidates):
        is_stranger = is_full_name and not any(each.fame >= WELL_KNOWN for each in name.candidates)
        return "" if is_stranger else UNSURE
    best = name.candidates[0]
    if head.label == "LOC" and not is_sport and _is_only_place(name):
        return best.key
    if best.prior < _PLAIN_PRIOR or not best.sources & ITS_OWN_NAME or best.sources & GUESSED:
        return UNSURE
    if head.label == "PER":
        is_rare = len(name.candidates) == 1 and bearers(words, name.text)[1] <= _RARE_SURNAME
        is_known = best.fame >= WELL_KNOWN and "/person" in best.types
        return best.key if is_full_name and (is_known or is_rare) else UNSURE
    # A coined word has one bearer, however little the knowledge base says of it.
    is_coined = len(name.text) > 4 and not name.text.isupper() and UNKNOWN in words.rows(name.text)
    if (
        is_coined
        and len(name.candidates) == 1
        and not is_sport
        and coarse_type(best.types.split()) in (None, head.label)
    ):
        return best.key
    return best.key if _is_plain(head, name, best, is_sport) else UNSURE


def _is_only_place(name: Name) -> bool:
    """Whether the name's other bearers are teams, universities, songs and the like, and no other places."""
    best, *others = name.candidates
    rivals = sum(each.prior for each in others if "/location" in each.types)
    return "/location" in best.types and best.fame >= WELL_KNOWN and best.prior > max(0.3, 5 * rivals)


def _is_plain(head: Mention, name: Name, best: Candidate, is_sport: bool) -> bool:
    # In sport, a place may stand for its team.
    if is_sport and head.label != "ORG" and head.role != "dateline":
        return head.label == "MISC" and "/event" in best.types
    is_distinct = best.fame >= WELL_KNOWN or (" " in name.text and head.label == "ORG" and best.fame > 0.2)
    return is_distinct and coarse_type(best.types.split()) == head.label
