"""A passage that the rankers and the judge learn from, and how much each kind counts."""

from dataclasses import dataclass

from training.corpora import Passage

# How much a decision in each kind of passage counts.
WEIGHTS = {
    "aida-train": 1.0,
    "dwie-train": 1.6,
    "gum": 1.2,
    "linked-current-events": 0.5,
    "linked-wikipedia": 0.3,
    # Plain news labels only the easy names, so these count where they are made hard.
    "news-articles": 0.3,
    "news-headlines": 0.3,
    "known person": 0.6,
    "stranger with a famous name": 0.15,
    "presumed person": 0.3,
    "coincidence": 0.3,
    "famous person under another's name": 0.05,
    "company under another name": 0.0,
    "homonyms": 0.6,
    "capital": 0.3,
    "stand-in": 0.3,
    "written otherwise": 0.3,
    "one name twice": 0.4,
}
NAMESAKES = ("stranger with a famous name", "famous person under another's name")


@dataclass
class Lesson:
    # The corpus that labelled it, and the key of its weight.
    corpus: str
    kind: str
    passage: Passage
