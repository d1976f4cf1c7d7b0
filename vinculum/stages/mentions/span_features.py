"""What the chooser knows of each proposed span. To add a feature, add a line to SPAN_FEATURES and train again."""

from functools import lru_cache, partial

import numpy as np

from vinculum.figer import coarse_type
from vinculum.kb.entries import COMMON, Basis
from vinculum.models.arrays import Flags, Numbers, Rows, Runs, dots, log_odds
from vinculum.models.features import Features
from vinculum.models.tokens import LINE_BREAK, LOWER_CASE, MARK, NO_GAP, NUMBER, TABLE_SIZES, UPPER_CASE
from vinculum.models.words import UNKNOWN
from vinculum.names import base_name, tidy
from vinculum.records import LABELS, Name
from vinculum.stages.mentions.proposals import Proposals

# What a name's best candidate is.
_KINDS = (*LABELS, "office", "concept", "untyped", "nothing")
_ITS_TITLE = Basis.TITLE | Basis.BASE | Basis.LISTED | Basis.OWN | Basis.PINNED
_NAME_FACTS = np.dtype(
    [
        ("kind", np.intp),
        ("basis", np.intp),
        ("fame", np.float32),
        ("is_spelled_as_title", bool),
        ("is_anchored", bool),
        ("lower_share", np.float32),
        ("exact_share", np.float32),
    ]
)


@lru_cache(4_096)
def _kind_of(types: str) -> int:
    kind = "concept" if types == COMMON else "office" if "/title" in types else coarse_type(types.split())
    return _KINDS.index(kind or "untyped")


def _facts(name: Name) -> tuple[object, ...]:
    if not name.candidates:
        return _KINDS.index("nothing"), 0, 0, False, False, 0, 0
    best = name.candidates[0]
    is_spelled = tidy(base_name(best.key)).lower() == name.text.lower()
    return _kind_of(best.types), best.sources, best.fame, is_spelled, name.anchors, name.lower_share, name.exact_share


def _elsewhere(keys: Rows, values: Numbers) -> Numbers:
    """For each item, the sum of the values of the others with its key."""
    groups = np.sort(keys).searchsorted(keys)
    totals: Numbers = np.bincount(groups, values)[groups] - values
    return totals


class SpanView:
    def __init__(self, proposals: Proposals) -> None:
        self.tagging, self.tokens, self.odds = proposals.tagging, proposals.tokens, proposals.odds
        tokens = self.tokens
        self.first, self.last = proposals.firsts, proposals.lasts - 1
        self.before, self.after = self.first - 1, proposals.lasts
        self.inside = Runs(self.after - self.first)
        self.members = self.inside.counting_from(self.first)
        self.classes = self.tagging.classes(self.first, self.after)
        self.name = np.array([_facts(name) for name in proposals.names], _NAME_FACTS)[proposals.name_of]

        # How the rest of the story uses the whole name, and each of its words.
        self.uses = _elsewhere(tokens.text_of[self.first] * len(proposals.names) + proposals.name_of, self.odds)
        words = tokens.text_of * TABLE_SIZES[0] + tokens.hashed[:, 0]
        self.uses_in_names, self.uses_as_word = np.zeros((2, len(tokens)), np.float32)
        # `np.isin` would sort every word, and import numpy.ma on first use.
        wanted = np.sort(words[self.members])
        used = np.flatnonzero(wanted.take(wanted.searchsorted(words), mode="clip") == words)
        self.uses_in_names[used] = _elsewhere(words[used], self.tagging.belief[used] > 0.9)
        self.uses_as_word[used] = _elsewhere(words[used], tokens.cases[used] == LOWER_CASE)

        # Every pair of spans that overlap, both ways round.
        numbers = np.arange(len(self.first))
        later = Runs(np.searchsorted(self.first, self.after) - numbers - 1)
        pairs = np.array([later.owner, later.counting_from(numbers + 1)])
        self._span, self._rival = np.concatenate([pairs, pairs[::-1]], axis=1)
        starts, ends = self.first[self._rival] - self.first[self._span], self.last[self._rival] - self.last[self._span]
        self.rivals = {"longer": (starts <= 0) & (ends >= 0), "shorter": (starts >= 0) & (ends <= 0)}
        self.rivals["crossing"] = starts * ends > 0

    def best_rival(self, relation: str, values: Numbers) -> Numbers:
        best, chosen = np.zeros(len(self.first), np.float32), self.rivals[relation]
        np.maximum.at(best, self._span[chosen], values.astype(np.float32)[self._rival[chosen]])
        return best

    def any_inside(self, flags: Flags, from_place: int = 0) -> Numbers:
        return self.inside.max(flags[self.members] & (self.inside.place >= from_place))

    def casing(self, places: Rows) -> Numbers:
        return self.tokens.words.casing(self.tokens.rows[places])

    def is_named_thing(self) -> Numbers:
        """Whether the span is the very title of something that has a name."""
        is_named: Flags = self.name["is_spelled_as_title"] & (self.name["kind"] < len(LABELS))
        return is_named


def _is_kind(kind: int, span: SpanView) -> Numbers:
    return np.equal(span.name["kind"], kind)


def _class_odds(column: int, span: SpanView) -> Numbers:
    return span.classes[:, column]


