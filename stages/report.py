"""Writing the leaderboard, from the database or from verdict files."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from ..core.interpreter import collector_paused
from ..core.progress import SILENT, Progress
from ..core.records import Record
from ..core.results import Results, Scope
from ..core.settings import Settings
from ..publish.report.analysis import Presentation, analyse
from ..publish.report.field import Field
from ..publish.report.folder import INDEX, write_folder
from ..publish.report.site import site_files
from ..publish.report.standings import Table

if TYPE_CHECKING:
    from ..storage.database import Database

NO_HUMAN_CHECK = "No human has checked these cases or verdicts for this report."
_EVERYTHING, _NO_TEXT = Scope(), Presentation()


class ReportSummary(Record):
    index: Path
    release: str
    judge: str
    clip: str
    fresh: Table | None
    whole: Table
    # Each model that is not ranked, and why.
    unranked: dict[str, str]


@collector_paused()
def write_report(
    settings: Settings,
    database: Database,
    out: Path,
    release: str | None = None,
    *,
    scope: Scope = _EVERYTHING,
    presentation: Presentation = _NO_TEXT,
    progress: Progress = SILENT,
) -> ReportSummary:
    """Without a release, the newest on which a model has a complete run."""
    # Imported here so that a report on files loads nothing of the database.
    from ..storage.copies import Copy, record_copy
    from ..storage.releases import release_lock
    from .results.stored import stored_results
    from .studies.quotes import leaderboard_checks

    out = out.expanduser().resolve()
    with (
        release_lock(database) if presentation.with_text else nullcontext(),
        database.snapshot() as reading,
    ):
        results = stored_results(reading, settings, release, scope, progress)
        if presentation.with_text:
            shown = [case.key for case in results.cases.cases]
            database.call(record_copy, Copy("report", str(out), results.release), shown)
        return _write(results, out, presentation, leaderboard_checks(reading, results), progress)


@collector_paused()
def write_file_report(
    settings: Settings,
    rubric_file: Path,
    evaluation_folder: Path,
    out: Path,
    response_folder: Path | None = None,
    *,
    scope: Scope = _EVERYTHING,
    presentation: Presentation = _NO_TEXT,
    progress: Progress = SILENT,
) -> ReportSummary:
    from .results.filed import filed_results

    results = filed_results(settings, rubric_file, evaluation_folder, response_folder, scope, progress)
    return _write(results, out.expanduser().resolve(), presentation, NO_HUMAN_CHECK, progress)


def _write(
    results: Results, out: Path, presentation: Presentation, human_check: str, progress: Progress
) -> ReportSummary:
    progress.start("Writing the report")
    # The matrices are small. On a busy machine, threads that wait for each other take many times longer.
    with threadpool_limits(1):
        field = Field(results)
        report = analyse(results, field, presentation, human_check)
        write_folder(out, site_files(report, results, field))
    progress.finish("Writing the report")
    return ReportSummary(
        index=out / INDEX,
        release=report.release,
        judge=report.judge,
        clip=report.clip,
        fresh=report.fresh,
        whole=report.whole,
        unranked={row.model: row.detail for row in reversed(report.unranked)},
    )
