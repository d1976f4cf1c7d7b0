"""Every step of training, on a tiny made-up corpus that the models must then have learned."""

import gzip
import json
import random
import re

import numpy as np
import pytest

from vinculum import Linker
from vinculum.kb.updates import OwnEntity
from vinculum.models.manifest import Calibration, read_manifest

pytestmark = pytest.mark.training

PEOPLE = ["Angela Merkel", "Barack Obama", "Joe Biden", "Tony Blair", "David Cameron", "Boris Johnson"]
GIVEN, SURNAMES = ["Angela", "Joe", "Tony", "David", "Boris", "Barack"], ["Varnholt", "Quarle", "Zimbrick", "Oddlow"]
COMPANIES, CITIES = ["Boeing", "Microsoft", "Toyota", "Shell"], ["Liverpool", "Barcelona", "Cairo", "Oslo"]
TEAMS = {"Liverpool": "Liverpool F.C.", "Barcelona": "FC Barcelona"}
SENTENCES = [
    "The former leader {person} told parliament that the treaty would stand.",
    "Police arrested plumber {stranger}, 34, of {city} after a burglary on Monday.",
    "Shares of {company} rose after its profit beat forecasts.",
    "The coach said that {team} scored twice and won the match.",
    "Tourists walked in the streets of {city} all summer.",
    "Cooks say that shell fragments spoil an egg.",
]
TYPES = {
    "person": "person",
    "stranger": "person",
    "company": "organization",
    "team": "organization",
    "city": "location",
}


def made_up(rng, sentences):
    text, mentions = "", []
    for sentence in rng.choices(SENTENCES, k=sentences):
        for plain, slot in re.findall(r"([^{]*)(?:\{(\w+)\})?", sentence + " "):
            text += plain
            if slot:
                names = {"person": PEOPLE, "company": COMPANIES, "city": CITIES, "team": list(TEAMS)}.get(slot)
                name = rng.choice(names) if names else f"{rng.choice(GIVEN)} {rng.choice(SURNAMES)}"
                titles = [TEAMS[name] if slot == "team" else name] if names else []
                kind = "named" if titles else "nil"
                mentions.append(
                    {
                        "start": len(text),
                        "end": len(text + name),
                        "kind": kind,
                        "titles": titles,
                        "types": [TYPES[slot]],
                    }
                )
                text += name
    return {"text": text.strip(), "mentions": mentions}


def write(path, lines):
    path.parent.mkdir(exist_ok=True)
    with gzip.open(path, "wt", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    import spacy
    import torch

    from training.recipe import STEPS, Recipe

    data, rng = tmp_path_factory.mktemp("data"), random.Random(0)
    write(data / "train/dwie-train.jsonl.gz", (json.dumps(made_up(rng, 5) | {"id": f"d{n}"}) for n in range(200)))
    write(data / "train/news-articles.jsonl.gz", (json.dumps(made_up(rng, 3) | {"source": "s"}) for _ in range(600)))
    namesakes = [f"{given} Q{letter}" for given in GIVEN for letter in "abcdefghij"]
    for tables in ("kb", "kb-recent"):
        write(data / tables / "entities.tsv.gz", ["title", *namesakes, *PEOPLE])
    write(data / "kb/aliases.tsv.gz", ["alias\ttitle\tcount"])
    write(data / "kb/links.tsv.gz", ["source\ttitles"])

    pipeline, vectors = spacy.blank("en"), np.random.default_rng(0)
    words = re.findall(r"\w+|[.,]", " ".join([*SENTENCES, *PEOPLE, *COMPANIES, *CITIES]))
    fillers = [first + second for first in "bcdfghjklm" for second in "nopqrstuvwxyz"]
    for word in dict.fromkeys([*words, *fillers]):
        pipeline.vocab.set_vector(word, vectors.normal(size=100).astype(np.float32))
    pipeline.to_disk(data / "vectors")

    torch.set_num_threads(1)
    recipe = Recipe(
        data, data / "work", data / "out", ["dwie-train", "news-articles"], 0, str(data / "vectors"), effort=0.02
    )
    recipe.run(STEPS)
    return recipe


@pytest.fixture
def linker(trained):
    return Linker(trained.work / "reference", models=trained.out, explain=True)


def test_the_manifest_lists_every_file_with_its_features_cutoffs_and_calibration(trained):
    manifest = read_manifest(trained.out)
    assert set(manifest.files) == {path.name for path in trained.out.iterdir()} - {"manifest.json"}
    assert {f"{name}.onnx" for name in manifest.features} == set(manifest.files) - {"words.npz"}
    assert 0 < manifest.word_cutoffs.function_words < manifest.word_cutoffs.half_topical
    assert manifest.calibration != Calibration()


def test_the_tagger_and_the_chooser_learn_the_spans(linker):
    for document in (made_up(random.Random(seed), 4) for seed in range(100, 110)):
        found = [(each.start, each.end) for each in linker.link(document["text"]).entities]
        assert found == [(each["start"], each["end"]) for each in document["mentions"]]


def test_the_typer_and_the_rankers_learn_to_read_the_context(linker):
    event = linker.link(f"{SENTENCES[3]} {SENTENCES[4]}".format(team="Liverpool", city="Liverpool"))
    assert [each.title for each in event.entities] == ["Liverpool F.C.", "Liverpool"]


def test_a_famous_name_in_a_strangers_context_is_learned_to_be_nil(linker):
    texts = [SENTENCES[0].format(person="Tony Blair"), SENTENCES[1].format(stranger="Tony Blair", city="Oslo")]
    assert [event.entities[0].title for event in linker.link_many(texts)] == ["Tony Blair", None]


def test_the_judge_learns_to_weigh_a_users_entity_by_context(linker):
    own = OwnEntity("mine", "Toyota", types=["/organization/company"], description="company")
    linker.knowledge.apply(own.key, own)
    texts = [SENTENCES[2].format(company="Toyota"), SENTENCES[4].format(city="Toyota")]
    as_company, as_city = (
        next(each.coherence for each in event.entities[0].candidates if each.entity_id == "mine")
        for event in linker.link_many(texts)
    )
    assert as_company > 0.15 > 0.05 > as_city


def test_the_teachers_word_pieces_become_spans_and_its_doubts_spoil_them():
    from training.teach import teacher_spans

    labels = ["O", "B-PER", "B-ORG", "I-PER", "O", "B-LOC", "B-LOC", "O"]
    offsets = [[0, 0], [0, 2], [2, 4], [5, 9], [10, 12], [13, 17], [18, 22], [0, 0]]
    spans = teacher_spans(labels, [1, 1, 0.1, 1, 1, 1, 0.5, 1], [None, 0, 0, 1, 2, 3, 4, None], offsets)
    assert spans == [(0, 9, "PER"), (13, 17, "LOC"), (18, 22, "?")]
