"""Open an archive's database, and give out its transactions. Writers take turns, and readers never wait."""

import os
import re
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import URL, Connection, Engine, TableClause, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from vinculum.archive import schema
from vinculum.errors import VinculumError

WAIT_SECONDS = 120
_ADDRESS = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)
_WRITERS_LOCK = int.from_bytes(b"vinculum")
_SQLITE_SETTINGS = (
    "synchronous = FULL",
    # Overwrite what is deleted, so that a forgotten story cannot be read from the file.
    "secure_delete = ON",
    "cache_size = -32000",
    "mmap_size = 2000000000",
    # A page that many batches change is then copied from the log to the file once.
    "wal_autocheckpoint = 16000",
    "journal_size_limit = 100000000",
)
# By default the planner takes an index to be slow, and reads whole tables, which grow with the archive.
_POSTGRES_READING = (
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
    " SET LOCAL enable_seqscan = off; SET LOCAL random_page_cost = 1.1; SET LOCAL jit = off"
)
# Far below the number of parameters that either database takes in one statement.
_VALUES_A_STATEMENT = 5_000

Value = TypeVar("Value")


class ArchiveError(VinculumError):
    """The archive is missing, unreachable, damaged or of an unknown format. No story is to blame."""


class CannotCreateError(ArchiveError):
    """The archive's file cannot be made where it was to go."""


class Database:
    """`location` is a SQLite file or a PostgreSQL URL. `name` is the same without its password."""

    def __init__(self, location: str, create: bool) -> None:
        if _ADDRESS.match(location):
            url = _postgres_url(location)
            self.name = url.set(drivername="postgresql", query={}).render_as_string()
            self._engine = _postgres_engine(url)
        else:
            self.name = str(Path(location).expanduser())
            self._engine = _sqlite_engine(Path(self.name), create)
        self.is_sqlite = self._engine.dialect.name == "sqlite"
        try:
            self._prepare(create)
        finally:
            # A process may fork before it uses the archive, and a connection must not cross a fork.
            self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """All its queries see the same state."""
        with self._transaction() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else _POSTGRES_READING)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._transaction() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
                # A writer that freezes loses its turn, and holds up the others no longer.
                connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS}s'")
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")
            yield connection

    def scrub(self) -> None:
        """Drop deleted words from SQLite's word index and its log, where they would linger."""
        if self.is_sqlite:
            with self.writing() as connection:
                connection.exec_driver_sql("INSERT INTO story_words (story_words) VALUES ('optimize')")
            with self._transaction() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except (DBAPIError, self._engine.dialect.loaded_dbapi.Error) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise ArchiveError(f"cannot use the archive {self.name}: {' '.join(cause.split())}") from error

    def _prepare(self, create: bool) -> None:
        with self.reading() as connection:
            found = self._format(connection)
        if found is None and not create:
            raise _no_archive(self.name)
        if found != schema.FORMAT:
            with self.writing() as connection:
                # Another process may have got there first.
                if (found := self._format(connection)) is None:
                    _create_tables(connection)
                else:
                    self._upgrade(connection, found)
                if found in (None, 1):
                    connection.execute(schema.identity.insert().values(id=secrets.token_hex(16)))
        if create and self.is_sqlite:
            # The mode stays with the file. Setting it fails at once while another process is doing the same.
            with suppress(ArchiveError), self._transaction() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()

    def _upgrade(self, connection: Connection, found: int) -> None:
        added = [table for version, tables in schema.ADDED_IN_FORMAT.items() if version > found for table in tables]
        if taken := {table.name for table in added}.intersection(sqlalchemy.inspect(connection).get_table_names()):
            raise ArchiveError(f"{self.name} needs a new table {min(taken)!r}: rename the one that has that name")
        schema.metadata.create_all(connection, added, checkfirst=False)
        connection.execute(schema.state.update().values(format=schema.FORMAT))

    def _format(self, connection: Connection) -> int | None:
        """None if there is no archive yet."""
        tables = set(sqlalchemy.inspect(connection).get_table_names())
        if schema.state.name in tables:
            found: int = connection.scalar(select(schema.state.c.format)) or 0
            if not 1 <= found <= schema.FORMAT:
                raise ArchiveError(
                    f"{self.name} is an archive of format {found}; this release reads up to {schema.FORMAT}"
                )
            return found
        # A PostgreSQL database may be shared with other programs, but a file is ours alone.
        if others := tables if self.is_sqlite else tables.intersection(schema.metadata.tables):
            raise ArchiveError(f"{self.name} is not an archive, and has a table {min(others)!r} of its own")
        return None


def insert_rows(connection: Connection, table: TableClause, rows: Sequence[tuple[Any, ...]], clause: str = "") -> None:
    """Each row has all the table's columns. SQLAlchemy's own insert would cost several times the database's work."""
    if not rows:
        return
    target = f"{table.name} ({', '.join(table.columns.keys())})"
    is_sqlite = connection.dialect.name == "sqlite"
    cursor: Any
    with closing(connection.connection.cursor()) as cursor:
        if is_sqlite or clause:
            marks = ", ".join(["?" if is_sqlite else "%s"] * len(table.columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks}) {clause}", rows)
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def in_chunks(values: Iterable[Value], size: int = _VALUES_A_STATEMENT) -> Iterator[list[Value]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def _create_tables(connection: Connection) -> None:
    schema.metadata.create_all(connection, checkfirst=False)
    for statement in schema.WORD_INDEX[connection.dialect.name]:
        connection.exec_driver_sql(statement)
    connection.execute(schema.state.insert().values(format=schema.FORMAT, revision=0, serial=0, copy_groups=0))


def _no_archive(name: object) -> ArchiveError:
    return ArchiveError(f"there is no archive at {name}; `vinculum archive` and `vinculum link --db` make one")


def _sqlite_engine(path: Path, create: bool) -> Engine:
    if path.is_dir():
        raise ArchiveError(f"{path} is a folder; an archive is a file, such as {path / 'archive.sqlite'}")
    if not path.exists():
        if not create:
            raise _no_archive(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite gives its log files the mode of this one.
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise CannotCreateError(f"cannot create the archive {path}: {error.strerror}; see --db") from error
    address = f"{path.resolve().as_uri()}?mode=rw"

    def connect() -> sqlite3.Connection:
        # With no isolation level, the driver leaves it to us to begin transactions.
        connection = sqlite3.connect(address, WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        for setting in _SQLITE_SETTINGS:
            connection.execute(f"PRAGMA {setting}").close()
        return connection

    return sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=sqlalchemy.QueuePool, pool_use_lifo=True)


def _postgres_url(location: str) -> URL:
    # These messages leave the URL out, as it may hold a password.
    scheme = location.partition("://")[0]
    if scheme.lower() not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise ArchiveError(f"an archive is a file's path or a postgresql:// URL, not a {scheme}:// URL")
    try:
        url = sqlalchemy.make_url(location)
        if "@" in (url.host or ""):
            raise ValueError
    except (ArgumentError, ValueError):
        raise ArchiveError(
            "the archive's URL is not postgresql://USER:PASSWORD@HOST:PORT/NAME (write @ as %40)"
        ) from None
    return url.set(drivername="postgresql+psycopg")


def _postgres_engine(url: URL) -> Engine:
    # The best plan for a word depends on how common it is, so no statement is prepared for reuse.
    settings = {"prepare_threshold": None, "client_encoding": "utf8"}
    url = url.set(query={"connect_timeout": "10", **url.query})
    return sqlalchemy.create_engine(url, connect_args=settings, pool_pre_ping=True)
