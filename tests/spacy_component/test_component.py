import pickle
import subprocess
import sys
import threading

import pytest
import spacy
from spacy.tokens import DocBin

from vinculum import DocumentError, Linker, SnapshotError
from vinculum.kb.starter import open_starter

TEXT = "🎉 Angela Merkel arrived in Germany on Monday."
FOUND = [("Angela Merkel", "PERSON", "Q567"), ("Germany", "GPE", "Q183")]
PATTERNS = [
    {"label": "WHO", "pattern": "Angela Merkel", "id": "rule-1"},
    {"label": "DATE", "pattern": "Monday"},
    {"label": "ORG", "pattern": "Quorvex"},
]


@pytest.fixture(scope="module")
def kb():
    return str(open_starter().folder)


def pipeline(kb, patterns=None, **config):
    nlp = spacy.blank("en")
    if patterns:
        nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("vinculum", config={"kb": kb, **config})
    return nlp


def links(doc):
    return [(span.text, span.label_, span.kb_id_) for span in doc.ents]


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip()


def test_the_entry_point_needs_no_import(kb):
    code = f"import spacy; nlp = spacy.blank('en'); nlp.add_pipe('vinculum', config={{'kb': {kb!r}}})"
    assert python(f"{code}; print(nlp('Angela Merkel spoke.').ents[0].kb_id_)") == "Q567"


def test_other_pipelines_load_nothing_heavy():
    loaded = set(python("import spacy, sys; spacy.blank('en'); print(*sys.modules)").split())
    assert "vinculum.spacy_component" in loaded
    assert not loaded & {"onnxruntime", "rocksdict", "duckdb", "kafka", "aiohttp", "vinculum.kb.knowledge"}


def test_it_finds_its_own_entities(kb):
    doc = pipeline(kb)(TEXT)
    assert links(doc) == FOUND
    assert doc.ents[0]._.vinculum["url"] == "https://en.wikipedia.org/wiki/Angela_Merkel"
    assert [entity["title"] for entity in doc._.vinculum["salience"]] == [
        s.title for s in Linker(kb).link(TEXT).salience
    ]


def test_it_links_a_pipelines_entities_and_changes_nothing_else(kb):
    doc = pipeline(kb, PATTERNS)(f"{TEXT} Quorvex paid.")
    assert links(doc) == [("Angela Merkel", "WHO", "Q567"), ("Monday", "DATE", ""), ("Quorvex", "ORG", "NIL")]
    assert doc.ents[0].id_ == "rule-1"
    assert [span._.vinculum and span._.vinculum["text"] for span in doc.ents] == ["Angela Merkel", None, "Quorvex"]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("the United Nations", "United Nations"),
        ("The United States’s", "United States"),
        ("The Hague", "The Hague"),
        ("McDonald's", "McDonald's"),
    ],
)
def test_an_article_or_possessive_counts_only_if_the_title_has_it(kb, written, name):
    nlp = pipeline(kb, [{"label": "NAME", "pattern": written}], min_confidence=0)
    (span,) = nlp(f"She wrote to {written} today.").ents
    assert (span.text, span._.vinculum["text"], span._.vinculum["title"]) == (written, name, name)


def test_a_recogniser_that_found_nothing_is_believed(kb):
    assert pipeline(kb, PATTERNS)("Floods hit Germany.").ents == ()


def test_the_source_of_mentions_can_be_forced(kb):
    assert links(pipeline(kb, PATTERNS, mentions="own")(TEXT)) == FOUND
    assert pipeline(kb, mentions="pipeline")(TEXT).ents == ()
    with pytest.raises(ValueError, match="mentions"):
        pipeline(kb, mentions="theirs")


def test_names_inside_one_token_do_not_clash(kb, tmp_path):
    (tmp_path / "own.csv").write_text("id,name\nc-7,Quorvex\nc-8,Zentrilo\n")
    nlp = pipeline(kb, entities=str(tmp_path / "own.csv"))
    doc = nlp(spacy.tokens.Doc(nlp.vocab, ["The", "Quorvex/Zentrilo", "deal", "closed"]))
    assert [(span.text, span.kb_id_) for span in doc.ents] == [("Quorvex/Zentrilo", "c-7")]
    assert [entity["entity_id"] for entity in doc._.vinculum["entities"]] == ["c-7", "c-8"]


