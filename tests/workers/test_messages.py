"""What a worker makes of each kind of message: framed, traced, of the first release, and of a later one."""

import json
from pathlib import Path

import jsonschema
import msgspec
import pytest
from vinculum.schemas import generate

from tests.workers.stand_ins import message, processor
from vinculum.documents import ORIGIN_HEADER, origin_of, story_of
from vinculum.ingest.knowledge import open_knowledge
from vinculum.records import Event, Origin
from vinculum.settings import Settings
from vinculum.stages import STAGES, load_stage
from vinculum.streaming.checkpoints import Checkpoint, WorkerName
from vinculum.streaming.topology import topology

# Written by release 0.1.0. Never regenerate these.
FORMAT_1 = Path(__file__).parent.parent / "streaming" / "format-1"
DOCUMENT = '{"id": "a", "text": "Angela Merkel is in São Paulo."}'


def frozen(name):
    return (FORMAT_1 / f"{name}.jsonl").read_bytes().splitlines()


@pytest.fixture(scope="module")
def processors():
    knowledge = open_knowledge(None)
    return {stage: processor(stage, load_stage(stage, knowledge, Settings())) for stage in STAGES}


def run_from(stage, processors, value, headers=()):
    """The outputs of this stage and of each later one."""
    outputs = []
    for name in STAGES[STAGES.index(stage) :]:
        [output] = processors[name].process([message(0, value, headers=headers)])
        assert not output.refusal, output.reason
        [value], headers = output.values, output.headers
        outputs.append(output)
    return outputs


@pytest.mark.parametrize("stage", STAGES)
def test_format_1_on_any_topic_is_linked_by_todays_stages(stage, processors):
    topic = topology().stages[stage].reads
    for value in frozen(topic):
        given = json.loads(value)
        jsonschema.validate(given, generate.schema(topic))
        event = json.loads(run_from(stage, processors, value)[-1].values[0])
        kept = {name: given[name] for name in ("id", "text", "meta", "origin") if name in given}
        assert event.items() >= kept.items()
        titles = {entity["title"] for entity in event["entities"]}
        assert titles >= {name for name in ("Angela Merkel", "Cairo") if name in given["text"]}


def holds(whole, part):
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], it) for name, it in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_format_1_events_open_whole():
    for value in frozen("linked"):
        jsonschema.validate(json.loads(value), generate.schema("linked"))
        event = msgspec.json.decode(value, type=Event)
        assert event.origin.time is None
        assert holds(json.loads(msgspec.json.encode(event)), json.loads(value))


def test_format_1_checkpoints_and_worker_names_open():
    plain, marked = (Checkpoint.read(line.decode()) for line in frozen("checkpoints"))
    assert (plain, marked) == (Checkpoint(1), Checkpoint(1, True, 2, 170, 1767225600))
    assert marked.is_of("any topic")
    name = WorkerName.read((FORMAT_1 / "worker-name.txt").read_text().strip())
    assert (name.release, name.pid, name.metrics_port, name.host) == ("0.1.0", 41, 9101, "node_1")


def test_fields_of_a_later_release_are_passed_on(processors):
    plain = run_from("mentions", processors, DOCUMENT.encode())
    story = json.loads(plain[0].values[0])
    story["mood"] = {"calm": True}
    story["origin"]["region"] = "eu"
    story["stamps"]["mentions"]["gpu"] = "none"
    story["mentions"][0].append("later")
    *_, last_story, event = (
        json.loads(it.values[0]) for it in run_from("candidates", processors, json.dumps(story).encode())
    )

    assert last_story.pop("mood") == event.pop("mood") == {"calm": True}
    assert last_story["origin"].pop("region") == event["origin"].pop("region") == "eu"
    assert (last_story["stamps"]["mentions"].pop("gpu"), last_story["mentions"][0].pop()) == ("none", "later")
    assert [last_story, event] == [json.loads(output.values[0]) for output in plain[-2:]]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_what_a_later_release_adds_to_a_candidate_is_passed_on(processors, separators):
    plain = run_from("mentions", processors, DOCUMENT.encode())
    story = json.loads(plain[1].values[0])
    story["names"][0][1][0].append("later")
    sent = json.dumps(story, separators=separators, ensure_ascii=False).encode()
    *_, last_story, event = (json.loads(it.values[0]) for it in run_from("types", processors, sent))

    assert last_story["names"][0][1][0].pop() == "later"
    assert [last_story, event] == [json.loads(output.values[0]) for output in plain[-2:]]


def test_a_story_that_missed_a_stage_is_a_dead_letter(processors):
    [output] = processors["coherence"].process([message(0, frozen("candidates")[0])])
    assert output.topic == "dead-letters" and "which the types stage adds" in output.reason


@pytest.mark.parametrize("frame", [b"", b"\x00\x00\x00\x00\x07", b"\x00\x00\x01\x86\x7b", b"\x01" + bytes(range(16))])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_schema_registry_framing_change_nothing(frame, encoding):
    assert story_of(message(0, frame + DOCUMENT.encode(encoding))) == story_of(message(0, DOCUMENT.encode()))


def test_avro_is_named_as_the_cause(processors):
    [output] = processors["mentions"].process([message(0, b"\x00\x00\x00\x00\x07\x0aCairo")])
    assert "Avro" in output.reason


def test_trace_headers_reach_the_event_and_the_dead_letter_and_others_do_not(processors):
    trace = [("traceparent", b"00-" + b"a" * 32 + b"-" + b"b" * 16 + b"-01"), ("tracestate", b"desk=1")]
    headers = [("authorization", b"secret"), *trace]
    assert run_from("mentions", processors, DOCUMENT.encode(), headers)[-1].headers == trace
    assert processors["mentions"].process([message(0, b"?", headers=headers)])[0].headers == trace
    odd = [("traceparent", None), ("tracestate", b"x" * 100_000)]
    assert run_from("coherence", processors, frozen("coref")[0], odd)[-1].headers == []


def test_documents_with_no_id_at_the_same_place_of_a_new_topic_are_distinct():
    first, again = (message(17, b'{"text": "Cairo"}', partition=3) for _ in range(2))
    again.timestamp += 1
    assert [story_of(each).id for each in (first, again)] == ["3:17:1767225600000", "3:17:1767225600001"]
    assert origin_of(first) != origin_of(again)


@pytest.mark.parametrize(
    ("header", "origin"),
    [
        (b'{"partition": 2, "offset": 5, "time": 1000}', Origin(2, 5, 1000)),
        (b'{"partition": 2, "offset": 5}', Origin(2, 5)),
        (b'{"partition": 2, "offset": 5, "time": 9999999999999}', None),
        (b"\xff", None),
        (None, None),
    ],
)
def test_a_replayed_document_keeps_its_first_origin(header, origin):
    assert origin_of(message(9, headers=[(ORIGIN_HEADER, header)])) == (origin or Origin(0, 9, 1_767_225_600_000))
