"""`POST /link`. Linking runs in other threads or processes, so that the page stays live during a long document."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import msgspec
from aiohttp import web

from vinculum.documents import check_document, decode_document
from vinculum.errors import DocumentError
from vinculum.linker import Linker
from vinculum.records import Document, Event
from vinculum.streaming import Cluster
from vinculum.web.batching import Batcher
from vinculum.web.guards import Refusal, json_response

# Room for a document at every limit, even with each character written as a JSON escape.
MAX_BODY_BYTES = 8_000_000
MAX_WAITING = 64
# Longer documents have their own queue, which takes turns with the other: a headline never waits for a whole batch.
LONG_CHARACTERS = 20_000


class LinkEndpoint:
    """`linker` must explain. A busy server links in `jobs` processes, which follow the updates of `cluster`."""

    def __init__(self, linker: Linker, cluster: Cluster | None, jobs: int) -> None:
        self._linker = linker
        self._short = ThreadPoolExecutor(1, "link-short")
        self._long = ThreadPoolExecutor(1, "link-long")
        self._batcher = Batcher(linker, self._short, cluster, jobs)
        self._waiting = 0

    async def close(self, _: web.Application) -> None:
        self._batcher.close()

    async def post(self, request: web.Request) -> web.Response:
        explain, document = _wants_explanation(request), await _read_document(request)
        if explain:
            return json_response(await self.link(document))
        # In a batch, it would be named by its place.
        document.id = 0 if document.id is None else document.id
        with self._admitted(document):
            if len(document.text) <= LONG_CHARACTERS:
                return web.Response(body=await self._batcher.event_json(document), content_type="application/json")
            loop = asyncio.get_running_loop()
            return json_response(await loop.run_in_executor(self._long, self._link_plainly, document))

    async def link(self, document: Document) -> Event:
        """With each mention's candidates."""
        with self._admitted(document):
            queue = self._long if len(document.text) > LONG_CHARACTERS else self._short
            return await asyncio.get_running_loop().run_in_executor(queue, self._linker.link, document)

    def _link_plainly(self, document: Document) -> Event:
        return self._linker.link(document, candidates=False)

    @contextmanager
    def _admitted(self, document: Document) -> Iterator[None]:
        # Checked before it queues, so that a refusal never waits behind other work.
        check_document(document)
        if self._waiting >= MAX_WAITING:
            raise Refusal(503, f"{MAX_WAITING} documents are waiting already; try again shortly")
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1


def _wants_explanation(request: web.Request) -> bool:
    try:
        return msgspec.convert(request.query.get("explain", "false") or "true", bool, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(400, "explain must be true or false") from error


async def _read_document(request: web.Request) -> Document:
    if request.content_type not in ("application/json", "text/plain"):
        raise Refusal(415, "the Content-Type must be application/json or text/plain")
    if (request.charset or "utf-8").lower() not in ("utf-8", "utf8", "us-ascii"):
        raise Refusal(415, "the charset must be UTF-8")
    too_large = Refusal(413, f"the body is over the limit of {MAX_BODY_BYTES:,} bytes")
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        text = (await request.read()).decode("utf-8-sig")
    except web.HTTPRequestEntityTooLarge as error:
        raise too_large from error
    except web.RequestPayloadError as error:
        raise DocumentError("the body is cut short, or not in its Content-Encoding") from error
    except UnicodeDecodeError as error:
        raise DocumentError(f"the body is not UTF-8 at byte {error.start:,}") from error
    return Document(text) if request.content_type == "text/plain" else decode_document(text)
