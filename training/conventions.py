"""Bring every corpus to one idea of where a name starts and ends, with the knowledge base's titles as the guide."""

import re
from collections.abc import Iterator
from dataclasses import replace

from training.corpora import UNSURE, Passage, Span
from vinculum.figer import coarse_type, is_named
from vinculum.kb.entries import ITS_OWN_NAME, Basis
from vinculum.kb.knowledge import Knowledge
from vinculum.names import base_name, tidy
from vinculum.records import Candidate

# The label of a name whose class is not known.
UNCLASSED = "NAME"
# A name has no leading article or prefix, and no possessive or quotes.
_CORE = re.compile(
    r"(?:the |(?:[Aa]nti|[Pp]ro|ex|non|then|pre|post|mid)-|[\"'“‘( ])*(.*?)(?:['’][sS]|[\"'”’,) ])*", re.S
)
_ATTACHED = re.compile(r"(?<=[A-Za-z.])-[a-z]+$")
_CAPITALISED_WORD = re.compile(r"(?<![\w-])(?:\d*|[a-z])[A-Z][\w'’-]*(?:\.\w[\w.]*)?\.?")
_JOINED = re.compile(r"[\w.&]+(?:[ –-][\w.&]+)+")
_PARTICLE_BEFORE = re.compile(r"\b[AaEe]l-\Z")
_NUMBER = re.compile(r" \d{1,3}\b(?![.,:-]?\d)")
_SHORTENED = re.compile(r".* (?:Inc|Corp|Co|Ltd|Bros|Jr|Sr)")
_MID_SENTENCE_STOP = re.compile(r"\.(?:[,;'’)]| [a-z(,]| [A-Z]+\.[A-Z])")
_ITS_WIKIPEDIA_NAME = ITS_OWN_NAME & ~Basis.LABEL
_LONGEST_TITLE = 70
_FAMOUS = 0.4


def best(knowledge: Knowledge, name: str) -> Candidate | None:
    return next(iter(knowledge.lookup(name).candidates), None)


def _is_title(knowledge: Knowledge, name: str) -> bool:
    found = best(knowledge, name)
    return found is not None and tidy(base_name(found.key)).lower() == tidy(name).lower()


def _fame(knowledge: Knowledge, name: str) -> float:
    found = best(knowledge, name)
    return found.fame if found else 0.0


def conventional(passage: Passage, knowledge: Knowledge, joins_titles: bool = True) -> Passage:
    """`joins_titles` is for corpora that were labelled with no knowledge base in mind."""
    text, spans = passage.text, list[Span]()
    for span in (piece for each in passage.spans for piece in _pieces(text, each, knowledge)):
        if span.label == "PER" and (particle := _PARTICLE_BEFORE.search(text, max(span.start - 4, 0), span.start)):
            is_joined = spans and spans[-1].end > particle.start()
            span = span._replace(start=spans.pop().start if is_joined else particle.start())
        if spans and span.start < spans[-1].end:
            continue
        if joins_titles and (whole := _with_number(text, span, knowledge)):
            span = whole
        for back in (2, 1) if joins_titles else ():
            if len(spans) >= back and (whole := _as_one_title(text, spans[-back], span, knowledge)):
                spans[-back:], span = [], whole
                break
        if spans and _is_same_place(text, spans[-1], span, knowledge):
            span = spans.pop()._replace(end=span.end)
        spans.append(span)
    return replace(passage, spans=spans)


def _titled_class(knowledge: Knowledge, name: str) -> str | None:
    """The class of the thing that has just this name, unless it is an office or a person with one."""
    found = best(knowledge, name)
    if (
        found is None
        or not found.sources & _ITS_WIKIPEDIA_NAME
        or {"/title", "/person", "/time"} & set(found.types.split())
    ):
        return None
    return coarse_type(found.types.split())


def _as_one_title(text: str, first: Span, last: Span, knowledge: Knowledge) -> Span | None:
    """Labellers cut "U.S. Department of Education" and "Air France-KLM" in two, but each is one entity's name."""
    name = text[first.start : last.end]
    if len(name) > _LONGEST_TITLE or not _JOINED.fullmatch(name) or UNSURE in (first.label, last.label):
        return None
    label = _titled_class(knowledge, name)
    whole, part = best(knowledge, name), best(knowledge, text[last.start : last.end])
    # The "Afghan" of "Afghan Taliban" only describes.
    is_described = first.label == "MISC" and whole and part and whole.key == part.key
    return Span(first.start, last.end, label) if label and not is_described else None


