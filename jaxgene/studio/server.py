"""Listening, on this machine only."""

import contextlib
import os
import secrets
import socket
import threading
import webbrowser

import uvicorn
from starlette.types import ASGIApp

from jaxgene.core.errors import JaxgeneError, one_line, whole_number
from jaxgene.studio import fights
from jaxgene.studio.app import application
from jaxgene.studio.folder import Folder
from jaxgene.studio.proxy import BehindProxy, public_address

_HOST = "127.0.0.1"


def serve(
    path: str, port: int, browser: bool, proxy_url: str | None, games: dict[str, str]
) -> None:
    """Until Ctrl-C, which is raised, so that the program ends without waiting for any fight."""
    folder, token = Folder(path, games), secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((_HOST, whole_number("--port", port, 0, 65_535)))
    except OSError as error:
        raise JaxgeneError(
            f"cannot listen on port {port} ({os.strerror(error.errno or 0)}). Perhaps a "
            "studio is already running. Choose another with --port, or any free one with --port 0."
        ) from None
    with listener:
        app: ASGIApp = application(folder, token)
        public = public_address(proxy_url, listener.getsockname()[1])
        address = f"http://{_HOST}:{listener.getsockname()[1]}/?token={token}"
        print(f"The studio of {one_line(str(folder.path))} is at\n  {address}")
        if public:
            app = BehindProxy(app, public)
            where = "on your hub, at" if public.startswith("/") else "through the proxy, at"
            print(f"or {where}\n  {one_line(public)}?token={token}")
        print("Ctrl-C ends it. Runs that it started go on.", flush=True)
        threading.Thread(target=fights.warm_up, daemon=True).start()
        if browser:
            threading.Thread(target=_browse, args=[address], daemon=True).start()
        config = uvicorn.Config(
            app,
            log_level="warning",
            lifespan="off",
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([listener])


def _browse(address: str) -> None:
    """A browser that runs in the terminal would take it over, and cannot show the page."""
    with contextlib.suppress(webbrowser.Error):
        if type(found := webbrowser.get()) is not webbrowser.GenericBrowser:
            found.open(address)
