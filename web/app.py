"""The site: its routes, and the headers on every answer."""

from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..core.errors import BadInputError
from ..core.settings import Settings
from ..storage.database import Database
from . import (
    access,
    blind_leaderboard,
    cases,
    decisions,
    leaderboard,
    lists,
    metrics,
    models,
    overview,
    ratings,
    releases,
    studies,
)
from .errors import EXPLAINED, error_page
from .live_settings import LiveSettings
from .upkeep import Upkeep
from .visits import SessionEndedError

ROUTERS = (
    access.router,
    overview.router,
    metrics.router,
    lists.router,
    cases.router,
    decisions.router,
    studies.router,
    ratings.router,
    releases.router,
    models.router,
    blind_leaderboard.router,
    leaderboard.router,
)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_NEEDS_HTTPS = (
    "This site is not served unencrypted to the internet. Add an HTTPS proxy, and set url in [site]."
)


def create_app(settings: Settings, database: Database) -> FastAPI:
    """`app.state.health` may be set to a function that says, by name, whether other parts are up."""
    live = LiveSettings(settings)
    upkeep = Upkeep(live, database)
    app = FastAPI(openapi_url=None, lifespan=upkeep.running)
    app.state.settings, app.state.database, app.state.upkeep = live, database, upkeep
    app.state.health = lambda: {"site": True}
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in EXPLAINED:
        app.add_exception_handler(kind, error_page)
    app.add_exception_handler(Exception, _crash_page)
    app.exception_handler(SessionEndedError)(lambda _, ended: ended.page)
    app.add_middleware(_Guard, has_public_address=bool(settings.site.url))
    return app


def create_health_app(database: Database) -> FastAPI:
    """Only /healthz, for a process that runs no site."""
    app = FastAPI(openapi_url=None)
    app.state.database, app.state.health = database, dict
    app.add_api_route("/healthz", overview.health)
    return app


class _Guard:
    def __init__(self, app: ASGIApp, has_public_address: bool) -> None:
        self._app, self._has_public_address = app, has_public_address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        is_static = scope.get("path", "").startswith("/static/")
        app = self._app
        if not self._has_public_address and _is_plain_from_the_internet(scope):
            # As plain text, since a page's style sheet would be refused too.
            app = PlainTextResponse(_NEEDS_HTTPS, 403)
        # Postgres refuses NUL.
        elif scope["type"] == "http" and ("\0" in scope["path"] or b"%00" in scope["query_string"]):
            app = await error_page(Request(scope), BadInputError("The address holds a NUL character."))
        await app(scope, receive, send_with_headers)


def _is_plain_from_the_internet(scope: Scope) -> bool:
    """Refusing every page keeps a password from being typed at all. A proxy on loopback is not judged."""
    if scope.get("scheme") == "http" and scope["path"] != "/healthz":
        with suppress(ValueError, TypeError):
            return ip_address(scope["client"][0]).is_global and not ip_address(scope["server"][0]).is_loopback
    return False


async def _crash_page(request: Request, error: Exception) -> Response:
    """Starlette sends this one from outside the guard."""
    response = await error_page(request, error)
    response.headers.update(_HEADERS)
    return response
