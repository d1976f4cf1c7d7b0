"""Refuse a link to a person who cannot be the age that the story gives: "John Adams, 34," is not the president."""

import re

from vinculum.kb.knowledge import Entity
from vinculum.output.wording import meta_text
from vinculum.records import Mention, Story
from vinculum.stages.coherence.answers import Answer

Decision = tuple[Entity | None, float]

_AGE_AFTER = re.compile(r", (?:aged? )?(\d\d?|1[01]\d)(?: years old)?(?:, (?!and\b)[a-z]|\.(?!\d))")
_AGE_BEFORE = re.compile(r"(?<![\w.-])(\d\d?|1[01]\d)[- ]year[- ]old $")
# "A 9-year-old Taylor Swift fan" and "the son of Joe Biden, 46," give someone else's age.
_OF_ANOTHER = re.compile(r"(?i:\b(?:an?|the|his|her|their|then)|['’]s)[ -]$")
_AFTER_OF = re.compile(r"\bof (?:(?:[A-Z][\w.]*+|the|late|former) ){0,4}$")
_YEAR = re.compile(r"\b(?:1[5-9]|2[01])\d\d\b")
_REACH = 50
# A birthday may be yet to come, and sources and reporters slip by a year.
_SLACK = 2
# A story with no date is taken to be from these years.
_UNDATED = range(1980, 2041)


def refuse_strangers(story: Story, answers: list[Answer], decisions: list[Decision]) -> None:
    """Changes `decisions`, which has an item for each mention. The user's pins stand."""
    verdicts: dict[int, bool] = {}
    for index, (entity, _) in enumerate(decisions):
        if not (entity and entity.facts and entity.facts.born) or answers[index].is_users:
            continue
        if (age := _stated_age(story.text, story.mentions[index])) is not None:
            verdicts[index] = _may_be_aged(age, entity.facts.born, entity.facts.died, story)
    for cluster in story.clusters if verdicts else ():
        judged = [index for index in cluster.mentions if index in verdicts]
        if judged and not any(verdicts[index] for index in judged):
            refused = decisions[judged[0]][0]
            for index in (index for index in cluster.mentions if decisions[index][0] is refused):
                decisions[index] = (None, 1.0)


def _stated_age(text: str, mention: Mention) -> int | None:
    start = max(mention.start - _REACH, 0)
    if after := _AGE_AFTER.match(text, mention.end):
        return None if _AFTER_OF.search(text, start, mention.start) else int(after[1])
    if text.endswith("old ", start, mention.start) and (before := _AGE_BEFORE.search(text, start, mention.start)):
        return None if _OF_ANOTHER.search(text, start, before.start()) else int(before[1])
    return None


def _may_be_aged(age: int, born: int, died: int | None, story: Story) -> bool:
    """Whether they were that age when they died, when the story was published, or in a year that it names."""
    year = born + age
    if died is not None and year >= died - _SLACK:
        return year <= died + _SLACK
    published = _YEAR.findall(meta_text(story, "published"))[:1]
    if not published and year in _UNDATED:
        return True
    return any(abs(int(named) - year) <= _SLACK for named in [*published, *_YEAR.findall(story.text)])
