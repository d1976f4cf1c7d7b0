"""Words that are also names, such as "shell" and "Shell". Mid-sentence a capital tells them apart, at no cost.

Cut so that the word comes first, or written as a headline, a sentence loses that sign and becomes an example.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from training.conventions import with_unsure_capitals
from training.corpora import Passage, Span
from vinculum.figer import coarse_type
from vinculum.kb.entries import COMMON
from vinculum.kb.knowledge import Knowledge
from vinculum.models.arrays import unit
from vinculum.models.words import CASING, Words
from vinculum.records import Candidate

# The label of the word where it is no name.
PLAIN_WORD = "-"
# Of each class: a surname alone needs more fame than a company does.
_LEAST_FAME = {"PER": 0.7, "ORG": 0.5, "LOC": 0.5}
# Examples of each use of a word. One that the texts never use as a name gets fewer.
_MOST_PER_USE, _MOST_IF_NEVER_A_NAME = 60, 6
_LEAST_PER_USE = 3
_ALIKE_WORDS, _MOST_BORROWED = 8, 5
_LONE_WORD = re.compile(r" [a-z]+,?(?= ([A-Za-z][a-z]{2,})(?:['’]s)? [a-z])")
# After these, what follows can stand as a sentence.
_OPENERS = re.compile(r"\b(?:the|that|said|as|when|and|but|after|because|while|of|a|for|on|with|by) \Z")
_REST = re.compile(r"[^\n.!?]{12,160}[.!?]?")
# Headlines have a grammar of their own, so a firm or a team also takes another's place at the start of one.
_OPENING = re.compile(r"([A-Z][a-z]{2,})((?:['’]s)? [a-z]+ [^\n]{8,110})")
_HEADLINE_KINDS = ("/organization/company", "/organization/sports_team")
_MOST_HEADLINES = 30

Use = tuple[Passage, int]


def _famous_bearer(knowledge: Knowledge, word: str) -> str | None:
    found = next((each for each in knowledge.lookup(word.title()).candidates if each.types != COMMON), None)
    is_famous = found and found.fame >= _LEAST_FAME.get(coarse_type(found.types.split()) or "", 2)
    return found.key if found and is_famous else None


def _kind(candidates: list[Candidate]) -> str | None:
    return next((kind for best in candidates[:1] for kind in _HEADLINE_KINDS if kind in best.types), None)


def homonym_passages(texts: Iterable[Passage], words: Words, knowledge: Knowledge, seed: int) -> Iterator[Passage]:
    """Sentences in which one word is labelled: as plain, or with the title of the name's famous bearer."""
    uses: dict[str, list[Use]] = defaultdict(list)
    # By kind, the texts that open with a plain name of one word.
    opened: dict[str | None, list[tuple[Passage, str]]] = defaultdict(list)
    for passage in texts:
        if (opening := _OPENING.fullmatch(passage.text)) and not words.is_common(opening[1]):
            opened[_kind(knowledge.lookup(opening[1]).candidates)].append((passage, opening[2]))
        for match in _LONE_WORD.finditer(passage.text):
            if len(found := uses[match[1]]) < 8 * _MOST_PER_USE:
                found.append((passage, match.start(1)))
    rng = random.Random(seed)
    used = sorted(each for each in uses if each.islower() and len(uses[each]) >= _LEAST_PER_USE)
    ordinary = [word for word in used if words.vocabulary.get(word, 0) > words.function_words]
    vectors = unit(words.table[[words.vocabulary[word] for word in ordinary], :CASING])
    for word, vector in zip(ordinary, vectors, strict=True):
        if not (bearer := _famous_bearer(knowledge, word)):
            continue
        # "the Government" and "a Senator" have a capital, and are no names.
        named = [use for use in uses.get(word.title(), []) if not use[0].text.endswith(("the ", " a "), 0, use[1])]
        is_name_too = len(named) >= _LEAST_PER_USE
        if is_name_too:
            yield from _examples(named, word, bearer, rng)[:_MOST_PER_USE]
            kind = _kind([each for each in knowledge.lookup(word.title()).candidates if each.key == bearer])
            headlines = opened[kind] if kind else []
            for passage, rest in rng.sample(headlines, min(len(headlines), 2 * len(named), _MOST_HEADLINES)):
                yield with_unsure_capitals(Passage(word.title() + rest, [Span(0, len(word), bearer)], passage.source))
            # "Apple" has few plain uses in the news, but those of "peach" and "pear" serve for it.
            from_each = min(len(named) // _ALIKE_WORDS + 1, _MOST_BORROWED)
            for number in np.argsort(-(vectors @ vector), kind="stable")[1 : _ALIKE_WORDS + 1]:
                borrowed = [_borrowed(use, ordinary[number], word) for use in uses[ordinary[number]][:_MOST_PER_USE]]
                yield from _examples(borrowed, word, PLAIN_WORD, rng)[:from_each]
        yield from _examples(uses[word], word, PLAIN_WORD, rng)[
            : _MOST_PER_USE if is_name_too else _MOST_IF_NEVER_A_NAME
        ]


def _borrowed(use: Use, old: str, new: str) -> Use:
    """The stretch of a passage around a word, with another word in its place."""
    passage, start = use
    before, after = passage.text[max(start - 100, 0) : start], passage.text[start + len(old) :][:200]
    return replace(passage, text=before + new + after), len(before)


def _examples(uses: list[Use], word: str, label: str, rng: random.Random) -> list[Passage]:
    examples = []
    for passage, start in rng.sample(uses, min(len(uses), 2 * _MOST_PER_USE)):
        text = passage.text
        if not (rest := _REST.match(text, start + len(word))):
            continue
        if _OPENERS.search(text, max(start - 10, 0), start):
            first = Passage(word.title() + rest[0], [Span(0, len(word), label)], passage.source)
            examples.append(with_unsure_capitals(first))
        elif rng.random() < 0.4:
            before = " ".join(re.split(r"[\n.!?]", text[max(start - 80, 0) : start])[-1].split()[-5:]) + " "
            span = Span(len(before), len(before) + len(word), label)
            headline = with_unsure_capitals(
                Passage(before + word + " ".join(rest[0].split(" ")[:7]), [span], passage.source)
            )
            titled = re.sub(r"(?<![\w'’])[a-z]", lambda letter: letter[0].upper(), headline.text)
            examples.append(replace(headline, text=titled))
    return examples
