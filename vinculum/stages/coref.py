"""Stage 4: cluster the mentions of one thing: repeats, surnames, short forms and acronyms."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

from vinculum.kb.entries import Basis
from vinculum.names import COMPANY_ENDING, ROMAN_OR_JUNIOR, fold, initials
from vinculum.records import Mention, MentionCluster, Story
from vinculum.settings import Settings

# How far a name reaches, in characters: back to a full name, and ahead from a headline.
_REACH_BACK = 6_000
_REACH_AHEAD = 2_000
# A one-word name that comes back after this long is judged afresh.
_REPEAT_REACH = 3_000
# Letters in brackets that spell nothing of the name may be a country or a party, if they are as famous as this.
_WELL_KNOWN = 0.35
_MAX_LONGER_NAMES = 3
_MAX_NAME_WORDS = 8
_LINKING_WORDS = frozenset(["of", "for", "and", "de", "the", "in", "at"])

_BESIDE = re.compile(r"(?:['’]s?|\.)?,? ?[(<]? ?\$?")

_folded = lru_cache(20_000)(fold)


def _is_person(mention: Mention) -> bool:
    return mention.label == "PER" or mention.types.get("/person", 0) > 0.85


def _may_be_person(mention: Mention) -> bool:
    """By its context alone too, since "Ford" and "Apple" look like companies whoever bears them."""
    by_name, by_context = mention.types.get("/person", 0), mention.context_types.get("/person", 0)
    return mention.label == "PER" or by_name > 0.3 or by_context > 0.2


def _is_organisation(mention: Mention) -> bool:
    return mention.label == "ORG" or mention.types.get("/organization", 0) > 0.6


def _is_team(mention: Mention) -> bool:
    return mention.types.get("/organization/sports_team", 0) > 0.5


@lru_cache(20_000)
def _short_forms(name: str, is_person: bool) -> tuple[str, ...]:
    """The folded names that this one may be shortened to."""
    words = (folded := _folded(name)).split()
    if not 1 < len(words) <= _MAX_NAME_WORDS:
        return ()
    if is_person:
        words = words[:-1] if ROMAN_OR_JUNIOR.fullmatch(words[-1]) else words
        forms = [words[0], f"{words[0]} {words[-1]}", *(" ".join(words[cut:]) for cut in range(len(words)))]
    else:
        forms = [" ".join(words[:cut]) for cut in range(1, len(words)) if words[cut - 1] not in _LINKING_WORDS]
        # "Bank of England" is never "England".
        forms += [" ".join(words[cut:]) for cut in range(1, len(words)) if words[cut - 1] != "of"]
        wordings = dict.fromkeys([name, COMPANY_ENDING.sub("", name), name.removeprefix("The ")])
        forms += [initials(wording).lower() for wording in wordings]
        forms += ["".join(word[0] for word in words)]
        if name.endswith("s"):
            forms.append(f"{initials(name).lower()}s")
    return tuple([form for form in dict.fromkeys(forms) if len(form) > 1 and form != folded])


class CorefStage:
    def __init__(self, settings: Settings) -> None:
        self._enabled = settings.method.coref

    def __call__(self, stories: list[Story]) -> list[Story]:
        for story in stories:
            if self._enabled and len(story.mentions) > 1:
                story.clusters = _Resolver(story).clusters()
            else:
                story.clusters = [MentionCluster([index], index) for index in range(len(story.mentions))]
        return stories


class _Resolver:
    def __init__(self, story: Story) -> None:
        self._story = story
        self._keys = [_folded(name.text) or name.text for name in story.names]
        # For each short form that the story uses, the mentions that it may be short for, in order.
        self._longer: dict[str, list[int]] = {key: [] for key in self._keys}
        for index, mention in enumerate(story.mentions):
            for form in _short_forms(story.names[mention.name].text, _is_person(mention)):
                if form in self._longer:
                    self._longer[form].append(index)

    def clusters(self) -> list[MentionCluster]:
        mentions = self._story.mentions
        # Each mention points to a longer name or to an earlier repeat, or else stands for its cluster.
        parents = list(range(len(mentions)))
        doubts: dict[int, list[int]] = {}
        latest: dict[str, int] = {}
        for index, mention in enumerate(mentions):
            key = self._keys[mention.name]
            if (named := self._name_beside(index)) is not None:
                parents[index], latest[key] = named, index
                continue
            # A dateline is a place, and short for nothing.
            longer = list(self._nearby_longer(index)) if self._longer[key] and mention.role != "dateline" else []
            repeated = latest.get(key)
            latest[key] = index
            if repeated is not None and " " not in key and mention.start - mentions[repeated].start > _REPEAT_REACH:
                repeated = None
            settled = None if repeated is None else parents[repeated]
            if mention.role == "dateline" and settled is not None and self._keys[mentions[settled].name] != key:
                repeated = settled = None
            full = self._full_name(mention, longer, settled) if longer or settled is not None else None
            if full is None and settled is not None and self._is_surname_of(mention, mentions[settled]):
                # Here the surname is no person, so it parts from the one that it meant before.
                repeated = None
            if full is not None:
                parents[index] = full
            elif repeated is not None:
                parents[index] = repeated
            if full is None and longer:
                doubts[index] = [mentions[other].name for other in longer]

        clusters: dict[int, MentionCluster] = {}
        for index in range(len(mentions)):
            root = _root(parents, index)
            cluster = clusters.get(root) or clusters.setdefault(root, MentionCluster([], root, []))
            cluster.mentions.append(index)
            if index in doubts and mentions[index].name == mentions[root].name:
                cluster.longer_names = list(dict.fromkeys(cluster.longer_names + doubts[index]))[:_MAX_LONGER_NAMES]
        return list(clusters.values())

    def _name_beside(self, index: int) -> int | None:
        """The mention that a ticker or an abbreviation in brackets stands beside."""
        story, mention = self._story, self._story.mentions[index]
        if mention.role != "ticker" and story.text[mention.start - 1 : mention.start] != "(":
            return None
        short = story.names[mention.name]
        # An exchange's name comes between: "Walmart (NYSE: WMT)".
        skipped = mention.role == "ticker" and index > 1 and story.mentions[index - 1].role == "ticker"
        if index == 0 or story.text.startswith((":", " :"), mention.end):
            return None
        named = story.mentions[index - 1 - skipped]
        if named.role or not _BESIDE.fullmatch(story.text, named.end, story.mentions[index - skipped].start):
            return None
        if mention.role != "ticker":
            long_key, short_key = self._keys[named.name], self._keys[mention.name]
            letters = iter(long_key)
            is_spelled = short_key[:1] == long_key[:1] and all(letter in letters for letter in short_key)
            is_obscure = all(each.fame < _WELL_KNOWN for each in short.candidates[:1])
            is_acronym = short.text.isupper() and (is_spelled or is_obscure) and len(short_key) < len(long_key)
            if not is_acronym or named.label in ("PER", "LOC"):
                return None
        return index - 1 - skipped

    def _is_surname_of(self, short: Mention, long: Mention) -> bool:
        return _is_person(long) and self._keys[long.name].endswith(f" {self._keys[short.name]}")

    def _full_name(self, mention: Mention, longer: list[int], settled: int | None) -> int | None:
        """A short name keeps the meaning that it has had. Otherwise it means the first who was introduced by it."""
        mentions = self._story.mentions
        if settled is not None and self._corefer(mention, mentions[settled]):
            return settled
        fitting = [other for other in longer if self._corefer(mention, mentions[other])]
        close = [other for other in fitting if 0 < mention.start - mentions[other].start < _REACH_AHEAD]
        return min(close) if close else next(iter(fitting), None)

    def _nearby_longer(self, index: int) -> Iterator[int]:
        """The nearest few mentions that this one may be short for: those before it, then those after."""
        mentions = self._story.mentions
        mention = mentions[index]
        longer = self._longer[self._keys[mention.name]]
        place = bisect_left(longer, index)
        for other in reversed(longer[max(place - 6, 0) : place]):
            if mention.start - mentions[other].start < _REACH_BACK:
                yield other
        for other in longer[place : place + 3]:
            if mentions[other].start - mention.start < _REACH_AHEAD:
                yield other

    def _corefer(self, short: Mention, long: Mention) -> bool:
        """Whether it is plain that they are one thing. The last stage weighs the doubtful pairs."""
        short_name, long_name = self._story.names[short.name], self._story.names[long.name]
        short_key, long_key = self._keys[short.name], self._keys[long.name]
        if len(short_key) >= len(long_key):
            return False
        if short_name.candidates and short_name.candidates[0].sources & Basis.PINNED:
            return False
        same_best = [each.key for each in short_name.candidates[:1]] == [each.key for each in long_name.candidates[:1]]
        if _is_person(long):
            if " " in short_key and short_name.candidates and not same_best:
                return False
            if long.start < short.start and long_key.endswith(short_key):
                return same_best or _may_be_person(short)
            return _is_person(short) or same_best or short.types.get("/person", 0) > 0.3
        if short_key not in long_key:
            letters = short_name.text.removesuffix("s")
            return letters.isupper() and (len(_folded(letters)) > 2 or same_best or short.label == long.label == "ORG")
        if same_best:
            return bool(short_name.candidates) or _is_organisation(long)
        # A short name that means something by itself is taken over only by a known organisation that starts with it.
        is_leading = long_key.startswith(short_key) and bool(long_name.candidates)
        return _is_organisation(long) and (
            not short_name.candidates or (is_leading and _is_team(short) and _is_team(long))
        )


def _root(parents: list[int], index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index
