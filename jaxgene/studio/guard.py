"""Who may ask the studio for anything, and how much they may send."""

import secrets
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from jaxgene.core.files import MAX_TEXT_BYTES
from jaxgene.view import page

_LOCAL = ("127.0.0.1", "localhost", "::1")  # at any port, since a tunnel may change it

_OLD_TOKEN = (
    "The token is missing or old. Open the whole address that `jaxgene studio` printed. Your draft "
    "is kept."
)


class Guard:
    """The token is in each request's address. A cookie would go to every other local port too."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
        elif refusal := self._refusal(Request(scope)):
            code, text = refusal
            if scope["method"] == "POST":
                await JSONResponse({"error": text}, code)(scope, receive, send)
            elif text is _OLD_TOKEN and scope["path"] == "/":
                await _expired()(scope, receive, send)
            else:  # for the person who opened the address
                await PlainTextResponse(text, code)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers, token = request.headers, request.query_params.get("token", "")
        host, length = headers.get("host", ""), headers.get("content-length", "")
        if not is_local(host):
            return 403, (
                "The studio answers only at localhost. Reach it through an SSH tunnel, or give "
                "`jaxgene studio` your proxy's address with --proxy-url."
            )
        own, site = f"http://{host}", headers.get("sec-fetch-site", "none")
        if headers.get("origin", own) != own or site not in ("none", "same-origin"):
            return 403, "The studio refuses other sites' pages. Paste its address into a new tab."
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return 403, _OLD_TOKEN
        if request.method == "POST" and not (length.isdecimal() and int(length) <= MAX_TEXT_BYTES):
            return 413, f"A request must state its length, of at most {MAX_TEXT_BYTES >> 20} MB."
        return None


def _expired() -> HTMLResponse:
    """It holds no token. It can only use one that this browser already has."""
    nonce = secrets.token_urlsafe(16)
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; img-src data:; frame-ancestors 'none'"
    )
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-store"}
    return HTMLResponse(page.render("expired", text=_OLD_TOKEN, nonce=nonce), 403, headers)


def is_local(host: str) -> bool:
    try:
        return urlsplit(f"//{host}").hostname in _LOCAL
    except ValueError:
        return False
