"""Load folders of tables into DuckDB. docs/knowledge-base.md describes the format."""

import gzip
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import duckdb

from vinculum.errors import VinculumError

FACT_COLUMNS = "ticker parent country latitude longitude born died"
# Each kind's required columns, then its optional ones.
COLUMNS = {
    "entities": ("title", f"qid description popularity types aliases weight related {FACT_COLUMNS}"),
    "aliases": ("alias title count", ""),
    "priors": ("alias title probability", ""),
    "redirects": ("source title", ""),
    "links": ("source titles", ""),
    "triples": ("title property object", ""),
    "classes": ("title classes", ""),
    "class-labels": ("class label", ""),
    "subclasses": ("class superclass", ""),
    "dbpedia-types": ("title types", ""),
}
_NUMERIC = {"count": "UBIGINT", "probability": "DOUBLE", "popularity": "DOUBLE", "weight": "DOUBLE"}
_NUMERIC |= {"latitude": "DOUBLE", "longitude": "DOUBLE", "born": "INT", "died": "INT"}
# These may be negative too.
_LARGEST = {"latitude": 90, "longitude": 180, "born": 9999, "died": 9999}
_LONGEST_LINE = 4_000_000
READ_TSV = f"delim='\t', quote='', escape='', auto_detect=false, max_line_size={_LONGEST_LINE}"


def sql_text(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def execute(db: duckdb.DuckDBPyConnection, sql: str) -> duckdb.DuckDBPyConnection:
    """In a thread, because a signal that comes while DuckDB has the main one may wait until the query ends."""
    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(db.execute, sql)
        try:
            while not wait([query], timeout=0.1).done:
                pass
        finally:
            while not query.done():
                db.interrupt()
                wait([query], timeout=0.1)
        return query.result()


def table_files(folder: Path, kind: str) -> list[Path]:
    patterns = (f"{kind}{part}.tsv{packed}" for part in ("", "-*") for packed in ("", ".gz"))
    return sorted(path for pattern in patterns for path in folder.glob(pattern))


def load_tables(db: duckdb.DuckDBPyConnection, folders: Sequence[Path]) -> None:
    """Make a table `given_KIND` for each kind. Its `rank` is the place of a row's file, for settling conflicts."""
    for folder in folders:
        if not folder.is_dir():
            raise VinculumError(f"{folder} is not a folder of tables")
        if not any(table_files(folder, kind) for kind in COLUMNS):
            raise VinculumError(f"{folder} has no tables: expected files such as entities.tsv or aliases.tsv.gz")
    for kind, (required, optional) in COLUMNS.items():
        columns = f"{required} {optional}".split()
        table = f"given_{kind.replace('-', '_')}"
        execute(db, f"CREATE TABLE {table} ({', '.join(f'{name} {_column_type(name)}' for name in columns)}, rank INT)")
        for rank, path in enumerate(path for folder in folders for path in table_files(folder, kind)):
            try:
                execute(db, f"INSERT INTO {table} {_select_file(path, required.split(), columns, rank)}")
            except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
                # A table has no quoting, so only a line's end can lead DuckDB there.
                if "reached an invalid state" in str(error):
                    raise VinculumError(f"{path} mixes LF, CRLF or CR line ends: save it with one kind") from error
                # The rest of the message is advice on DuckDB's own options.
                lines = [line.strip()[:200] for line in str(error).splitlines() if line.strip()]
                raise VinculumError(f"{path} cannot be read: {'; '.join(lines[:3])}") from error


def _column_type(column: str) -> str:
    return _NUMERIC.get(column, "VARCHAR")


def _cleaned(column: str, field: str) -> str:
    if most := _LARGEST.get(column):
        fault = f"'Invalid {column}: ' || {field} || ' is not a number from -{most} to {most}'"
        return f"if({field} NOT BETWEEN -{most} AND {most}, error({fault}), {field})"
    if column in _NUMERIC:
        fault = f"'Invalid {column}: ' || {field} || ' is not a number from 0 up'"
        return f"if({field} < 0 OR NOT isfinite({field}), error({fault}), {field})"
    return f"nullif(trim(nfc_normalize(replace({field}, chr(160), ' '))), '')"


def _select_file(path: Path, required: list[str], columns: list[str], rank: int) -> str:
    header = _read_header(path)
    if missing := [column for column in required if column not in header]:
        raise VinculumError(f"{path} has no column {missing[0]!r}: its first line must name tab-separated columns")
    types = ", ".join(f"c{index}: '{_column_type(column)}'" for index, column in enumerate(header))
    fields = ", ".join(
        _cleaned(column, f"c{header.index(column)}") if column in header else "NULL" for column in columns
    )
    source = f"read_csv({sql_text(path)}, {READ_TSV}, header=true, null_padding=true, columns={{{types}}})"
    return f"SELECT {fields}, {rank} FROM {source} WHERE trim(c{header.index(required[0])}) <> ''"


def _read_header(path: Path) -> list[str]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            header = file.readline(_LONGEST_LINE).decode("utf-8-sig")
            # DuckDB takes a cut gzip file for a short one, so read to the checksum at its end.
            while path.suffix == ".gz" and file.read(1 << 22):
                pass
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise VinculumError(f"{path} is cut short or corrupt: {error}") from error
    except UnicodeDecodeError as error:
        raise VinculumError(f"{path} is not UTF-8: save it as UTF-8") from error
    if "\r" in header.rstrip():
        raise VinculumError(f"{path} ends its lines with CR alone: save it with LF or CRLF")
    return [column.strip().lower() for column in header.split("\t")]
