"""The spans worth a look: those that the tagger finds possible, and those that the knowledge base has as names."""

import numpy as np

from vinculum.documents import MAX_MENTION_CHARACTERS, MAX_MENTIONS, check_mention_count
from vinculum.errors import DocumentError
from vinculum.kb.knowledge import Knowledge
from vinculum.models.arrays import Floats, Rows
from vinculum.models.tokens import BLANK, LINE_BREAK, LOWER_CASE, NO_GAP, NUMBER, PARAGRAPH_BREAK
from vinculum.models.words import SOMEONE
from vinculum.names import PARTICLES
from vinculum.stages.mentions.tagger import Tagging

MAX_TOKENS = 12
_MAX_PROPOSALS = 20 * MAX_MENTIONS
# These only bound the work. They let through many times more spans than the chooser takes.
_POSSIBLE = 0.01
_SURE = 0.995
_LEAST_MEAN_BELIEF = 0.2


class Proposals:
    """Spans in order, as first tokens and the tokens after their last. They overlap."""

    def __init__(self, tagging: Tagging, knowledge: Knowledge) -> None:
        self.tagging = tagging
        self.tokens = tokens = tagging.tokens
        check_mention_count(int(np.bincount(tokens.text_of, tagging.opens > 0.5).max()))
        firsts, lasts, odds = _worth_a_look(tagging)
        if len(firsts) > _MAX_PROPOSALS and np.bincount(tokens.text_of[firsts]).max() > _MAX_PROPOSALS:
            raise DocumentError(f"document has too many possible mentions; the limit is {_MAX_PROPOSALS:,}")
        numbers: dict[str, int] = {}
        name_of = np.array([numbers.setdefault(name, len(numbers)) for name in tokens.names(firsts, lasts)], np.intp)
        self.names = [knowledge.lookup(name) for name in numbers]
        kept = (odds > _POSSIBLE) | np.array([bool(name.candidates) for name in self.names], bool)[name_of]
        self.firsts: Rows = firsts[kept]
        self.lasts: Rows = lasts[kept]
        # The tagger's odds of exactly this span, and an index into `names`.
        self.odds: Floats = odds[kept]
        self.name_of: Rows = name_of[kept]

    def __len__(self) -> int:
        return len(self.firsts)


def _worth_a_look(tagging: Tagging) -> tuple[Rows, Rows, Floats]:
    """Works on a table with a column for each token that may start a name, and a row for each length."""
    tokens, belief, runs_on = tagging.tokens, tagging.belief, tagging.runs_on
    is_edge = tokens.is_capitalised | (belief > _POSSIBLE)
    # The "al" of "al-Maliki".
    hyphens = np.flatnonzero(tokens.rows == tokens.words.vocabulary.get("-", -1))
    is_edge[hyphens - 1] |= tokens.is_word(hyphens - 1, *PARTICLES) & tokens.is_capitalised[hyphens + 1]
    is_joiner = (tokens.cases == LOWER_CASE) & (tokens.rows > SOMEONE) & (tokens.rows < tokens.words.function_words)
    is_wedged = (tokens.gaps == NO_GAP) & (tokens.cases != BLANK)
    is_wedged[:-1] &= tokens.gaps[1:] == NO_GAP
    may_be_inside = (is_edge | is_joiner | is_wedged) & (tokens.gaps != PARAGRAPH_BREAK)

    firsts = np.flatnonzero(is_edge & (tokens.cases >= NUMBER))
    lengths = np.arange(1, MAX_TOKENS + 1)[:, None]
    places = np.minimum(firsts + lengths - 1, len(tokens) - 2)
    steps, is_inside = runs_on[places], may_be_inside[places]
    steps[0], is_inside[0] = tagging.opens[firsts], True
    odds = steps.cumprod(axis=0) * (1 - runs_on[places + 1])

    is_like_name = np.logical_and.accumulate(is_inside) & is_edge[places]
    # The title of a song may be all ordinary words, which only their capitals set off from the sentence.
    is_set_off = (lengths > 2) & ~tokens.is_capitalised[firsts - 1] & ~tokens.is_capitalised[places + 1]
    is_set_off &= tokens.gaps[firsts] < LINE_BREAK
    is_like_name &= is_set_off | (belief[places].cumsum(axis=0) > _LEAST_MEAN_BELIEF * lengths)
    is_like_name &= (runs_on[firsts] < _SURE) & (runs_on[places + 1] < _SURE)
    is_short = tokens.ends[places] - tokens.starts[firsts] <= MAX_MENTION_CHARACTERS
    has_letter = np.logical_or.accumulate(tokens.cases[places] >= LOWER_CASE)
    columns, rows = np.nonzero((((odds > _POSSIBLE) | is_like_name) & is_short & has_letter).T)
    return firsts[columns], firsts[columns] + rows + 1, odds[rows, columns]
