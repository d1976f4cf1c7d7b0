"""The spelling of names: what counts as the same name."""

import re
import unicodedata
from functools import lru_cache

from vinculum.digests import short_digest

LEGAL_FORMS = (
    *("Inc", "Corp", "Co", "Ltd", "Limited", "plc", "PLC", "LLC", "LLP", "LP"),
    *("AG", "SE", "SA", "S.A", "N.A", "N.V", "S.p.A"),
)
# Words that end a company's full name, and that news leaves out.
_TRADING_WORDS = (
    *("Corporation", "Company", "Group", "Holding", "Holdings", "International", "Technologies", "Systems"),
    *("Motor", "Motors", "Industries", "Communications", "Entertainment", "Airlines", "& Co"),
)
COMPANY_ENDING = re.compile(rf"(,? ({'|'.join(map(re.escape, LEGAL_FORMS + _TRADING_WORDS))})\.?)+$")
# The small words inside people's names.
PARTICLES = frozenset(
    ["al", "bin", "da", "das", "de", "del", "della", "den", "der", "di", "dos", "du", "el", "la", "le", "van", "von"]
)
ROMAN_OR_JUNIOR = re.compile(r"(?i)[js]r\.?|i{2,3}|iv")

_DROPPED = re.compile("[.'’‘`´ʻʼ\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_WORD = re.compile(r"[^\W_]+[+#]*|&")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_TYPOGRAPHY = str.maketrans("’‘´`“”–—‐‑", "''''\"\"----", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")


def fold(name: str) -> str:
    """A name without its case, accents and punctuation. Snapshots are keyed by this: a change is a new format."""
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name.replace("´", "")).casefold().translate(_UNDECOMPOSED)
    elif name.replace(" ", "").isalnum():
        return " ".join(name.lower().split())
    return " ".join(_WORD.findall(_DROPPED.sub("", name.lower()))).replace("&", "and")


@lru_cache(4_096)
def id_of_unknown(full_name: str, label: str) -> str:
    """Archives store these, so the recipe must never change."""
    return f"unknown:{short_digest([fold(full_name), label])}"


def tidy(name: str) -> str:
    """A name as it is spelled, with plain spaces, quotes and dashes, and composed accents."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name).translate(_TYPOGRAPHY)
    return " ".join(name.split())


def split_title(title: str) -> tuple[str, str]:
    """A title's name and its qualifier, which may be empty: "Mercury" and "planet" for "Mercury (planet)"."""
    name, _, qualifier = title.rpartition(" (")
    return (name, qualifier[:-1]) if name and title.endswith(")") else (title, "")


def base_name(title: str) -> str:
    return split_title(title)[0]


def initials(name: str) -> str:
    """The capitals that start a name's words: "FBI" for "Federal Bureau of Investigation"."""
    return "".join(word[0] for word in name.replace("-", " ").split() if word[0].isupper())
