"""Rewrite clean sentences as news really comes: as headlines, in other cases, with stray and missing spaces."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from training.corpora import Passage, Span
from training.editing import joined, rewritten
from vinculum.models.tokens import BLANK, LINE_BREAK, MARK, NO_GAP, SPACE, Tokens

_SMALL_WORDS = frozenset(["a", "an", "the", "of", "in", "on", "at", "to", "for", "and", "or", "by"])
_HEADLINE_DROPS = re.compile(r"\b(?:[Tt]he|[Aa]n?|is|are|has|have) |\.$")
_SMALL_LETTER_WORD = re.compile(r"(?<![\w'’])[a-z]\w*")
_LONGEST_HEADLINE = 220
_RENAMED_SHARE = 0.18
# Of the adjectives that are renamed.
_PAIRED_SHARE = 0.2
# Of the full names that are renamed.
_NICKNAMED_SHARE = 0.08
_DATELINE_SHARE = 0.02
_AGENCIES = ("AP", "Reuters", "AFP", "CNN", "UPI", "Xinhua", "PTI", "Bloomberg")
_WRAPPED_SHARE = 0.06
_RESPACED_SHARE = 0.15


def as_headline(passage: Passage) -> Passage:
    """Drop the words that headlines drop."""
    drops = (
        (*match.span(), "")
        for match in _HEADLINE_DROPS.finditer(passage.text)
        if not any(span.start < match.end() + 1 and match.start() < span.end for span in passage.spans)
    )
    return rewritten(passage, drops)


def respelled(passage: Passage, rng: random.Random) -> Passage:
    draw = rng.random()
    if draw > 0.18 or (len(passage.text) > _LONGEST_HEADLINE and draw > 0.02):
        return passage
    if draw < 0.04:
        text = passage.text.lower()
    else:
        passage = as_headline(passage)
        small = _SMALL_WORDS if rng.random() < 0.6 else frozenset()
        text = passage.text.upper() if draw < 0.075 else passage.text
        if 0.075 <= draw < 0.16:
            text = _SMALL_LETTER_WORD.sub(lambda word: word[0] if word[0] in small else word[0].title(), text)
    return replace(passage, text=text) if len(text) == len(passage.text) else passage


def renamed(passage: Passage, names: Mapping[str, Sequence[str]], rng: random.Random) -> Passage:
    """Put other names of the same class in place of a few, or a pair of names in place of an adjective."""
    if not passage.spans or rng.random() > _RENAMED_SHARE:
        return passage
    start, end, label = span = rng.choice(passage.spans)
    before_noun = passage.text[end : end + 2].islower() and passage.text[:start].lower().endswith(("the ", " a "))
    if label in ("MISC", "LOC") and before_noun and names and rng.random() < _PAIRED_SHARE:
        label = rng.choice(sorted(names.keys() - {"MISC"}))
        left, right = (rng.choice(names[label]) for _ in range(2))
        left, right = (name.rpartition(" ")[2] if label == "PER" else name for name in (left, right))
        changed = rewritten(passage, [(start, end, left + rng.choice("--–/") + right)])
        pair = [
            Span(start, start + len(left), label),
            Span(start + len(left) + 1, start + len(left + right) + 1, label),
        ]
        place = passage.spans.index(span)
        return replace(changed, spans=[*changed.spans[:place], *pair, *changed.spans[place + 1 :]])
    given, _, surname = passage.text[start:end].partition(" ")
    if label == "PER" and surname and label in names and rng.random() < _NICKNAMED_SHARE:
        nickname = rng.choice(names[label]).partition(" ")[0].join(rng.choice(['""', "“”", "''", "‘’"]))
        return rewritten(passage, [(start, end, f"{given} {nickname} {surname}")])
    if label in names and label != "MISC":
        return rewritten(passage, [(start, end, rng.choice(names[label]))])
    return passage


def with_dateline(passage: Passage, names: Mapping[str, Sequence[str]], rng: random.Random) -> Passage:
    """A sentence may start after a dash, and its first capital then says nothing."""
    if "LOC" not in names or rng.random() > _DATELINE_SHARE:
        return passage
    place = rng.choice(names["LOC"])
    place = place.upper() if place.isascii() else place
    dateline = Passage(place, [Span(0, len(place), "LOC")])
    if rng.random() < 0.6:
        agency = rng.choice(_AGENCIES)
        dateline = joined([dateline, Passage(agency, [Span(0, len(agency), "ORG")])], [" (", ")"])
    return joined([dateline, passage], [rng.choice([" — ", " - ", " – ", " -- ", "—", ": "]), ""])


def disturb_gaps(tokens: Tokens, rng: np.random.Generator) -> None:
    """Wrap some texts at a fixed width. In others, drop and add spaces beside marks."""
    style, chance = rng.random(len(tokens.texts))[tokens.text_of], rng.random(len(tokens))
    is_mark = tokens.cases == MARK
    beside_mark = (is_mark | np.roll(is_mark, 1)) & (tokens.cases != BLANK) & (tokens.gaps <= SPACE)
    flipped = beside_mark & (style < _RESPACED_SHARE) & (chance < 0.35)
    tokens.gaps[flipped] = SPACE + NO_GAP - tokens.gaps[flipped]
    tokens.gaps[(tokens.gaps == SPACE) & (style > 1 - _WRAPPED_SHARE) & (chance < 0.1)] = LINE_BREAK
    tokens.hashed[:, -1] = tokens.gaps
