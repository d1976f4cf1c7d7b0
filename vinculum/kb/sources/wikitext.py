"""What a page's wikitext says about names: its links, infoboxes, description, and whether it is an index of names.

Templates are not expanded here. Every pattern here runs in linear time, since anyone can write the text.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

_VERBATIM = "nowiki|pre|math|chem|ce|source|syntaxhighlight|timeline|score|graph|hiero|templatedata|includeonly"
_HIDDEN_START = re.compile(rf"<(?:!--|(?i:({_VERBATIM}))(?:\s[^<>]*+)?(?<!/)>)")
_LINK = re.compile(r"\[\[([^\[\]{}<>|\n]++)(?:\|((?:[^\[\]]++|\[[^\[\]]*+\])*+))?\]\]([a-z]*+)")
_TAG = re.compile(r"<[^<>]*+>")
_LINE_BREAK = re.compile(r"<br[^<>]*+>", re.I)
_EMPHASIS = re.compile("''+")
_REFERENCE = re.compile(r"<ref\b[^<>]*+(?<=/)>|<ref\b[^<>]*+>(?:[^<]++|<(?!/?ref\b))*+</ref\s*>", re.I)
_REDIRECT = re.compile(r"\s*+#redirect[\s:]*+\[\[([^\[\]|]++)", re.I)
_SHORT_DESCRIPTION = re.compile(r"\{\{\s*+[Ss]hort[ _][Dd]esc(?:ription)?\s*+\|(?:\s*+1\s*+=)?([^{}|]*+)[|}]")
_NAME_INDEX = re.compile(
    r"\{\{\s*+(?:(?:[a-z-]{1,20}[ _]){0,4}disambig(?:uation)?(?:[ -]cleanup)?|dab|disamb|hndis(?:-cleanup)?|geodis"
    r"|numberdis|roaddis|schooldis|mathdab|sia|set[ _]?index(?: article)?|(?:ship|mountain|lake|road|sport)[ _]?index"
    r"|surname|given[ _]name)\s*+[|}]",
    re.I,
)
# Index templates close a page, or open it.
_INDEX_MARGIN = 3000
_ENTRY = re.compile(r"^[*#][*#: '\"“]*+(?:\[\[|\{\{anbl?\||\{\{annotated link\|)([^\[\]{}|\n]++)", re.M)
_SEE_ALSO = re.compile(r"^==\s*+(?:see also|related pages)", re.I | re.M)

_BOX_NAME = r"\s*+((?:[Ii]nfobox|[Tt]axobox|[Ss]peciesbox|[Aa]utomatic[ _]taxobox|[Cc]hembox|[Dd]rugbox)[^{}|<\n]*+)"
_BOX_START = re.compile(r"\{\{" + _BOX_NAME)
_BOX_TOKEN = re.compile(rf"\{{\{{(?:{_BOX_NAME})?|\}}\}}|\|\s*+([\w -]++)\s*+=|\[\[([^\[\]{{}}<>|\n]++)")
_NOT_A_RELATION = re.compile("caption|image|alt$|note|map|logo|signature|ref|flag|symbol|blank|type$|label$|timezone")
_NESTING = re.compile(r"\{\{|\}\}|^[ :]*+\{\||^ *+\|\}(?!\})|\[\[|\]\]", re.M)
_MEDIA = re.compile(r"\s*+(?:file|image|category)\s*+:", re.I)
_ASIDE = re.compile(r" ?\([^()]*+\)")
_SENTENCE_END = re.compile(r"(?<=[\w)\"”])[.!?][\"”]?(?= [A-Z\"“]|$)")
_ABBREVIATION = re.compile(r"(?:\b[A-Z]|\b(?:St|Mt|Ft|Dr|Mrs?|Ms|Jr|Sr|Lt|Gen|Col|Rev|Hon|No|Co|Inc|Ltd|Bros|vs?))$")
_LONGEST_LEAD = 50_000
_LONGEST_DESCRIPTION = 300
_LONGEST_FIELD = 2_000


class Infobox(NamedTuple):
    names: list[str]
    relations: list[tuple[str, str]]
    # The wikitext of each field that is filled in, under its name in lower case.
    fields: dict[str, str]


def visible(text: str) -> str:
    """The text without comments and the tags whose content is not wikitext."""
    pieces, position = [], 0
    unclosed: set[str] = set()
    while start := _HIDDEN_START.search(text, position):
        pieces.append(text[position : start.start()])
        position = start.end()
        if start[1] is None:
            end = text.find("-->", position)
            position = len(text) if end < 0 else end + 3
        elif (tag := start[1].lower()) not in unclosed:
            if closing := re.compile(rf"</{tag}\s*>", re.I).search(text, position):
                position = closing.end()
            else:
                unclosed.add(tag)
    return "".join([*pieces, text[position:]])


def links(text: str) -> list[tuple[str, str, str]]:
    """Each link's target, label ("" if it has none) and trailing letters, as in [[bus]]es."""
    return _LINK.findall(text)


