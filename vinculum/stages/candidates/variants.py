"""Look a name up and, failing that, the other ways to write it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from vinculum.kb.entries import ITS_OWN_NAME, Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.names import COMPANY_ENDING, ROMAN_OR_JUNIOR
from vinculum.records import Candidate, Name
from vinculum.stages.candidates.guesses import guesses

_EDGES = re.compile(r"(?i)^(?:(?:the|mr\.?|mrs\.?|ms\.?|dr\.?|sir) )+|(?<=.)'s$")
_UMLAUT = re.compile(r"(?<=\w)([aou])e(?=\w)")
_ABBREVIATIONS = {"St": "Saint", "St.": "Saint", "Saint": "St.", "Mt.": "Mount", "Ft.": "Fort", "Dept.": "Department"}
_ABBREVIATIONS |= {"U.S.": "United States", "US": "United States", "U.N.": "United Nations", "UN": "United Nations"}
_ABBREVIATIONS |= {"Corp": "Corporation", "Corp.": "Corporation", "Co": "Company", "Co.": "Company", "Utd": "United"}
_BRITISH_SPELLINGS = {"isation": "ization", "Centre": "Center", "Defence": "Defense", "Labour": "Labor"}
_OTHER_SPELLING = _BRITISH_SPELLINGS | {american: british for british, american in _BRITISH_SPELLINGS.items()}
_EITHER_SPELLING = re.compile("|".join(_OTHER_SPELLING))
_FAMILIAR_NAMES = """
    Alexander Alex, Andrew Andy, Anthony Tony, Benjamin Ben, Charles Charlie Chuck, Christopher Chris, Daniel Dan Danny,
    David Dave, Douglas Doug, Edward Ed Eddie Ted, Elizabeth Liz, Gregory Greg, James Jim Jimmy, Jeffrey Jeff,
    Jennifer Jen, Jonathan Jon, Joseph Joe, Joshua Josh, Katherine Kate Kathy, Kenneth Ken, Lawrence Larry,
    Matthew Matt, Michael Mike, Nicholas Nick, Patrick Pat, Peter Pete, Philip Phil, Richard Dick Rick Rich,
    Robert Bob Rob Bobby, Ronald Ron, Samuel Sam, Stephen Steve, Steven Steve, Thomas Tom Tommy, Timothy Tim,
    William Bill Will Billy
"""
_GIVEN_NAME_PAIRS = [(full, short) for full, *rest in map(str.split, _FAMILIAR_NAMES.split(",")) for short in rest]
_OTHER_GIVEN_NAMES = {
    name: [other for pair in _GIVEN_NAME_PAIRS if name in pair for other in pair if other != name]
    for pair in _GIVEN_NAME_PAIRS
    for name in pair
}
_MOST_GUESSED = 3


def look_up(knowledge: Knowledge, text: str, label: str) -> Name:
    """The look-up itself ignores case, accents and punctuation."""
    name = knowledge.lookup(text)
    if not name.candidates and (core := _EDGES.sub("", text)) != text:
        name = replace(look_up(knowledge, core, label), text=text)
    if name.candidates:
        return name
    for variant in _variants(text, label):
        if variant != text and (found := knowledge.lookup(variant)).candidates:
            marked = [replace(each, sources=each.sources | Basis.VARIANT) for each in found.candidates]
            return replace(found, text=text, candidates=marked)
    return _guessed(knowledge, text, label) or name


def _guessed(knowledge: Knowledge, text: str, label: str) -> Name | None:
    kept: dict[str, Candidate] = {}
    for known, bits in guesses(knowledge, text, label):
        found = knowledge.lookup(known)
        # A guess is too little to go on for the user's own entities and pins.
        for each in (each for each in found.candidates if not each.sources & (Basis.OWN | Basis.PINNED)):
            if each.sources & ITS_OWN_NAME and len(kept) < _MOST_GUESSED:
                kept.setdefault(each.key, replace(each, sources=each.sources | bits))
        if kept and bits != Basis.LONGER:
            break
    total = sum(each.prior for each in kept.values()) + 1e-6
    return Name(text, [replace(each, prior=round(each.prior / total, 5)) for each in kept.values()]) if kept else None


def _variants(text: str, label: str) -> Iterator[str]:
    words = text.split()
    if len(words) > 1:
        yield " ".join(_ABBREVIATIONS.get(word, word) for word in words)
    if label == "PER":
        if len(words) > 2 and ROMAN_OR_JUNIOR.fullmatch(words[-1]):
            yield " ".join(words[:-1])
        elif len(words) == 3:
            yield f"{words[0]} {words[2]}"
        yield _UMLAUT.sub(r"\1", text)
        if len(words) > 1:
            yield from (" ".join([given, *words[1:]]) for given in _OTHER_GIVEN_NAMES.get(words[0], ()))
        return
    if ending := COMPANY_ENDING.search(text):
        yield " ".join(words[:-1])
        yield text[: ending.start()]
    if len(words) > 2 and words[0] in ("U.S.", "US", "U.N.", "UN", "U.K.", "UK"):
        yield " ".join(words[1:])
    if len(words) == 2:
        yield "".join(words)
    yield _EITHER_SPELLING.sub(lambda match: _OTHER_SPELLING[match[0]], text)
    if label != "ORG" and text.endswith("s"):
        yield text[:-1]
