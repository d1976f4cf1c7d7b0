"""A worker's Prometheus metrics, and the HTTP listener for them and for health checks."""

import socket
import threading
from collections.abc import Callable
from http.server import ThreadingHTTPServer
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, MetricsHandler, ProcessCollector

from vinculum.errors import VinculumError

from .outputs import Output

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300, 3600)


class Metrics:
    def __init__(self, stage: str) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

        def metric(kind: Any, name: str, meaning: str, **options: Any) -> Any:
            return kind(name, meaning, ["stage"], "vinculum", registry=self.registry, **options).labels(stage)

        self.documents = metric(Counter, "documents", "Results that the broker has acknowledged")
        self.dead_letters = metric(Counter, "dead_letters", "Messages sent to dead-letters")
        self.expired = metric(Counter, "expired_messages", "Messages that expired before they were read")
        self.mentions = metric(Counter, "mentions", "Mentions in the events written")
        self.nil_mentions = metric(Counter, "nil_mentions", "Mentions in the events written that have no entity")
        self.processing = metric(Histogram, "processing_seconds", "Time spent on a document", buckets=_SECONDS)
        self.latency = metric(Histogram, "latency_seconds", "From the input topic to the output's", buckets=_SECONDS)
        self.lag = metric(Gauge, "lag_messages", "Messages of this worker's partitions not yet delivered")
        self.oldest = metric(Gauge, "oldest_waiting_seconds", "Age of the oldest message fetched and not delivered")
        self.remade = metric(Gauge, "topic_remade_time_seconds", "When one of its topics was found to be made again")
        self.update_offset = metric(Gauge, "update_offset", "How far the live updates have been applied")

    def count(self, output: Output, latency: float) -> None:
        if output.refusal:
            self.dead_letters.inc()
            return
        self.documents.inc()
        self.processing.observe(output.seconds)
        self.latency.observe(max(0, latency))
        if output.mentions:
            self.mentions.inc(output.mentions)
            self.nil_mentions.inc(output.nil_mentions)


class Listener(ThreadingHTTPServer):
    """Serves /metrics, /healthz and /readyz from threads, so that a long document does not hold them up."""

    def __init__(self, host: str, port: int, metrics: Metrics) -> None:
        self.is_ready: Callable[[], bool] = lambda: False
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler.factory(metrics.registry))
        except OSError as error:
            raise VinculumError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from error
        threading.Thread(target=self.serve_forever, args=[3600], name="metrics", daemon=True).start()


class _Handler(MetricsHandler):
    server: Listener
    timeout = 10

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/metrics":
            super().do_GET()
        elif path == "/healthz" or (path == "/readyz" and self.server.is_ready()):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"ok\n")
        else:
            self.send_error(503 if path == "/readyz" else 404)