def unlinked(text: str, by_target: bool = False) -> str:
    """The text with each link as it is shown, or as the title that it links."""
    return _LINK.sub(lambda link: link[1] if by_target else (link[2] or link[1]) + link[3], text)


def plain(text: str) -> str:
    """A label as a reader sees it."""
    if "<" in text:
        text = _TAG.sub("", _LINE_BREAK.sub(" ", text))
    if "''" in text:
        text = _EMPHASIS.sub("", text)
    if "&" in text:
        text = html.unescape(text)
    return " ".join(text.split())


def redirect_target(text: str) -> str | None:
    return found[1] if (found := _REDIRECT.match(text)) else None


def is_name_index(text: str) -> bool:
    """Whether this is a disambiguation page, or a list of the people or things that share a name."""
    margins = text if len(text) < 2 * _INDEX_MARGIN else text[:_INDEX_MARGIN] + text[-_INDEX_MARGIN:]
    # {{Italic disambiguation}} only styles an article's title.
    return any("italic" not in found[0].lower() for found in _NAME_INDEX.finditer(margins))


def index_entries(text: str) -> list[str]:
    """The link that opens each bullet. Later ones only describe it, as in `"Help", a song by [[The Beatles]]`."""
    return _ENTRY.findall(_SEE_ALSO.split(text, maxsplit=1)[0])


def without_references(text: str) -> str:
    return _REFERENCE.sub("", text)


def lead_section(text: str) -> str:
    return without_references(text[:_LONGEST_LEAD].partition("\n==")[0])


def short_description(lead: str) -> str:
    description = plain(found[1]) if (found := _SHORT_DESCRIPTION.search(lead)) else ""
    return "" if description.lower() == "none" else description[:_LONGEST_DESCRIPTION]


def infobox(lead: str) -> Infobox:
    """The names of the first infobox and of those inside it, their fields, and the links as (field, target)."""
    box = Infobox([], [], {})
    start = _BOX_START.search(lead)
    open_boxes: list[bool] = []
    field, value_start = "", 0
    for token in _BOX_TOKEN.finditer(lead, start.start() if start else len(lead)):
        name, key, target = token.groups()
        if value_start and open_boxes[-1] and (key or token[0] == "}}"):
            if value := lead[value_start : token.start()].strip("| \t\n"):
                box.fields.setdefault(field, value[:_LONGEST_FIELD])
            value_start = 0
        if key:
            if open_boxes[-1]:
                field, value_start = key.strip().lower().replace(" ", "_"), token.end()
        elif target:
            relation = field.rstrip("0123456789_")
            if relation and not _NOT_A_RELATION.search(relation):
                box.relations.append((relation, target))
        elif token[0] != "}}":
            open_boxes.append(name is not None)
            if name:
                box.names.append(name.strip())
        else:
            open_boxes.pop()
            if not open_boxes:
                break
    return box


def first_sentence(lead: str) -> str:
    """Without its brackets, which hold little but the remains of pronunciation and date templates."""
    for line in "".join(prose(lead)).splitlines():
        if line.lstrip().startswith((":", "*", "#", ";", "|", "!", "__")):
            continue
        line = plain(unlinked(line[:2000]))
        line = _ASIDE.sub("", _ASIDE.sub("", line)).replace(" ,", ",")
        if line.count(" ") >= 3:
            for end in _SENTENCE_END.finditer(line):
                if not _ABBREVIATION.search(line, max(0, end.start() - 5), end.start()):
                    return line[: end.end()][:_LONGEST_DESCRIPTION]
            return line[:_LONGEST_DESCRIPTION]
    return ""


def prose(lead: str) -> Iterator[str]:
    """The text outside templates, tables and images."""
    braces = brackets = position = 0
    for token in _NESTING.finditer(lead):
        mark, outside = token[0][-2:], not braces and not brackets
        if mark in ("{{", "{|"):
            braces += 1
        elif mark in ("}}", "|}"):
            braces = max(0, braces - 1)
        elif braces:
            continue
        elif mark == "[[" and (brackets or _MEDIA.match(lead, token.end())):
            brackets += 1
        elif mark == "]]" and brackets:
            brackets -= 1
        else:
            continue
        if outside:
            yield lead[position : token.start()]
        position = token.end()
    if not braces and not brackets:
        yield lead[position:]
