"""`vinculum kb`: build, ship and inspect snapshots."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from vinculum.cli.interruption import cleaning_up_on_signals
from vinculum.cli.options import Entities, Kb
from vinculum.errors import VinculumError

kb_app = typer.Typer(
    help="Build, inspect and update knowledge bases.", epilog="Example: vinculum kb info", no_args_is_help=True
)

SnapshotOut = Annotated[Path, typer.Option(help="The snapshot's folder. A snapshot that is there is replaced.")]


def register(app: typer.Typer) -> None:
    app.add_typer(kb_app, name="kb")


@kb_app.command(epilog="Example: vinculum kb build simplewiki --out kb")
@cleaning_up_on_signals()
def build(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WIKI]", help="A wiki to download: enwiki or simplewiki. After --dump, more files."),
    ] = None,
    out: SnapshotOut = Path("kb"),
    dump: Annotated[
        list[Path] | None, typer.Option(help="Article dumps and page_props files that you already have.")
    ] = None,
    tables: Annotated[list[Path] | None, typer.Option(help="A folder of tables. May be repeated.")] = None,
    wikidata: Annotated[
        Path | None, typer.Option(help="A Wikidata dump, for classes, aliases, triples and facts.")
    ] = None,
    crosswikis: Annotated[
        Path | None, typer.Option(help="The CrossWikis dictionary, or CoreNLP's wikidict.tab.gz or its jar.")
    ] = None,
    entities: Entities = None,
    starter: Annotated[bool, typer.Option("--starter", help="Include the bundled starter's entities.")] = False,
    mirror: Annotated[str | None, typer.Option(help="The URL of a mirror of the Wikimedia dumps.")] = None,
) -> None:
    """Build a snapshot from any mix of sources. Run it again to resume after an interruption."""
    from vinculum.ingest.entity_files import read_updates
    from vinculum.kb.build import build_snapshot
    from vinculum.kb.folders import check_destination, work_folder
    from vinculum.kb.starter import TABLES

    logging.getLogger("vinculum").setLevel(logging.INFO)
    words = sources or []
    dumps = [*dump, *map(Path, words)] if dump else []
    if not dump and len(words) > 1:
        raise VinculumError("name one wiki, or put --dump before files")
    wiki = words[0] if words and not dump else None
    if not (wiki or dumps or tables or crosswikis or entities or starter):
        raise VinculumError("name a source: enwiki, simplewiki, --dump, --tables, --crosswikis or --entities")
    check_destination(out)
    folders = list(tables or [])
    work = out.resolve().with_name(f"{out.resolve().name}.import")
    importing = wiki or dumps or wikidata or crosswikis
    for path in filter(None, [*dumps, *folders, *(entities or []), wikidata, crosswikis]):
        for removed in [out, work] if importing else [out]:
            if path.resolve().is_relative_to(removed.resolve()):
                raise VinculumError(f"{path} is inside {removed}, which the build removes: move it elsewhere")
    updates = [update for path in entities or [] for update in read_updates(path)]
    if importing or folders:
        from vinculum.kb.sources.needs import announce_files

        announce_files(dumps, list(filter(None, [wikidata, crosswikis])), folders, out)
    with ExitStack() as stack:
        if importing:
            from vinculum.kb.sources import import_sources

            stack.enter_context(work_folder(work, resumable=True))
            folders += import_sources(
                work, wiki=wiki, dumps=dumps, wikidata=wikidata, crosswikis=crosswikis, mirror=mirror
            )
        manifest = build_snapshot(folders + [TABLES] * starter, out, updates)
    count = manifest.counts["entities"] + manifest.counts["own_entities"]
    print(f"Built snapshot {manifest.id} with {count:,} entities. Use it with --kb {out}")


@kb_app.command(epilog="Example: vinculum kb pack --kb kb --out kb.tar")
@cleaning_up_on_signals()
def pack(
    kb: Kb = None,
    out: Annotated[Path, typer.Option(help="The file to write. An earlier pack is replaced.")] = Path("kb.tar"),
) -> None:
    """Check a snapshot, and write it as one file for `kb pull`."""
    from vinculum.digests import file_digest
    from vinculum.kb.knowledge import open_snapshot
    from vinculum.kb.packs import write_pack

    manifest = write_pack(open_snapshot(kb).folder, out)
    print(f"Packed snapshot {manifest.id} into {out} ({out.stat().st_size / 1e6:,.1f} MB). SHA-256: {file_digest(out)}")


@kb_app.command(epilog="Example: vinculum kb pull https://example.org/kb.tar --out kb")
@cleaning_up_on_signals()
def pull(
    url: Annotated[
        str, typer.Argument(envvar="VINCULUM_KB_URL", help="The http or https address of a pack, or its path.")
    ],
    out: SnapshotOut = Path("kb"),
    sha256: Annotated[
        str | None, typer.Option(envvar="VINCULUM_KB_SHA256", help="Accept only the pack with this SHA-256.")
    ] = None,
) -> None:
    """Fetch a snapshot that `kb pack` wrote, and check every byte. Run it again to resume after an interruption."""
    from vinculum.kb.pull import pull_snapshot

    manifest = pull_snapshot(url, out, sha256)
    print(f"Snapshot {manifest.id} is in place and whole. Use it with --kb {out}")


@kb_app.command(epilog="Example: vinculum kb info --kb kb")
def info(kb: Kb = None) -> None:
    """Print a snapshot's id, format, size, counts and sources."""
    from vinculum.ingest.knowledge import open_knowledge

    snapshot = open_knowledge(kb).snapshot
    manifest = snapshot.manifest
    size = sum(file.size for file in manifest.files.values())
    facts = {"folder": snapshot.folder, "id": manifest.id, "format": manifest.format, "size": f"{size / 1e6:,.1f} MB"}
    for name, value in {**facts, **{name: f"{count:,}" for name, count in manifest.counts.items()}}.items():
        print(f"{name.replace('_', ' '):16}{value}")
    for source, date in snapshot.source_dates().items():
        print(f"{'source':16}{source}, {date}")


