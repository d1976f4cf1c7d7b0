"""The routes, and the server that runs them."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from ipaddress import ip_address
from pathlib import PurePath
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from yarl import URL

from vinculum.archive import Archive
from vinculum.errors import VinculumError
from vinculum.linker import Linker
from vinculum.release import RELEASE
from vinculum.streaming import Cluster
from vinculum.web.archive_api import ArchiveApi
from vinculum.web.guards import add_security_headers, check_caller, errors_as_json, json_response
from vinculum.web.linking import MAX_BODY_BYTES, LinkEndpoint
from vinculum.web.openapi import Health, describe_api
from vinculum.web.page_api import PageApi
from vinculum.web.watcher import Watcher

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_SHUTDOWN_SECONDS = 3

log = logging.getLogger(__name__)


def make_app(
    linker: Linker,
    archive: Archive,
    cluster: Cluster | None,
    allowed_hosts: Iterable[str] = (),
    feeds: int = 0,
    jobs: int = 1,
) -> web.Application:
    """`linker` must explain. The page shows `archive`, whoever writes to it, and the state of `cluster`.

    `feeds` is how many this process polls itself, and `jobs` how many processes may link.
    """
    watcher, linking = Watcher(cluster, archive, linker, feeds), LinkEndpoint(linker, cluster, jobs)

    async def watching(_: web.Application) -> AsyncIterator[None]:
        stop = threading.Event()
        threading.Thread(target=watcher.run, args=[stop], name="watcher", daemon=True).start()
        yield
        stop.set()

    async def health(_: web.Request) -> web.Response:
        return json_response(Health("ok", RELEASE, linker.knowledge.snapshot.manifest.id, watcher.pipeline))

    async def openapi(_: web.Request) -> web.Response:
        return json_response(describe_api())

    app = web.Application(
        client_max_size=MAX_BODY_BYTES,
        middlewares=[errors_as_json, check_caller(allowed_hosts)],
        # Drops the queued document of a caller that has hung up.
        handler_args={"handler_cancellation": True},
    )
    app.on_response_prepare.append(add_security_headers)
    app.cleanup_ctx.append(watching)
    app.on_cleanup.append(linking.close)
    app.router.add_post("/link", linking.post)
    app.router.add_routes(ArchiveApi(archive).routes())
    app.router.add_routes(PageApi(archive, linker, linking, watcher).routes())
    app.router.add_get("/health", health)
    app.router.add_get("/openapi.json", openapi)
    for file in files("vinculum.web.static").iterdir():
        if media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix):
            path = "/" if file.name == "index.html" else f"/static/{file.name}"
            app.router.add_get(path, _fixed(file.read_bytes(), media_type))
    return app


async def serve(app: web.Application, host: str, port: int) -> None:
    """Run until interrupted or terminated."""
    stopping = asyncio.Event()
    with suppress(NotImplementedError):  # Windows
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with serving(app, host, port):
        await stopping.wait()


@asynccontextmanager
async def serving(app: web.Application, host: str, port: int) -> AsyncIterator[None]:
    runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=_SHUTDOWN_SECONDS)
    log.addFilter(_is_our_fault)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            raise VinculumError(f"cannot listen on {host}:{port}: {cause}; see --host and --port") from error
        _announce(runner.addresses)
        yield
    finally:
        await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request has had its 400, and needs no traceback in the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))


def _announce(addresses: list[Any]) -> None:
    host, port = addresses[0][:2]
    shown = "localhost" if ip_address(host).is_unspecified else host
    print(f"The live page is at {URL.build(scheme='http', host=shown, port=port, path='/')}", flush=True)
    if not all(ip_address(address[0]).is_loopback for address in addresses):
        log.warning("listening on %s with no login: whoever can reach it can read the stories", host)


def _fixed(body: bytes, media_type: str) -> Handler:
    async def get(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=media_type, charset="utf-8")

    return get
