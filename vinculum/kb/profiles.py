"""Give each entity its in-links, its fame, its types and the names that follow from them."""

from collections.abc import Iterator, Sequence

from vinculum import figer
from vinculum.errors import VinculumError
from vinculum.kb.derive import derived_names
from vinculum.kb.entries import COMMON, Basis
from vinculum.kb.workspace import Workspace
from vinculum.names import base_name, fold

# Fame is relative to the entity at this rank, and reaches 0 this many powers of ten below it.
_LANDMARK_RANK = 20
_FAME_DECADES = 4


def resolve_links(work: Workspace) -> None:
    """Make `links` and `relations`. A page is known by a hash of its name, which also orders in-links for sampling."""
    work.run("""
        CREATE VIEW related AS SELECT title, unnest(split(related, '|')) AS object FROM listed;
        CREATE TABLE links AS SELECT id, page FROM (
            SELECT (md5_number(source) >> 96)::UINTEGER AS page, unnest(split(titles, '|')) AS title FROM given_links
            UNION ALL SELECT (md5_number(title) >> 96)::UINTEGER, unnest([object, title]) FROM related
        ) JOIN targets USING (title);
        CREATE TABLE relations AS SELECT DISTINCT subject.id, entities.title AS object
        FROM (SELECT title, object FROM given_triples UNION ALL FROM related) triple
        JOIN targets subject USING (title) JOIN targets other ON other.title = triple.object
        JOIN entities ON entities.id = other.id
    """)


def measure_fame(work: Workspace) -> None:
    """Make `fame`. Each sign of fame is relative to the best-known entities, so a table's size does not matter."""
    signs = {
        "in_links": "SELECT id, count(*) AS n FROM links GROUP BY id",
        "web_names": "SELECT id, count(*) ** 1.5 AS n FROM evidence JOIN targets USING (title) WHERE web > 0 "
        "GROUP BY id",
        "editions": "SELECT id, (popularity ** 3) / 2 AS n FROM entities WHERE popularity > 0",
        "weights": "SELECT id, weight ** 1.5 AS n FROM entities WHERE weight > 0",
    }
    relative = "SELECT id, n / (SELECT min(n) FROM (FROM {0} ORDER BY n DESC LIMIT {1})) AS n FROM {0}"
    for table, query in signs.items():
        work.run(f"CREATE TABLE {table} AS {query}")
    every_sign = " UNION ALL ".join(relative.format(table, _LANDMARK_RANK) for table in signs)
    work.run(f"""
        CREATE TABLE renown AS SELECT id, max(n) AS n FROM ({every_sign}) GROUP BY id;
        CREATE TABLE fame AS SELECT id, round(greatest(0, least(1, 1 + log10(n) / {_FAME_DECADES})), 2) AS fame
        FROM ({relative.format("renown", _LANDMARK_RANK)})
    """)


def assign_types(work: Workspace) -> None:
    """Make `profiles`. Given types come first, then classes and DBpedia types, then the description and title."""
    by_class = figer.class_types(
        dict(work.rows("SELECT class, label FROM given_class_labels WHERE label IS NOT NULL ORDER BY ALL")),
        work.rows("SELECT class, superclass FROM given_subclasses WHERE superclass IS NOT NULL ORDER BY ALL"),
    )
    listing = "(SELECT id, max({}) AS {} FROM {} JOIN targets USING (title) GROUP BY id)"
    rows = work.rows(f"""
        SELECT id, title, coalesce(description, ''), types, classes, dbpedia, coalesce(fame, 0) FROM entities
        LEFT JOIN fame USING (id)
        LEFT JOIN {listing.format("classes", "classes", "given_classes")} USING (id)
        LEFT JOIN {listing.format("types", "dbpedia", "given_dbpedia_types")} USING (id)
    """)

    def lines() -> Iterator[str]:
        for number, title, description, given, classes, dbpedia, fame in rows:
            mapped = [by_class.get(name, ()) for name in classes.split("|")] if classes and not given else []
            mapped += map(figer.dbpedia_types, dbpedia.split("|")) if dbpedia and not given else []
            yield f"{number}\t{title}\t{entity_types(title, description, given, mapped)}\t{fame}\n"

    work.load("profiles", {"id": "INT", "title": "TEXT", "types": "TEXT", "fame": "DOUBLE"}, lines())


def entity_types(title: str, description: str, given: str | None, mapped: Sequence[tuple[str, ...]] = ()) -> str:
    """As a snapshot stores them. `given` is a table's cell, and `mapped` has the types of each class."""
    if given:
        return " ".join(_checked_types(title, given.split("|")))
    if not figer.is_named(title, description):
        return COMMON
    return " ".join(figer.reconcile(mapped, figer.infer_types(title, description)))


def _checked_types(title: str, types: list[str]) -> tuple[str, ...]:
    if unknown := [label for label in types if label not in figer.TYPES]:
        raise VinculumError(f"entity {title!r} has the type {unknown[0]!r}, which is not a FIGER type")
    return figer.with_parents(types)


def derive_names(work: Workspace) -> None:
    """Make `derived`, from each entity's title and from those that were merged into it."""
    rows = work.rows("""
        SELECT title FROM profiles WHERE contains(types, '/location') AND NOT contains(types, '/building')
        AND regexp_extract(title, '^[^ ,]+') IN (
            SELECT split_part(title, ' ', 1) FROM profiles WHERE ends_with(title, ' Airport')
        )
    """)
    airport_places = {base_name(title).partition(", ")[0] for (title,) in rows}

    def names() -> Iterator[tuple[int, str, int]]:
        for number, title, types, fame in work.rows("SELECT id, title, coalesce(types, ''), fame FROM profiles"):
            for spelling, source in derived_names(title, types.split(), fame, airport_places):
                yield number, spelling, source
        for number, title in work.rows("SELECT id, old FROM merged JOIN targets ON title = old"):
            yield number, title, Basis.REDIRECT
            if base_name(title) != title:
                yield number, base_name(title), Basis.BASE

    work.load(
        "derived",
        {"name": "TEXT", "id": "INT", "source": "INT"},
        (f"{name}\t{number}\t{source}\n" for number, spelling, source in names() if (name := fold(spelling))),
    )
