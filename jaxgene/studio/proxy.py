"""Reaching the studio through a proxy on this machine, such as JupyterHub's.

A proxy passes on the browser's own `Host` and `Origin`, which are not local. For a proxy that the
studio knows of, they are put as the guard expects them. The guard then checks all as usual.
"""

import os
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

from jaxgene.core.errors import JaxgeneError
from jaxgene.studio.guard import is_local

_PREFIXES = ("x-forwarded-prefix", "x-forwarded-context", "x-proxycontextpath")


def public_address(given: str | None, port: int) -> str | None:
    """The one that was given, or else the hub's, which is only a path if it keeps its name back."""
    if given is not None:
        try:
            parts = urlsplit(given)
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.netloc or parts.query:
            raise JaxgeneError(
                f"--proxy-url takes an address such as https://host/proxy/{port}/, not {given!r}."
            )
        return given.removesuffix("/") + "/"
    if prefix := os.environ.get("JUPYTERHUB_SERVICE_PREFIX"):
        hub = os.environ.get("JUPYTERHUB_PUBLIC_URL") or prefix
        return f"{hub.removesuffix('/')}/proxy/{port}/"
    return None


class BehindProxy:
    def __init__(self, app: ASGIApp, address: str) -> None:
        self._app, self._public = app, urlsplit(address)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = MutableHeaders(scope=scope)
        if site := self._site(headers):
            if headers.get("origin") in (f"https://{site}", f"http://{site}"):
                headers["origin"] = "http://localhost"
            headers["host"] = "localhost"
        await self._app(scope, receive, send)

    def _site(self, headers: MutableHeaders) -> str | None:
        """The host and port in the browser's address bar, if the request came by the proxy."""
        named = [headers[name] for name in ("x-forwarded-host", "host") if name in headers]
        own, path = self._public.netloc.lower(), self._public.path.removesuffix("/")
        if own:  # some proxies put the studio's own address in `Host`
            relayed = headers.get("origin") == f"{self._public.scheme}://{own}"
            return own if own in named or (relayed and is_local(headers.get("host", ""))) else None
        forwarded = path in (headers.get(name, "?").removesuffix("/") for name in _PREFIXES)
        return named[0] if named and forwarded else None
