"""What a build will take, said before it starts."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from vinculum.errors import VinculumError
from vinculum.kb.sources.catalogue import RemoteFile
from vinculum.kb.sources.parts import worker_count
from vinculum.kb.tables import COLUMNS, table_files

_log = logging.getLogger(__name__)
# Rough rates, each for a byte of download. docs/wikipedia.md says where they come from.
_WIKIMEDIA_BYTES_A_SECOND = 5e6
_PARSED_BYTES_A_CPU_SECOND = 4e6
_BUILT_BYTES_A_SECOND = 25e6
_WORKING_SPACE = 1.0
_COMPRESSION = 4
# For a byte of plain tables.
_TABLE_BYTES_A_SECOND = 6e6
_LONG_SECONDS = 60


def announce(wiki: str, files: list[RemoteFile], left: int, folder: Path) -> None:
    """Say what is needed to download the last `left` bytes and build, and refuse a disk that is too small for it."""
    total = sum(file.size for file in files)
    space, free = left + total * _WORKING_SPACE, shutil.disk_usage(folder).free
    _log.info(
        "%s: %s to download, of %s in %d files from %s", wiki, _size(left), _size(total), len(files), files[-1].folder
    )
    _log.info("disk: about %s with the build's working space, and %s is free", _size(space), _size(free))
    _log.info(
        "time: about %s to download at Wikimedia's rate (mirrors are faster), then about %s to build",
        _duration(left / _WIKIMEDIA_BYTES_A_SECOND),
        _duration(_parsing_seconds(total) + total / _BUILT_BYTES_A_SECOND),
    )
    if space > free:
        raise VinculumError(
            f"{wiki} needs about {_size(space)} in {folder} to download and build, and there is {_size(free)} free:"
            " give --out a folder on a larger disk"
        )


def announce_files(dumps: Sequence[Path], others: Sequence[Path], tables: Sequence[Path], out: Path) -> None:
    """Say what a long build from files on this machine needs. Little of `others`, such as Wikidata, is kept.

    A short disk is only a warning, since a run that resumes has already used some of the space.
    """
    pages = _compressed_size(dumps)
    rows = _COMPRESSION * _compressed_size(
        [path for each in tables for kind in COLUMNS for path in table_files(each, kind)]
    )
    seconds = _parsing_seconds(pages + _compressed_size(others))
    seconds += pages / _BUILT_BYTES_A_SECOND + rows / _TABLE_BYTES_A_SECOND
    if seconds < _LONG_SECONDS:
        return
    space = (pages + rows) * _WORKING_SPACE
    free = shutil.disk_usage(next(folder for folder in out.resolve().parents if folder.exists())).free
    _log.info("the files that you gave need no download, and about %s to build", _duration(seconds))
    if space:
        level = logging.WARNING if space > free else logging.INFO
        _log.log(level, "disk: about %s of working space, and %s is free", _size(space), _size(free))


def _compressed_size(paths: Sequence[Path]) -> float:
    """As it is, or would be."""
    files = filter(Path.is_file, paths)
    return sum(path.stat().st_size / (1 if path.suffix in (".bz2", ".gz", ".jar") else _COMPRESSION) for path in files)


def _parsing_seconds(size: float) -> float:
    return size / _PARSED_BYTES_A_CPU_SECOND / worker_count()


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 3600 else f"{max(1, round(seconds / 60))} min"
