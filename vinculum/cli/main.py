"""The `vinculum` command: gathers the subcommands and turns errors into one line."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from vinculum.errors import VinculumError
from vinculum.release import RELEASE

# Each of these modules of `vinculum.cli` adds its own commands.
COMMAND_MODULES = [
    "alerts",
    "archive",
    "evaluate",
    "feed",
    "kb",
    "kb_follow",
    "kb_match",
    "kb_updates",
    "link",
    "messages",
    "pipeline",
    "search",
    "serve",
    "watch",
]

app = typer.Typer(
    help="Link the names in news to Wikipedia.",
    epilog='Example: vinculum link "Angela Merkel arrived in Paris."',
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def print_version(wanted: bool) -> None:
    if wanted:
        print(RELEASE)
        raise typer.Exit


@app.callback()
def common_options(
    version: Annotated[bool, typer.Option("--version", callback=print_version, help="Print the release.")] = False,
) -> None:
    pass


def main() -> None:
    # A document is too small for threaded maths to pay; cores are used by running more processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A story is a thousand short-lived objects with no cycles, and at the default each would start a collection.
    gc.set_threshold(20_000)
    # Python would otherwise take apart every module as it exits, which is a fifth of a short command's time.
    atexit.register(gc.freeze)
    logging.basicConfig(format="vinculum: %(message)s", level=logging.CRITICAL)
    logging.getLogger("vinculum").setLevel(logging.WARNING)
    for name in COMMAND_MODULES:
        import_module(f"vinculum.cli.{name}").register(app)
    try:
        app(prog_name="vinculum")
    except VinculumError as error:
        sys.exit(f"vinculum: {error}")
    except OSError as error:
        sys.exit(f"vinculum: {error.filename}: {error.strerror}" if error.filename else f"vinculum: {error}")
