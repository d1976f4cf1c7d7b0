"""Mentions in their contexts, each with its entity or marked as a stranger, for the type classifier and the matcher."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training.corpora import UNSURE, Passage
from training.editing import sentences
from training.linked_data import FULLY_LABELLED, NEWS, fold_of, is_for_calibration, is_for_ranker, read_corpus
from training.news_data import labelled_news
from training.own_entities import as_users
from training.running import Stages, batches, stories_of
from training.shortening import short_name
from vinculum.figer import TYPES
from vinculum.kb.knowledge import Entity, Knowledge
from vinculum.models.context import context_of
from vinculum.models.folder import load_models
from vinculum.models.type_vectors import TYPE_INDEX
from vinculum.models.words import Words
from vinculum.records import Story
from vinculum.settings import Settings
from vinculum.stages.coherence.profiles import Profiles
from vinculum.stages.coref import CorefStage

# How often each corpus's examples are drawn, and how many of its passages are read.
CORPORA = {
    "linked-wikipedia": (1.0, 90_000),
    "linked-wikipedia-2024": (1.0, 45_000),
    "linked-current-events": (2.5, None),
    "news-articles": (2.0, None),
    "news-headlines": (3.0, None),
    "aida-train": (2.0, None),
    "dwie-train": (3.0, None),
    "gum": (2.0, None),
}
STRANGER, NO_FOLD = -1, -1
# Many documents are a single sentence, so this share of longer ones' sentences also come alone.
_SHARE_ALONE = 0.12
_SHORTENED_SHARE = 0.33
# News never gives a national team's full name, so no such mention gets a label. Countries stand in for other teams.
_TEAM, _NATIONAL_SHARE = "/organization/sports_team", 0.08


@dataclass
class Examples:
    # One row for each mention. Words are rows of the word vectors.
    window: Tensor
    kinds: Tensor
    topics: Tensor
    name: Tensor
    shape: Tensor
    # An index into the entities, or STRANGER.
    entity: Tensor
    is_news: Tensor
    draws: Tensor
    # The ranker must meet predictions for text that these networks have not learned, so its texts fall into two folds.
    fold: Tensor
    # One row for each entity: its profile as the knowledge base has it and as a user might give it, and its types.
    profiles: Tensor
    users_profiles: Tensor
    types: Tensor


def labelled_batches(
    folder: Path, corpus: str, corpora: Collection[str], knowledge: Knowledge, models: Path, rng: random.Random
) -> Iterator[tuple[list[Story], list[Passage]]]:
    """Stories with their mentions found, beside the passages that label them."""
    stages, coref, words = Stages(knowledge, models, "candidates"), CorefStage(Settings()), load_models(models).words
    passages = [
        passage
        for passage in read_corpus(folder, corpus)
        if (corpus in FULLY_LABELLED or not is_for_ranker(corpus, passage.source))
        and not is_for_calibration(corpus, passage.source, corpora)
    ]
    rng.shuffle(passages)
    for batch in batches(islice(passages, CORPORA[corpus][1])):
        stories = stages(stories_of(batch), "mentions")
        if corpus in NEWS:
            clustered = zip(coref(stages(stories, "candidates")), batch, strict=True)
            batch = [labelled_news(story, passage.source, words, knowledge) for story, passage in clustered]
        yield stories, batch
        if corpus in (*FULLY_LABELLED, "news-articles"):
            alone = [each for passage in batch for each in sentences(passage) if rng.random() < _SHARE_ALONE]
            yield stages(stories_of(alone), "mentions"), alone


def gather_examples(folder: Path, corpora: Collection[str], knowledge: Knowledge, models: Path, seed: int) -> Examples:
    rng, words = random.Random(seed), load_models(models).words
    columns: dict[str, list[np.ndarray]] = defaultdict(list)
    numbers: dict[Entity, int] = {}
    countries: list[str] = []
    for corpus in (name for name in CORPORA if name in corpora):
        for stories, passages in labelled_batches(folder, corpus, corpora, knowledge, models, rng):
            labelled = list(_labelled_mentions(stories, passages, corpus, knowledge))
            if not labelled:
                continue
            context, rows = context_of(words, stories), np.array([row for row, *_ in labelled])
            names, shapes = context.name_rows[rows], context.name_shapes[rows]
            for place, (_, name, entity, _) in enumerate(labelled):
                if (
                    entity
                    and rng.random() < _SHORTENED_SHARE
                    and (short := short_name(name, entity.key, knowledge, rng))
                ):
                    names[place], shapes[place] = _name_inputs(short, words)
                if entity and "/location/country" in entity.types and name == entity.title:
                    countries.append(name)
                elif entity and countries and _TEAM in entity.types and rng.random() < _NATIONAL_SHARE:
                    names[place], shapes[place] = _name_inputs(rng.choice(countries), words)
            found = {
                "window": context.window[0][rows].astype(np.int32),
                "kinds": context.window[1][rows].astype(np.int8),
                "topics": context.topics[rows].astype(np.float16),
                "name": names,
                "shape": shapes,
                "entity": [
                    numbers.setdefault(entity, len(numbers)) if entity else STRANGER for *_, entity, _ in labelled
                ],
                "is_news": [corpus in NEWS] * len(rows),
                "draws": [CORPORA[corpus][0]] * len(rows),
                "fold": [fold_of(source) if corpus in FULLY_LABELLED else NO_FOLD for *_, source in labelled],
            }
            for name, values in found.items():
                columns[name].append(np.asarray(values))
    types = np.zeros((len(numbers) + 1, len(TYPES)), np.float32)
    for entity, number in numbers.items():
        types[number, [TYPE_INDEX[label] for label in entity.types]] = 1
    types[STRANGER, TYPE_INDEX["/person"]] = 1
    return Examples(
        **{name: torch.from_numpy(np.concatenate(values)) for name, values in columns.items()},
        profiles=torch.from_numpy(Profiles(words, numbers).for_matcher()),
        users_profiles=torch.from_numpy(Profiles(words, (as_users(each, rng) for each in numbers)).for_matcher()),
        types=torch.from_numpy(types),
    )


def _labelled_mentions(
    stories: list[Story], passages: list[Passage], corpus: str, knowledge: Knowledge
) -> Iterator[tuple[int, str, Entity | None, str]]:
    """Each one's row in the batch, its name, its entity or None for a stranger, and its source."""
    row = -1
    for story, passage in zip(stories, passages, strict=True):
        titles = {(start, end): title for start, end, title in passage.spans}
        for mention in story.mentions:
            row += 1
            name, title = story.text[mention.start : mention.end], titles.get((mention.start, mention.end), UNSURE)
            if not title and corpus in NEWS:
                yield row, name, None, passage.source
            entity = knowledge.entity(title) if title not in ("", UNSURE) else None
            # Editors link "German" to an election or a team that the sentence is only about.
            is_adjective = corpus not in FULLY_LABELLED and mention.label == "MISC" and " " not in name
            if entity and entity.types and (not is_adjective or "/location" in entity.types):
                yield row, name, entity, passage.source


def _name_inputs(name: str, words: Words) -> tuple[list[int], list[bool]]:
    rows = words.rows(name)
    return [rows[0], rows[len(rows) // 2], rows[-1]], [name.isupper(), len(rows) > 1, len(rows) > 2]
