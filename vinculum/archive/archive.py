"""The archive, as programs use it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sqlalchemy import Connection, select

from vinculum.archive import entities, removing, searching, times
from vinculum.archive.database import Database
from vinculum.archive.history import Outcome
from vinculum.archive.relinking import Relinked, relink
from vinculum.archive.results import ArchivedEntity, ArchivedStory, Company, Timeline, Trends
from vinculum.archive.rows import check_event
from vinculum.archive.schema import state
from vinculum.archive.storing import BATCH_CHARACTERS, BATCH_STORIES, store_events
from vinculum.archive.times import Duration, Time
from vinculum.archive.trends import find_trends
from vinculum.errors import VinculumError
from vinculum.records import Event

if TYPE_CHECKING:
    from vinculum.linker import Linker
    from vinculum.streaming import Client

MAX_RANKED = 1_000
_STORIES_A_READ = 200


def data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "vinculum"


def default_location(topic_prefix: str | None = None) -> str:
    """VINCULUM_DB, or else a file in the user's data folder. Pipelines with different prefixes get different files."""
    prefix = os.environ.get("VINCULUM_TOPIC_PREFIX", "") if topic_prefix is None else topic_prefix
    return os.environ.get("VINCULUM_DB") or str(data_folder() / f"{prefix}archive.sqlite")


