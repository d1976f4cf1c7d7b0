"""What the stages know: a snapshot, under Wikipedia's later changes, under an overlay of the user's updates."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from vinculum import figer
from vinculum.kb.entries import COMMON, TICKER_PREFIX, Basis, NameEntry
from vinculum.kb.followed.blocks import Block as PageBlock
from vinculum.kb.followed.view import Wikipedia, title_in
from vinculum.kb.overlay import Overlay
from vinculum.kb.priors import CANDIDATES_PER_NAME, weigh
from vinculum.kb.snapshot import Snapshot
from vinculum.kb.updates import NO_ARTICLE, Block, OwnEntity, Pin, Update, refuse_cycles
from vinculum.names import COMPANY_ENDING, base_name, fold, tidy
from vinculum.records import Candidate, Facts, Name

# The key of a user's entity starts with this. No Wikipedia title starts with a small letter and a colon.
OWN_PREFIX = "entity:"
_WIKIPEDIA = "https://en.wikipedia.org/wiki/"
_NOT_IN_URLS = re.compile(r"[^\w.~(),:/!*;@$-]+", re.ASCII)
# Rows that extend an article which the snapshot lacks are filed under this. No title has such a character.
_AWAITED = "|"
_OWN_FAME = 0.6
_CACHED_NAMES = 20_000
_CACHED_ENTITIES = 8_000


class Entity(Struct, frozen=True, gc=False):
    key: str
    entity_id: str
    title: str
    qid: str | None
    description: str
    types: tuple[str, ...]
    in_degree: int
    in_links: bytes
    related: frozenset[str]
    # The title of its Wikipedia article. A user's entity has one only if it extends that article's entity.
    article: str | None
    # As in EntityEntry.
    hub_overlaps: bytes = b""
    facts: Facts | None = None
    hub: int = 0

    @property
    def url(self) -> str | None:
        return _WIKIPEDIA + _NOT_IN_URLS.sub(_quoted, self.article.replace(" ", "_")) if self.article else None


def _quoted(found: re.Match[str]) -> str:
    return quote(found[0])


class Knowledge:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.wikipedia = Wikipedia(snapshot)
        self.overlay = Overlay()
        # For stamps: how far the live updates have been read, and a digest of the user's entity files.
        self.update_offset = 0
        self.entity_files_digest = ""
        self.lookup = lru_cache(_CACHED_NAMES)(self._lookup)
        self.entity = lru_cache(_CACHED_ENTITIES)(self._entity)
        self.parents = lru_cache(_CACHED_ENTITIES)(self._parents)
        self._extender = lru_cache(_CACHED_ENTITIES)(self._first_extender)
        self._awaited = lru_cache(1)(self._resolve_awaited)
        for update in snapshot.updates():
            self.apply(update.key, update)

    def apply(self, key: str, update: Update | None) -> None:
        """Add or replace the update with this key or, given None, remove it."""
        self.overlay.apply(key, update, self._filed_under(update) if isinstance(update, OwnEntity) else None)
        self._clear_caches()

    def put_pages(self, number: int, block: PageBlock | None) -> None:
        """Add or replace this block of Wikipedia's changed pages or, given None, remove it."""
        self.wikipedia.put(number, block)
        self._clear_caches()

    def adopt(self, other: "Knowledge") -> None:
        """Take all its updates in place of these, at once. It must be on the same snapshot."""
        self.overlay, self.entity_files_digest = other.overlay, other.entity_files_digest
        self._clear_caches()

    def withdraw_live_updates(self, displaced: Mapping[str, Update | None]) -> None:
        """`displaced` has what each key held before they changed it."""
        self.wikipedia, self.update_offset = Wikipedia(self.snapshot), 0
        for key, update in displaced.items():
            self.apply(key, update)
        self._clear_caches()

    def _clear_caches(self) -> None:
        for cached in (self.lookup, self.entity, self.parents, self._extender, self._awaited):
            cached.cache_clear()

    def check_parents(self) -> None:
        """Raises VinculumError if an entity is among its own parents."""
        above = ((own.id, self.parent_of(own)) for own in self.overlay.entities() if own.parent)
        refuse_cycles({below: parent.entity_id for below, parent in above if parent and parent.key != parent.article})

    def parent_of(self, own: OwnEntity) -> Entity | None:
        """Users name a parent as often as they give its id, so a row's name comes before a Wikipedia title."""
        if own.parent is None:
            return None
        if by_id := self._by_key(OWN_PREFIX + own.parent):
            return by_id
        if len(named := [each for each in self.overlay.named(fold(own.parent)) if each.id != own.id]) == 1:
            return self._own_entity(named[0])
        known = self.entity(own.parent)
        return known and self.as_reported(known)

    def _parents(self, key: str) -> tuple[str, ...]:
        """The ids above an entity, nearest first, as far as the user has a row or names a parent.

        A row's `parent` comes before Wikipedia's. Updates or infoboxes may have made a cycle, which is followed once.
        """
        above, kept = {key: ""}, 1
        while True:
            own = self.overlay.entity(key)
            parent = self.parent_of(own) if own and own.parent else self._owner(key)
            if parent is None or parent.key in above:
                return tuple(above.values())[1:kept]
            above[key := parent.key] = parent.entity_id
            if (own and own.parent) or key.startswith(OWN_PREFIX):
                kept = len(above)

    def _owner(self, key: str) -> Entity | None:
        """Its parent in the knowledge base, or the user's row for that: one that extends it, or else has its name."""
        entity = self.entity(key)
        if not (entity and entity.facts and (title := entity.facts.parent)):
            return None
        known = self.entity(entity.facts.parent_id or title)
        if known and (extender := self._extender(known.key)):
            return extender
        words = base_name(title).split()
        for name in (" ".join(words[:count]) for count in range(len(words), 0, -1)):
            rows = [own for own in self.overlay.named(fold(name)) if own.same_as is None]
            is_one_company = len(rows) == 1 and figer.coarse_type(figer.with_parents(rows[0].types)) in (None, "ORG")
            if is_one_company and self._is_short_for(name, known.key if known else title):
                return self._own_entity(rows[0])
        return known

    def _is_short_for(self, start: str, title: str) -> bool:
        """Whether the start of a title lacks only an ending such as "Inc.", or usually means it, as "Meta" does."""
        if len(start) >= len(COMPANY_ENDING.sub("", base_name(title))):
            return True
        meanings = (each.key for each in self.lookup(start).candidates if not each.sources & Basis.OWN)
        return next(meanings, None) == title

    def _lookup(self, name: str, limit: int = CANDIDATES_PER_NAME) -> Name:
        """A name's candidates, best first. The result is shared, so callers must not change it."""
        folded, spelling = fold(name), tidy(name)
        if updates := self.overlay.updates_for(folded):
            return self._updated(spelling, self.wikipedia.name_entries(folded), updates, limit)
        if limit == CANDIDATES_PER_NAME and not self.wikipedia.pages:
            return self.snapshot.weighed(folded, spelling)
        entries = self.wikipedia.name_entries(folded)
        return weigh(spelling, entries, limit) if entries else Name(spelling, [])

    def own_ticker(self, text: str) -> Name | None:
        """The user's entities with this stock symbol, which may have an exchange's ending: "AAPL" or "AAPL.O"."""
        keys = self.overlay.with_ticker(text) or self.overlay.with_ticker(text.rpartition(".")[0])
        return (
            Name(text, [_candidate(entity, Basis.OWN) for key in keys if (entity := self.entity(key))])
            if keys
            else None
        )

    def listed_as(self, ticker: str) -> Name:
        """The companies with this ticker, spelled as `vinculum.tickers` does."""
        return weigh(ticker, self.wikipedia.name_entries(TICKER_PREFIX + ticker))

    def has(self, reference: str) -> bool:
        """Whether `entity` would find it. This caches nothing, so that a long file can be checked in little memory."""
        key = self._key(reference)
        return bool(self.overlay.entity(key) or self.wikipedia.entity_entry(key))

    def referred_to(self, reference: str) -> Entity | None:
        """The entity that a user's row names. Their own ids come first."""
        return self.entity(self._key(reference))

    def as_reported(self, entity: Entity) -> Entity:
        """The user's entity that extends this one, if there is any."""
        return self._extender(entity.key) or entity

    def _first_extender(self, article: str) -> Entity | None:
        keys = self.overlay.extending(article)
        if self.wikipedia.pages:
            # Rows are filed by the snapshot's titles, and this article may have moved or be new.
            moved = self.overlay.extending(self.wikipedia.stored_title(article) or article)
            rows = map(self.overlay.entity, sorted({*keys, *moved, *self._awaited().get(article, ())}))
            keys = [own.key for own in rows if own and self._article(own) == article]
        return self.entity(keys[0]) if keys else None

    def _resolve_awaited(self) -> dict[str | None, list[str]]:
        """The keys of the rows that extend an article which the snapshot lacks, by its title."""
        keys: dict[str | None, list[str]] = {}
        for own in filter(None, map(self.overlay.entity, self.overlay.extending(_AWAITED))):
            keys.setdefault(self._article(own), []).append(own.key)
        return keys

    def blocks(self, name: str, key: str) -> bool:
        """Whether the user has said that this name never means this entity."""
        return self.overlay.has_rules and any(
            isinstance(update, Block) and (update.entity is None or self._key(update.entity) == key)
            for update in self.overlay.rules_for(fold(name))
        )

    def _updated(self, name: str, entries: list[NameEntry], updates: list[Update], limit: int) -> Name:
        """The user's entities come first. They have no prior, since their context decides."""
        own = [self.entity(update.key) for update in updates if isinstance(update, OwnEntity)]
        firsts = [_candidate(entity, Basis.OWN) for entity in own if entity]
        for update in updates:
            if isinstance(update, Pin) and (pinned := self.entity(self._key(update.entity))):
                firsts, entries = [_candidate(pinned, Basis.PINNED, prior=1.0)], []
        found = weigh(name, [entry for entry in entries if not self.blocks(name, entry.key)], limit)
        found.candidates[:0] = [each for each in firsts if not self.blocks(name, each.key)]
        return found

    def _filed_under(self, own: OwnEntity) -> str | None:
        """By the snapshot alone, so that it does not matter whether a row or a change of Wikipedia came first."""
        if own.same_as is None or own.same_as == NO_ARTICLE:
            return None
        return title_in(self.snapshot, own.same_as) or _AWAITED

    def _article(self, own: OwnEntity) -> str | None:
        if own.same_as is None or own.same_as == NO_ARTICLE:
            return None
        return self.wikipedia.meant_by(own.same_as)

    def _entity(self, reference: str) -> Entity | None:
        """Find an entity by its key, its title now or earlier, its Wikidata id or, failing those, the user's id."""
        return self._by_key(reference) or self._by_key(self._key(reference))

    def _by_key(self, key: str) -> Entity | None:
        if key.startswith(OWN_PREFIX) and (own := self.overlay.entity(key)):
            return self._own_entity(own)
        if (entry := self.wikipedia.entity_entry(key)) is None:
            return None
        types = () if entry.types == COMMON else tuple(entry.types.split())
        return Entity(
            key,
            entry.qid or self.wikipedia.first_title(key),
            key,
            entry.qid,
            entry.description,
            types,
            entry.in_degree,
            entry.in_links,
            frozenset(entry.related),
            key,
            entry.hub_overlaps,
            entry.facts,
            entry.hub,
        )

    def _own_entity(self, own: OwnEntity) -> Entity:
        related, types = frozenset(map(self._key, own.related)), figer.with_parents(own.types)
        article = self._article(own)
        if (known := self._by_key(article) if article else None) is None:
            return Entity(own.key, own.id, own.name, None, own.description, types, 0, b"", related, None)
        return replace(
            known,
            key=own.key,
            entity_id=own.id,
            title=own.name,
            description="; ".join(filter(None, [own.description, known.description])),
            types=types or known.types,
            related=related | known.related,
        )

    def _key(self, reference: str) -> str:
        """The key that a user's reference stands for. Their own ids come first."""
        if self.overlay.entity(OWN_PREFIX + reference):
            return OWN_PREFIX + reference
        return self.wikipedia.meant_by(reference) or reference


def _candidate(entity: Entity, basis: int, prior: float = 0.0) -> Candidate:
    return Candidate(entity.key, " ".join(entity.types), prior, 0.0, 0.0, basis, _OWN_FAME)


def open_snapshot(kb: str | os.PathLike[str] | None = None) -> Snapshot:
    """The snapshot in this folder. The default is VINCULUM_KB, or else the starter."""
    if folder := kb or os.environ.get("VINCULUM_KB"):
        return Snapshot(Path(folder))
    from vinculum.kb.starter import open_starter

    return open_starter()
