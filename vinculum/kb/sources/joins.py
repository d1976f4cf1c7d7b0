"""The tables that need more than one page or item to write. DuckDB joins the staged rows out of core."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from vinculum.errors import VinculumError
from vinculum.kb.dates import SOURCES
from vinculum.kb.sources.articles import PAGE_COLUMNS
from vinculum.kb.sources.crosswikis import YEAR as CROSSWIKIS_YEAR
from vinculum.kb.sources.parts import FINISHED, folder_for, worker_count, write_json
from vinculum.kb.sources.wikidata import ITEM_COLUMNS
from vinculum.kb.tables import FACT_COLUMNS, execute, sql_text

_MEMORY = "2GB"
# More threads would not fit in that memory.
_MOST_THREADS = 8
_SUBCLASS_STEPS = 4
_COLUMNS = {
    "pages": PAGE_COLUMNS,
    "disambiguations": "title",
    "redirects": "source title",
    "props": "id name value",
    "items": ITEM_COLUMNS,
    "priors": "alias title probability",
    "flags": "source country ending label count",
    "countries": "country same_as article name",
    "news": "day alias title",
    "edits": "day",
    "changes": "day",
}
_TSV = "delim '\t', quote '', escape '', header true"

_TITLED_ITEMS = """
    CREATE VIEW titled_items AS SELECT items.* REPLACE (above.title AS parent)
    FROM items LEFT JOIN (SELECT qid, title FROM items) above ON above.qid = items.parent WHERE items.title IS NOT NULL
"""
# Infoboxes are kept more up to date than Wikidata. But a country's infobox has the coordinates of its capital.
_ARTICLES = """
    CREATE TABLE codes AS SELECT known.country AS code, any_value(coalesce(data.article, known.article)) AS title
    FROM countries known LEFT JOIN countries data ON data.country = known.same_as GROUP BY code;
    CREATE VIEW flagged AS SELECT id FROM props WHERE name = 'disambiguation';
    CREATE TABLE articles AS
    SELECT pages.title, coalesce(ids.value, items.qid) AS qid,
        coalesce(short_description, short.value, first_sentence, items.description) AS description,
        items.sitelinks AS popularity, types,
        coalesce(pages.ticker, items.ticker) AS ticker, coalesce(pages.parent, items.parent) AS parent,
        coalesce(if(pages.country SIMILAR TO '[A-Z]{3}', codes.title, pages.country), items.country) AS country,
        coalesce(items.latitude, pages.latitude) AS latitude, coalesce(items.longitude, pages.longitude) AS longitude,
        coalesce(pages.born, items.born) AS born, coalesce(pages.died, items.died) AS died
    FROM pages
    ANTI JOIN flagged USING (id)
    LEFT JOIN (FROM props WHERE name = 'wikibase_item') ids USING (id)
    LEFT JOIN (FROM props WHERE name = 'wikibase-shortdesc') short USING (id)
    LEFT JOIN titled_items items USING (title)
    LEFT JOIN codes ON code = pages.country
"""
# A link in the Current events portal counts as one anchor, and this many more on the dump's last day.
_EXTRA_FOR_NEWS = 9
_NEWS_HALF_LIFE_DAYS = 365
_FLAG_LINKS = """
    CREATE TABLE flag_links AS
    SELECT source, count::INT AS count, coalesce(label, data.name, known.same_as, flags.country) AS alias,
        if(ending IS NULL, coalesce(data.article, known.same_as, flags.country),
           coalesce(data.name, known.same_as, flags.country) || ending) AS title
    FROM flags
    LEFT JOIN countries known USING (country)
    LEFT JOIN countries data ON data.country = coalesce(known.same_as, flags.country)
"""
_ARTICLE_TABLES = {
    "aliases-flags": "SELECT alias, title, sum(count) AS count FROM flag_links GROUP BY ALL",
    "links-flags": """
        SELECT source, string_agg(DISTINCT title, '|' ORDER BY title) AS titles FROM flag_links
        WHERE source <> title GROUP BY source
    """,
    "aliases-news": f"""
        SELECT alias, title, round(sum(1 + {_EXTRA_FOR_NEWS} * 0.5 ** (age / {_NEWS_HALF_LIFE_DAYS})))::BIGINT AS count
        FROM (SELECT *, (SELECT max(try_cast(day AS DATE)) FROM edits) - day::DATE AS age FROM news)
        WHERE age >= 0 GROUP BY alias, title
    """,
}
_DATES = f"""
    FROM (
        SELECT 'Wikipedia' AS source, max(day) AS date FROM edits
        UNION ALL SELECT 'Wikidata', max(day) FROM changes
        UNION ALL (SELECT 'CrossWikis', '{CROSSWIKIS_YEAR}' FROM priors LIMIT 1)
    ) WHERE date IS NOT NULL ORDER BY source DESC