class Archive:
    """Linked stories in a database. Threads may share one, and any number of processes may read and write.

    db: a SQLite file, or a postgresql:// URL. The default is VINCULUM_DB, or else the commands' default file.
    create: make the archive if there is none. Otherwise that is an ArchiveError.

    A time is a datetime, a date, an ISO 8601 text or an age such as "7d". Without a zone it is in UTC.
    An entity is given by its id, its title, its Wikidata id, or a name that the stories use for it.
    """

    def __init__(self, db: str | os.PathLike[str] | None = None, *, create: bool = True) -> None:
        self.database = Database(os.fspath(db) if db else default_location(), create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def store(self, events: Iterable[Event]) -> Counter[Outcome]:
        """Store events in batches, and count what they did. One with the id of a stored story is a version of it."""
        if isinstance(events, Event):
            raise TypeError("store takes an iterable of events; put one event in a list")
        with Storer(self) as storer:
            for event in events:
                storer.add(event)
        return storer.outcomes

    def search(
        self,
        words: str = "",
        *,
        entity: str | Iterable[str] = (),
        type: str | Iterable[str] = (),
        source: str = "",
        since: Time | None = None,
        until: Time | None = None,
        fold_copies: bool = False,
        before: int | None = None,
        limit: int | None = None,
    ) -> Iterator[ArchivedStory]:
        """The latest version of each story that meets every condition, newest first, read as you go.

        words: whole words and "quoted phrases", in its text or its entities' titles.
        entity, type: it has one of these entities, and an entity of one of these types.
        source: words of its source's name.
        since, until: its time is `since` or later, and before `until`.
        fold_copies: of a group of copies, give only the earliest that matches.
        before: go on after the story with this `number`.
        """
        query = searching.Query(
            words, _several(entity), _several(type), source, _optional(since), _optional(until), fold_copies
        )
        with self.database.reading() as connection:
            terms = searching.terms_of(connection, query)

        def pages(before: int | None, wanted: float) -> Iterator[ArchivedStory]:
            # Each page is its own transaction, so that a slow reader holds nothing open.
            while (size := int(min(wanted, _STORIES_A_READ))) > 0:
                with self.database.reading() as connection:
                    page = searching.find_stories(connection, query, terms, before, size)
                yield from page
                if len(page) < size:
                    return
                before, wanted = page[-1].number, wanted - size

        return pages(before, float("inf") if limit is None else limit)

    def story(self, story_id: str | int) -> ArchivedStory | None:
        with self.database.reading() as connection:
            return searching.find_story(connection, story_id)

    def earlier_versions(self, story_id: str | int) -> list[Event]:
        """The versions that were corrected, oldest first."""
        with self.database.reading() as connection:
            return searching.earlier_versions_of(connection, story_id)

    def copies(self, story: ArchivedStory, limit: int = 100) -> list[ArchivedStory]:
        """The other stories of its group, oldest first."""
        with self.database.reading() as connection:
            return searching.copies_of(connection, story, limit)

    def group_sizes(self, stories: Iterable[ArchivedStory]) -> dict[int, int]:
        """How many stories each of their groups has."""
        with self.database.reading() as connection:
            return searching.group_sizes(connection, {story.copy_group for story in stories})

    def entity(self, name: str) -> ArchivedEntity:
        """Raises NotInArchiveError, which suggests near matches."""
        with self.database.reading() as connection:
            return _entity(connection, name)

    def count(self, entity: str, *, since: Time | None = None, until: Time | None = None) -> int:
        """Its stories of this period, with copies counted once."""
        with self.database.reading() as connection:
            found = _entity(connection, entity)
            if since is None and until is None:
                return found.stories
            return entities.count_for(connection, found, _optional(since), _end(until))

    def trends(self, window: Duration = "day", *, until: Time | None = None, limit: int = 20) -> Trends:
        """The known and the unknown names that rose most in the `window` that ends now, or at `until`."""
        end = _end(until)
        with self.database.reading() as connection:
            return find_trends(connection, end - times.read_duration(window), end, _ranked(limit))

    def company(
        self, entity: str, window: Duration | None = None, *, until: Time | None = None, limit: int = 20
    ) -> Company:
        """Who appears most in the entity's latest 100 stories, or in those of them that are in the `window`."""
        end = _end(until)
        since = None if window is None else end - times.read_duration(window)
        with self.database.reading() as connection:
            return entities.company_of(connection, _entity(connection, entity), since, end, _ranked(limit))

    def timeline(self, entity: str, utc_offset_minutes: int = 0) -> Timeline:
        """Its stories on each of the 30 days up to its latest, or in each of 48 hours if those hold them all."""
        with self.database.reading() as connection:
            return entities.timeline_of(connection, _entity(connection, entity), utc_offset_minutes * 60_000)

    def relink(
        self, linker: "Linker | Client", stories: Iterable[ArchivedStory] | None = None, *, dry_run: bool = False
    ) -> list[Relinked]:
        """Link all stories again, or those of a search, with a Linker or through a Client's pipeline.

        Returns the stories whose links changed.
        """
        events = (story.event for story in (self.search() if stories is None else stories))
        return [story for story in relink(self.database, events, linker, dry_run) if story.changes]

    def forget(self, *story_ids: str | int) -> list[str | int]:
        """Remove these stories with all their versions, and return the ids that were there."""
        with self.database.writing() as connection:
            found = [story_id for story_id in story_ids if removing.forget_story(connection, story_id)]
        if found:
            self.database.scrub()
        return found

    def keep_only(self, age: Duration) -> int:
        """Remove the stories whose time is longer ago than this, and return their number."""
        return removing.remove_before(self.database, times.now() - times.read_duration(age))

    def size(self) -> tuple[int, int]:
        """The number of stories, with copies counted once, and a number that rises with every change."""
        with self.database.reading() as connection:
            stories, revision = connection.execute(select(state.c.copy_groups, state.c.revision)).one()
        return stories, revision


class NotInArchiveError(VinculumError):
    """No stored story has this entity, or this id."""


class Storer:
    """Gathers events into batches. Leaving its `with` block stores the last of them, even after an error."""

    def __init__(self, archive: Archive) -> None:
        self.outcomes: Counter[Outcome] = Counter()
        self._database = archive.database
        self._batch: list[Event] = []
        self._characters = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def add(self, event: Event) -> None:
        check_event(event)
        self._batch.append(event)
        self._characters += len(event.text)
        if len(self._batch) >= BATCH_STORIES or self._characters >= BATCH_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        if batch:
            with self._database.writing() as connection:
                changes = store_events(connection, batch)
            self.outcomes.update(change.outcome for change in changes)


def _entity(connection: Connection, name: str) -> ArchivedEntity:
    if found := entities.find_entities(connection, name):
        return found[0]
    raise NotInArchiveError(entities.not_found(connection, name))


def _several(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, [given] if isinstance(given, str) else given))


def _optional(time: Time | None) -> int | None:
    return None if time is None else times.read_time(time)


def _end(until: Time | None) -> int:
    return times.now() + 1 if until is None else times.read_time(until)


def _ranked(limit: int) -> int:
    if not 1 <= limit <= MAX_RANKED:
        raise VinculumError(f"the limit must be from 1 to {MAX_RANKED:,}, not {limit}")
    return limit
