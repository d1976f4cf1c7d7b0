"""Stock symbols, in one spelling: "AAPL" and "BRK-B" in the United States, and elsewhere with a suffix, as "BP.L"."""

import re

from vinculum.names import fold

# Each suffix, with its exchanges' Wikidata ids and the names that news and Wikipedia's templates give them.
_EXCHANGES = {
    "": "Q13677|Q82059|NYSE|New York Stock Exchange|NYSE American|NYSE MKT|NYSE Amex|NYSE Arca|AMEX|Nasdaq"
    "|American Stock Exchange|NasdaqGS|NasdaqGM|NasdaqCM|Nasdaq Stock Market"
    "|OTC|OTCQX|OTCQB|OTCBB|OTC Pink|OTCMKTS|OTC Markets Group",
    ".L": "Q171240|LSE|LON|London Stock Exchange|AIM|Alternative Investment Market",
    ".T": "Q217475|TYO|Tokyo Stock Exchange",
    ".DE": "Q151139|Q819468|FWB|ETR|Xetra|Frankfurt Stock Exchange",
    ".PA": "Q2385849|EPA|Euronext Paris|EuronextParis|XPAR",
    ".AS": "Q478720|Euronext Amsterdam|EuronextAmsterdam|XAMS",
    ".BR": "Q1146518|Euronext Brussels|EuronextBrussels|XBRU",
    ".LS": "Q2415561|Euronext Lisbon|XLIS",
    ".IR": "Q144458|Euronext Dublin|Irish Stock Exchange|XMSM",
    ".OL": "Q909158|OSE|Oslo Stock Exchange|XOSL",
    ".MI": "Q936563|BIT|Borsa Italiana|MTAA",
    ".MC": "Q617426|BMAD|BME|Bolsa de Madrid|Madrid Stock Exchange",
    ".SW": "Q661834|SIX|SWX|SIX Swiss Exchange",
    ".VI": "WBAG|Wiener Börse|Vienna Stock Exchange",
    ".ST": "Q1019992|Nasdaq Stockholm|Stockholm Stock Exchange",
    ".CO": "Q1019983|Nasdaq Copenhagen|Copenhagen Stock Exchange",
    ".HE": "Q581755|Nasdaq Helsinki|Helsinki Stock Exchange",
    ".WA": "Q59551|WSE|Warsaw Stock Exchange",
    ".IS": "Q1407995|BIST|Borsa Istanbul",
    ".ME": "Q2632892|MCX|MOEX|Moscow Exchange",
    ".TA": "Q1507974|TASE|Tel Aviv Stock Exchange",
    ".SR": "Tadawul|Saudi Exchange|Saudi Stock Exchange",
    ".JO": "Q627514|JSE|JSE Limited|Johannesburg Stock Exchange",
    ".TO": "Q818723|TSX|Toronto Stock Exchange",
    ".V": "TSXV|TSX-V|TSX Venture Exchange",
    ".MX": "Q891559|BMV|Mexican Stock Exchange",
    ".SA": "Q796297|B3|Bovespa|BM&F Bovespa|B3 (stock exchange)",
    ".AX": "Q732670|ASX|Australian Securities Exchange",
    ".NZ": "Q627019|NZX|New Zealand Exchange",
    ".HK": "Q496672|SEHK|HKEX|Hong Kong Stock Exchange",
    ".SS": "Q739514|SSE|Shanghai Stock Exchange",
    ".SZ": "SZSE|Shenzhen Stock Exchange",
    ".TW": "Q548621|TWSE|Taiwan Stock Exchange",
    ".KS": "Q495372|KRX|Korea Exchange",
    ".SI": "Q1515558|SGX|Singapore Exchange",
    ".KL": "Q43335|MYX|Bursa Malaysia",
    ".JK": "Q1661737|IDX|Indonesia Stock Exchange",
    ".BK": "Q1330208|SET|Stock Exchange of Thailand",
    ".NS": "Q638740|NSE|National Stock Exchange of India",
    ".BO": "BSE|Bombay Stock Exchange",
}
_SUFFIXES = {fold(name): suffix for suffix, names in _EXCHANGES.items() for name in names.split("|")}
# Where Reuters' ending is not the suffix.
_REUTERS = dict.fromkeys(["O", "OQ", "N", "A", "K", "P", "PK"], "")
_REUTERS |= {"S": ".SW", "VX": ".SW", "I": ".IR", "J": ".JO", "F": ".DE"}
_SYMBOL = re.compile(r"[A-Z0-9][A-Z0-9&]{0,11}(?:-[A-Z0-9]{1,4})?")
_BEFORE_CLASS = re.compile(r"[. /]|(?<=[A-Z])(?=[a-z]$)")
TICKER = re.compile(rf"{_SYMBOL.pattern}(?:\.[A-Z]{{1,2}})?")


def is_exchange(name: str) -> bool:
    return fold(name) in _SUFFIXES


def listing(exchange: str, symbol: str) -> str | None:
    """The ticker of a symbol on an exchange, or None if the exchange is unknown or that is no symbol."""
    suffix = _SUFFIXES.get(fold(exchange))
    return None if suffix is None else _spelled(symbol, suffix)


def _spelled(symbol: str, suffix: str) -> str | None:
    symbol = _BEFORE_CLASS.sub("-", symbol.strip(" .")).upper()
    if suffix == ".HK" and symbol.isdigit():
        symbol = symbol.lstrip("0").zfill(4)
    return symbol + suffix if _SYMBOL.fullmatch(symbol) else None


def readings(text: str, exchange: str = "") -> list[str]:
    """The tickers that a symbol in news may be: "BRK.A" is a class of shares, and "IMO.A" a listing in New York."""
    symbol, _, ending = text.rpartition(".")
    found = [listing(exchange or "NYSE", text)]
    if symbol:
        found.append(_spelled(symbol, _REUTERS.get(ending, f".{ending}")))
    return [ticker for ticker in found if ticker]
