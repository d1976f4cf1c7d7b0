"""What the networks know of a question, whichever option they weigh. To add a feature, add a line and train again."""

from functools import partial

import numpy as np

from vinculum.models.arrays import Flags, Numbers, Rows, dots, unit
from vinculum.models.features import Features
from vinculum.models.tokens import LINE_BREAK, LOWER_CASE, NUMBER, UPPER_CASE, Tokens
from vinculum.models.type_vectors import TYPE_INDEX
from vinculum.models.words import UNKNOWN
from vinculum.records import LABELS
from vinculum.stages.coherence.evidence import PERSON, ROLES, Evidence

# The networks see these types one by one, and the rest only as agreement.
MAIN_TYPES = """
    /person /person/athlete /person/politician /organization /organization/sports_team /organization/company
    /government_agency /location /location/city /location/country /location/province /event /language
    /people/ethnicity /art /product /building /title
""".split()  # noqa: SIM905


def _goes_with_sentence(evidence: Evidence) -> Numbers:
    """How far the head's last word, as an ordinary word, goes with the words around it."""
    words = evidence.tokens.words
    topics = evidence.context.topics[evidence.questions.head, : words.width]
    return dots(unit(words.table[evidence.tokens.rows[evidence.after - 1]]), topics)


def is_described_after(evidence: Evidence) -> Flags:
    """As in "Ann Lee, a nurse", "Ann Lee, 26" or "Ann Lee of Leeds"."""
    tokens, after = evidence.tokens, evidence.after
    opens = tokens.is_word(after + 1, "a", "an", "the", "who", "whose", "of", "from", "aged", "then", "now")
    follows = tokens.is_word(after, ",", "(") & (
        opens | (tokens.cases[after + 1] == NUMBER) | _is_content(tokens, after + 1)
    )
    return follows | tokens.is_word(after, "of")


def is_described_before(evidence: Evidence) -> Flags:
    """As in "nurse Ann Lee", "Sgt. Ann Lee" or "his mother, Ann Lee"."""
    tokens, before = evidence.tokens, evidence.first - 1
    is_rank = (
        tokens.is_word(before, ".") & tokens.is_capitalised[before - 1] & (tokens.ends - tokens.starts <= 4)[before - 1]
    )
    is_apposed = tokens.is_word(before, ",") & _is_content(tokens, before - 1)
    is_trade = _is_content(tokens, before) | tokens.is_capitalised[before]
    described: Flags = (is_trade | is_rank | is_apposed) & (tokens.gaps[evidence.first] < LINE_BREAK)
    return described


def _is_content(tokens: Tokens, places: Rows) -> Flags:
    is_content: Flags = (tokens.cases[places] == LOWER_CASE) & (tokens.rows[places] >= tokens.words.function_words)
    return is_content


def age(evidence: Evidence) -> Numbers:
    """As in "Ann Lee, 26,", or else 0."""
    tokens, place = evidence.tokens, evidence.after + 1
    has_age = tokens.is_word(evidence.after, ",", "(") & tokens.is_word(place, "00")
    ages = np.zeros(len(place), np.float32)
    ages[has_age] = [
        int(digits) if digits.isascii() else 0 for digits in tokens.names(place[has_age], place[has_age] + 1)
    ]
    return ages


def is_described_after_age(evidence: Evidence) -> Flags:
    """As in "Ann Lee, 26, of Leeds" or "Ann Lee, 26, a nurse"."""
    tokens, place = evidence.tokens, evidence.after + 3
    return (age(evidence) > 0) & tokens.is_word(place, "a", "an", "the", "of", "from", "who", "whose")


def _rarity(evidence: Evidence) -> Numbers:
    rows = evidence.tokens.rows[np.array([evidence.first, evidence.after - 1])]
    return np.log10(np.where(rows == UNKNOWN, 200_000, rows).max(axis=0))


def _is_label(number: int, evidence: Evidence) -> Numbers:
    return np.equal(evidence.facts["label"], number)


def _belief(source: str, label: str, evidence: Evidence) -> Numbers:
    return evidence.beliefs[source][:, TYPE_INDEX[label]]


def _share_in_story(label: str, evidence: Evidence) -> Numbers:
    return np.sqrt(evidence.story_types[:, TYPE_INDEX[label]])


QUESTION_FEATURES: Features[Evidence] = {
    # The name. A count says more in a small table than in all of Wikipedia, so only a rough one is given.
    "name has anchors": lambda q: q.facts["anchors"] > 0,
    "name has many anchors": lambda q: q.facts["anchors"] / (q.facts["anchors"] + 20),
    "share of anchors in lower case": lambda q: q.facts["lower_share"],
    "share of anchors spelled so": lambda q: q.facts["exact_share"],
    "few options": lambda q: 1 / (1 + q.questions.rows.sizes),
    "few mentions": lambda q: 1 / q.cluster_size,
    "one token": lambda q: q.after - q.first == 1,
    "over two tokens": lambda q: q.after - q.first > 2,
    "in upper case": lambda q: q.tokens.cases[q.first] == UPPER_CASE,
    "in lower case": lambda q: q.tokens.cases[q.after - 1] == LOWER_CASE,
    "short": lambda q: q.tokens.ends[q.after - 1] - q.tokens.starts[q.first] <= 4,
    "casing of its last word": lambda q: q.tokens.words.casing(q.tokens.rows[q.after - 1]),
    "rarity of its rarest word": _rarity,
    "doubt of its span": lambda q: 1 - q.facts["score"],
    "bearers of its given name": lambda q: q.facts["given_name_bearers"],
    "bearers of its surname": lambda q: q.facts["surname_bearers"],
    **{f"tagged {label}": partial(_is_label, number) for number, label in enumerate(LABELS)},
    # Its place in the story.
    "in a dateline": lambda q: q.facts["role"] == ROLES["dateline"],
    "in a byline or credit": lambda q: (q.facts["role"] == ROLES["byline"]) | (q.facts["role"] == ROLES["credit"]),
    "starts a line": lambda q: q.tokens.gaps[q.first] >= LINE_BREAK,
    "follows a capital": lambda q: q.tokens.is_capitalised[q.first - 1] & (q.tokens.gaps[q.first] < LINE_BREAK),
    "precedes a capital": lambda q: q.tokens.is_capitalised[q.after] & (q.tokens.gaps[q.after] < LINE_BREAK),
    "short story": lambda q: 30 / (30 + (q.tokens.lasts - q.tokens.firsts)[q.questions.story]),
    "described before": is_described_before,
    "described after": is_described_after,
    "followed by an age": lambda q: age(q) > 0,
    "described after its age": is_described_after_age,
    "age, in decades": lambda q: age(q) / 10,
    "goes with the next word": lambda q: q.tokens.words.likeness(q.tokens.rows[q.after - 1], q.tokens.rows[q.after]),
    "goes with its sentence": _goes_with_sentence,
    # What its context says, with the name hidden.
    "stranger here": lambda q: q.here.stranger * q.beliefs["types throughout"][:, PERSON],
    "stranger throughout": lambda q: q.throughout.stranger * q.beliefs["types throughout"][:, PERSON],
    **{f"believed: {label}": partial(_belief, "types here", label) for label in MAIN_TYPES},
    **{f"share in the story: {label}": partial(_share_in_story, label) for label in MAIN_TYPES[1:6]},
    **{f"context: {label}": partial(_belief, "context's types here", label) for label in MAIN_TYPES[:10]},
}
