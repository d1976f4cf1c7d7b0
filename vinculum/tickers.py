"""Stock symbols, in one spelling: "AAPL" and "BRK-B" in the United States, and elsewhere with a suffix, as "BP.L"."""

import re

from vinculum.names import fold

# Each suffix, and the names that news, Wikipedia's templates and its titles give the exchanges that it stands for.
_EXCHANGES = {
    "": "NYSE|New York Stock Exchange|NYSE American|NYSE MKT|NYSE Amex|NYSE Arca|AMEX|American Stock Exchange|Nasdaq"
    "|NasdaqGS|NasdaqGM|NasdaqCM|Nasdaq Stock Market|OTC|OTCQX|OTCQB|OTCBB|OTC Pink|OTCMKTS|OTC Markets Group",
    ".L": "LSE|LON|London Stock Exchange|AIM|Alternative Investment Market",
    ".T": "TYO|Tokyo Stock Exchange",
    ".DE": "FWB|ETR|Xetra|Frankfurt Stock Exchange",
    ".PA": "EPA|Euronext Paris|XPAR",
    ".AS": "Euronext Amsterdam|XAMS",
    ".BR": "Euronext Brussels|XBRU",
    ".LS": "Euronext Lisbon|XLIS",
    ".IR": "Euronext Dublin|Irish Stock Exchange|XMSM",
    ".OL": "OSE|Oslo Stock Exchange|XOSL",
    ".MI": "BIT|Borsa Italiana|MTAA",
    ".MC": "BMAD|BME|Bolsa de Madrid|Madrid Stock Exchange",
    ".SW": "SIX|SWX|SIX Swiss Exchange",
    ".VI": "WBAG|Wiener Börse|Vienna Stock Exchange",
    ".ST": "Nasdaq Stockholm|Stockholm Stock Exchange",
    ".CO": "Nasdaq Copenhagen|Copenhagen Stock Exchange",
    ".HE": "Nasdaq Helsinki|Helsinki Stock Exchange",
    ".WA": "WSE|Warsaw Stock Exchange",
    ".IS": "BIST|Borsa Istanbul",
    ".ME": "MCX|MOEX|Moscow Exchange",
    ".TA": "TASE|Tel Aviv Stock Exchange",
    ".SR": "Tadawul|Saudi Exchange|Saudi Stock Exchange",
    ".JO": "JSE|JSE Limited|Johannesburg Stock Exchange",
    ".TO": "TSX|Toronto Stock Exchange",
    ".V": "TSXV|TSX-V|TSX Venture Exchange",
    ".MX": "BMV|Mexican Stock Exchange",
    ".SA": "B3|BM&F Bovespa|B3 (stock exchange)",
    ".AX": "ASX|Australian Securities Exchange",
    ".NZ": "NZX|New Zealand Exchange",
    ".HK": "SEHK|HKEX|Hong Kong Stock Exchange",
    ".SS": "SSE|Shanghai Stock Exchange",
    ".SZ": "SZSE|Shenzhen Stock Exchange",
    ".TW": "TWSE|Taiwan Stock Exchange",
    ".KS": "KRX|Korea Exchange",
    ".SI": "SGX|Singapore Exchange",
    ".KL": "MYX|Bursa Malaysia",
    ".JK": "IDX|Indonesia Stock Exchange",
    ".BK": "SET|Stock Exchange of Thailand",
    ".NS": "NSE|National Stock Exchange of India",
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
