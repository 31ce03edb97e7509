"""The first page, and the health check."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from ..core.errors import UnavailableError
from .visits import Viewer

router = APIRouter()


@router.get("/")
def overview(visit: Viewer) -> Response:
    figures = visit.upkeep.overview()
    harvested = {health.source: health for health in figures.status.sources}
    sources = {name: harvested.get(name) for name in sorted({*visit.settings.sources, *harvested})}
    return visit.page("overview.html", sources=sources, **figures._asdict())


@router.get("/healthz")
def health(request: Request) -> Response:
    parts = {"database": True, **request.app.state.health()}
    try:
        request.app.state.database.call(lambda connection: connection.scalar(select(1)))
    except OperationalError, UnavailableError:
        parts["database"] = False
    is_up = all(parts.values())
    return JSONResponse({"status": "ok" if is_up else "down", "parts": parts}, 200 if is_up else 503)
