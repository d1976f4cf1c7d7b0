import json
import os
import signal
import subprocess
import sys
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as pa_csv
import pyarrow.parquet as pq
import pytest

from vinculum import Document, Linker
from vinculum.bulk import link_items
from vinculum.ingest.items import Found
from vinculum.kb.build import build_snapshot
from vinculum.output.layouts import layout_of_events
from vinculum.output.mentions import MentionTable

STORY = "Angela Merkel arrived in Paris on Monday, and the talks went on for the rest of the week. " * 10


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    tables = tmp_path_factory.mktemp("tables")
    (tables / "entities.tsv").write_text("title\ttypes\nAngela Merkel\t/person\nParis\t/location/city\n")
    (tables / "aliases.tsv").write_text("alias\ttitle\tcount\nAngela Merkel\tAngela Merkel\t900\nParis\tParis\t900\n")
    out = tmp_path_factory.mktemp("snapshot") / "kb"
    build_snapshot([tables], out)
    return out


@pytest.fixture
def command(kb):
    return [sys.executable, "-m", "vinculum", "link", "--kb", str(kb)]


@pytest.fixture
def link(command):
    def run(*arguments, **options):
        return subprocess.run([*command, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture
def piped(command):
    """`link --input -` with two processes, past the point at which it starts them."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--input", "-", "--jobs", "2"], text=True, **pipes) as process:
        for number in range(50):
            print(json.dumps({"text": STORY}), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["id"] == number
        yield process
        process.kill()


def events(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def children(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def test_a_text_gives_one_event_in_utf8_under_any_locale(link):
    result = link("🚀 Angela Merkel arrived in Paris.", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    (event,) = events(result)
    assert [entity["title"] for entity in event["entities"]] == ["Angela Merkel", "Paris"]
    assert event["text"].startswith("🚀")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_table_with_the_explanation(command):
    screen, terminal = os.openpty()
    subprocess.run([*command, "--explain", "She arrived in Paris."], stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert all(word in shown for word in ("Mention", "Paris", "Coherence"))


def test_processes_give_the_same_output_in_order_and_report_bad_lines(link, saved):
    lines = [json.dumps({"text": f"{number}. {STORY}"}) for number in range(250)]
    lines[3], lines[120] = "oops", json.dumps({"text": "Paris", "spans": [[0, 99]]})
    path = saved("news.jsonl", "\n".join(lines))
    alone, together = (link("--input", path, "--jobs", jobs) for jobs in (1, 3))
    assert [event["id"] for event in events(together)] == [n for n in range(250) if n not in (3, 120)]
    assert (together.stdout, together.stderr, together.returncode) == (alone.stdout, alone.stderr, 1)
    assert "line 4: " in together.stderr
    assert "line 121: " in together.stderr


def test_spawned_processes_give_the_same_output(kb, monkeypatch):
    linker, renders = Linker(kb), [layout_of_events("parquet", MentionTable()).render_all]
    items = [Found("news", number, Document(STORY, number)) for number in range(250)]
    alone = list(link_items(items, linker, renders, 1, may_wait=False))
    monkeypatch.setattr("vinculum.pool._START_METHOD", "spawn")
    assert list(link_items(items, linker, renders, 2, may_wait=False)) == alone
    assert len(alone) > 2


def test_a_slow_pipe_is_answered_line_by_line(piped):
    assert piped.communicate() == ("", "")
    assert piped.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_killed_child_is_an_error(piped):
    for child in children(piped)[:1]:
        os.kill(child, signal.SIGKILL)
    _, errors = piped.communicate((json.dumps({"text": STORY}) + "\n") * 500, timeout=60)
    assert piped.returncode == 1
    assert "output is incomplete" in errors


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_child_outlives_the_command(piped, name):
    piped.send_signal(getattr(signal, name))
    # The children hold the pipe too, so it ends only when they have gone.
    assert "Traceback" not in piped.stderr.read()
    assert piped.wait() != 0


def test_the_output_is_never_an_input(link, saved, tmp_path, kb):
    path, manifest = saved("news.csv", "text\nParis\n"), (kb / "manifest.json").read_text()
    for source, output in [(path, path), (tmp_path, path), (path, kb / "manifest.json")]:
        result = link("--input", source, "--output", output)
        assert (result.returncode, "overwrite" in result.stderr) == (1, True)
    assert (path.read_text(), (kb / "manifest.json").read_text()) == ("text\nParis\n", manifest)


def test_a_new_output_may_go_into_the_input_folder(link, saved, tmp_path):
    saved("news.jsonl", '{"text": "Paris"}')
    assert link("--input", tmp_path, "--output", tmp_path / "out.jsonl").returncode == 0
    assert json.loads((tmp_path / "out.jsonl").read_text())["text"] == "Paris"


def test_a_failed_run_leaves_the_earlier_output(link, saved, tmp_path):
    good, keep = saved("a.csv", "body\nParis\n"), saved("keep.jsonl", "earlier")
    assert link("-i", good, "--text-column", "nope", "-o", keep).returncode == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "keep.jsonl"]
    result = link("-i", good, "-i", saved("cut.parquet", b"PAR1\x15"), "-o", keep)
    assert (result.returncode, keep.read_text()) == (1, "earlier")
    assert ".keep.jsonl.partial" in result.stderr
    assert json.loads((tmp_path / ".keep.jsonl.partial").read_text())["text"] == "Paris"


def test_parquet_to_parquet_keeps_the_other_columns_and_their_types(link, tmp_path):
    others = {
        "published": pa.array([1_715_677_200_000_000_001, None], pa.timestamp("ns", "Europe/Oslo")),
        "seen": pa.array([datetime(2024, 5, 14, tzinfo=UTC), None], pa.timestamp("ms")),
        "day": [date(2024, 5, 14), None],
        "price": [Decimal("-1.50"), None],
        "tags": [["a", "b"], []],
        "source": [{"name": "Wire", "rank": 1}, None],
        "views": pa.array([None, 3], pa.int16()),
        "image": [b"\xff\0", None],
    }
    table = pa.table({"key": [-101, 7], "headline": ["She arrived in Paris", "Angela Merkel spoke"], **others})
    pq.write_table(table, tmp_path / "in.parquet")
    result = link("-i", tmp_path / "in.parquet", "--id-column", "key", "-o", tmp_path / "out.parquet")
    assert (result.returncode, result.stderr.count("linking 'headline'")) == (0, 1)
    out = pq.read_table(tmp_path / "out.parquet")
    assert out.select(["id", "title"]).to_pydict() == {"id": [-101, 7], "title": ["Paris", "Angela Merkel"]}
    assert out.select(list(others)) == pq.read_table(tmp_path / "in.parquet").select(list(others))


def test_csv_output_has_the_columns_of_every_input(link, saved):
    first = saved("a.csv", "text,desk\n" + "She arrived in Paris,world\n" * 120)
    second = saved("b.csv", "text,page\nShe arrived in Paris,3\n")
    third = saved("c.jsonl", '{"text": "She arrived in Paris", "desk": "sport", "wire": "W"}')
    lines = link("-i", first, "-i", second, "-i", third, "--format", "csv").stdout.splitlines()
    assert lines[0].endswith(",desk,page,document_meta")
    assert [line.split(",", 15)[-1] for line in lines[-3:]] == ['"world",,', ',"3",', '"sport",,"{""wire"":""W""}"']


@pytest.mark.parametrize(("name", "stop"), [("out.csv", signal.SIGKILL), ("out.parquet", signal.SIGINT)])
def test_resume_loses_and_repeats_nothing(link, command, saved, tmp_path, name, stop):
    # Bad rows in the middle fill the pipe to stderr, which holds the first run there.
    rows = [f"{number},She arrived in Paris,{number}" for number in range(600)]
    source = saved("news.csv", "\n".join(["id,text,page", *rows[:300], *["a,b,c,d"] * 2000, *rows[300:]]))
    output, arguments = tmp_path / name, ["-i", str(source), "-j", "1", "-o"]
    with subprocess.Popen([*command, *arguments, output], stderr=subprocess.PIPE) as process:
        progress = tmp_path / f".{name}.progress"
        while not (progress.exists() and progress.stat().st_size):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        process.communicate()
    with (output if name == "out.csv" else tmp_path / f".{name}.partial").open("ab") as file:
        file.write(b"half a row")
    assert "have changed" in link(*arguments, output, "--resume", "--min-confidence", "0.1").stderr
    resumed = link(*arguments, output, "--resume")
    assert "no interrupted run" not in resumed.stderr
    assert "skipped 2,000 bad inputs" in resumed.stderr
    table = pq.read_table(output) if name == "out.parquet" else pa_csv.read_csv(output)
    assert list(map(int, table["id"].to_pylist())) == list(range(600))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["news.csv", name]


def test_stories_with_no_id_do_not_correct_each_other_in_an_archive(link, saved, tmp_path):
    db = tmp_path / "news.db"
    first = link("-i", saved("a.csv", "text\nShe arrived in Paris\n"), "--db", db)
    assert (first.stdout, first.stderr.splitlines()[-1]) == ("", "Archived: 1 new.")
    second = link("-i", saved("a.csv", "text\nAngela Merkel spoke\n"), "--db", db, "--format", "jsonl")
    assert (len(events(second)), second.stderr.splitlines()[-1]) == (1, "Archived: 1 new.")
    assert "overwrite" in link("Paris", "--db", db, "-o", db).stderr


def test_resume_needs_an_input_that_can_be_read_again(link, tmp_path):
    assert "needs files" in link("-i", "-", "-o", tmp_path / "out.jsonl", "--resume", input="Paris").stderr


def test_one_text_loads_no_table_library(command):
    loaded = subprocess.run([command[0], "-X", "importtime", *command[1:], "Paris"], capture_output=True, text=True)
    modules = {line.rpartition("|")[2].strip() for line in loaded.stderr.splitlines()}
    assert "vinculum.linker" in modules
    assert not modules & {"pandas", "polars", "pyarrow", "python_calamine", "chardet", "vinculum.spacy_component"}


def test_own_entities_and_blocks_apply(link, saved):
    path = saved("mine.csv", "id,name,type,action\nc7,Zephyrine Labs,company,\n,Paris,,block\n")
    (event,) = events(link("Zephyrine Labs opened an office in Paris.", "--entities", path))
    assert [entity["entity_id"] for entity in event["entities"] if entity["entity_id"]] == ["c7"]


def test_a_foreign_document_is_marked_and_not_linked(link):
    (event,) = events(link("--input", "-", input="Le président a rencontré Angela Merkel à Paris pour une réunion."))
    assert (event["language"], event["entities"]) == ("fr", [])


@pytest.mark.parametrize("arguments", [[], ["Paris", "--input", "-"]])
def test_exactly_one_of_text_and_input_is_needed(link, arguments):
    result = link(*arguments)
    assert result.returncode == 2
    assert "either a TEXT or --input" in result.stderr
