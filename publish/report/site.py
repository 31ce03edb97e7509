"""Every file of the site. Pages hold no inline script or style, so a strict content security policy fits."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import jinja2

from ...core.agreement import Estimate
from ...core.results import WORST_CASES, Results
from ...core.root_causes import CAUSES
from ...core.statistics import SMALL
from ...core.wording import counted
from . import charts
from .analysis import Report
from .downloads import csv_files
from .explorer import data_script, score_scripts, text_scripts
from .field import MOST_LABELS, Field
from .harm import LIFE_CRITICAL
from .standings import date_windows

PAGES = {
    "index": "Leaderboard",
    "compare": "Compare",
    "slices": "Slices",
    "contamination": "Contamination",
    "failures": "Failures",
    "cases": "Cases",
    "method": "Method and data",
}
_HERE = Path(__file__).parent
# A hair over 100, here and in static/points.js, so that a half rounds up whichever way its sum was taken.
_HUNDRED = 100 + 1e-9


def site_files(report: Report, results: Results, field: Field) -> Iterator[tuple[str, str]]:
    """Each file's name within the folder, and its content."""
    windows = date_windows(field)
    pages = _environment()
    pages.globals.update(
        report=report,
        steps=windows["steps"],
        models={model.name: model for model in report.models},
        numbers={name: number for number, name in enumerate(field.names)},
        overall={row.model: row for row in report.whole.rows},
    )
    for page, title in PAGES.items():
        yield f"{page}.html", pages.get_template(f"{page}.html").render(page=page, title=title)
    for path in sorted((_HERE / "static").iterdir()):
        yield f"assets/{path.name}", path.read_text("utf-8")
    yield "leaderboard.json", report.model_dump_json(indent=1)
    yield from csv_files(report, field)
    yield data_script("data/windows", windows)
    yield from score_scripts(field, report.presentation.with_text)
    if report.presentation.with_text:
        yield from text_scripts(field, results.load_text)


def _environment() -> jinja2.Environment:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        points=_points,
        signed=_signed,
        count="{:,.0f}".format,
        cases=partial(counted, noun="case"),
        ratio=_ratio,
        month_place=charts.month_place,
    )
    pages.globals.update(
        charts=charts,
        explore=_explore,
        PAGES=PAGES,
        CAUSES=CAUSES,
        SMALL=SMALL,
        WORST_CASES=WORST_CASES,
        MOST_LABELS=MOST_LABELS,
        LIFE_CRITICAL=LIFE_CRITICAL,
    )
    return pages


def _points(share: float, digits: int = 1) -> str:
    return f"{_HUNDRED * share:z.{digits}f}".replace("-", "−")


def _signed(share: float) -> str:
    return f"{_HUNDRED * share:+z.1f}".replace("-", "−")


def _ratio(estimate: Estimate | None) -> str:
    if not estimate:
        return "–"
    return f"{estimate.value:z.2f} ({estimate.low:z.2f} to {estimate.high:z.2f})".replace("-", "−")


def _explore(model: str, **filters: object) -> str:
    """The address of the cases behind a figure."""
    given = {name: value for name, value in filters.items() if value is not None}
    return "cases.html#" + urlencode({"model": model, **given}, errors="replace")