def test_an_overlong_entity_is_left_alone(kb):
    doc = pipeline(kb, [*PATTERNS, {"label": "ORG", "pattern": "X" * 400}])(f"Angela Merkel met {'X' * 400}")
    assert [span.kb_id_ for span in doc.ents] == ["Q567", ""]


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_text_has_no_entities(kb, text):
    assert pipeline(kb)(text)._.vinculum["entities"] == []


def test_failures_name_their_cause(kb, tmp_path):
    with pytest.raises(SnapshotError, match="missing"):
        pipeline(str(tmp_path / "missing"))
    with pytest.raises(DocumentError, match="the limit is 500,000"):
        pipeline(kb)("a " * 250_001)


def test_pipelines_and_docs_can_be_saved(kb, tmp_path):
    nlp = pipeline(kb, explain=True)
    nlp.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        stored = DocBin(docs=[copy(TEXT)], store_user_data=True).to_bytes()
        (doc,) = DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)
        assert links(doc) == FOUND
        assert doc.ents[0]._.vinculum["candidates"][0]["title"] == "Angela Merkel"


def test_it_runs_in_several_processes(kb):
    docs = list(pipeline(kb).pipe([TEXT] * 4, n_process=2, batch_size=1))
    assert [links(doc) for doc in docs] == [FOUND] * 4
    assert docs[-1].ents[1]._.vinculum["title"] == "Germany"


def test_a_pipeline_saved_with_relative_paths_loads_from_anywhere(kb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.csv").write_text("id,name\nc-7,Quorvex\n")
    (tmp_path / "snapshot").symlink_to(kb)
    nlp = pipeline("snapshot", entities="own.csv")
    nlp.to_disk("saved")
    monkeypatch.chdir(tmp_path / "saved")
    for copy in (spacy.load("."), pickle.loads(pickle.dumps(nlp))):
        assert copy("Quorvex paid.").ents[0].kb_id_ == "c-7"
    with pytest.raises(SnapshotError, match="elsewhere"):
        spacy.load(".", config={"components.vinculum.kb": "elsewhere"})


def test_pipe_links_in_batches_and_gives_what_one_call_gives(kb, monkeypatch):
    nlp = pipeline(kb, PATTERNS)
    linker, sizes = nlp.get_pipe("vinculum").linker, []
    link_batch = linker.link_batch
    monkeypatch.setattr(linker, "link_batch", lambda documents: sizes.append(len(documents)) or link_batch(documents))
    texts = [f"{number}: {TEXT}" for number in range(100)]
    docs = list(nlp.pipe(texts))
    assert [doc.text for doc in docs] == texts
    assert (links(docs[-1]), docs[-1]._.vinculum) == (links(nlp(texts[-1])), nlp(texts[-1])._.vinculum)
    assert sizes == [100]
    assert len(list(nlp.pipe(text for text in texts))) == 100
    assert sum(sizes) == 200


def test_pipe_answers_a_slow_stream_at_once(kb):
    answered = threading.Semaphore(0)

    def texts():
        for _ in range(12):
            yield TEXT
            assert answered.acquire(timeout=60)

    for doc in pipeline(kb).pipe(texts()):
        assert links(doc) == FOUND
        answered.release()


def test_pipe_follows_the_pipelines_error_handler(kb):
    nlp, texts = pipeline(kb), [TEXT, "a" * 500_001, TEXT]
    docs = nlp.pipe(texts)
    assert links(next(docs)) == FOUND
    with pytest.raises(DocumentError):
        next(docs)
    nlp.set_error_handler(spacy.util.ignore_error)
    assert len(list(nlp.pipe(texts))) == 2


def test_other_models_can_be_chosen(kb, monkeypatch, tmp_path):
    chosen = {}
    monkeypatch.setattr("vinculum.spacy_component.Linker", lambda kb, **options: chosen.update(options))
    pipeline(kb, models=str(tmp_path))
    assert chosen["models"] == str(tmp_path)
