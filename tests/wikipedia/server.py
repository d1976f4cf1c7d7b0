"""Wikimedia's stream and API on loopback, with their documented limits and faults."""

import gzip
import json
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.wikipedia.wiki import COMMENT, DAY, EDITOR, Page, event, iso, namespace_of

CONTACT = "tests@example.org"
# Far lower than Wikimedia's, so that every test meets continuation.
TEXTS_AN_ANSWER, ROWS_AN_ANSWER, LINKS_AN_ANSWER = 2, 3, 20
_DECOY = Page(1, "Decoy", "A page that no follower should read.", 1, 0)


class Wikimedia(ThreadingHTTPServer):
    def __init__(self, wiki):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.wiki, self.closing = wiki, threading.Event()
        self.api, self.stream = (f"http://127.0.0.1:{self.server_port}{path}" for path in ("/w/api.php", "/stream"))
        self.variables = {
            "VINCULUM_CONTACT": CONTACT,
            "VINCULUM_WIKIPEDIA_API": self.api,
            "VINCULUM_WIKIPEDIA_STREAM": self.stream,
        }
        # The parameters of each request to the API, and the `since` of each connection to the stream.
        self.requests, self.connections = [], []
        # What the next requests to the API get: "429", "maxlag", a status, or bytes. `refuses` is the stream's status.
        self.faults, self.retry_after, self.refuses = [], 0, None
        # The pages as a lagging replica has them.
        self.replica = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def titles_read(self):
        return [title for asked in self.requests for title in asked.get("titles", "").split("|") if title]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        self._answer_api(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))

    def do_GET(self):
        address = urlsplit(self.path)
        if CONTACT not in self.headers.get("User-Agent", ""):
            self._send(403, b"Please set a user-agent")
        elif len(self.path) > 8000:
            self._send(414, b"")
        elif address.path == "/stream":
            self._stream(int(dict(parse_qsl(address.query))["since"]) / 1000)
        elif address.path == "/w/api.php":
            self._answer_api(dict(parse_qsl(address.query)))
        else:
            self._send(404, b"")

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, since):
        """It sends what it has, out of order and among decoys, and is then cut inside a frame."""
        server, now = self.server, self.server.wiki.now()
        server.connections.append(since)
        if server.refuses:
            self._send(server.refuses, b"")
            return
        # A start that is too old is silently taken for now.
        events = [each for at, each in list(server.wiki.events) if at >= since > now - 7 * DAY]
        for place in range(1, len(events), 2):
            events[place - 1], events[place] = events[place], events[place - 1]
        first = since if since > now - 7 * DAY else now
        events = [
            event("edit", _DECOY, first, wiki="dewiki"),
            event("create", _DECOY, now, domain="canary"),
            *events,
            event("create", _DECOY, now, wiki="dewiki", domain="de.wikipedia.org"),
        ]
        frames = [f"event: message\nid: [{{}}]\ndata: {json.dumps(each, ensure_ascii=False)}\n\n" for each in events]
        unfinished = f"event: message\ndata: {json.dumps(event('create', _DECOY, now))}\n"
        body = "".join([":ok\n\n", *frames, unfinished]).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream; charset=utf-8")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for start in range(0, len(body), 97):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk := body[start : start + 97]), chunk))
        self.wfile.write(b"ff\r\n")
        self.close_connection = True

    def _answer_api(self, asked):
        server = self.server
        server.requests.append(asked)
        fault = server.faults.pop(0) if server.faults else None
        if fault == "maxlag":
            lagged = {"error": {"code": "maxlag", "info": "Waiting for a replica: 6 seconds lagged", "lag": 6}}
            self._send(200, json.dumps(lagged).encode(), Retry_After=server.retry_after)
        elif isinstance(fault, int):
            self._send(fault, b"<html>No</html>", Retry_After=server.retry_after)
        elif fault:
            self._send(200, fault)
        else:
            assert asked.items() >= {"action": "query", "format": "json", "formatversion": "2", "maxlag": "5"}.items()
            assert "gzip" in self.headers["Accept-Encoding"]
            pages = dict(server.wiki.pages) if server.replica is None else server.replica
            answer = _listed(server.wiki, asked) if "list" in asked else _pages(pages, asked)
            self._send(200, gzip.compress(json.dumps(answer).encode()), Content_Encoding="gzip")


