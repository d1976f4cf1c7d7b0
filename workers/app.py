"""One stage as a Faust app: its own consumer group, one topic in and one out."""

from contextlib import nullcontext
from typing import Any, ClassVar

from vinculum.kb.knowledge import Knowledge
from vinculum.settings import Settings
from vinculum.stages import LoadedStage, load_stage
from vinculum.streaming.checkpoints import WorkerName
from vinculum.streaming.limits import Survey
from vinculum.streaming.remade import KnownTopics
from vinculum.streaming.topology import DEAD_LETTERS, topology
from vinculum.streaming.updates import UpdateFollower

from .delivery import Delivery
from .metrics import Metrics
from .outputs import Processor
from .transport import LedgerApp, messages_of


class StageApp(LedgerApp):
    stage: ClassVar[str]

    def __init__(
        self,
        topics: Survey,
        known: KnownTopics,
        knowledge: Knowledge | None,
        settings: Settings,
        name: WorkerName,
        metrics: Metrics,
        stall_seconds: float,
    ) -> None:
        cluster, wiring = topics.cluster, topology().stages[self.stage]
        limits = {topic: topics.limits(topic) for topic in (wiring.writes, DEAD_LETTERS)}
        super().__init__(
            cluster.group(self.stage),
            cluster,
            known,
            metrics,
            stall_seconds,
            broker=[f"kafka://{server}" for server in cluster.servers],
            broker_client_id=str(name),
            broker_commit_interval=1,
            key_serializer="raw",
            value_serializer="raw",
            producer_compression_type=limits[wiring.writes].codec,
            producer_max_batch_size=262_144,
            producer_max_request_size=max(topology().max_bytes(DEAD_LETTERS), limits[DEAD_LETTERS].max_bytes or 0),
            producer_request_timeout=30,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.updates = UpdateFollower(cluster, knowledge) if knowledge else None
        self.processor = Processor(self.stage, self.load(knowledge, settings), limits)
        self.agent(self.topic(cluster.topic(wiring.reads), allow_empty=True), name=self.stage)(self._deliver_each)

    def load(self, knowledge: Knowledge | None, settings: Settings) -> LoadedStage:
        return load_stage(self.stage, knowledge, settings)

    async def _deliver_each(self, stream: Any) -> None:
        lock = self.updates.lock if self.updates else nullcontext()
        delivery = Delivery(self.reader, self.processor, self.metrics, lock, self.stall_seconds)
        with self.failing_on_error():
            async for event in stream.noack().events():
                for message in messages_of(event):
                    await delivery.deliver(message)