def _rival_features(relation: str) -> Features[SpanView]:
    return {
        f"odds of a {relation} span": lambda s: s.best_rival(relation, s.odds),
        f"a {relation} span is a title": lambda s: s.best_rival(relation, s.is_named_thing()),
        f"fame of a {relation} title": lambda s: s.best_rival(relation, s.is_named_thing() * s.name["fame"]),
        f"a {relation} span is a known name": lambda s: s.best_rival(relation, s.name["kind"] < len(LABELS)),
    }


SPAN_FEATURES: Features[SpanView] = {
    # The tagger's opinion.
    "odds": lambda s: s.odds,
    "log odds": lambda s: log_odds(s.odds),
    "log odds of its start": lambda s: log_odds(s.tagging.opens[s.first].clip(0, 1)),
    "log odds of running on": lambda s: log_odds(s.tagging.runs_on[s.after].clip(0, 1)),
    "belief in its weakest token": lambda s: -s.inside.max(-s.tagging.belief[s.members]),
    "belief in its last token": lambda s: s.tagging.belief[s.last],
    "belief in the token before": lambda s: s.tagging.belief[s.before],
    "belief in the token after": lambda s: s.tagging.belief[s.after],
    **{f"tagged {label}": partial(_class_odds, column) for column, label in enumerate(LABELS)},
    # How it is written.
    "one token": lambda s: s.inside.sizes == 1,
    "log length": lambda s: np.log(s.inside.sizes),
    "starts with a capital": lambda s: s.tokens.is_capitalised[s.first],
    "ends with a capital": lambda s: s.tokens.is_capitalised[s.last],
    "starts in upper case": lambda s: s.tokens.cases[s.first] == UPPER_CASE,
    "starts with a number": lambda s: s.tokens.cases[s.first] == NUMBER,
    "ends with a number": lambda s: s.tokens.cases[s.last] == NUMBER,
    "starts with the": lambda s: s.tokens.is_word(s.first, "the"),
    "ends with a possessive": lambda s: s.tokens.is_word(s.last, "'s"),
    "ends with a mark": lambda s: s.tokens.cases[s.last] == MARK,
    "holds a mark": lambda s: s.any_inside(s.tokens.cases == MARK),
    "holds a small word": lambda s: s.any_inside(s.tokens.cases == LOWER_CASE),
    "holds a line break": lambda s: s.any_inside(s.tokens.gaps == LINE_BREAK, from_place=1),
    "holds an unknown word": lambda s: s.any_inside(s.tokens.rows == UNKNOWN),
    "casing of its first word": lambda s: s.casing(s.first),
    "casing of its last word": lambda s: s.casing(s.last),
    # What stands beside it.
    "starts a sentence": lambda s: (s.tokens.gaps[s.first] >= LINE_BREAK) | s.tokens.is_word(s.before, "."),
    "touches the token before": lambda s: s.tokens.gaps[s.first] == NO_GAP,
    "touches the token after": lambda s: s.tokens.gaps[s.after] == NO_GAP,
    "follows a capital": lambda s: s.tokens.is_capitalised[s.before] & (s.tokens.gaps[s.first] < LINE_BREAK),
    "precedes a capital": lambda s: s.tokens.is_capitalised[s.after] & (s.tokens.gaps[s.after] < LINE_BREAK),
    "follows the": lambda s: s.tokens.is_word(s.before, "the"),
    "beside a hyphen": lambda s: s.tokens.is_word(s.before, "-") | s.tokens.is_word(s.after, "-"),
    "precedes a full stop": lambda s: s.tokens.is_word(s.after, "."),
    "goes with the next word": lambda s: s.tokens.words.likeness(s.tokens.rows[s.last], s.tokens.rows[s.after]),
    "casing of the word before": lambda s: s.casing(s.before),
    "casing of the word after": lambda s: s.casing(s.after),
    # The rest of the story.
    "uses of the name": lambda s: np.minimum(s.uses, 2),
    "first word is in other names": lambda s: s.uses_in_names[s.first] > 0,
    "last word is in other names": lambda s: s.uses_in_names[s.last] > 0,
    "first word is used as a word": lambda s: s.uses_as_word[s.first] > 0,
    "last word is used as a word": lambda s: s.uses_as_word[s.last] > 0,
    # The knowledge base.
    **{f"names {kind}": partial(_is_kind, number) for number, kind in enumerate(_KINDS)},
    "class agrees": lambda s: dots(s.classes, np.eye(len(_KINDS), len(LABELS), dtype=np.float32)[s.name["kind"]]),
    "fame": lambda s: s.name["fame"],
    "spelled as its title": lambda s: s.name["is_spelled_as_title"],
    "a title": lambda s: s.name["basis"] & _ITS_TITLE > 0,
    "a redirect or label": lambda s: s.name["basis"] & (Basis.REDIRECT | Basis.LABEL) > 0,
    "has anchors": lambda s: s.name["is_anchored"],
    "share of anchors in lower case": lambda s: s.name["lower_share"],
    "share of anchors spelled so": lambda s: s.name["exact_share"],
    **_rival_features("longer"),
    **_rival_features("shorter"),
    **_rival_features("crossing"),
}
