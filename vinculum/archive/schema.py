"""The archive's tables. Users query them, so docs/archive.md describes each, and a change here is a new format."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

FORMAT = 3

metadata = MetaData()
# SQLite keys a table by its own row number only if the column is declared INTEGER, which has 64 bits there.
_Number = BigInteger().with_variant(Integer, "sqlite")


def _key(name: str, kind: Any = _Number) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _version_order() -> list[Column[Any]]:
    """The three parts of `versions.version_order`."""
    return [_required(name, BigInteger) for name in ("received", "origin_partition", "origin_offset")]


state = Table(
    "vinculum_archive",
    metadata,
    _required("format", Integer),
    # Rises with every change that a reader could see.
    _required("revision", BigInteger),
    # The last serial number given to a story.
    _required("serial", BigInteger),
    _required("copy_groups", BigInteger),
)

stories = Table(
    "stories",
    metadata,
    # The time, then six digits of a serial number: every index that ends in it is in order of time.
    _key("number"),
    _required("id", Text),
    _required("time", BigInteger),
    _required("copy_group", BigInteger),
    # True for the earliest story of its group.
    _required("counted", Boolean),
    _required("versions", Integer),
    *_version_order(),
    _required("title", Text),
    Column("source", Text),
    Column("url", Text),
    _required("language", Text),
    _required("meta", Text),
    _required("text", Text),
    _required("event", LargeBinary),
    # An id can be longer than PostgreSQL's B-trees take.
    Index("stories_by_id", "id", postgresql_using="hash"),
    Index("stories_by_group", "copy_group", "number"),
    Index("stories_counted", "number", "counted"),
)

earlier_versions = Table(
    "earlier_versions",
    metadata,
    _required("id", Text),
    *_version_order(),
    _required("text", Text),
    _required("event", LargeBinary),
    Index("earlier_versions_by_id", "id", postgresql_using="hash"),
)

mentions = Table(
    "mentions",
    metadata,
    _key("story"),
    _key("start_offset", Integer),
    _required("end_offset", Integer),
    _required("text", Text),
    Column("entity_id", Text),
    _required("confidence", Double),
    Column("role", Text),
    sqlite_with_rowid=False,
)

appearances = Table(
    "appearances",
    metadata,
    _key("story"),
    _key("entity_id", Text),
    _required("mentions", Integer),
    _required("salience", Double),
    # True for the earliest story of its group that has this entity.
    _required("counted", Boolean),
    Index("appearances_by_entity", "entity_id", "counted", "story"),
    sqlite_with_rowid=False,
)

entities = Table(
    "entities",
    metadata,
    _key("entity_id", Text),
    _required("title", Text),
    _required("known", Boolean),
    Column("qid", Text),
    Column("url", Text),
    _required("types", Text),
    # Its counted appearances.
    _required("stories", BigInteger),
    sqlite_with_rowid=False,
)

facts = Table(
    "entity_facts",
    metadata,
    _key("entity_id", Text),
    *(Column(name, Text) for name in ("description", "tickers", "parent", "parent_id", "country", "country_id")),
    *(Column(name, Double) for name in ("latitude", "longitude")),
    *(Column(name, Integer) for name in ("born", "died")),
    # Its mentions' `parents`, as a JSON array.
    Column("parents", Text),
    sqlite_with_rowid=False,
)

tickers = Table(
    "entity_tickers",
    metadata,
    _key("ticker", Text),
    _key("entity_id", Text),
    Index("entity_tickers_by_entity", "entity_id"),
    sqlite_with_rowid=False,
)

# The last story to have each MinHash band, or address.
copy_keys = Table("copy_keys", metadata, _key("digest"), _required("story", BigInteger))

# No version that was received by this time is stored again.
forgotten = Table("forgotten", metadata, _key("id_digest", Text), _required("received", BigInteger))

# How far `linked` has been read. A topic that is made again has another id, and so is read from its start.
positions = Table(
    "positions",
    metadata,
    _key("topic_id", Text),
    _key("topic_partition", Integer),
    _required("next_offset", BigInteger),
)

# One row, by which a feed's state tells this archive from another that is made in its place.
identity = Table("vinculum_identity", metadata, _required("id", Text))

watchlist = Table(
    "watchlist",
    metadata,
    _key("entity_id", Text),
    _required("title", Text),
    _required("min_confidence", Double),
    _required("min_salience", Double),
    # The row's other columns, as a JSON object.
    _required("details", Text),
    _required("added", BigInteger),
    sqlite_with_rowid=False,
)

hits = Table(
    "hits",
    metadata,
    _key("story"),
    _key("entity_id", Text),
    Column("via", Text),
    _required("sentence", Text),
    _required("confidence", Double),
    _required("salience", Double),
    Index("hits_by_entity", "entity_id", "story"),
    sqlite_with_rowid=False,
)

alerts = Table(
    "alerts",
    metadata,
    _key("number"),
    _required("id", Text),
    _required("time", BigInteger),
    _required("kind", Text),
    _required("entity_id", Text),
    _required("story_id", Text),
    _required("copy_group", BigInteger),
    Column("retracts", Text),
    # True for a match that has not been retracted.
    _required("standing", Boolean),
    _required("body", Text),
    Index("alerts_by_id", "id", unique=True),
    Index("alerts_by_story", "story_id", postgresql_using="hash"),
    Index("alerts_by_group", "copy_group"),
)

# An address may hold a secret, so `id` is a digest of it.
receivers = Table(
    "receivers",
    metadata,
    _key("id", Text),
    _required("name", Text),
    _required("active", Boolean),
    _required("paused_until", BigInteger),
)

deliveries = Table(
    "deliveries",
    metadata,
    _key("alert"),
    _key("receiver", Text),
    _required("state", Text),
    _required("attempts", Integer),
    _required("time", BigInteger),
    Column("error", Text),
    Index("deliveries_by_state", "state", "receiver", "alert"),
    sqlite_with_rowid=False,
)

ADDED_IN_FORMAT = {2: [identity, watchlist, hits, alerts, receivers, deliveries], 3: [facts, tickers]}

# SQLAlchemy has no common form for an index of words. Both kinds hold what `words.py` makes of each story.
WORD_INDEX = {
    "sqlite": ["CREATE VIRTUAL TABLE story_words USING fts5(words, tokenize = 'ascii', columnsize = 0)"],
    "postgresql": [
        "CREATE TABLE story_words (story BIGINT PRIMARY KEY, words TEXT NOT NULL, terms TSVECTOR NOT NULL)",
        "CREATE INDEX story_words_by_term ON story_words USING gin (terms)",
    ],
}
