"""Decide the user's pins and entities. A pin is certain, and an entity is judged by its context."""

from collections import defaultdict
from operator import itemgetter
from typing import NamedTuple

from vinculum.figer import coarse_type
from vinculum.kb.entries import Basis
from vinculum.kb.knowledge import Entity, Knowledge
from vinculum.models.arrays import sigmoid
from vinculum.models.features import feature_table
from vinculum.models.folder import Models
from vinculum.records import Name
from vinculum.stages.coherence.answers import Answer
from vinculum.stages.coherence.evidence import Evidence
from vinculum.stages.coherence.judge_features import JUDGE_FEATURES, Claim, ClaimView
from vinculum.stages.coherence.questions import Question, Questions

# No training text can say how often a name that only the user knows means something else.
_UNRIVALLED_ODDS = 0.95
_LIKELY = 0.5

# By question, the odds of each of the user's entities.
Verdicts = dict[int, list[tuple[Entity, float]]]


class _Offer(NamedTuple):
    question: int
    entity: Entity
    is_unrivalled: bool


class Company:
    """What each story of a batch is likely to name, and what those things are related to."""

    def __init__(self) -> None:
        self._named: dict[int, set[str]] = defaultdict(set)
        self._related: dict[int, set[str]] = defaultdict(set)

    def add(self, story: int, entity: Entity) -> None:
        self._named[story].add(entity.key)
        self._related[story] |= entity.related

    def includes(self, story: int, entity: Entity) -> bool:
        return entity.key in self._related[story] or not entity.related.isdisjoint(self._named[story])


def company_of(questions: Questions, answers: list[Answer]) -> Company:
    company = Company()
    for question, answer in zip(questions.all, answers, strict=True):
        if answer.entity and answer.odds >= _LIKELY:
            company.add(question.story, answer.entity)
    return company


class Judge:
    def __init__(self, models: Models, knowledge: Knowledge) -> None:
        self._knowledge, self._words = knowledge, models.words
        self._network = models.network("judge", list(JUDGE_FEATURES))

    def __call__(self, evidence: Evidence, answers: list[Answer]) -> Verdicts:
        """Changes the answers that the user's entities win."""
        questions = evidence.questions.all
        offers = [
            _Offer(number, entity, self._is_unrivalled(evidence, question, entity, name))
            for number, question in enumerate(questions)
            for candidate, name in question.users
            if candidate.sources & Basis.OWN and (entity := self._knowledge.entity(candidate.key))
        ]
        by_question: dict[int, list[tuple[_Offer, float]]] = defaultdict(list)
        for offer, odds in zip(offers, self._odds(evidence, answers, offers), strict=True):
            by_question[offer.question].append((offer, odds))
        verdicts = {number: [(offer.entity, odds) for offer, odds in judged] for number, judged in by_question.items()}
        for number, judged in by_question.items():
            score = evidence.questions.mentions[questions[number].head].score
            answers[number] = self._answer(judged, answers[number], score)
        for number, question in enumerate(questions):
            pins = [self._knowledge.entity(each.key) for each, _ in question.users if each.sources & Basis.PINNED]
            if pins and pins[0]:
                answers[number], verdicts[number] = Answer(pins[0], 1.0, 0.0, is_users=True), [(pins[0], 1.0)]
        return verdicts

    def _odds(self, evidence: Evidence, answers: list[Answer], offers: list[_Offer]) -> list[float]:
        if not offers:
            return []
        stories, company = evidence.questions.story.tolist(), company_of(evidence.questions, answers)
        for offer in offers:
            company.add(stories[offer.question], offer.entity)
        # An entity that a story names beyond doubt is likely to be what its other names mean there too.
        established = {(stories[offer.question], offer.entity.key) for offer in offers if offer.is_unrivalled}
        claims = []
        for number, entity, _ in offers:
            has_company = (stories[number], entity.key) in established or company.includes(stories[number], entity)
            claims.append(Claim(number, entity, answers[number].entity, answers[number].odds, has_company))
        scores = self._network.by_rows(features=feature_table(JUDGE_FEATURES, ClaimView(evidence, claims)))
        return sigmoid(scores[:, 0]).tolist()

    def _answer(self, judged: list[tuple[_Offer, float]], rankers: Answer, span_score: float) -> Answer:
        if sure := [(offer, odds + 1e-6) for offer, odds in judged if offer.is_unrivalled]:
            offer, odds = max(sure, key=itemgetter(1))
            odds = _UNRIVALLED_ODDS * odds / sum(each for _, each in sure)
            return Answer(offer.entity, odds, 1 - odds, is_users=True)
        for offer, odds in judged:
            # The ranker knows such an entity far better than the judge does, but not that the user watches it.
            is_twin = rankers.entity and rankers.entity.key == self._twin(offer.entity)
            if is_twin and (rankers.odds * span_score >= _LIKELY or odds < _LIKELY):
                return rankers._replace(entity=offer.entity)
        offer, odds = max(judged, key=itemgetter(1))
        return Answer(offer.entity, odds, 1 - odds, is_users=True) if odds >= _LIKELY else rankers

    def _twin(self, own: Entity) -> str | None:
        """The article that the entity extends, or else the one with its very name and class. People share names."""
        if own.article or not own.types or "/person" in own.types:
            return own.article
        known = self._knowledge.entity(own.title)
        return known.article if known and coarse_type(known.types) == coarse_type(own.types) else None

    def _is_unrivalled(self, evidence: Evidence, question: Question, entity: Entity, name: Name) -> bool:
        """Whether nothing else bears the name, or the user has given nothing to judge it by."""
        is_heads = any(each.key == entity.key for each in question.name.candidates)
        if not is_heads or evidence.questions.mentions[question.head].score < _LIKELY:
            return False
        is_alone = all(each.sources & Basis.OWN or each.key == self._twin(entity) for each in name.candidates)
        is_word = " " not in name.text and not name.text.isupper() and self._words.is_common(name.text)
        return (is_alone and not is_word) or not (entity.types or entity.description)
