"""A follower's Prometheus metrics."""

from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, start_http_server

from vinculum.errors import VinculumError
from vinculum.kb.followed.blocks import Progress


def registry_of(progress: Progress) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    until = Gauge("vinculum_wikipedia_followed_until_seconds", "Every earlier change is applied", registry=registry)
    until.set_function(lambda: progress.until)
    gap = Gauge("vinculum_wikipedia_gap_seconds", "The time of which changes were lost", registry=registry)
    gap.set_function(lambda: progress.gap[1] - progress.gap[0] if progress.gap else 0)
    return registry


def serve_metrics(progress: Progress, host: str, port: int) -> None:
    try:
        start_http_server(port, host, registry_of(progress))
    except OSError as error:
        raise VinculumError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from error
