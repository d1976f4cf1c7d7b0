"""Read a snapshot: a folder with a manifest and a read-only RocksDB database."""

import math
import tempfile
from pathlib import Path
from typing import TypeVar

import msgspec
from rocksdict import AccessType, BlockBasedOptions, Cache, DBCompressionType, Options, Rdict

from vinculum.kb.entries import (
    ENTITY_PREFIX,
    LEAST_WEIGHED_BYTES,
    NAME_PREFIX,
    OUTLINE_PREFIX,
    REFERENCE_PREFIX,
    UNLISTED_SPELLING,
    WEIGHED_PREFIX,
    EntityEntry,
    NameEntry,
    OutlineEntry,
)
from vinculum.kb.manifest import DATABASE, SOURCE_DATES, UPDATES, Manifest, damaged, read_manifest
from vinculum.kb.priors import weigh
from vinculum.kb.updates import Update
from vinculum.records import Name

# Larger files would slow every start. RocksDB checks each block of those as it reads it.
_CHECKSUM_ON_OPEN_BYTES = 4 << 20
_BLOCK_CACHE_BYTES = 4 << 20

_name_decoder = msgspec.msgpack.Decoder(list[NameEntry])
_by_spelling_decoder = msgspec.msgpack.Decoder(dict[str, msgspec.Raw])
_weighed_decoder = msgspec.msgpack.Decoder(Name | None)
_outline_decoder = msgspec.msgpack.Decoder(list[OutlineEntry])
_entity_decoder = msgspec.msgpack.Decoder(EntityEntry)
Value = TypeVar("Value")


def database_options() -> Options:
    # Outside raw mode, rocksdict would unpickle values, and a downloaded snapshot could run code.
    options = Options(raw_mode=True)
    table = BlockBasedOptions()
    table.set_bloom_filter(10, False)
    table.set_block_cache(Cache(_BLOCK_CACHE_BYTES))
    options.set_block_based_table_factory(table)
    options.set_compression_type(DBCompressionType.lz4())
    options.set_max_open_files(-1)
    options.set_disable_auto_compactions(True)
    return options


def verify(folder: Path, source: str | None = None) -> Manifest:
    """Check every byte against the manifest."""
    return read_manifest(folder, math.inf, source)


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder, _CHECKSUM_ON_OPEN_BYTES)
        # Even a read-only open writes a settings file, so open links to the files from a private folder.
        # RocksDB holds every file open, so the links can go at once, and a rebuild cannot disturb a reader.
        with tempfile.TemporaryDirectory(prefix="vinculum-") as private:
            for name in self.manifest.files:
                if name.startswith(f"{DATABASE}/"):
                    Path(private, Path(name).name).symlink_to((folder / name).resolve())
            options = database_options()
            try:
                self._db = Rdict(private, options, {"default": options}, AccessType.read_only())
            except Exception as error:  # rocksdict raises no narrower class
                raise damaged(folder, error) from error

    def name_entries(self, folded_name: str) -> list[NameEntry]:
        return self._decode(_name_decoder, self._get(NAME_PREFIX, folded_name)) or []

    def weighed(self, folded_name: str, spelling: str) -> Name:
        """What `weigh` makes of the name's entries. The build has done that where it takes long."""
        if (entries := self._get(NAME_PREFIX, folded_name)) is None:
            return Name(spelling, [])
        if len(entries) >= LEAST_WEIGHED_BYTES:
            stored = self._decode(_by_spelling_decoder, self._get(WEIGHED_PREFIX, folded_name)) or {}
            if name := self._decode(_weighed_decoder, stored.get(spelling) or stored.get(UNLISTED_SPELLING)):
                name.text = spelling
                return name
        return weigh(spelling, self._decode(_name_decoder, entries) or [])

    def outline_entries(self, outline: str) -> list[OutlineEntry]:
        """Those of the best-known entities come first. A snapshot of an earlier release has none."""
        return self._decode(_outline_decoder, self._get(OUTLINE_PREFIX, outline)) or []

    def names_starting(self, prefix: str, limit: int) -> list[str]:
        """The first `limit` folded names that start with this folded prefix, in order."""
        start = NAME_PREFIX + prefix.encode(errors="replace")
        names: list[str] = []
        try:
            cursor = self._db.iter()
            cursor.seek(start)
            while len(names) < limit and cursor.valid() and (key := cursor.key()).startswith(start):
                names.append(key[len(NAME_PREFIX) :].decode())
                cursor.next()
            # At a damaged block the cursor only stops. This raises.
            cursor.status()
        except Exception as error:
            raise damaged(self.folder, error) from error
        return names

    def entity_entry(self, title: str) -> EntityEntry | None:
        return self._decode(_entity_decoder, self._get(ENTITY_PREFIX, title))

    def current_title(self, reference: str) -> str | None:
        """Today's title for an old title or a Wikidata id."""
        title = self._get(REFERENCE_PREFIX, reference)
        return None if title is None else title.decode()

    def updates(self) -> list[Update]:
        """The user's entities, pins and blocks that were built in."""
        return self._read_json(UPDATES, list[Update])

    def source_dates(self) -> dict[str, str]:
        return self._read_json(SOURCE_DATES, dict[str, str]) if SOURCE_DATES in self.manifest.files else {}

    def _read_json(self, name: str, kind: type[Value]) -> Value:
        try:
            return msgspec.json.decode((self.folder / name).read_bytes(), type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise damaged(self.folder, error) from error

    def _get(self, prefix: bytes, key: str) -> bytes | None:
        encoded = prefix + key.encode(errors="replace")
        try:
            value: bytes | None = self._db.get(encoded)
        except Exception as error:
            raise damaged(self.folder, error) from error
        return value

    def _decode(self, decoder: "msgspec.msgpack.Decoder[Value]", value: bytes | msgspec.Raw | None) -> Value | None:
        try:
            return None if value is None else decoder.decode(value)
        except msgspec.DecodeError as error:
            raise damaged(self.folder, error) from error
