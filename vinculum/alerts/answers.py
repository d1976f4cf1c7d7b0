"""What a receiver answered over HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

_overheard: ContextVar[list[requests.Response] | None] = ContextVar("overheard", default=None)


def retry_after(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        return 0


@contextmanager
def overhearing() -> Iterator[list[requests.Response]]:
    """Gathers the answers that this thread gets within the block."""
    _listen()
    answers: list[requests.Response] = []
    token = _overheard.set(answers)
    try:
        yield answers
    finally:
        _overheard.reset(token)


@cache
def _listen() -> None:
    """Apprise calls `requests` itself, takes no session or hook, and reports only that it failed."""
    send = requests.Session.send

    def send_and_note(session: requests.Session, request: requests.PreparedRequest, **options: Any) -> Any:
        response = send(session, request, **options)
        if (answers := _overheard.get()) is not None:
            answers.append(response)
        return response

    requests.Session.send = send_and_note  # type: ignore[assignment]
