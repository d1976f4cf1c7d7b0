"""The values in a snapshot. A field may be added at the end, with a default. Any other change needs a new format."""

from msgspec import Struct

from vinculum.records import Facts

FORMAT = 1

ENTITY_PREFIX = b"e:"
NAME_PREFIX = b"n:"
OUTLINE_PREFIX = b"o:"
REFERENCE_PREFIX = b"r:"
# These hold results of `priors.weigh`. Raise the number when that changes, so that older results are passed over.
WEIGHED_PREFIX = b"w1:"
# A name whose entries are shorter than this is as quickly weighed as read again.
LEAST_WEIGHED_BYTES = 250
# All the spellings that no anchor has are weighed alike, and are stored as this one.
UNLISTED_SPELLING = ""
# Tickers are stored as names, after this. No folded name has it, so "CAT" is never taken for "cat".
TICKER_PREFIX = "$"
# A symbol has one meaning on its exchange, so it counts as a name with this many anchors.
TICKER_ANCHORS = 100

# Stands in for the types of a concept that is not a name, such as "Bankruptcy".
COMMON = "common"
# An entity keeps this many in-links at most, so that a hub costs no more than any well-known entity.
IN_LINK_SAMPLE = 512
MAX_ENTRIES = 30
# A row of EntityEntry.hub_overlaps, as a numpy dtype.
SHARED_WITH_HUB = [("hub", "<u2"), ("pages", "<u2")]


class Basis:
    """Why a name may mean an entity, as bits. Plain integers, because enum flags are slow."""

    ANCHOR = 1 << 0
    WEB = 1 << 1
    TITLE = 1 << 2
    REDIRECT = 1 << 3
    LABEL = 1 << 4
    # The title without its qualifier: "Burbank" for "Burbank, California".
    BASE = 1 << 5
    SHORT = 1 << 6
    SURNAME = 1 << 7
    ACRONYM = 1 << 8
    # The place that stands for a team, an airport or a university.
    PLACE = 1 << 9
    NICKNAME = 1 << 10
    DEMONYM = 1 << 11
    # Listed as a name that usually means this entity.
    LISTED = 1 << 12
    OWN = 1 << 13
    PINNED = 1 << 14
    # Found under a shortened or altered form of the name.
    VARIANT = 1 << 15
    # Found under a name that differs by a letter or two.
    MISSPELT = 1 << 16
    # Found under a name that sounds alike, and differs by more.
    ALIKE = 1 << 17
    # Found under a name with more words, or with fewer.
    LONGER = 1 << 18
    SHORTER = 1 << 19
    # The one in a country or state that the story names.
    LOCAL = 1 << 20


ITS_OWN_NAME = Basis.TITLE | Basis.BASE | Basis.SHORT | Basis.REDIRECT | Basis.LABEL | Basis.LISTED
GUESSED = Basis.VARIANT | Basis.MISSPELT | Basis.ALIKE | Basis.LONGER | Basis.SHORTER


class NameEntry(Struct, array_like=True, gc=False):
    """One entity under a folded name."""

    key: str
    types: str
    fame: float
    sources: int
    # (spelling, anchor count, probability on the web)
    spellings: list[tuple[str, int, float]]


class OutlineEntry(Struct, array_like=True, omit_defaults=True, gc=False):
    """One wording with an outline, and the folded name that it stands for, if that is another."""

    wording: str
    name: str = ""


class EntityEntry(Struct, array_like=True, omit_defaults=True, gc=False):
    """An entity, under its title."""

    qid: str | None
    description: str
    types: str
    in_degree: int
    # The smallest 32-bit hashes of the pages that link here, sorted: the same sample of pages for every entity.
    in_links: bytes
    # The objects of its triples.
    related: list[str]
    # How many linking pages it shares with the hubs that are closest to it.
    hub_overlaps: bytes = b""
    # Its description is left empty.
    facts: Facts | None = None
    # Its own number as a hub, or 0.
    hub: int = 0