def _listed(wiki, asked):
    kind = asked["list"]
    prefix = {"logevents": "le", "recentchanges": "rc"}[kind]
    option = {name.removeprefix(prefix): value for name, value in asked.items()}
    start, end = (datetime.fromisoformat(option[name]).timestamp() for name in ("start", "end"))
    if option.get("dir") != "newer":
        start, end = end, start
    entries = wiki.logs if prefix == "le" else [each for each in wiki.recent if each["at"] > wiki.now() - 30 * DAY]
    fields = {
        "title": ["ns", "title"],
        "ids": ["logpage"],
        "details": ["params"],
        "user": ["user"],
        "comment": ["comment"],
    }
    shown = [name for prop in option.get("prop", "|".join(fields)).split("|") for name in fields.get(prop, [prop])]
    rows = [
        {name: (each | {"timestamp": iso(each["at"]), "user": EDITOR, "comment": COMMENT})[name] for name in shown}
        for each in list(entries)
        if start <= int(each["at"]) <= end
        and each["type"] == option["type"]
        and option.get("namespace", str(each["ns"])) == str(each["ns"])
        and option.get("tag", each.get("tag")) == each.get("tag")
    ]
    first = int(asked.get(f"{prefix}continue", 0))
    more = {f"{prefix}continue": str(first + ROWS_AN_ANSWER), "continue": "-||"}
    return _answer({kind: rows[first : first + ROWS_AN_ANSWER]}, more if rows[first + ROWS_AN_ANSWER :] else None)


def _answer(query, continuation):
    return {"query": query} | ({"continue": continuation} if continuation else {"batchcomplete": True})


def _pages(pages, asked):
    wanted = (asked.get("titles") or asked["pageids"]).split("|")
    if len(wanted) > 50:
        return {"error": {"code": "toomanyvalues", "info": "Too many values supplied. The limit is 50."}}
    if "pageids" in asked:
        by_id = {str(page.id): page for page in pages.values()}
        found, missing = (
            [by_id[n] for n in wanted if n in by_id],
            [{"pageid": int(n)} for n in wanted if n not in by_id],
        )
    else:
        found = [pages[title] for title in wanted if title in pages]
        missing = [{"ns": namespace_of(title), "title": title} for title in wanted if title not in pages]
    found.sort(key=lambda page: page.id)
    rows = [{"pageid": page.id, "ns": namespace_of(page.title), "title": page.title} for page in found]
    more = _add_links(rows, pages) if asked["prop"] == "linkshere" else _add_texts(rows, found, asked)
    return _answer({"pages": [each | {"missing": True} for each in missing] + rows}, more)


def _add_texts(rows, found, asked):
    """Every part of an answer lists every page. The first has their properties, and each has a few texts."""
    first = int(asked.get("rvcontinue", 0))
    for place, (row, page) in enumerate(zip(rows, found, strict=True)):
        if page.props and "pageprops" not in asked.get("continue", ""):
            row["pageprops"] = page.props
        if first <= place < first + TEXTS_AN_ANSWER:
            slot = {"texthidden": True} if page.text is None else {"contentmodel": "wikitext", "content": page.text}
            row["revisions"] = [{"revid": page.revision, "timestamp": iso(page.edited), "slots": {"main": slot}}]
    return (
        {"rvcontinue": str(first + TEXTS_AN_ANSWER), "continue": "||pageprops"}
        if rows[first + TEXTS_AN_ANSWER :]
        else None
    )


def _add_links(rows, pages):
    articles = [page for page in pages.values() if not namespace_of(page.title) and not page.target]
    links = [(row, page) for row in rows for page in articles if f"[[{row['title']}]]" in (page.text or "")]
    for row, page in links[:LINKS_AN_ANSWER]:
        row.setdefault("linkshere", []).append({"ns": 0, "title": page.title})
    return {"lhcontinue": "next", "continue": "||"} if links[LINKS_AN_ANSWER:] else None
