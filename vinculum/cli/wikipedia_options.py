"""Options of the commands that follow Wikipedia."""

import logging
import time
from typing import TYPE_CHECKING, Annotated

import typer

from vinculum.errors import VinculumError

if TYPE_CHECKING:
    from vinculum.wikipedia.follower import Plan

WAIT_SECONDS = 600
# 1 January 2001, in Unix seconds.
_FOUNDED = 978_307_200

Since = Annotated[
    str | None,
    typer.Option(
        "--wikipedia-since",
        envvar="VINCULUM_WIKIPEDIA_SINCE",
        metavar="TIME",
        help="Follow from this date, or from as long ago as 30d. The default is the snapshot's date.",
    ),
]
Wait = Annotated[
    float,
    typer.Option(
        "--wikipedia-wait",
        envvar="VINCULUM_WIKIPEDIA_WAIT",
        min=0,
        max=24 * 3600,
        metavar="SECONDS",
        help="How long a change must stand before it is believed.",
    ),
]
Api = Annotated[
    str | None,
    typer.Option(
        "--wikipedia-api", envvar="VINCULUM_WIKIPEDIA_API", metavar="URL", help="In place of Wikipedia's API."
    ),
]
Stream = Annotated[
    str | None,
    typer.Option(
        "--wikipedia-stream", envvar="VINCULUM_WIKIPEDIA_STREAM", metavar="URL", help="In place of its stream."
    ),
]


def plan_from(since: str | None, wait: float, api: str | None, stream: str | None) -> "Plan":
    from vinculum.archive.times import read_time
    from vinculum.wikipedia.follower import Plan
    from vinculum.wikipedia.site import Site

    logging.getLogger("vinculum.wikipedia").setLevel(logging.INFO)
    start = read_time(since) / 1000 if since else None
    if start is not None and not _FOUNDED <= start <= time.time():
        raise VinculumError(f"--wikipedia-since must be a time in the past, from 2001 on, not {since!r}")
    return Plan(Site.from_options(api, stream), wait, start)
