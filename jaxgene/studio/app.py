"""The studio's page and routes. Each route is a function of the folder and a JSON request."""

import asyncio
import json
import secrets
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import pydantic
from anyio import to_thread
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from jaxgene.core.errors import JaxgeneError
from jaxgene.studio import advice, brains, fights, judging, plans, runs, trainers, workshop
from jaxgene.studio.folder import Folder
from jaxgene.studio.guard import Guard
from jaxgene.view import page

_HERE = Path(__file__).parent
_ROUTES: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(runs.catalogue, runs.runs, runs.run, runs.population),
        *(fights.series, fights.fight, fights.champion, fights.export, fights.stamp),
        *(brains.brain, judging.differences, judging.stronger),
        *(workshop.creature, workshop.check, workshop.mutants, workshop.save),
        *(plans.plan, trainers.start, trainers.stop, trainers.resume),
    )
}
_AT_ONCE = 16  # requests, which then wait for each other
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# A report has no origin, so its scripts can reach neither the routes nor the browser's storage.
_SANDBOX = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline' data:; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)
_CHECKED = pydantic.ConfigDict(arbitrary_types_allowed=True, str_max_length=4096)


def application(folder: Folder, token: str) -> Starlette:
    checked = pydantic.validate_call(config=_CHECKED)
    routes = {name: checked(f) for name, f in _ROUTES.items()}
    room = threading.BoundedSemaphore(_AT_ONCE)

    async def call(request: Request) -> Response:
        if not (function := routes.get(request.path_params["name"])):
            return _json({"error": "There is no such route."}, 404)
        return await answer(function, request.body)

    async def answer(
        function: Callable[..., Any], read: Callable[[], Awaitable[bytes]]
    ) -> Response:
        if not room.acquire(blocking=False):
            return _json({"error": "The studio is busy. Try again in a moment."}, 429)
        try:
            body = await read()
            return await to_thread.run_sync(_answer, function, folder, body, abandon_on_cancel=True)
        except asyncio.CancelledError:  # by the server, which has waited long enough to end
            return _json({"error": "The studio has ended."}, 503)
        finally:
            room.release()

    async def report(request: Request) -> Response:
        async def read() -> bytes:
            return json.dumps({"names": request.query_params.getlist("runs")}).encode()

        made = await answer(checked(judging.report), read)
        if made.media_type == "application/json":
            text = json.loads(bytes(made.body))["error"]
            return PlainTextResponse(text, max(made.status_code, 400), _HEADERS)
        return HTMLResponse(made.body, headers=_HEADERS | {"Content-Security-Policy": _SANDBOX})

    return Starlette(
        routes=[
            Route("/", _page),
            Route("/report", report),
            Route("/api/{name}", call, methods=["POST"]),
        ],
        middleware=[Middleware(Guard, token=token)],
    )


def _answer(function: Callable[..., Any], folder: Folder, body: bytes) -> Response:
    try:
        result = function(folder, **pydantic.TypeAdapter(dict[str, Any]).validate_json(body))
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = [part for part in first["loc"] if str(part).isidentifier() and part != "str"]
        cause = first["msg"].replace("Input should", "must")
        return _json({"error": f"{'.'.join(map(str, place)) or 'The request'}: {cause}."}, 400)
    except (JaxgeneError, OSError) as error:  # an answer to a sound request, so not an HTTP error
        text = str(error).replace(f"{folder.path}/", "")
        text = advice.on_screen(text, function.__name__)
        return _json({"error": text, "exists": isinstance(error, workshop.ExistsError)})
    if isinstance(result, bytes):
        return Response(result, headers=_HEADERS, media_type="application/octet-stream")
    return _json(result)


def _json(value: Any, status: int = 200) -> Response:
    """In ASCII, since a file's name need not be valid text."""
    return Response(json.dumps(value, allow_nan=False), status, _HEADERS, "application/json")


def _page(_: Request) -> Response:
    nonce = secrets.token_urlsafe(16)
    text = page.render(
        "studio",
        nonce=nonce,
        own_style=Markup((_HERE / "studio.css").read_text("utf-8")),
        imports=page.modules() | page.modules(_HERE),
        rules=workshop.rules(),
    )
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'"
    )
    return HTMLResponse(text, headers=_HEADERS | {"Content-Security-Policy": policy})
