"""The bundled knowledge base. It ships as tables, and is built into the user's cache on first use."""

import hashlib
import logging
import os
import shutil
from pathlib import Path

from filelock import FileLock

from vinculum.errors import SnapshotError
from vinculum.kb.snapshot import Snapshot

log = logging.getLogger(__name__)

TABLES = Path(__file__).parent / "starter_tables"
_PACKAGE = Path(__file__).parent.parent


def _fingerprint() -> str:
    """Changes with the tables and with the code that builds them."""
    digest = hashlib.sha256()
    for pattern in ("kb/starter_tables/*.tsv", "kb/*.py", "figer/*.*", "names.py", "tickers.py", "records.py"):
        for path in sorted(_PACKAGE.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _built(cache: Path) -> Snapshot:
    folder = cache / f"starter-{_fingerprint()}"
    try:
        return Snapshot(folder)
    except SnapshotError:
        from vinculum.kb.build import build_snapshot

    cache.mkdir(parents=True, exist_ok=True)
    # Five workers may start at once; the first builds and the others wait.
    with FileLock(cache / "starter.lock"):
        try:
            return Snapshot(folder)
        except SnapshotError:
            shutil.rmtree(folder, ignore_errors=True)
        build_snapshot([TABLES], folder)
        return Snapshot(folder)


def open_starter() -> Snapshot:
    log.warning(
        "using the small starter knowledge base; for all of Wikipedia, run `vinculum kb build enwiki --out DIR`"
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "vinculum")
    try:
        return _built(cache)
    except OSError as error:
        raise SnapshotError(
            f"the starter cannot be built in {cache} ({error.strerror}): set XDG_CACHE_HOME to a writable folder"
        ) from error
