"""p(e|m): a name's anchor counts, smoothed with the fame of the entities that it could be short for."""

from functools import cache
from operator import attrgetter

from vinculum.kb.entries import COMMON, ITS_OWN_NAME, Basis, NameEntry
from vinculum.records import Candidate, Name

CANDIDATES_PER_NAME = 10
# An anchor counts for less where it differs from the name in case, accents or punctuation.
_OTHER_SPELLING = 0.3
_OTHER_WEB_SPELLING = 0.1
_ASIDE = 0.15
_ALWAYS_KEPT = 3
_ITS_FULL_NAME = ITS_OWN_NAME & ~Basis.SHORT
# Anchors carry half their full weight when there are this many.
_ANCHORS_FOR_HALF_TRUST = 3
_SOURCE_WEIGHTS = (
    (Basis.TITLE, 1.0),
    (Basis.REDIRECT | Basis.LABEL, 0.5),
    (Basis.BASE | Basis.SHORT | Basis.DEMONYM, 0.4),
    (Basis.PLACE | Basis.NICKNAME, 0.15),
    (Basis.SURNAME | Basis.ACRONYM, 0.1),
)


@cache
def _smoothing(sources: int, fame: float) -> float:
    weight = next((weight for bits, weight in _SOURCE_WEIGHTS if sources & bits), 0.002)
    return float(0.5 * weight * 30 ** (fame - 1))


def _is_aside(entry: NameEntry) -> bool:
    """Editors link a name to a page about something near it: "Oakland" to a season, "Scottish" to a cuisine."""
    return entry.types == COMMON or entry.key[:4].isdigit()


def _claim(candidate: Candidate) -> float:
    """Past the first few, news means a famous person or a team more often than anchors suggest."""
    return float(candidate.prior * 300**candidate.fame * (3 if "sports_team" in candidate.types else 1))


def weigh(spelling: str, entries: list[NameEntry], limit: int = CANDIDATES_PER_NAME) -> Name:
    """The best candidates for one spelling of a name, in a fixed order."""
    candidates = []
    anchors = lower_anchors = exact_anchors = 0
    total_count = total_web = 0.0
    for entry in entries:
        count = web = other_web = 0.0
        for known, known_count, known_web in entry.spellings:
            anchors += known_count
            if known.islower():
                lower_anchors += known_count
            if known == spelling:
                count += known_count
                exact_anchors += known_count
                web = known_web
            else:
                count += _OTHER_SPELLING * known_count
                other_web += known_web
        web = web or _OTHER_WEB_SPELLING * other_web
        if count and not entry.sources & _ITS_FULL_NAME and _is_aside(entry):
            count *= _ASIDE
        total_count += count
        total_web += web
        candidates.append(Candidate(entry.key, entry.types, 0.0, count, web, entry.sources, entry.fame))
    total = 0.0
    for candidate in candidates:
        count = candidate.anchor_share
        candidate.anchor_share = count / total_count if count else 0.0
        candidate.web_share /= max(total_web, 1.0)
        candidate.prior = (
            count / (total_count + _ANCHORS_FOR_HALF_TRUST)
            + candidate.web_share
            + _smoothing(candidate.sources, candidate.fame)
        )
        total += candidate.prior
    candidates.sort(key=attrgetter("prior"), reverse=True)
    if len(candidates) > limit:
        rest = sorted(candidates[_ALWAYS_KEPT:], key=_claim, reverse=True)
        candidates = sorted((candidates[:_ALWAYS_KEPT] + rest)[:limit], key=attrgetter("prior"), reverse=True)
    # Rounding is slow, and most shares are 0.
    for candidate in candidates:
        candidate.prior = round(candidate.prior / total, 5)
        candidate.anchor_share = candidate.anchor_share and round(candidate.anchor_share, 4)
        candidate.web_share = candidate.web_share and round(candidate.web_share, 4)
    return Name(
        spelling,
        candidates,
        anchors,
        round(lower_anchors / (anchors + 1), 3),
        round(exact_anchors / max(anchors, 1), 3),
    )