"""
_ITEMS_AS_ARTICLES = f"""
    CREATE TABLE articles AS
    SELECT title, qid, description, sitelinks AS popularity, {", ".join(FACT_COLUMNS.split())} FROM titled_items
"""
_KNOWN_ITEMS = """
    CREATE TABLE known AS
    SELECT articles.title, qid, aliases, classes, relations FROM articles JOIN items USING (qid);
    CREATE TABLE edges AS SELECT qid AS class, unnest(string_split(superclasses, '|')) AS superclass FROM items;
    CREATE TABLE used AS SELECT DISTINCT unnest(string_split(classes, '|')) AS class FROM known
"""
_WIDEN_CLASSES = "INSERT INTO used SELECT superclass FROM edges JOIN used USING (class) EXCEPT FROM used"
_WIKIDATA_TABLES = {
    "aliases": "SELECT unnest(string_split(aliases, '|')) AS alias, title, 0 AS count FROM known",
    "classes": "SELECT title, classes FROM known WHERE classes IS NOT NULL",
    "class-labels": "SELECT class, label FROM used JOIN items ON class = qid WHERE label IS NOT NULL",
    "subclasses": "SELECT class, superclass FROM edges JOIN used USING (class)",
    "triples": """
        SELECT subject AS title, split_part(relation, ':', 1) AS property, known.title AS object
        FROM (SELECT title AS subject, unnest(string_split(relations, '|')) AS relation FROM known)
        JOIN known ON qid = split_part(relation, ':', 2)
    """,
}
_PRIORS_WITHOUT_INDEXES = """
    WITH indexes AS (SELECT title FROM disambiguations UNION SELECT title FROM pages SEMI JOIN flagged USING (id))
    FROM priors
    ANTI JOIN (FROM indexes UNION SELECT source FROM redirects SEMI JOIN indexes USING (title)) USING (title)
"""


def join_sources(
    work: Path, articles: Path | None, props: Path | None, wikidata: Path | None, crosswikis: Path | None
) -> Path:
    """A folder with `entities` and every other table that needs a join, and with the sources' dates."""
    inputs = dict.fromkeys(["pages", "disambiguations", "redirects", "flags", "countries", "news", "edits"], articles)
    inputs |= {"props": props, "items": wikidata, "changes": wikidata, "priors": crosswikis}
    folder = folder_for(work, "entities", [], {kind: source.name for kind, source in inputs.items() if source})
    if (folder / FINISHED).exists():
        return folder
    with _database(folder) as database:
        for kind, source in inputs.items():
            _add_view(database, kind, source)
        execute(database, _TITLED_ITEMS)
        execute(database, _ARTICLES if articles else _ITEMS_AS_ARTICLES)
        if not database.execute("FROM articles LIMIT 1").fetchall():
            raise VinculumError("the sources hold no articles")
        tables = {"entities": "FROM articles", Path(SOURCES).stem: _DATES}
        if articles:
            execute(database, _FLAG_LINKS)
            tables |= _ARTICLE_TABLES
        if wikidata:
            execute(database, _KNOWN_ITEMS)
            for _ in range(_SUBCLASS_STEPS):
                execute(database, _WIDEN_CLASSES)
            tables |= _WIKIDATA_TABLES
        if crosswikis:
            tables["priors"] = _PRIORS_WITHOUT_INDEXES
        for kind, query in tables.items():
            execute(database, f"COPY ({query}) TO {sql_text(folder / f'{kind}.tsv')} (FORMAT csv, {_TSV})")
    write_json(folder / FINISHED, list(tables))
    return folder


@contextmanager
def _database(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    threads = min(worker_count(), _MOST_THREADS)
    with TemporaryDirectory(dir=folder / "staged") as scratch:
        settings = {"memory_limit": _MEMORY, "threads": threads, "preserve_insertion_order": False}
        try:
            with duckdb.connect(Path(scratch) / "joins.duckdb", config=settings) as database:  # type: ignore[arg-type]
                database.execute("SET enable_progress_bar = false")
                yield database
        except duckdb.Error as error:
            raise VinculumError(f"could not join the sources in {folder}: {str(error).splitlines()[0]}") from error


def _add_view(database: duckdb.DuckDBPyConnection, kind: str, source: Path | None) -> None:
    columns = _COLUMNS[kind].split()
    files = [glob.escape(str(path)) for path in source.rglob(f"{kind}-*.tsv.gz")] if source else []
    if not files:
        database.execute(f"CREATE TABLE {kind} ({', '.join(f'{name} VARCHAR' for name in columns)})")
        return
    database.execute(f"SET VARIABLE {kind}_files = ?", [files])
    database.execute(
        f"CREATE VIEW {kind} AS FROM read_csv(getvariable('{kind}_files'), delim='\t', quote='', escape='',"
        f" header=true, auto_detect=false, hive_partitioning=false, columns={dict.fromkeys(columns, 'VARCHAR')})"
    )
