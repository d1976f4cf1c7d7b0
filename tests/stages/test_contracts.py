"""What stages promise each other, and what models promise the code."""

import copy
import json
import shutil

import msgspec
import pytest

from vinculum import Document, DocumentError, Linker, Method, VinculumError
from vinculum.documents import start_story
from vinculum.ingest.knowledge import open_knowledge
from vinculum.models.folder import BUNDLED
from vinculum.records import Story
from vinculum.settings import Settings
from vinculum.stages import CONTRACTS, STAGES, load_stage

TEXT = "Barack Obama flew to Seattle."


@pytest.fixture(scope="module")
def knowledge(small_snapshot):
    return open_knowledge(small_snapshot)


def run(stages, knowledge, **settings_by_stage):
    story = start_story(Document(TEXT), 0)
    for name in stages:
        story = load_stage(name, knowledge, settings_by_stage.get(name, Settings()))(story)
    return story


@pytest.fixture
def models(tmp_path):
    return shutil.copytree(BUNDLED, tmp_path / "models")


def edit_manifest(models, change):
    manifest = json.loads((models / "manifest.json").read_text())
    change(manifest)
    (models / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("stage", STAGES[:-1])
def test_a_stage_adds_what_its_contract_says(knowledge, stage):
    before, after = (run(STAGES[: STAGES.index(stage) + extra], knowledge) for extra in (0, 1))
    added = {field for field in Story.__struct_fields__ if getattr(after, field) and not getattr(before, field)}
    assert added - {"stamps"} == set(CONTRACTS[stage].adds) - {"language"}


@pytest.mark.parametrize(("stage", "field"), [(name, field) for name in STAGES for field in CONTRACTS[name].leaves])
def test_a_stage_leaves_alone_what_its_contract_says(knowledge, stage, field):
    story = run(STAGES[: STAGES.index(stage)], knowledge)
    before = copy.deepcopy(getattr(story, field))
    load_stage(stage, knowledge, Settings())(story)
    assert getattr(story, field) == before != []


@pytest.mark.parametrize("stage", STAGES[1:])
def test_a_story_that_skipped_a_stage_is_an_error(knowledge, stage):
    skipped = STAGES[STAGES.index(stage) - 1]
    with pytest.raises(DocumentError, match=f"the {stage} stage needs .* the {skipped} stage adds"):
        run([*STAGES[: STAGES.index(skipped)], stage], knowledge)


@pytest.mark.parametrize("field", ["names", "typed", "clusters"])
def test_a_story_that_lost_a_field_is_an_error(knowledge, field):
    story = msgspec.structs.replace(run(STAGES[:-1], knowledge), **{field: []})
    with pytest.raises(DocumentError, match=f"needs the story's {field}"):
        load_stage("coherence", knowledge, Settings())(story)


@pytest.mark.parametrize("stage", ["types", "coref"])
def test_a_stage_that_reads_no_snapshot_needs_none(knowledge, stage):
    story = run(STAGES[: STAGES.index(stage)], knowledge)
    assert load_stage(stage, None, Settings())(story).stamps[stage].kb == ""


def test_an_event_says_where_settings_models_or_entity_files_differed(knowledge, small_snapshot, models, tmp_path):
    assert run(STAGES, knowledge).stages is None
    stamps = run(STAGES, knowledge, coherence=Settings(min_confidence=0.9)).stages
    assert stamps["coherence"].settings != stamps["mentions"].settings

    edit_manifest(models, lambda manifest: manifest["calibration"].update(shift=1.0))
    stamps = run(STAGES, knowledge, types=Settings(models=models)).stages
    assert stamps["types"].models != stamps["mentions"].models == stamps["coherence"].models

    (tmp_path / "ours.csv").write_text("name\nQuorlex\n")
    event = load_stage("coherence", open_knowledge(small_snapshot, [tmp_path / "ours.csv"]), Settings())(
        run(STAGES[:-1], knowledge)
    )
    assert event.stages["coherence"].entities != event.stages["mentions"].entities


def test_other_models_are_used(small_snapshot, models):
    edit_manifest(models, lambda manifest: manifest["calibration"].update(shift=-20.0))
    assert [each.title for each in Linker(small_snapshot, models=models).link(TEXT).entities] == [None, None]


@pytest.mark.parametrize("network", ["chooser", "screen", "ranker", "judge", "typer"])
def test_models_with_two_features_swapped_are_refused(small_snapshot, models, network):
    edit_manifest(
        models, lambda manifest: manifest["features"][network].insert(0, manifest["features"][network].pop(1))
    )
    with pytest.raises(VinculumError, match=f"{network}.onnx does not fit this release: its feature 0 is"):
        Linker(small_snapshot, models=models)


def test_a_changed_or_missing_file_is_refused(small_snapshot, models, tmp_path):
    shutil.copy(models / "screen.onnx", models / "ranker.onnx")
    with pytest.raises(VinculumError, match=r"ranker\.onnx is not the file that manifest\.json lists"):
        Linker(small_snapshot, models=models)
    with pytest.raises(VinculumError, match=r"has no manifest\.json"):
        Linker(small_snapshot, models=tmp_path / "typo")


@pytest.mark.parametrize("choice", [{"types": "bogus"}, {"coherence": "all"}, {"coherence": "ngd"}])
def test_a_method_that_cannot_apply_is_an_error(choice):
    with pytest.raises(VinculumError, match=next(iter(choice))):
        Method(**choice)


def test_the_learned_method_can_do_without_coherence(small_snapshot):
    def scores(method):
        best = Linker(small_snapshot, explain=True, method=method).link(TEXT).entities[1].candidates[0]
        return best.coref, best.coherence

    before, after = scores(Method())
    assert before != after
    assert scores(Method(coherence="none")) == (before, before)
