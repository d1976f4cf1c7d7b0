"""Build a snapshot from tables and the user's own entities."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from itertools import chain, islice
from pathlib import Path

import duckdb
import msgspec
from rocksdict import IngestExternalFileOptions, Rdict, SstFileWriter

from vinculum.errors import VinculumError
from vinculum.kb import contents, facts, identity, profiles, weighed, wordings
from vinculum.kb.dates import source_dates
from vinculum.kb.entries import FORMAT
from vinculum.kb.folders import replacing_snapshot
from vinculum.kb.manifest import DATABASE, SOURCE_DATES, UPDATES, Manifest, write_manifest
from vinculum.kb.snapshot import database_options
from vinculum.kb.tables import load_tables
from vinculum.kb.updates import OwnEntity, Update
from vinculum.kb.workspace import Workspace

log = logging.getLogger(__name__)

_PAIRS_PER_FILE = 2_000_000
# A full disk or too little memory, as each library reports it.
_MACHINE_FAULTS = (OSError, duckdb.OperationalError, duckdb.FatalException)
_STEPS: dict[str, Callable[[Workspace], None]] = {
    "reading names": identity.gather_evidence,
    "resolving titles": identity.resolve_titles,
    "resolving links": profiles.resolve_links,
    "measuring popularity": profiles.measure_fame,
    "assigning types": profiles.assign_types,
    "deriving names": profiles.derive_names,
    "gathering facts": facts.gather_facts,
}
_SECTIONS = {
    "entities": contents.entity_pairs,
    "names": contents.name_pairs,
    "outlines": wordings.outline_pairs,
    "references": contents.reference_pairs,
    "weighed_names": weighed.weighed_pairs,
}


def build_snapshot(table_dirs: Sequence[Path], out: Path, updates: Sequence[Update] = ()) -> Manifest:
    """Build beside `out`, then swap, so that a failed build leaves the previous snapshot as it was."""
    try:
        with replacing_snapshot(Path(out)) as folder:
            if dates := source_dates(table_dirs):
                (folder / SOURCE_DATES).write_bytes(msgspec.json.encode(dates))
            work = Workspace(folder.parent)
            with work.db:
                load_tables(work.db, [Path(each) for each in table_dirs])
                return _build(work, folder, updates)
    except Exception as error:
        # rocksdict raises plain Exception.
        if isinstance(error, _MACHINE_FAULTS) or type(error) is Exception:
            raise VinculumError(f"could not build {out}: {str(error).splitlines()[0]}") from error
        raise


def _build(work: Workspace, folder: Path, updates: Sequence[Update]) -> Manifest:
    steps = len(_STEPS) + len(_SECTIONS)
    for number, (label, step) in enumerate(_STEPS.items(), 1):
        log.info("step %d of %d: %s", number, steps, label)
        step(work)
    counts = {
        "own_entities": sum(isinstance(update, OwnEntity) for update in updates),
        "typed_entities": work.value("SELECT count(*) FROM profiles WHERE starts_with(types, '/')"),
        "with_facts": work.value("SELECT count(*) FROM facts"),
        "links": work.value("SELECT count(*) FROM links"),
        "linking_pages": work.value("SELECT count(DISTINCT page) FROM links"),
        "triples": work.value("SELECT count(*) FROM relations"),
    }
    if not counts["own_entities"] and not work.value("SELECT count(*) FROM entities"):
        raise VinculumError("the sources hold no entities, so no snapshot was written")

    encoded_updates = msgspec.json.encode(updates)
    (folder / UPDATES).write_bytes(encoded_updates)
    digest = hashlib.sha256(b"%d %d %b" % (FORMAT, counts["linking_pages"], encoded_updates))
    files: list[str] = []
    for number, (section, pairs) in enumerate(_SECTIONS.items(), len(_STEPS) + 1):
        log.info("step %d of %d: writing %s", number, steps, section.replace("_", " "))
        counts[section] = _write_sorted(pairs(work), work.folder, files, digest.update)
    _ingest(files, folder / DATABASE)
    return write_manifest(folder, digest.hexdigest()[:16], dict(sorted(counts.items())))


def _write_sorted(pairs: contents.Pairs, scratch: Path, files: list[str], digest: Callable[[bytes], None]) -> int:
    """Write table files directly, adding their paths to `files`. It is several times quicker than a WriteBatch."""
    count = 0
    for first_key, first_value in pairs:
        files.append(str(scratch / f"{len(files)}.sst"))
        writer = SstFileWriter(database_options())
        writer.open(files[-1])
        for key, value in chain([(first_key, first_value)], islice(pairs, _PAIRS_PER_FILE)):
            writer[key] = value
            digest(key + value)
            count += 1
        writer.finish()
    return count


def _ingest(files: list[str], folder: Path) -> None:
    options = database_options()
    options.create_if_missing(True)
    database = Rdict(str(folder), options)
    if files:
        moving = IngestExternalFileOptions()
        moving.set_move_files(True)
        database.ingest_external_file(files, moving)
    database.close()
    # These hold this machine's paths and settings, and a reader needs none of them.
    for pattern in ("LOG*", "LOCK", "OPTIONS-*", "rocksdict-config.json"):
        for path in folder.glob(pattern):
            path.unlink()
