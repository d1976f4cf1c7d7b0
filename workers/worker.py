"""The life of one worker process: check, catch up, run, and leave in good order."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
import time
from dataclasses import dataclass
from importlib import import_module
from typing import NoReturn

from aiokafka.errors import KafkaError

from vinculum.errors import VinculumError
from vinculum.kb.knowledge import Knowledge
from vinculum.release import RELEASE
from vinculum.settings import Settings
from vinculum.streaming.checkpoints import WorkerName
from vinculum.streaming.cluster import Cluster
from vinculum.streaming.connections import ask_admin, require_topics
from vinculum.streaming.limits import survey
from vinculum.streaming.refusals import reason_for
from vinculum.streaming.remade import compare_topics
from vinculum.streaming.topology import DEAD_LETTERS, KB_UPDATES, topology

from .app import StageApp
from .logs import log_as_json
from .metrics import Listener, Metrics
from .topic_watch import watch_topics
from .transport import SESSION_SECONDS

log = logging.getLogger("vinculum.worker")


@dataclass(frozen=True)
class Operation:
    metrics_host: str
    metrics_port: int
    stall_seconds: float
    # Under `vinculum up`: say "ready" on stdout, and stop when stdin ends.
    supervised: bool


def run_worker(
    stage: str, cluster: Cluster, knowledge: Knowledge | None, settings: Settings, operation: Operation
) -> NoReturn:
    """Until the app starts, an error is raised. After that it is logged, and ends the process with status 1.

    `knowledge` is None for a stage that does not read it.
    """
    wiring = topology().stages[stage]
    used = [wiring.reads, wiring.writes, DEAD_LETTERS, *([KB_UPDATES] if knowledge else [])]
    ids = require_topics(cluster, *used)
    topics = survey(cluster, *used)
    topics.check()
    # This also reports a group that the worker may not use. aiokafka would go on asking, and never say why.
    known = ask_admin(cluster, lambda admin: compare_topics(admin, cluster, stage, ids), operation.stall_seconds)
    metrics = Metrics(stage)
    metrics.remade.set(max(known.remade.values(), default=0))
    listener = Listener(operation.metrics_host, operation.metrics_port, metrics)
    name = WorkerName(RELEASE, knowledge.snapshot.manifest.id if knowledge else "", os.getpid(), listener.server_port)

    async def run() -> NoReturn:
        app: StageApp = import_module(f".{stage}", __package__).App(
            topics, known, knowledge, settings, name, metrics, operation.stall_seconds
        )
        app.processor.check()
        if app.updates and knowledge:
            app.updates.start()
            metrics.update_offset.set_function(lambda: knowledge.update_offset)
        log_as_json(stage)
        log.info("starting", extra={"release": RELEASE, "kb": name.kb, "metrics_port": name.metrics_port})
        # `vinculum up` has said these already, of all the topics.
        for warning in () if operation.supervised else topics.warnings():
            log.warning("%s", warning)
        loop = asyncio.get_running_loop()
        watch_topics(cluster, ids, lambda error: loop.call_soon_threadsafe(app.fail, error))
        worker = Worker(app)
        listener.is_ready = worker.is_ready
        metrics.lag.set_function(app.reader.lag)
        metrics.oldest.set_function(worker.oldest_waiting)
        await worker.run(operation.supervised)

    asyncio.run(run())


class Worker:
    def __init__(self, app: StageApp) -> None:
        self._app = app
        self._reader = app.reader

    def is_ready(self) -> bool:
        return self._reader.ledger.open and self._seconds_without_progress() < 2 * SESSION_SECONDS

    def oldest_waiting(self) -> float:
        places = list(self._reader.ledger.places.values())
        times = [message.timestamp / 1000 for place in places for message in list(place.waiting.values())]
        return max(0.0, time.time() - min(times)) if times else 0.0

    def _seconds_without_progress(self) -> float:
        return time.monotonic() - self._reader.progress_at

    async def run(self, supervised: bool) -> NoReturn:
        app, loop = self._app, asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, app.finished.set)
        threading.Thread(target=self._watch, args=[supervised], name="watchdog", daemon=True).start()
        if supervised:
            loop.add_reader(sys.stdin, app.finished.set)
        # What is loaded by now lives for good, and need not be scanned again.
        gc.freeze()
        # Many short collections hold a document up less than a few long ones.
        gc.set_threshold(2_000, 0, 200)
        starting = asyncio.create_task(self._start())
        await app.finished.wait()
        if supervised:
            loop.remove_reader(sys.stdin)
        starting.cancel()
        with app.failing_on_error():
            await self._reader.leave(failed=app.failure is not None)
        _exit(app.failure)

    async def _start(self) -> None:
        with self._app.failing_on_error():
            await self._app.start()

    def _watch(self, supervised: bool) -> None:
        """A thread, since the stall may be in the event loop itself."""
        while True:
            time.sleep(0.1 if supervised else 1)
            if supervised and self.is_ready():
                print("ready", flush=True)
                supervised = False
            if failure := (self._app.updates and self._app.updates.failure) or self._app.crash_reason:
                _exit(failure)
            if self._seconds_without_progress() > self._app.stall_seconds:
                _exit(VinculumError(f"stalled: no progress for {self._app.stall_seconds:g} s"))


def _exit(failure: BaseException | None) -> NoReturn:
    if failure is None:
        log.info("stopped")
    elif isinstance(failure, VinculumError):
        log.error("%s", failure)
    elif isinstance(failure, KafkaError):
        log.error("Kafka: %s", reason_for(failure))
    else:
        log.error("failed", exc_info=failure)
    # Faust's own shutdown waits on threads and brokers that may be the very thing that is stuck.
    os._exit(0 if failure is None else 1)
