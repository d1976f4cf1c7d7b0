"""What the screen knows of each option. To add a feature, add a line to SCREEN_FEATURES and train again.

None of these reads an entity, so the screen can look at every option. None grows with the knowledge base's size.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from vinculum.kb.entries import COMMON, GUESSED, Basis
from vinculum.models.arrays import Numbers
from vinculum.models.features import Features
from vinculum.models.type_vectors import NO_TYPE, TYPE_INDEX, type_slots
from vinculum.names import split_title
from vinculum.stages.coherence.evidence import Evidence, TypeAgreement
from vinculum.stages.coherence.question_features import MAIN_TYPES, QUESTION_FEATURES

_BASES = {
    "anchors": Basis.ANCHOR | Basis.LISTED,
    "web links": Basis.WEB,
    "title": Basis.TITLE,
    "redirect": Basis.REDIRECT,
    "label": Basis.LABEL,
    "title without its qualifier": Basis.BASE,
    "short form": Basis.SHORT,
    "surname": Basis.SURNAME,
    "acronym": Basis.ACRONYM,
    "place": Basis.PLACE,
    "nickname": Basis.NICKNAME,
    "demonym": Basis.DEMONYM,
    "listed name": Basis.LISTED,
    "variant": Basis.VARIANT,
    "other spelling": Basis.MISSPELT,
    "a name that sounds alike": Basis.ALIKE,
    "a longer name": Basis.LONGER,
    "a shorter name": Basis.SHORTER,
    "the story's region": Basis.LOCAL,
}
_OPTION_FACTS = (
    "prior",
    "anchor_share",
    "web_share",
    "fame",
    "basis",
    "is_concept",
    "is_direct",
    "via_shorter",
    "via_longer",
)


class TitleFacts(NamedTuple):
    has_a_qualifier: bool
    has_a_comma: bool
    starts_with_a_year: bool
    is_one_word: bool
    is_long: bool
    ends_in_lower_case: bool
    is_spelled_as_the_name: bool
    has_the_names_start: bool


@lru_cache(20_000)
def _title_facts(title: str, name: str) -> bytes:
    base, qualifier = split_title(title)
    spaces = base.count(" ")
    facts = TitleFacts(
        has_a_qualifier=bool(qualifier),
        has_a_comma=", " in base,
        starts_with_a_year=base[:4].isdigit(),
        is_one_word=not spaces,
        is_long=spaces > 2,
        ends_in_lower_case=base.rpartition(" ")[2].islower(),
        is_spelled_as_the_name=base == name,
        has_the_names_start=name[:3].lower() in base.lower(),
    )
    return bytes(facts)


class OptionView:
    """One row for each option of each question."""

    def __init__(self, evidence: Evidence, is_small_kb: bool) -> None:
        questions = evidence.questions
        self.evidence, self.tokens, self.is_small_kb = evidence, evidence.tokens, is_small_kb
        self.rows, self.question, self.typed = questions.rows, questions.rows.owner, questions.typed
        flat: list[float] = []
        for option in questions.options:
            each = option.candidate
            flat += (each.prior, each.anchor_share, each.web_share, each.fame, each.sources)
            flat += (each.types == COMMON, option.is_direct, option.via_shorter, option.via_longer)
        table = np.array(flat, np.float32).reshape(-1, len(_OPTION_FACTS)).T.take(questions.option_of_row, axis=1)
        self.option = dict(zip(_OPTION_FACTS, table, strict=True))
        self.basis = self.option["basis"].astype(np.int32)
        titles = b"".join([_title_facts(option.candidate.key, option.name) for option in questions.options])
        self.title = (
            np.frombuffer(titles, bool).reshape(-1, len(TitleFacts._fields)).T.take(questions.option_of_row, axis=1)
        )
        self.slots = type_slots(option.candidate.types for option in questions.options)[questions.option_of_row]
        self.slot_columns = np.ascontiguousarray(self.slots.T, np.uint8)
        self.agreement = {
            source: TypeAgreement(beliefs, self.question, self.slots) for source, beliefs in evidence.beliefs.items()
        }

    def direct(self, fact: str) -> Numbers:
        """A share under another name says nothing of this one."""
        shares: Numbers = self.option[fact] * self.option["is_direct"]
        return shares


def _log(shares: Numbers) -> Numbers:
    return np.log(shares + np.float32(0.002))


def _of_question(feature: Callable[[Evidence], Numbers], options: OptionView) -> Numbers:
    return feature(options.evidence)[options.question]


def _has_basis(bits: int, options: OptionView) -> Numbers:
    return options.basis & bits > 0


def _title_fact(number: int, options: OptionView) -> Numbers:
    return options.title[number]


def _has_type(label: str, options: OptionView) -> Numbers:
    return np.any(options.slot_columns == TYPE_INDEX[label], axis=0)


def _agreement_features(source: str) -> Features[OptionView]:
    return {
        f"{source}: coarse type agrees": lambda o: o.agreement[source].coarse,
        f"{source}: a fine type agrees": lambda o: o.agreement[source].best_fine,
        f"{source}: log of fine types' agreement": lambda o: np.log(o.agreement[source].mean_fine + 0.02),
    }


SCREEN_FEATURES: Features[OptionView] = {
    "prior": lambda o: o.direct("prior"),
    "log prior": lambda o: _log(o.direct("prior")),
    "share of anchors": lambda o: o.direct("anchor_share"),
    "log share of anchors": lambda o: _log(o.direct("anchor_share")),
    "share of web links": lambda o: o.direct("web_share"),
    "log share of web links": lambda o: _log(o.direct("web_share")),
    "score after types": lambda o: o.typed,
    "log score after types": lambda o: _log(o.typed),
    "of this very name": lambda o: o.option["is_direct"],
    "prior under a shorter name": lambda o: o.option["via_shorter"],
    "prior under a longer name": lambda o: o.option["via_longer"],
    "fame": lambda o: o.option["fame"],
    "fame short of the most famous option's": lambda o: o.rows.max(o.option["fame"])[o.question] - o.option["fame"],
    "a guess": lambda o: o.basis & GUESSED > 0,
    "another option is in the story's region": lambda o: (
        o.rows.max(o.basis & Basis.LOCAL > 0)[o.question] & (o.basis & Basis.LOCAL == 0)
    ),
    "a concept": lambda o: o.option["is_concept"],
    "has a coarse type": lambda o: o.slots[:, 0] != NO_TYPE,
    "has a fine type": lambda o: o.slots[:, 1] != NO_TYPE,
    # A small one lacks most namesakes, so the one that it has looks likelier than it is.
    "small knowledge base": lambda o: np.full(len(o.question), o.is_small_kb),
    **{f"offered by {name}": partial(_has_basis, bits) for name, bits in _BASES.items()},
    **{
        f"title {fact.replace('_', ' ')}": partial(_title_fact, number)
        for number, fact in enumerate(TitleFacts._fields)
    },
    **{f"is {label}": partial(_has_type, label) for label in MAIN_TYPES},
    **_agreement_features("types here"),
    **_agreement_features("types throughout"),
    **_agreement_features("context's types here"),
    **_agreement_features("context's types throughout"),
    **_agreement_features("types of the names beside"),
    **{name: partial(_of_question, feature) for name, feature in QUESTION_FEATURES.items()},
}
