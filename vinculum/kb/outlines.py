"""A name's outline: what is left of it when word order, small words and spelling are set aside.

"Senate of Berlin" and "Berlin Senate" have one outline, and so have "Andrey Lugovoy" and "Andrei Lugovoi".
Snapshots are keyed by it, so a change here is a new format.
"""

import re
from functools import lru_cache

_SMALL_WORDS = frozenset(["of", "the", "for", "on", "in", "at", "and", "de", "al", "el"])
# Languages and transliterations differ mostly in their vowels, and in the letters that they use for these sounds.
_SOUNDS = re.compile(r"(?P<s>s?ch|c(?=[ei])|z)|(?P<k>[cq])|(?P<f>ph)|(?P<v>w)|(?P<a>^[aeiou])")
_SILENT = re.compile(r"(?<=.)[aeiouyh]")
_DOUBLED = re.compile(r"(.)\1+")


def main_words(folded_name: str) -> list[str]:
    return [word for word in folded_name.split() if word not in _SMALL_WORDS]


@lru_cache(50_000)
def consonants(word: str) -> str:
    if not word.isalpha():
        return word
    return _SILENT.sub("", _DOUBLED.sub(r"\1", _SOUNDS.sub(lambda sound: sound.lastgroup or "", word)))


def outline(words: list[str]) -> str:
    return " ".join(sorted(map(consonants, words)))
