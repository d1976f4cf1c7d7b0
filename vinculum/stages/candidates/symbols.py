"""Look up stock symbols."""

import re

from msgspec.structs import replace

from vinculum.kb.knowledge import Knowledge
from vinculum.records import Mention, Name
from vinculum.stages.candidates.variants import look_up
from vinculum.tickers import is_exchange, readings

_EXCHANGE = re.compile(r"(?:NYSE )?[A-Za-z]+(?= ?: ?\Z)")
_EXCHANGE_REACH = 20
# In place of an exchange, for the mention that is the exchange's own name. "ASX" is a symbol too.
_ITSELF = ":"
# Shorter ones are more often the initials of something else.
_BARE_SYMBOL = re.compile(r"[A-Z]{4,5}")
_MARKET_TALK = re.compile(
    r"\b(?:stocks?|shares|earnings|investors?|analysts?|traders?|dividends?|tickers?|premarket|market cap)\b", re.I
)
_TALK_REACH = 150


def exchange_before(text: str, mention: Mention) -> str:
    """For a mention in the role of a ticker: "LSE" in "(LSE: BA)", or "" if none is named."""
    if text.startswith((":", " :"), mention.end) and is_exchange(text[mention.start : mention.end]):
        return _ITSELF
    found = _EXCHANGE.search(text, max(mention.start - _EXCHANGE_REACH, 0), mention.start)
    return found[0] if found and is_exchange(found[0]) else ""


def look_up_ticker(knowledge: Knowledge, text: str, exchange: str) -> Name:
    """The user's tickers come first, then the knowledge base's, and then the companies that have this as a name."""
    if found := knowledge.own_ticker(text) or (None if exchange == _ITSELF else _listed(knowledge, text, exchange)):
        return found
    name = look_up(knowledge, text, "ORG")
    return replace(name, candidates=[each for each in name.candidates if _may_be_listed(each.types)])


def look_up_bare_symbol(knowledge: Knowledge, symbol: str, text: str, mention: Mention) -> Name | None:
    """For a name that means nothing else, as in "NVDA shares fell". Away from markets it may be a radio station."""
    if mention.label != "ORG" or not _BARE_SYMBOL.fullmatch(symbol):
        return None
    is_in_markets = _MARKET_TALK.search(text, max(mention.start - _TALK_REACH, 0), mention.end + _TALK_REACH)
    return _listed(knowledge, symbol, "") if is_in_markets else None


def _listed(knowledge: Knowledge, text: str, exchange: str) -> Name | None:
    for ticker in readings(text, exchange):
        if (name := knowledge.listed_as(ticker)).candidates:
            return replace(name, text=text)
    return None


def _may_be_listed(types: str) -> bool:
    return "/organization/company" in types or "/finance" in types