@kb_app.command(epilog='Example: vinculum kb lookup "Washington"')
def lookup(
    name: Annotated[str, typer.Argument(help="A name, a ticker, or an entity's id or title.")],
    kb: Kb = None,
    entities: Entities = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each candidate.")] = False,
) -> None:
    """List the entities that a name may mean, with their priors, descriptions and facts."""
    from vinculum.ingest.knowledge import open_knowledge
    from vinculum.kb.entries import MAX_ENTRIES
    from vinculum.tickers import readings

    knowledge = open_knowledge(kb, entities or [])
    priors = {candidate.key: candidate.prior for candidate in knowledge.lookup(name, MAX_ENTRIES).candidates}
    for ticker in readings(name) if name.upper() == name else ():
        priors |= {each.key: each.prior for each in knowledge.listed_as(ticker).candidates if each.key not in priors}
    found = [(entity, prior) for key, prior in (priors or {name: 1.0}).items() if (entity := knowledge.entity(key))]
    if not found:
        raise VinculumError(f"the knowledge base has no entity called {name!r}")
    for entity, prior in found:
        facts = msgspec.to_builtins(entity.facts) or {}
        if as_json:
            fields = ("entity_id", "title", "qid", "url", "types", "description")
            row = {"prior": prior, **{field: getattr(entity, field) for field in fields}, **facts}
            print(msgspec.json.encode(row).decode())
        else:
            identifier = entity.entity_id if entity.entity_id != entity.title else ""
            about = _in_words(entity.description, facts)
            print(f"{prior:.3f}  {identifier:10}  {entity.title}  [{' '.join(entity.types)}]  {about}".rstrip())


def _in_words(description: str, facts: dict[str, Any]) -> str:
    values = {name: " ".join(value) if name == "tickers" else value for name, value in facts.items()}
    stated = (f"{name} {value}" for name, value in values.items() if not name.endswith("_id"))
    return " · ".join(filter(None, [" ".join(description.split()), *stated]))


@kb_app.command(epilog="Example: vinculum kb verify --kb kb")
def verify(kb: Kb = None) -> None:
    """Check every byte of a snapshot against its manifest."""
    from vinculum.ingest.knowledge import open_knowledge
    from vinculum.kb import snapshot

    manifest = snapshot.verify(open_knowledge(kb).snapshot.folder)
    print(f"Snapshot {manifest.id} is whole: {len(manifest.files)} files checked.")
