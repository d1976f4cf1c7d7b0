"""Keep the pages and the follower's progress in a SQLite file, and pass the pages to a linker in this process."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from vinculum.errors import VinculumError
from vinculum.kb.followed.blocks import BLOCK_FORMAT, Block, Progress
from vinculum.linker import Linker

_APPLICATION_ID = int.from_bytes(b"VINW")
_TABLES = f"""
    BEGIN;
    CREATE TABLE blocks (number INTEGER PRIMARY KEY, block BLOB);
    CREATE TABLE progress (number INTEGER PRIMARY KEY, progress BLOB);
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {BLOCK_FORMAT};
    COMMIT
"""


class FileStore:
    """One thread may use it at a time."""

    def __init__(self, path: Path, linker: Linker) -> None:
        self._path, self._linker = path, linker
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack, self._errors():
            try:
                stack.enter_context(FileLock(f"{path}.lock", timeout=0, thread_local=False))
            except Timeout:
                raise VinculumError(
                    f"another process follows Wikipedia into {path}: give this one its own --state"
                ) from None
            self._database = stack.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
            self._prepare()
            self.close = stack.pop_all().close

    def load(self) -> tuple[dict[int, Block], Progress | None]:
        with self._errors():
            rows = self._database.execute("SELECT number, block FROM blocks")
            blocks = {number: msgspec.msgpack.decode(packed, type=Block) for number, packed in rows}
            saved = self._database.execute("SELECT progress FROM progress").fetchone()
            progress = msgspec.msgpack.decode(saved[0], type=Progress) if saved else None
        self._pass_on(blocks)
        return blocks, progress

    def write(self, blocks: Mapping[int, Block | None]) -> None:
        with self._errors(), self._database:
            for number, block in blocks.items():
                if block:
                    self._database.execute("REPLACE INTO blocks VALUES (?, ?)", (number, msgspec.msgpack.encode(block)))
                else:
                    self._database.execute("DELETE FROM blocks WHERE number = ?", (number,))
        self._pass_on(blocks)

    def save(self, progress: Progress) -> None:
        with self._errors(), self._database:
            self._database.execute("REPLACE INTO progress VALUES (0, ?)", (msgspec.msgpack.encode(progress),))

    def all_link_with(self, snapshot_id: str) -> bool:
        return self._linker.knowledge.snapshot.manifest.id == snapshot_id

    def _pass_on(self, blocks: Mapping[int, Block | None]) -> None:
        with self._linker.turn:
            for number, block in blocks.items():
                self._linker.knowledge.put_pages(number, block)

    def _prepare(self) -> None:
        def value(query: str) -> int:
            return int(self._database.execute(query).fetchone()[0])

        if not value("SELECT count(*) FROM sqlite_master"):
            self._database.executescript(_TABLES)
        if value("PRAGMA application_id") != _APPLICATION_ID:
            raise VinculumError(f"{self._path} is another program's database: move it, or choose another --state")
        if (version := value("PRAGMA user_version")) > BLOCK_FORMAT:
            raise VinculumError(f"{self._path} has format {version}, and this release reads up to {BLOCK_FORMAT}")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise VinculumError(f"cannot use {self._path}: {error}") from error
        except (sqlite3.Error, msgspec.DecodeError, UnicodeError, TypeError) as error:
            raise VinculumError(f"{self._path} is damaged ({error}): delete it, and it will be filled again") from error
