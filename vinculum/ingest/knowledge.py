"""Open a snapshot with the user's entity files over it."""

import logging
import os
from collections.abc import Callable, Iterable
from itertools import chain, islice

from vinculum.digests import short_digest
from vinculum.kb.knowledge import Knowledge, open_snapshot
from vinculum.kb.matching import shadowed
from vinculum.kb.resolving import UnknownNameError, near_matches
from vinculum.kb.snapshot import Snapshot
from vinculum.kb.updates import NO_ARTICLE, OwnEntity, Pin, Update

_ROWS_SHOWN = 10

log = logging.getLogger(__name__)


def open_knowledge(
    kb: str | os.PathLike[str] | None = None, entity_files: Iterable[str | os.PathLike[str]] = ()
) -> Knowledge:
    return with_entity_files(open_snapshot(kb), entity_files)


def with_entity_files(snapshot: Snapshot, entity_files: Iterable[str | os.PathLike[str]]) -> Knowledge:
    knowledge = Knowledge(snapshot)
    if not (paths := list(entity_files)):
        return knowledge
    from vinculum.ingest.entity_files import stream_updates

    for update in chain.from_iterable(map(stream_updates, paths)):
        knowledge.apply(update.key, update)
        knowledge.entity_files_digest = short_digest([knowledge.entity_files_digest, update])
    knowledge.check_parents()
    # Not an error, since the file may also serve a larger knowledge base.
    if unknown := unknown_references(knowledge, chain(knowledge.overlay.entities(), knowledge.overlay.rules())):
        log.warning(
            "the entity files name what this knowledge base lacks, to no effect until it is added:\n%s", unknown
        )
    warn_of_shadowing(snapshot, knowledge.overlay.entities())
    return knowledge


def warn_of_shadowing(snapshot: Snapshot, entities: Iterable[OwnEntity]) -> None:
    shadows = ((own.name, title) for own in entities if own.same_as is None and (title := shadowed(snapshot, own)))
    if lines := _first_few(shadows, lambda name, title: f"{name!r} shadows {title!r}"):
        log.warning(
            "these rows have the name of a Wikipedia entity, and take mentions from it without its aliases or links:\n"
            "%s\nIf they are the same, put its title in a column named wikipedia; `vinculum kb match FILE` does that."
            " If not, put none there.",
            lines,
        )


def unknown_references(knowledge: Knowledge, updates: Iterable[Update]) -> str:
    """A line, with near matches, for each entity that the updates name and `knowledge` lacks. Empty if none."""
    uses = {reference: use for update in updates for reference, use in _unknown_in(knowledge, update)}
    return _first_few(uses.items(), lambda name, use: f"{use}: {UnknownNameError(name, near_matches(knowledge, name))}")


def _unknown_in(knowledge: Knowledge, update: Update) -> list[tuple[str, str]]:
    """Each comes with words by which the user can find the row."""
    uses: list[tuple[str | None, str]]
    if isinstance(update, OwnEntity):
        uses = [(None if update.same_as == NO_ARTICLE else update.same_as, f"the same as {update.name!r}")]
        uses += [(reference, f"related to {update.name!r}") for reference in update.related]
        uses += [(None if knowledge.parent_of(update) else update.parent, f"the parent of {update.name!r}")]
    else:
        use = f"the {'pin' if isinstance(update, Pin) else 'block'} of {update.alias!r}"
        uses = [(reference, use) for reference in (update.entity, *update.if_entities, *update.unless_entities)]
    return [(reference, use) for reference, use in uses if reference and not knowledge.has(reference)]


def _first_few(pairs: Iterable[tuple[str, str]], line_of: Callable[[str, str], str]) -> str:
    remaining = iter(pairs)
    lines = [line_of(*pair) for pair in islice(remaining, _ROWS_SHOWN)]
    if more := sum(1 for _ in remaining):
        lines.append(f"and {more:,} more")
    return "\n".join(f"  {line}" for line in lines)
