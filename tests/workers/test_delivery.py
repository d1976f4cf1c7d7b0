"""The delivery loop, with no broker."""

import asyncio
import functools
import json
import os
import signal

import pytest
from vinculum.workers.delivery import MAX_BATCH_BYTES, MAX_BATCH_MESSAGES, MAX_UNSEEN_DEATHS

from tests.workers.stand_ins import Kafka, Stage, message
from vinculum.batches import BATCH_CHARACTERS
from vinculum.errors import SnapshotError
from vinculum.streaming.checkpoints import Checkpoint
from vinculum.streaming.limits import Limits

# 1.2 MB in UTF-8.
LONG_TEXT = "語" * 400_000


def in_loop(test):
    @functools.wraps(test)
    def run(*arguments, **options):
        asyncio.run(test(*arguments, **options))

    return run


def topics(kafka):
    return [output.topic for output in kafka.sent]


def attempts(kafka):
    return [(offset, Checkpoint.read(metadata).attempts) for offset, metadata in kafka.saved]


def damaged():
    raise SnapshotError("damaged")


@in_loop
async def test_nothing_may_be_committed_before_the_broker_has_acknowledged_it():
    kafka = Kafka()
    await kafka.fetch(*map(message, range(3)))
    assert (len(kafka.sent), kafka.committable) == (3, 0)
    await kafka.acknowledge(1, 2)
    assert kafka.committable == 0
    await kafka.acknowledge(0)
    assert kafka.committable == 3


@in_loop
async def test_a_failed_send_ends_the_worker_and_holds_the_offset():
    kafka = Kafka()
    await kafka.fetch(message(0), message(1))
    kafka.answers[0].set_exception(OSError("gone"))
    await kafka.acknowledge(1)
    assert (str(kafka.failure), kafka.committable) == ("gone", 0)


@in_loop
async def test_a_lone_message_goes_at_once_and_waiting_ones_go_together():
    kafka = Kafka()
    await kafka.fetch(message(0))
    assert len(kafka.sent) == 1
    await kafka.fetch(*map(message, range(1, MAX_BATCH_MESSAGES + 3)))
    assert [len(batch) for batch in kafka.stage.batches] == [1, MAX_BATCH_MESSAGES, 2]
    assert [int(output.key) for output in kafka.sent] == list(range(MAX_BATCH_MESSAGES + 3))


@in_loop
async def test_a_batch_is_bounded_in_bytes():
    kafka = Kafka()
    await kafka.fetch(*(message(offset, meta="a" * (MAX_BATCH_BYTES // 4)) for offset in range(4)))
    assert kafka.stage.batches == [[0, 1, 2], [3]]


@in_loop
async def test_the_stage_is_given_a_bounded_amount_of_text():
    kafka = Kafka()
    await kafka.fetch(*(message(offset, text="a" * (BATCH_CHARACTERS // 2)) for offset in range(3)))
    assert kafka.stage.batches == [[0, 1], [2]]
    assert [int(output.key) for output in kafka.sent] == [0, 1, 2]


@in_loop
async def test_only_the_message_at_fault_in_a_batch_becomes_a_dead_letter():
    kafka = Kafka(Stage(fail=lambda: 1 / 0))
    await kafka.fetch(message(0), message(1, meta="fail"), message(2, b"not JSON"), message(3))
    assert topics(kafka) == ["mentions", "dead-letters", "dead-letters", "mentions"]
    assert [output.refusal for output in kafka.sent] == ["", "ZeroDivisionError", "invalid", ""]
    await kafka.acknowledge(0, 2, 3)
    assert kafka.committable == 1


@in_loop
async def test_a_fault_of_the_worker_blames_no_document():
    kafka = Kafka(Stage(damaged=damaged))
    task = await kafka.fetch(message(0), message(1, meta="damaged"))
    assert isinstance(task.exception(), SnapshotError)
    assert (kafka.sent, kafka.committable) == ([], 0)


@in_loop
async def test_a_rebalance_in_the_middle_of_a_batch_drops_the_rest_of_it():
    kafka = Kafka(limits=Limits(300_000, None))
    await kafka.fetch(*(message(offset, text="a" * 150_000) for offset in range(3)))
    closed, kafka.ledger = kafka.ledger, Kafka().ledger
    closed.close()
    await kafka.acknowledge(0)
    assert (len(kafka.sent), closed.offsets()[0][0]) == (1, 1)

    await kafka.fetch(message(2, text="fetched again"))
    assert json.loads(kafka.sent[1].values[0])["text"] == "fetched again"


@in_loop
async def test_the_outputs_on_their_way_fit_in_one_message_together():
    kafka = Kafka()
    await kafka.fetch(*(message(offset, text="a" * 400_000) for offset in range(3)))
    assert len(kafka.sent) == 2
    await kafka.acknowledge(0)
    assert len(kafka.sent) == 3


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        (Limits(1_048_588, "zstd"), ""),
        (Limits(None, None), ""),
        (Limits(1_048_588, None), "the limit is 1,032,204"),
    ],
)
@in_loop
async def test_a_large_result_is_offered_alone_unless_it_cannot_fit(limits, reason):
    kafka = Kafka(limits=limits)
    await kafka.fetch(message(0), message(1, text=LONG_TEXT), message(2))
    for number in range(3):
        assert len(kafka.sent) == number + 1
        await kafka.acknowledge(number)
    assert kafka.sent[1].topic == ("dead-letters" if reason else "mentions") and kafka.sent[1].reason.endswith(reason)
    assert kafka.committable == 3


@in_loop
async def test_a_result_that_the_broker_refuses_becomes_a_letter_that_fits():
    kafka = Kafka(takes=1_048_588)
    await kafka.fetch(message(0, text=LONG_TEXT))
    [letter] = kafka.sent
    assert letter.reason.startswith("it outgrew the topic mentions") and "MESSAGE_TOO_LARGE" in letter.reason
    assert len(letter.values) > 1 and kafka.committable == 0
    await kafka.acknowledge(0)
    assert kafka.committable == 1


@in_loop
async def test_after_a_death_each_suspect_is_tried_alone_and_its_attempt_saved_first():
    kafka = Kafka(suspect_until=2)
    await kafka.fetch(*map(message, range(4)))
    assert (kafka.stage.batches, attempts(kafka)) == ([[0]], [(0, 1)])
    await kafka.acknowledge(0)
    assert (kafka.stage.batches, attempts(kafka)) == ([[0], [1], [2, 3]], [(0, 1), (1, 1)])


@in_loop
async def test_a_batch_stops_short_of_another_partitions_suspect():
    kafka = Kafka(suspect_until=1)
    await kafka.fetch(message(5, partition=1), message(0))
    assert kafka.stage.batches == [[5]]


@pytest.mark.parametrize(
    ("deaths", "meta", "reason"),
    [
        (1, None, ""),
        (1, "crash", "it crashes its worker each time (Killed"),
        (MAX_UNSEEN_DEATHS, None, "its worker died 10 times"),
    ],
)
@in_loop
async def test_a_message_that_a_worker_died_of_is_tried_in_a_child(deaths, meta, reason):
    stage = Stage(crash=lambda: os.kill(os.getpid(), signal.SIGKILL))
    kafka = Kafka(stage, checkpoint=Checkpoint(1, attempts=deaths), suspect_until=1)
    await kafka.fetch(message(0, meta=meta))
    assert topics(kafka) == ["dead-letters" if reason else "mentions"] and kafka.sent[0].reason.startswith(reason)
    assert (stage.batches, attempts(kafka)) == ([], [(0, deaths + 1), (0, 0)])
