"""What the screen knows of each option. To add a feature, add a line to SCREEN_FEATURES and train again.

None of these reads an entity, so the screen can look at every option. None grows with the knowledge base's size.
"""

import struct
from collections.abc import Callable

import numpy as np

from vinculum.kb.entries import COMMON, GUESSED, Basis
from vinculum.models.arrays import Numbers
from vinculum.models.features import Features, feature_table, lines_of
from vinculum.models.type_vectors import NO_TYPE, TYPE_INDEX, type_slots
from vinculum.names import split_title
from vinculum.stages.coherence.evidence import Evidence, type_agreements
from vinculum.stages.coherence.question_features import MAIN_TYPES, QUESTION_FEATURES
from vinculum.stages.coherence.questions import Option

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
_BASIS_BITS = np.array(list(_BASES.values()), np.int32)[:, None]
_MAIN_COLUMNS = np.array([TYPE_INDEX[label] for label in MAIN_TYPES], np.uint8)[:, None, None]
_OPTION_FACTS = (
    *("prior", "anchor_share", "web_share", "fame", "basis"),
    *("is_concept", "is_direct", "via_shorter", "via_longer"),
)
_pack_facts = struct.Struct(f"{len(_OPTION_FACTS)}f").pack
_TITLE_FACTS = (
    *("has a qualifier", "has a comma", "starts with a year", "is one word", "is long", "ends in lower case"),
    *("is spelled as the name", "has the names start"),
)


def _option_facts(option: Option) -> bytes:
    each = option.candidate
    return _pack_facts(
        each.prior,
        each.anchor_share,
        each.web_share,
        each.fame,
        each.sources,
        each.types == COMMON,
        option.is_direct,
        option.via_shorter,
        option.via_longer,
    )


def _title_facts(option: Option) -> bytes:
    base, qualifier = split_title(option.candidate.key)
    spaces = base.count(" ")
    facts = (
        qualifier != "",
        ", " in base,
        base[:4].isdigit(),
        spaces == 0,
        spaces > 2,
        base.rpartition(" ")[2].islower(),
        base == option.name,
        option.name[:3].lower() in base.lower(),
    )
    return bytes(facts)


class OptionView:
    """One row for each option of each question. Features of one kind are worked out together, a line for each."""

    def __init__(self, evidence: Evidence, is_small_kb: bool) -> None:
        questions = evidence.questions
        self.is_small_kb = is_small_kb
        self.rows, self.question, self.typed = questions.rows, questions.rows.owner, questions.typed

        def lines(describe: Callable[[Option], bytes], kind: type, count: int) -> Numbers:
            table: Numbers = np.frombuffer(b"".join(map(describe, questions.options)), kind).reshape(-1, count)
            return table.T.take(questions.option_of_row, axis=1)

        self.option = dict(zip(_OPTION_FACTS, lines(_option_facts, np.float32, len(_OPTION_FACTS)), strict=True))
        self.title = lines(_title_facts, bool, len(_TITLE_FACTS))
        self.basis = self.option["basis"].astype(np.int32)
        self.has_basis = self.basis & _BASIS_BITS > 0
        self.slots = type_slots([option.candidate.types for option in questions.options])[questions.option_of_row]
        self.has_type = (np.ascontiguousarray(self.slots.T, np.uint8) == _MAIN_COLUMNS).any(axis=1)
        self.agreement = type_agreements(evidence, self.question, self.slots)
        self.of_question = feature_table(QUESTION_FEATURES, evidence).T.take(self.question, axis=1)

    def direct(self, fact: str) -> Numbers:
        """A share under another name says nothing of this one."""
        shares: Numbers = self.option[fact] * self.option["is_direct"]
        return shares


def _log(shares: Numbers) -> Numbers:
    return np.log(shares + np.float32(0.002))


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
    **lines_of(lambda o: o.has_basis, [f"offered by {name}" for name in _BASES]),
    **lines_of(lambda o: o.title, [f"title {fact}" for fact in _TITLE_FACTS]),
    **lines_of(lambda o: o.has_type, [f"is {label}" for label in MAIN_TYPES]),
    **_agreement_features("types here"),
    **_agreement_features("types throughout"),
    **_agreement_features("context's types here"),
    **_agreement_features("context's types throughout"),
    **_agreement_features("types of the names beside"),
    **lines_of(lambda o: o.of_question, QUESTION_FEATURES),
}
