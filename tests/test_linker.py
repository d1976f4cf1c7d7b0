import itertools
import multiprocessing
import pickle
import sqlite3
import subprocess
import sys
import threading
from datetime import datetime

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tqdm import tqdm

from vinculum import Document, DocumentError, Event, Linker, VinculumError, mentions_frame
from vinculum.batches import BATCH_CHARACTERS, arriving_batches, full_batches

MERKEL, CAIRO = "Angela Merkel spoke.", "Talks resumed in Cairo."


@pytest.fixture(scope="module")
def linker():
    return Linker()


@pytest.fixture
def batch_sizes(linker, monkeypatch):
    sizes, first = [], linker._stages[0]
    many = first.many
    monkeypatch.setattr(first, "many", lambda stories: sizes.append(len(stories)) or many(stories))
    return sizes


def titles(events):
    return [[entity.title for entity in event.entities] for event in events]


def test_a_list_is_linked_in_batches_with_the_same_results(linker, batch_sizes):
    texts = [MERKEL, CAIRO] * 130
    events = list(linker.link_many(texts))
    assert batch_sizes == [256, 4]
    assert events[254:258] == [linker.link(texts[at], at) for at in range(254, 258)]


def test_batches_are_bounded_by_characters():
    assert [len(batch) for batch in full_batches(["x" * (BATCH_CHARACTERS * 2 // 5)] * 7, len)] == [3, 3, 1]


def test_a_quick_iterator_is_batched_and_read_only_so_far_ahead():
    full, count = threading.Event(), itertools.count()

    def numbers():
        for number in count:
            if number > 200:
                full.set()
            yield number

    batches = filter(None, arriving_batches(numbers(), lambda _: 1))
    taken = list(itertools.islice(batches, 9))
    assert full.wait(60)
    taken.append(next(batches))
    assert max(map(len, taken)) > 90
    assert list(itertools.chain(*taken)) == list(range(sum(map(len, taken))))
    assert next(count) <= 8 + 3 * 256


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_lone_document_never_waits_for_company(linker, jobs, monkeypatch):
    monkeypatch.setattr("vinculum.pool._SOLO_CHARACTERS", 1)
    answered = threading.Event()

    def bursts():
        for size in (1, 30, 1, 1):
            answered.clear()
            yield from [CAIRO] * (size - 1) + [MERKEL]
            assert answered.wait(60)

    ids = []
    for event in linker.link_many(bursts(), jobs=jobs):
        ids.append(event.id)
        if event.text == MERKEL:
            answered.set()
    assert ids == list(range(33))


def test_a_database_cursor_is_read_in_its_own_thread(linker, batch_sizes):
    cursor = sqlite3.connect(":memory:").execute("select ? from json_each(?)", (CAIRO, str(list(range(30)))))
    assert len(list(linker.link_many(text for (text,) in cursor))) == 30
    assert max(batch_sizes) > 1


def test_batch_size_keeps_the_iterator_in_this_thread(linker):
    threads = set()
    texts = (threads.add(threading.current_thread()) or CAIRO for _ in range(30))
    assert len(list(linker.link_many(texts, batch_size=20))) == 30
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("bad", [3.5, {"id": "a7", "text": "x", "spans": [[0, 9]]}])
@pytest.mark.parametrize(("shape", "jobs"), [(list, 1), (itertools.chain, 1), (itertools.chain, 2)])
def test_an_error_names_its_row_after_the_events_before_it(linker, monkeypatch, bad, shape, jobs):
    monkeypatch.setattr("vinculum.pool._SOLO_CHARACTERS", 1)
    events = []
    with pytest.raises(DocumentError, match=r"^row 20 \(counting from 0(, id 'a7')?\): "):
        events.extend(linker.link_many(shape([CAIRO] * 20 + [bad, CAIRO]), jobs=jobs))
    assert [event.id for event in events] == list(range(20))


def test_a_document_that_a_stage_refuses_costs_its_batch_nothing(linker, monkeypatch):
    monkeypatch.setattr("vinculum.documents.MAX_MENTIONS", 1)
    first, refused, invalid, last = linker.link_batch([MERKEL, f"{MERKEL} {CAIRO}", {"id": 1}, CAIRO])
    assert (first, last) == (linker.link(MERKEL), linker.link(CAIRO, 3))
    assert "2 mentions" in str(refused)
    assert isinstance(invalid, DocumentError)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([MERKEL, np.nan, CAIRO], index=[5, 6, 7]),
        pd.Series([MERKEL, pd.NA, CAIRO], dtype="string"),
        pl.Series([MERKEL, None, CAIRO]),
        pa.chunked_array([[MERKEL, None, CAIRO]]),
        np.array([MERKEL, "", CAIRO]),
    ],
)
def test_a_column_gives_an_event_for_each_row(linker, column):
    events = list(linker.link_many(column))
    assert titles(events) == [["Angela Merkel"], [], ["Cairo"]]
    assert msgspec.json.decode(msgspec.json.encode(events), type=list[Event]) == events


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_gives_documents(linker, frame):
    when = datetime(2024, 5, 14, 9)
    table = frame({"key": [7, 8], "title": [MERKEL, None], "body": [None, CAIRO], "at": [when, None]})
    events = list(linker.link_many(table, id_column="key"))
    assert [(event.id, event.text, event.meta["at"]) for event in events] == [(7, MERKEL, when), (8, CAIRO, None)]
    assert [event.text for event in linker.link_many(table, text_column="body")] == ["", CAIRO]
    with pytest.raises(VinculumError, match=r"text_column=\. The columns are 'line'"):
        linker.link_many(frame({"line": [CAIRO]}))


def test_a_named_index_is_a_column(linker):
    (event,) = linker.link_many(pd.DataFrame({"id": ["a7"], "text": [CAIRO]}).set_index("id"))
    assert event.id == "a7"


def test_numpy_scalars_are_plain_values(linker):
    given = {"id": np.int64(7), "text": np.str_(CAIRO), "spans": np.array([[17, 22]]), "meta": {"n": np.float32(2)}}
    for document in (given, Document(**given), pd.Series(given)):
        assert linker.link(document) == linker.link({"id": 7, "text": CAIRO, "spans": [[17, 22]], "meta": {"n": 2.0}})
    assert [linker.link({"id": given, "text": CAIRO}).id for given in (np.nan, 7.0)] == [0, 7]


@pytest.mark.parametrize("one", [CAIRO, {"id": 1, "text": CAIRO}, Document(CAIRO)])
def test_one_document_is_not_many(linker, one):
    with pytest.raises(TypeError, match="use link"):
        linker.link_many(one)


def test_an_iterable_may_have_no_length_to_give(linker):
    assert len(list(linker.link_many(tqdm((text for text in [CAIRO]), disable=True)))) == 1


def test_jobs_and_progress(linker, capsys):
    texts = [MERKEL, CAIRO] * 150
    assert list(linker.link_many(texts, jobs=2, progress=True)) == list(linker.link_many(texts))
    assert "300/300" in capsys.readouterr().err
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_events_become_a_frame_of_mentions(linker, library):
    when = datetime(2024, 5, 14, 9)
    table = pd.DataFrame({"text": [MERKEL, "", CAIRO], "at": [when] * 3, "views": [1, 2, 3]})
    frame = mentions_frame(linker.link_many(table), library)
    found = [list(frame[name]) for name in ("id", "title", "at", "views")]
    assert found == [[0, 2], ["Angela Merkel", "Cairo"], [when, when], [1, 3]]
    assert list(mentions_frame([], library).columns)[:3] == ["id", "start", "end"]


def test_a_linker_is_pickled_with_its_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.csv").write_text("id,name\nc-7,Quorvex\n")
    original = Linker(entities="own.csv", explain=True)
    monkeypatch.chdir("/")
    assert pickle.loads(pickle.dumps(original)).link("Quorvex paid.") == original.link("Quorvex paid.")


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_fork_waits_for_the_thread_that_is_linking(linker):
    holding, forking = threading.Event(), threading.Event()

    def hold():
        with linker.turn:
            holding.set()
            forking.wait(60)
            linker.link(CAIRO * 200)

    threading.Thread(target=hold).start()
    holding.wait(60)
    child = multiprocessing.get_context("fork").Process(target=linker.link, args=(CAIRO,), daemon=True)
    forking.set()
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_program_may_stop_reading_a_pipe_that_stays_open():
    code = "import sys, vinculum\nfor event in vinculum.Linker().link_many(sys.stdin):\n if event.id == 19: break"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"Cairo\n" * 20)
        process.stdin.flush()
        assert process.wait(120) == 0, process.stderr.read()
