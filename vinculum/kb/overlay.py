"""The user's entities, pins and blocks, held in memory over a snapshot."""

import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import astuple

from vinculum.kb.openings import Openings
from vinculum.kb.packed import PackedRows
from vinculum.kb.updates import Block, OwnEntity, Pin, Update
from vinculum.names import fold

_MARK = re.compile("[.'’+#]")
# Each kind of term that an entity is found by starts with its own letter.
_NAME, _PREFIX, _TICKER, _ARTICLE = "npta"


def _spellings(update: Update) -> list[str]:
    return [update.name, *update.aliases] if isinstance(update, OwnEntity) else [update.alias]


def _prefixes(update: OwnEntity | Pin) -> dict[str, bool]:
    """The leading words of its names, folded, each with whether it is a whole name.

    A text's tokens end at every mark, so "O'Neil Co" is met as "o", "oneil" and "oneil co".
    """
    prefixes: dict[str, bool] = {}
    for spelling in _spellings(update):
        words = fold(spelling).split()
        cuts = [fold(spelling[: mark.start()]) for mark in _MARK.finditer(spelling)]
        prefixes = dict.fromkeys([*cuts, *(" ".join(words[:length]) for length in range(len(words)))], False) | prefixes
        prefixes[" ".join(words)] = True
    prefixes.pop("", None)
    return prefixes


def _terms(update: OwnEntity | Pin, prefixes: dict[str, bool], article: str | None) -> list[str]:
    terms = [_PREFIX + prefix for prefix in prefixes]
    if isinstance(update, OwnEntity):
        terms += [_NAME + prefix for prefix, is_whole in prefixes.items() if is_whole]
        terms += [_TICKER + ticker for ticker in update.tickers] + ([_ARTICLE + article] if article else [])
    return terms


def _unpack(packed: bytes) -> OwnEntity:
    """It is packed as the article that it extends, and then its fields."""
    return OwnEntity(*msgspec.msgpack.decode(packed)[1:])


class Overlay:
    """Entities are packed, since a watchlist may have very many. Pins and blocks are few, and are kept as they are."""

    def __init__(self) -> None:
        self._rows = PackedRows()
        self._rules: dict[str, Pin | Block] = {}
        self._rules_by_name: dict[str, dict[str, Pin | Block]] = {}
        self.openings = Openings()
        # How many updates it has been given.
        self.version = 0

    def __bool__(self) -> bool:
        return bool(self._rules or self._rows)

    @property
    def has_names(self) -> bool:
        """Whether any name must be found in text."""
        return bool(self._rows)

    @property
    def has_rules(self) -> bool:
        return bool(self._rules)

    def apply(self, key: str, update: Update | None, article: str | None = None) -> None:
        """`article` is the title of the one that an entity extends."""
        self.version += 1
        self._remove(key)
        if isinstance(update, Pin | Block):
            self._rules[key] = self._rules_by_name.setdefault(fold(update.alias), {})[key] = update
        if isinstance(update, OwnEntity | Pin):
            packed = msgspec.msgpack.encode((article, *astuple(update))) if isinstance(update, OwnEntity) else b""
            prefixes = _prefixes(update)
            self._rows.add(key, packed, _terms(update, prefixes, article))
            for prefix in prefixes.items():
                self.openings.add(*prefix)

    def _remove(self, key: str) -> None:
        if packed := self._rows.get(key):
            own, article = _unpack(packed), msgspec.msgpack.decode(packed)[0]
            self._rows.remove(key, _terms(own, _prefixes(own), article))
        elif rule := self._rules.pop(key, None):
            del self._rules_by_name[fold(rule.alias)][key]
            if isinstance(rule, Pin):
                self._rows.remove(key, _terms(rule, _prefixes(rule), None))

    def get(self, key: str) -> Update | None:
        return self._rules.get(key) or self.entity(key)

    def entity(self, key: str) -> OwnEntity | None:
        packed = self._rows.get(key)
        return _unpack(packed) if packed else None

    def entities(self) -> Iterator[OwnEntity]:
        return map(_unpack, filter(None, self._rows.values()))

    def rules(self) -> list[Pin | Block]:
        return list(self._rules.values())

    def has_prefix(self, folded_words: str) -> bool:
        """Whether a name that must be found in text starts with these words, so that a search can stop early."""
        return self._rows.has(_PREFIX + folded_words)

    def named(self, folded_name: str) -> list[OwnEntity]:
        """In key order, as are the other lists, since replicas may have met them in different orders."""
        return [_unpack(packed) for _, packed in self._rows.find(_NAME + folded_name)]

    def with_ticker(self, ticker: str) -> list[str]:
        return [key for key, _ in self._rows.find(_TICKER + ticker)]

    def extending(self, article: str) -> list[str]:
        return [key for key, _ in self._rows.find(_ARTICLE + article)]

    def rules_for(self, folded_name: str, conditional: bool = False) -> list[Pin | Block]:
        rules = self._rules_by_name.get(folded_name)
        return [rules[key] for key in sorted(rules) if rules[key].is_conditional == conditional] if rules else []

    def updates_for(self, folded_name: str) -> list[Update]:
        """Those that hold in every story."""
        return [*self.named(folded_name), *self.rules_for(folded_name)] if self else []

    def spellings(self, folded_name: str) -> list[str]:
        """How the user writes a name that is to be found in text."""
        pins = [rule for rule in self._rules_by_name.get(folded_name, {}).values() if isinstance(rule, Pin)]
        updates: list[Update] = [*self.named(folded_name), *pins]
        return [name for update in updates for name in _spellings(update) if fold(name) == folded_name]
