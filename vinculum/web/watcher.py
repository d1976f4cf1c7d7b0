"""Watch a pipeline whenever there is one: its state goes on the page, and its updates into the linker."""

import logging
import threading
import time
from typing import Literal

from kafka.errors import KafkaError
from msgspec import Struct

from vinculum.archive import Archive, ArchiveError
from vinculum.archive.following import archiving_progress
from vinculum.errors import VinculumError
from vinculum.kb.updates import Update
from vinculum.linker import Linker
from vinculum.streaming import Cluster, ClusterError, UpdateFollower
from vinculum.streaming.connections import ask_admin, require_topics
from vinculum.streaming.status import pipeline_status
from vinculum.streaming.topology import KB_UPDATES, LINKED

CHECK_SECONDS = 3
_ARCHIVER_PATIENCE_SECONDS = 10

log = logging.getLogger(__name__)


class StageState(Struct, frozen=True):
    stage: str
    workers: int
    lag: int


class PipelineState(Struct, frozen=True):
    """Whether the broker can be reached and, if not, why. The figures are present while it can."""

    state: Literal["live", "connecting", "waiting", "off"]
    detail: str = ""
    stages: list[StageState] = []
    dead_letters: int = 0
    # Events on `linked` that the archive has yet to store, and whether it has stopped storing them.
    unarchived: int = 0
    archiver_stalled: bool = False
    expired: int = 0
    remade: list[str] = []


class Watcher:
    def __init__(self, cluster: Cluster | None, archive: Archive, linker: Linker, feeds: int = 0) -> None:
        self.pipeline = PipelineState("connecting") if cluster else PipelineState("off", "started with --no-live")
        if feeds:
            self.pipeline = PipelineState("live", f"this server polls and links {feeds:,} feed(s) itself")
        self._cluster, self._archive, self._linker = cluster, archive, linker
        self._archived, self._archived_at = 0, time.monotonic()
        # The topic whose updates the linker holds, and what they took the place of.
        self._updates_id = ""
        self._displaced: dict[str, Update | None] = {}

    def run(self, stop: threading.Event) -> None:
        while self._cluster and not stop.is_set():
            try:
                self._follow(self._cluster, stop)
            except Exception as error:
                if self.pipeline.state != "waiting" and not stop.is_set():
                    log.warning("no pipeline for now: %s", error, exc_info=not isinstance(error, VinculumError))
                self.pipeline = PipelineState("waiting", _for_readers(error, self._cluster))
                stop.wait(CHECK_SECONDS)

    def _follow(self, cluster: Cluster, stop: threading.Event) -> None:
        """Until the broker goes away or its topics are made again. It may then have other updates."""
        topics = require_topics(cluster, LINKED, KB_UPDATES)
        knowledge, turn = self._linker.knowledge, self._linker.turn
        if self._updates_id != (updates_id := topics[cluster.topic(KB_UPDATES)]):
            with turn:
                knowledge.withdraw_live_updates(self._displaced)
            self._updates_id, self._displaced = updates_id, {}
        with UpdateFollower(cluster, knowledge, turn, self._displaced) as updates:
            if self.pipeline.state == "waiting":
                log.warning("found the pipeline at %s", cluster.brokers)
            # A consumer waits out an outage in silence, and the page would go on saying "live".
            while require_topics(cluster, LINKED, KB_UPDATES) == topics:
                self.pipeline = self._measure(cluster)
                if stop.wait(CHECK_SECONDS):
                    return
                if updates.failure:
                    raise updates.failure

    def _measure(self, cluster: Cluster) -> PipelineState:
        try:
            status = pipeline_status(cluster, 0)
            archived, unarchived = ask_admin(cluster, lambda admin: archiving_progress(self._archive, admin, cluster))
        except (ArchiveError, ClusterError) as error:
            # This account may be allowed to read the stories, and not to describe the workers.
            require_topics(cluster, LINKED)
            log.debug("cannot measure the pipeline: %s", error)
            return PipelineState("live", "the workers' figures are not available; `vinculum status` may say why")
        if archived != self._archived or not unarchived:
            self._archived, self._archived_at = archived, time.monotonic()
        return PipelineState(
            "live",
            f"{cluster.topic(LINKED)} at {cluster.brokers}",
            [StageState(stage.stage, len(stage.workers), stage.lag) for stage in status.stages],
            status.dead_letters,
            unarchived,
            archiver_stalled=time.monotonic() - self._archived_at > _ARCHIVER_PATIENCE_SECONDS,
            expired=sum(stage.expired for stage in status.stages),
            remade=status.remade(),
        )


def _for_readers(error: Exception, cluster: Cluster) -> str:
    """The Kafka client's own wording is for the log."""
    if isinstance(error, VinculumError) and not isinstance(error.__cause__, KafkaError):
        return str(error)
    return f"there is no connection to Kafka at {cluster.brokers}; the server's log says why"
