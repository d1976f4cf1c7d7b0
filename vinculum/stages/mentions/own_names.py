"""Find the user's own names in a text, whether or not the chooser took them."""

from collections.abc import Iterator

import numpy as np

from vinculum.kb.knowledge import Knowledge
from vinculum.kb.openings import ALONE, ANY, BLANK, ODD, Openings, token_code
from vinculum.models.tokens import LINE_BREAK, PARAGRAPH_BREAK, Tokens
from vinculum.models.words import name_slot
from vinculum.names import fold, tidy
from vinculum.records import LABELS
from vinculum.stages.mentions.spans import Span, overlapping
from vinculum.stages.mentions.tagger import Tagging

_MAX_TOKENS = 40
# An ordinary word such as "Signal" that the chooser passed over goes on to be judged with this score.
PASSED_OVER = 0.05
# On the scales of `Words`: under a quarter of its uses have a capital, and under 16 known people have it.
_MOSTLY_LOWER_CASE, _RARE_GIVEN_NAME = -1, 3


def add_own_names(tagging: Tagging, found: list[list[Span]], knowledge: Knowledge) -> None:
    """Changes the spans of each text in place."""
    tokens = tagging.tokens
    for first, last in _matches(tokens, knowledge):
        spans = found[tokens.text_of[first]]
        rivals = overlapping(spans, first, last)
        if any(_is_other_name(tokens, rival, first, last, knowledge) for rival in spans[rivals]):
            continue
        is_plain = _is_plainly_own(tokens, first, last, knowledge)
        same = [rival.score for rival in spans[rivals] if _is_same_name(tokens, rival, first, last)]
        if is_plain or same or (tokens.is_capitalised[first] and not spans[rivals]):
            label = LABELS[tagging.classes(np.array([first]), np.array([last])).argmax()]
            spans[rivals] = [Span(first, last, label, 1.0 if is_plain else same[0] if same else PASSED_OVER)]


def _is_same_name(tokens: Tokens, found: Span, first: int, last: int) -> bool:
    """At a sentence's start, the tagger may take in a word that only describes, as in "Insurer Aviva"."""
    if (found.first + 1, found.last) != (first, last):
        return found[:2] == (first, last)
    words = tokens.words
    starts_sentence = tokens.gaps[found.first] >= LINE_BREAK or tokens.name(found.first - 1, found.first) == "."
    is_given_name = words.given_names[name_slot(tokens.name(found.first, first))] > _RARE_GIVEN_NAME
    return bool(starts_sentence and words.casing(tokens.rows[found.first]) < _MOSTLY_LOWER_CASE and not is_given_name)


def _is_other_name(tokens: Tokens, found: Span, first: int, last: int, knowledge: Knowledge) -> bool:
    """A company called Jordan is not the one in "Michael Jordan"."""
    if found.last - found.first <= last - first:
        return False
    is_full_name = found.label == "PER" and last - first == 1 and not _is_same_name(tokens, found, first, last)
    return is_full_name or bool(knowledge.lookup(tokens.name(found.first, found.last)).candidates)


def _matches(tokens: Tokens, knowledge: Knowledge) -> Iterator[tuple[int, int]]:
    """The longest own name at each token."""
    overlay, free_from = knowledge.overlay, 0
    for first in _possible_starts(tokens, overlay.openings):
        if first < free_from:
            continue
        longest, end = 0, int(tokens.lasts[tokens.text_of[first]])
        for last in range(first + 1, min(first + _MAX_TOKENS, end) + 1):
            name = tokens.name(first, last)
            folded = fold(name)
            if not overlay.has_prefix(folded) or (last > first + 1 and tokens.gaps[last - 1] == PARAGRAPH_BREAK):
                break
            if (spellings := overlay.spellings(folded)) and _is_spelled_so(tidy(name), spellings):
                longest = last
        if longest:
            yield first, longest
            free_from = longest


def _possible_starts(tokens: Tokens, openings: Openings) -> list[int]:
    """In a long list most words start some name, so each is tried together with the next."""
    places = np.arange(tokens.firsts[0], tokens.lasts[-1])
    codes = np.fromiter(map(token_code, tokens.names(places, places + 1)), np.int64, len(places))
    spaces_before = np.cumsum(tokens.starts[places] > tokens.ends[places - 1])
    places, codes, spaces_before = (each[codes != BLANK] for each in (places, codes, spaces_before))
    following = np.append(codes[1:], ODD)[: len(codes)]
    # Tokens with no space between them may fold into one word, as in "O'Neil".
    following[:-1][spaces_before[1:] == spaces_before[:-1]] = ODD
    passed = openings.pass_pairs(codes, np.where(following == ODD, ANY, following)) | openings.pass_pairs(codes, ALONE)
    return list(places[passed | (codes == ODD)].tolist())


def _is_spelled_so(name: str, spellings: list[str]) -> bool:
    """Folding drops marks, but a name ends with one, or with a possessive, only if the user's spelling does."""
    spellings = [tidy(known).lower() for known in spellings]
    if name.lower().endswith("'s"):
        return any("'" in known for known in spellings)
    return any(name[-1].isalnum() or known.endswith(name[-1]) for known in spellings)


def _is_plainly_own(tokens: Tokens, first: int, last: int, knowledge: Knowledge) -> bool:
    """Whether it cannot be ordinary words: it has a rare one, or is spelled in the user's own unusual way."""
    name = tidy(tokens.name(first, last))
    if not all(map(tokens.words.is_common, fold(name).split())):
        return True
    return name in map(tidy, knowledge.overlay.spellings(fold(name))) and (" " in name or not name.istitle())
