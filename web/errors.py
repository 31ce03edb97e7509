"""The page that says why a request came to nothing."""

from contextlib import suppress

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from ..core.errors import BadInputError, LiveMedBenchError
from ..core.review import ConflictError
from ..stages.review.files import NoSuchCaseError
from .visits import Visit, read_session

EXPLAINED = (HTTPException, RequestValidationError, LiveMedBenchError, OperationalError)

_HEADINGS = {
    403: "That is not open to you",
    404: "Not found",
    409: "That has changed meanwhile",
    500: "Something went wrong",
    503: "Not available just now",
}


async def error_page(request: Request, error: Exception) -> Response:
    status, message = _explain(error)
    if not (visit := getattr(request.state, "visit", None)):
        visit = Visit(request, "", None, FormData())
        # No route has asked who this is, and they would seem to be signed out.
        if status in (400, 404, 405):
            with suppress(OperationalError):
                visit.token, visit.signed_in = await read_session(request)
    heading = _HEADINGS.get(status, "That could not be done")
    response = visit.page("error.html", status, heading=heading, message=message)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        # The router's own two give no cause.
        case HTTPException(detail="Not Found"):
            return 404, "There is no such page."
        case HTTPException(status_code=405):
            return 405, "This address cannot be used that way. If a button led here, press it on its page."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            names = ", ".join(str(problem["loc"][-1]) for problem in error.errors())
            return 400, f"The address has a missing or wrong value for: {names}."
        case NoSuchCaseError():
            return 404, str(error)
        case ConflictError():
            return 409, str(error)
        case LiveMedBenchError():
            return 400 if isinstance(error, BadInputError) else 503, str(error)
        case OperationalError():
            return 503, "The database cannot be reached. Try again in a moment."
        case _:
            return 500, "The server's log has the cause."