def _with_number(text: str, span: Span, knowledge: Knowledge) -> Span | None:
    """The number of "FTSE 100" or "Boeing 737" is part of the name."""
    number = _NUMBER.match(text, span.end) if span.label in ("ORG", "MISC") else None
    if number and _titled_class(knowledge, text[span.start : number.end()]):
        return span._replace(end=number.end())
    return None


def _pieces(text: str, span: Span, knowledge: Knowledge) -> Iterator[Span]:
    core = _CORE.fullmatch(text, span.start, span.end)
    if span.label == UNSURE or not core or not core[1]:
        yield span._replace(label=UNSURE)
        return
    (start, end), label = core.span(1), span.label
    if label != "PER" and (attached := _ATTACHED.search(core[1])) and not _is_title(knowledge, core[1]):
        # The corpora call all of "London-based" an adjective.
        end -= len(attached[0])
        found = best(knowledge, text[start:end])
        is_itself = found and (found.sources & Basis.TITLE or text[start:end].isupper())
        label = (coarse_type(found.types.split()) or label) if found and is_itself else label
    name = text[start:end]
    left, hyphen, right = name.partition("-")
    may_be_two = hyphen and label in ("MISC", "LOC") and right[:1].isupper() and not _is_title(knowledge, name)
    if may_be_two and min(_fame(knowledge, left), _fame(knowledge, right)) > _FAMOUS:
        yield from (Span(start, start + len(left), label), Span(end - len(right), end, label))
        return
    if label == "ORG" and _owns_possessive(text, start, end, knowledge):
        end += len("'s")
    if _SHORTENED.fullmatch(name) and _MID_SENTENCE_STOP.match(text, end):
        end += len(".")
    is_doubtful = label == "MISC" and (name.islower() or name.count(" ") > 5)
    yield Span(_start_by_article(text, start, name, label, knowledge), end, UNSURE if is_doubtful else label)


def _owns_possessive(text: str, start: int, end: int, knowledge: Knowledge) -> bool:
    """McDonald's is better known than any McDonald, but "Amazon's" is only some title."""
    longer = text[start : end + 2]
    is_title = longer.endswith(("'s", "’s")) and _is_title(knowledge, longer)
    return is_title and _fame(knowledge, longer) >= _fame(knowledge, text[start:end])


def _start_by_article(text: str, start: int, name: str, label: str, knowledge: Knowledge) -> int:
    """A name has "The" if its title does, or if the writer capitalised it in mid-sentence."""
    if name.startswith("The ") and not text[max(start - 2, 0) : start].islower() and not _is_title(knowledge, name):
        return start + len("The ") if label != "MISC" and best(knowledge, name.removeprefix("The ")) else start
    if text.endswith("The ", 0, start) and _is_title(knowledge, f"The {name}"):
        return start - len("The ") if _fame(knowledge, f"The {name}") >= _fame(knowledge, name) else start
    return start


def _is_same_place(text: str, first: Span, second: Span, knowledge: Knowledge) -> bool:
    """The "D.C." of "Washington, D.C." means what the whole does."""
    name = text[second.start : second.end]
    if first.label != "LOC" or not name.replace(".", "").isupper() or text[first.end : second.start] not in (", ", " "):
        return False
    whole, part = best(knowledge, text[first.start : second.end]), best(knowledge, name)
    return whole is not None and part is not None and whole.key == part.key


def with_unsure_capitals(passage: Passage) -> Passage:
    """For a corpus that leaves names unlabelled: nothing is known of its other capitalised words."""
    others = [
        Span(*word.span(), UNSURE)
        for word in _CAPITALISED_WORD.finditer(passage.text)
        if not any(span.start < word.end() and word.start() < span.end for span in passage.spans)
    ]
    return replace(passage, spans=sorted(passage.spans + others), is_whole=False)


def linked_names(passage: Passage, knowledge: Knowledge) -> Passage:
    """A link that spells a named entity's title gives the name's extent and class. Other links give neither."""
    spans = []
    for start, end, title in passage.spans:
        anchor = passage.text[start:end]
        if anchor.islower():
            continue
        # A title starts with a capital, even that of "iPhone".
        is_spelled = anchor[0].upper() + anchor[1:] == base_name(title) and not anchor.partition(" ")[0].islower()
        is_name = is_spelled and "," not in anchor and not anchor.rpartition(" ")[2].islower()
        entity = knowledge.entity(title) if is_name else None
        is_typed = entity and entity.types and not {"/title", "/time"} & set(entity.types)
        is_untyped = entity and not entity.types and " " in anchor and anchor[0].isupper() and is_named(title, "")
        label = coarse_type(entity.types) if entity and is_typed else UNCLASSED if is_untyped else None
        spans.append(Span(start, end, label or UNSURE))
    return replace(passage, spans=spans)
