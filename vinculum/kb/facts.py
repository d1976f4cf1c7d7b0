"""Gather each entity's facts from the tables, and make names of its tickers."""

from collections.abc import Iterator

from vinculum.errors import VinculumError
from vinculum.kb.entries import TICKER_ANCHORS, TICKER_PREFIX, Basis
from vinculum.kb.workspace import Workspace
from vinculum.records import Facts
from vinculum.tickers import TICKER


def gather_facts(work: Workspace) -> None:
    """Make `facts` and `ticker_names`. Each fact comes from the first table that has it. A person is no parent."""
    work.run("""
        CREATE TABLE stated AS SELECT id,
            arg_min(ticker, (rank, ticker)) AS ticker,
            arg_min(parent, (rank, parent)) AS parent,
            arg_min(country, (rank, country)) AS country,
            arg_min([latitude, longitude], (rank, latitude, longitude))
                FILTER (latitude + longitude IS NOT NULL) AS place,
            arg_min(born, (rank, born)) AS born,
            arg_min(died, (rank, died)) AS died
        FROM listed JOIN targets USING (title)
        WHERE coalesce(ticker, parent, country) IS NOT NULL OR coalesce(latitude + longitude, born, died) IS NOT NULL
        GROUP BY id;
        CREATE TABLE mentioned AS
        SELECT targets.title AS given, id, entities.title, coalesce(qid, entities.title) AS key,
            contains(profiles.types, '/person') AS is_person
        FROM targets JOIN entities USING (id) JOIN profiles USING (id)
        WHERE targets.title IN (SELECT parent FROM stated UNION SELECT country FROM stated);
        CREATE TABLE facts AS SELECT s.id, ticker,
            if(p.id = s.id OR p.is_person, NULL, coalesce(p.title, parent)) AS parent,
            if(p.id = s.id OR p.is_person, NULL, p.key) AS parent_id,
            coalesce(c.title, country) AS country, c.key AS country_id,
            place[1] AS latitude, place[2] AS longitude, born, died
        FROM stated s LEFT JOIN mentioned p ON p.given = parent LEFT JOIN mentioned c ON c.given = country;
    """)
    rows = work.rows("SELECT id, title, ticker FROM facts JOIN entities USING (id) WHERE ticker IS NOT NULL")
    work.load(
        "ticker_names",
        {"name": "TEXT", "id": "INT", "source": "INT", "spelling": "TEXT", "count": "BIGINT"},
        (
            f"{TICKER_PREFIX}{ticker}\t{number}\t{Basis.LISTED}\t{ticker}\t{TICKER_ANCHORS}\n"
            for number, title, cell in rows
            for ticker in _checked_tickers(title, cell)
        ),
    )


def numbered_facts(work: Workspace) -> Iterator[tuple[int, Facts]]:
    """For the entities that have any, in order."""
    for number, cell, *rest in work.rows("FROM facts ORDER BY id"):
        yield number, Facts("", _tickers(cell or ""), *rest)


def fact_cells(facts: Facts) -> str:
    """As FACT_COLUMNS of a table. A parent that has only an id is written as that."""
    place, years = (facts.latitude, facts.longitude), (facts.born, facts.died)
    cells = ("|".join(facts.tickers), facts.parent or facts.parent_id, facts.country, *place, *years)
    return "\t".join("" if cell is None else str(cell) for cell in cells)


def _tickers(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, cell.upper().split("|")))))


def _checked_tickers(title: str, cell: str) -> tuple[str, ...]:
    tickers = _tickers(cell)
    if wrong := [ticker for ticker in tickers if not TICKER.fullmatch(ticker)]:
        raise VinculumError(f"entity {title!r} has the ticker {wrong[0]!r}: write it as AAPL, BRK-B or BP.L")
    return tickers
