"""One request: who makes it, what they sent, and how to answer.

Every route takes one of `Anyone`, `Viewer`, `Curator` and `Maintainer`. That checks the role and, for a
POST, the form's CSRF token, and limits its size. A form that has outlived its session comes back to the
browser, to be sent again with its author's password.
"""

import asyncio
import hmac
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.datastructures import FormData

from ..core.accounts import Account, Role
from ..core.errors import BadInputError
from ..core.records import digest
from ..core.settings import Settings
from ..core.text_files import storable
from ..stages.accounts import ThrottledError, check_password, new_token, open_session
from ..storage.accounts import account_in_session
from ..storage.database import Database
from .rendering import templates
from .upkeep import Upkeep

_MOST_BYTES = 20_000_000
_MOST_BYTES_SIGNED_OUT = 20_000
_MOST_BYTES_HELD = 1_000_000
_MOST_FIELDS = 2000
_NOTICE = "livemedbench_notice"
_SENDERS_FIELDS = ("csrf", "author", "author_password")


@dataclass
class Visit:
    request: Request
    # The session's token. Someone signed out has one too, which only their CSRF token depends on.
    token: str
    signed_in: Account | None
    form: FormData

    @property
    def settings(self) -> Settings:
        return self.request.app.state.settings()

    @property
    def database(self) -> Database:
        return self.request.app.state.database

    @property
    def upkeep(self) -> Upkeep:
        return self.request.app.state.upkeep

    @property
    def account(self) -> Account:
        assert self.signed_in
        return self.signed_in

    @property
    def csrf(self) -> str:
        return digest(["csrf", self.token])

    def fields(self, name: str) -> list[str]:
        """The form's values of that name, fit for Postgres."""
        sent = self.form.getlist(name)
        return [storable(value).replace("\r\n", "\n") for value in sent if isinstance(value, str)]

    def field(self, name: str) -> str:
        return next(iter(self.fields(name)), "")

    def check_password(self, name: str, password: str) -> Account:
        address = self.request.client.host if self.request.client else ""
        return check_password(self.database, name, password, address)

    def sign_in(self, name: str, password: str) -> None:
        self.signed_in = self.check_password(name, password)
        self.token = self.database.call(open_session, self.settings, self.signed_in)

    def page(self, template: str, status: int = 200, /, **context: Any) -> Response:
        notice = unquote(self.request.cookies.get(_NOTICE, ""))
        html = templates.get_template(template).render(context, visit=self, me=self.signed_in, notice=notice)
        response = HTMLResponse(html, status)
        if notice:
            response.delete_cookie(_NOTICE)
        return self._with_token(response)

    def redirect(self, address: str, notice: str = "") -> Response:
        """The next page shows the notice."""
        response = RedirectResponse(address, 303)
        if notice:
            response.set_cookie(_NOTICE, quote(notice[:400]), max_age=60, httponly=True, samesite="strict")
        return self._with_token(response)

    def _with_token(self, response: Response) -> Response:
        name = cookie_name(self.request.url.port)
        if self.token and self.token != self.request.cookies.get(name):
            secure = self.request.url.scheme == "https" or self.settings.site.address.startswith("https:")
            response.set_cookie(name, self.token, httponly=True, samesite="lax", secure=secure)
        return response


def cookie_name(port: int | None) -> str:
    # Browsers share cookies between ports, and the demo's site may run beside the real one.
    return f"livemedbench_session{port or ''}"


async def read_session(request: Request) -> tuple[str, Account | None]:
    """The cookie's token, and whose it is."""
    if not (token := request.cookies.get(cookie_name(request.url.port))):
        return "", None
    return token, await request.app.state.database.run(account_in_session, digest(token))


def refusal_status(error: BadInputError) -> int:
    return 429 if isinstance(error, ThrottledError) else 400


class SessionEndedError(Exception):
    """The form was not acted on, and `page` holds it."""

    def __init__(self, visit: Visit, problem: str = "", status: int = 403) -> None:
        held = [pair for pair in visit.form.multi_items() if pair[0] not in _SENDERS_FIELDS]
        self.page = visit.page("resume.html", status, held=held, problem=problem)


@dataclass(frozen=True)
class Admit:
    role: Role | None

    async def __call__(self, request: Request) -> Visit:
        token, account = await read_session(request)
        is_form, origin = request.method not in ("GET", "HEAD"), request.headers.get("sec-fetch-site")
        from_elsewhere = is_form and origin in ("cross-site", "same-site")
        # Another site's form comes without our cookie, and a new one would sign its owner out.
        token = token or ("" if from_elsewhere else new_token())
        visit = request.state.visit = Visit(request, token, account, FormData())
        if is_form and (account or not self.role):
            visit.form = await _read_form(request, _MOST_BYTES if account else _MOST_BYTES_SIGNED_OUT)
        elif is_form and _is_plain_form(request):
            with suppress(HTTPException):
                visit.form = await _read_form(request, _MOST_BYTES_HELD)
        is_fresh = not from_elsewhere and hmac.compare_digest(
            visit.field("csrf").encode(), visit.csrf.encode()
        )
        # Signing in from another tab changes the token, so the browser's word for the origin counts too.
        if self.role and _can_be_held(visit) and (is_fresh or origin == "same-origin"):
            await asyncio.to_thread(_resume, visit, is_fresh)
            is_fresh = True
        if self.role and not visit.signed_in:
            here = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"
            raise HTTPException(303, headers={"Location": f"/sign-in?{urlencode({'next': here})}"})
        if self.role and not visit.account.may(self.role):
            raise HTTPException(403, f"This needs the role of {self.role}. A maintainer can give it to you.")
        if is_form and not is_fresh:
            raise HTTPException(403, "This form is out of date or came from another site. Load it again.")
        return visit


def _is_plain_form(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")


def _can_be_held(visit: Visit) -> bool:
    """Neither a file nor a password can be written back into a page."""
    return _is_plain_form(visit.request) and "author" in visit.form and "password" not in visit.form


def _resume(visit: Visit, is_fresh: bool) -> None:
    """Returns only when the form may be acted on."""
    if "author_password" in visit.form:
        try:
            visit.sign_in(visit.field("author"), visit.field("author_password"))
        except BadInputError as error:
            raise SessionEndedError(visit, str(error), refusal_status(error)) from None
    elif not (is_fresh and visit.signed_in):
        raise SessionEndedError(visit)


async def _read_form(request: Request, most: int) -> FormData:
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "A form must state its length.")
    if int(request.headers.get("content-length", 0)) > most:
        raise HTTPException(413, f"That is more than the site accepts at once ({most:,} bytes).")
    return await request.form(max_files=1, max_fields=_MOST_FIELDS)


Anyone = Annotated[Visit, Depends(Admit(None))]
Viewer = Annotated[Visit, Depends(Admit("viewer"))]
Curator = Annotated[Visit, Depends(Admit("curator"))]
Maintainer = Annotated[Visit, Depends(Admit("maintainer"))]
