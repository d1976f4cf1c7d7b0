"""Write a story's answers out as an event."""

from functools import lru_cache

from msgspec.structs import replace

from vinculum import figer
from vinculum.kb.knowledge import Entity, Knowledge
from vinculum.names import fold, id_of_unknown
from vinculum.records import FORMAT, Event, ExplainedCandidate, Facts, LinkedEntity, Mention, SalientEntity, Story
from vinculum.stages.coherence.ages import refuse_strangers
from vinculum.stages.coherence.answers import Answer
from vinculum.stages.coherence.conditions import apply_conditional_rules
from vinculum.stages.stamps import stamps_differ

# With no entity to vouch for it, a span is reported only if it is more likely a name than not.
_LEAST_NIL_SCORE = 0.5
_LEAST_TYPE_BELIEF = 0.5
# A mention counts double at the very start, and half as much extra this many characters in.
_LEAD_CHARACTERS = 200

_with_parents = lru_cache(4_096)(figer.with_parents)


class EventWriter:
    def __init__(self, knowledge: Knowledge, min_confidence: float, span_power: float) -> None:
        self._knowledge, self._min_confidence, self._span_power = knowledge, min_confidence, span_power

    def write(self, story: Story, answers: list[Answer], explained: list[list[ExplainedCandidate]] | None) -> Event:
        """`answers` and `explained` have an item for each mention."""
        heads = {
            index: story.mentions[cluster.representative] for cluster in story.clusters for index in cluster.mentions
        }
        entities, has_own_entities = [], self._knowledge.overlay.has_names
        # Mentions that mean one entity, or share one unknown name, are reported as one cluster.
        numbers: dict[str, int] = {}
        decisions = [self._decide(story, *asked) for asked in zip(story.mentions, answers, strict=True)]
        refuse_strangers(story, answers, decisions)
        if self._knowledge.overlay.has_rules:
            decisions = apply_conditional_rules(story, decisions, self._knowledge)
        for index, (mention, (entity, confidence)) in enumerate(zip(story.mentions, decisions, strict=True)):
            start, end, head = mention.start, mention.end, heads[index]
            if entity:
                ids = (entity.entity_id, entity.title, entity.qid, entity.url)
                types, unknown_id, identity = list(entity.types) or _predicted_types(head), None, entity.key
            elif mention.score >= _LEAST_NIL_SCORE:
                full_name = story.names[head.name].text
                ids = (None, None, None, None)  # type: ignore[assignment]
                types, unknown_id = _predicted_types(head), id_of_unknown(full_name, head.label)
                identity = f"unknown:{fold(full_name)}"
            else:
                continue
            cluster = numbers.setdefault(identity, len(numbers))
            entities.append(
                LinkedEntity(
                    start,
                    end,
                    story.text[start:end],
                    *ids,
                    types,
                    round(confidence, 3),
                    cluster,
                    mention.role,
                    unknown_id,
                    explained[index] if explained else None,
                )
            )
            if entity and has_own_entities:
                entities[-1].parents = list(self._knowledge.parents(entity.key))
        return Event(
            format=FORMAT,
            id=story.id,
            text=story.text,
            kb=self._knowledge.snapshot.manifest.id,
            meta=story.meta,
            language=story.language,
            entities=entities,
            salience=_salience(entities),
            facts=_facts(decisions),
            origin=story.origin,
            spans=story.spans,
            stages=story.stamps if stamps_differ(story.stamps) else None,
        )

    def _decide(self, story: Story, mention: Mention, answer: Answer) -> tuple[Entity | None, float]:
        entity, odds, nil_odds, is_users = answer
        confidence = odds if is_users else odds * mention.score**self._span_power
        if entity is None or confidence < self._min_confidence:
            return None, nil_odds
        if not self._knowledge.overlay:
            return entity, confidence
        name, reported = story.names[mention.name].text, self._knowledge.as_reported(entity)
        is_blocked = self._knowledge.blocks(name, entity.key) or self._knowledge.blocks(name, reported.key)
        return (None, 1.0) if is_blocked else (reported, confidence)


def _predicted_types(mention: Mention) -> list[str]:
    likely = [label for label, odds in mention.types.items() if odds >= _LEAST_TYPE_BELIEF and label in figer.TYPES]
    if not likely and mention.label in figer.COARSE_TYPES:
        likely = [figer.COARSE_TYPES[mention.label]]
    return list(_with_parents(tuple(likely)))


def _facts(decisions: list[tuple[Entity | None, float]]) -> dict[str, Facts]:
    distinct = {entity.entity_id: entity for entity, _ in decisions if entity}
    return {
        key: replace(entity.facts, description=entity.description) if entity.facts else Facts(entity.description)
        for key, entity in distinct.items()
        if entity.facts or entity.description
    }


def _salience(entities: list[LinkedEntity]) -> list[SalientEntity]:
    """A story is about what it mentions often, early and surely, outside its dateline, byline, credits and tickers."""
    found: dict[str, SalientEntity] = {}
    for entity in entities:
        if entity.entity_id and entity.title and not entity.role:
            if (salient := found.get(entity.entity_id)) is None:
                salient = found[entity.entity_id] = SalientEntity(entity.entity_id, entity.title, 0.0, 0)
            salient.salience += (entity.confidence + 0.001) * (1 + _LEAD_CHARACTERS / (_LEAD_CHARACTERS + entity.start))
            salient.mentions += 1
    ranked = sorted(found.values(), key=lambda salient: -salient.salience)
    total = sum(salient.salience for salient in ranked)
    for salient in ranked:
        salient.salience = round(salient.salience / total, 4)
    return ranked
