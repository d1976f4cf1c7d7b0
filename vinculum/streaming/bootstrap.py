"""Make a kafka-python client's first connection, and say why if it fails. The library raises only a timeout."""

import time
from typing import Any

from kafka.errors import KafkaConnectionError, KafkaError, SaslAuthenticationFailedError, UnsupportedSaslMechanismError
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from vinculum.streaming.cluster import Cluster, ClusterError
from vinculum.streaming.refusals import reason_for

# Another try would get the same answer. A ClusterError here means that there is no token to be had.
_FINAL = (SaslAuthenticationFailedError, UnsupportedSaslMechanismError, ClusterError)
_HUNG_UP = " (a broker hangs up on a wrong username or password, and on missing SASL or TLS)"


class _Manager(KafkaConnectionManager):
    """Keeps the cause of the last failure to connect."""

    cause = "no answer"
    _final: Exception | None = None

    def get_connection(self, node_id: Any, timeout_ms: float | None = None, **options: Any) -> Any:
        if self.bootstrapped:
            return super().get_connection(node_id, timeout_ms, **options)
        if self._final:
            raise self._final
        deadline = time.monotonic() + (timeout_ms or 0) / 1000
        connection = super().get_connection(node_id, timeout_ms, **options)
        connection.init_future.add_errback(self._note, connection, deadline)
        return connection

    async def _build_transport(self, *arguments: Any, **options: Any) -> Any:
        """A broker says why it refuses a login, and hangs up. If one read has both, kafka-python drops the first."""
        transport = await super()._build_transport(*arguments, **options)
        receive = transport._sock_recv

        def answer_first() -> tuple[bytes, Exception | None]:
            data, error = receive()
            # The next read meets the end of the connection again.
            return data, None if data else error

        transport._sock_recv = answer_first
        return transport

    def _note(self, connection: Any, deadline: float, error: Exception) -> None:
        if isinstance(error, _FINAL):
            self._final = error
        # The deadline cuts the last attempt short, which must not hide why the others failed.
        if self._final or time.monotonic() < deadline:
            hung_up = isinstance(error, KafkaConnectionError) and connection.parser is not None
            self.cause = reason_for(error) + (_HUNG_UP if hung_up else "")


class _Network:
    """Makes a client's connections, as its `kafka_client` setting."""

    made: tuple[KafkaNetClient, _Manager] | None = None

    def __call__(self, **config: Any) -> KafkaNetClient:
        net = NetworkSelector(**config)
        manager = _Manager(net, **config)
        # kafka-python takes this setting and drops it, so a running client would have a deleted topic made again.
        manager.cluster.config["allow_auto_create_topics"] = False
        self.made = KafkaNetClient(net, manager), manager
        return self.made[0]


def topic_id(client: Any, topic: str) -> object:
    """As a client from `connect` last heard it, with no request of its own. It changes when the topic is made again."""
    _, manager = client.config["kafka_client"].made
    return manager.cluster.topic_id(topic)


def connect(kind: Any, cluster: Cluster, seconds: float, **settings: Any) -> Any:
    """`kind` is the class of an admin client, a consumer or a producer."""
    network = _Network()
    settings |= cluster.connection()
    try:
        return kind(
            client_id="vinculum",
            bootstrap_timeout_ms=seconds * 1000,
            reconnect_backoff_max_ms=1000,
            kafka_client=network,
            **settings,
        )
    except (KafkaError, ClusterError) as error:
        if not network.made:
            raise
        client, manager = network.made
        cause = manager.cause
        # Its thread would otherwise run on.
        client.close()
        raise ClusterError(f"cannot reach Kafka at {cluster.brokers}: {cause}") from error
