"""Known names that an unknown one may stand for. Each is marked, and the last stage decides how far to trust it."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from vinculum.kb.entries import Basis, OutlineEntry
from vinculum.kb.knowledge import Knowledge
from vinculum.kb.outlines import consonants, main_words, outline
from vinculum.names import PARTICLES, ROMAN_OR_JUNIOR, base_name, fold

_LEAST_LIKENESS, _A_SLIP = 0.85, 0.9
# Short names that differ by a letter are different names.
_SHORTEST_MISSPELT = 11
_MOST_LETTERS_APART = 2
_SHORTEST_START = 3
# A name that starts more names than this says too little.
_MOST_LONGER = 4
_SPEAKS_FOR_ITSELF = 0.6

# A folded name, and its Basis bits.
Guess = tuple[str, int]


def guesses(knowledge: Knowledge, text: str, label: str) -> Iterator[Guess]:
    """The likeliest come first."""
    folded = fold(text)
    words = main_words(folded)
    if label == "PER":
        yield from _of_person(knowledge, [word for word in words if not ROMAN_OR_JUNIOR.fullmatch(word)])
        return
    yield from worded_alike(knowledge, words)
    first, _, rest = text.partition(" ")
    if rest and (spelled_out := _spelled_out(knowledge, first)):
        yield from worded_alike(knowledge, spelled_out + main_words(fold(rest)))
    yield from _longer(knowledge, folded)


def worded_alike(knowledge: Knowledge, words: list[str], may_slip: bool = True) -> list[Guess]:
    """The same words, but for their order or a slip in one."""
    found = []
    for likeness, entry in _alike(knowledge, words, _A_SLIP if may_slip else 1):
        is_in_order = list(map(consonants, words)) == list(map(consonants, main_words(entry.wording)))
        bits = Basis.MISSPELT * (likeness < 1) | Basis.ALIKE * (not is_in_order)
        found.append((entry.name or entry.wording, bits or Basis.VARIANT))
    return found


def _of_person(knowledge: Knowledge, words: list[str]) -> Iterator[Guess]:
    if len(words) < 2:
        return
    for likeness, entry in _alike(knowledge, words, _LEAST_LIKENESS):
        # "James Martin" is not "Martin James".
        if consonants(main_words(entry.wording)[-1]) == consonants(words[-1]):
            bits = Basis.VARIANT if likeness == 1 else Basis.MISSPELT if likeness >= _A_SLIP else Basis.ALIKE
            if not entry.name:
                yield entry.wording, bits
            elif likeness == 1:
                yield entry.name, Basis.LONGER
    yield from _longer(knowledge, " ".join(words))
    for kept in (words[1:], [words[0], words[-1]], words[:-1]) if len(words) > 2 else ():
        if all(len(word) > 1 and word not in PARTICLES for word in (kept[0], kept[-1])):
            yield " ".join(kept), Basis.SHORTER


def _alike(knowledge: Knowledge, words: list[str], least: float) -> list[tuple[float, OutlineEntry]]:
    """The wordings with this outline, each with its likeness to these words, from 1 down to `least`."""
    if len(words) < 2 or not (entries := knowledge.snapshot.outline_entries(outline(words))):
        return []
    written, found = _in_order(words), []
    may_differ = least < 1 and len(written) >= _SHORTEST_MISSPELT
    for entry in entries:
        if (known := _in_order(main_words(entry.wording))) == written:
            found.append((1.0, entry))
        elif may_differ and abs(len(written) - len(known)) <= _MOST_LETTERS_APART:
            matcher = SequenceMatcher(None, written, known)
            if matcher.quick_ratio() >= least and (likeness := matcher.ratio()) >= least:
                found.append((likeness, entry))
    return sorted(found, key=lambda each: -each[0])


def _in_order(words: list[str]) -> str:
    return " ".join(sorted(words, key=consonants))


def _spelled_out(knowledge: Knowledge, word: str) -> list[str]:
    """The words of the title that an acronym or a nationality stands for, as in "EU Treaty" or "Czech Senate"."""
    for best in knowledge.lookup(word).candidates[:1]:
        if best.fame > _SPEAKS_FOR_ITSELF and (word.isupper() or "/location" in best.types) and best.key != word:
            return main_words(fold(base_name(best.key)))
    return []


def _longer(knowledge: Knowledge, folded: str) -> list[Guess]:
    """News drops a name's end: "Sago Mine" for its disaster, or the second of two surnames."""
    if len(folded) < _SHORTEST_START:
        return []
    names = knowledge.snapshot.names_starting(f"{folded} ", _MOST_LONGER + 1)
    return [(name, Basis.LONGER) for name in sorted(names, key=len)] if len(names) <= _MOST_LONGER else []
