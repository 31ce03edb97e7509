"""What a release's card and the leaderboard say of human checks."""

from datetime import date

from sqlalchemy import Connection

from ...core.results import Results
from ...core.studies import Kind, Study
from ...core.study_figures import Figures, GraderFigures, measure_study, written
from ...core.study_table import AnswerTable
from ...core.wording import counted
from ...storage import studies as store
from ...storage.audit import pool_holds
from ...storage.releases import find_release, release_version_ids
from ...storage.rows import AnySelect
from .audit import read_audit
from .results import load_rated

_APPROVED: dict[Kind, str] = {"narrative": "narratives", "advice": "advice", "valid": "criteria"}


def human_checks(
    connection: Connection, version_ids: AnySelect, last_day: date, grading: str | None = None
) -> list[str]:
    """Sentences on the cases and on the grader, or on just one `grading`. They name no rater.

    Each quotes the newest closed study that measured it and whose sample has one of these versions.
    """
    on_cases = on_grader = ""
    for study in store.list_studies(connection):
        grader_wanted = not on_grader and study.grading and grading in (None, study.grading)
        if not study.closed_at or (on_cases and not grader_wanted):
            continue
        if not (shared := set(store.list_positions(connection, study.id, version_ids))):
            continue
        items = [item for item in load_rated(connection, study) if item.is_rated]
        if not (inside := sum(item.position in shared for item in items)):
            continue
        figures = measure_study(AnswerTable(items))
        sample = (
            f"In study {study.id}, closed on {study.closed_at:%Y-%m-%d}, {counted(figures.raters, 'rater')} "
            f"rated {counted(figures.cases, f'random {study.case_noun}')} ({inside:,} in this release)."
        )
        quoted_already = bool(on_cases)
        on_cases = on_cases or _on_cases(sample, figures)
        if grader_wanted and figures.grader:
            opening = f"{sample} " if quoted_already or not on_cases else ""
            on_grader = opening + _on_grader(study, figures.grader)
    on_audit = _on_audit(connection, last_day) if pool_holds(connection, version_ids) else ""
    if not (on_cases or on_grader or on_audit):
        return ["No human has checked a random sample of these cases or of the grader's verdicts."]
    return [
        *filter(None, [on_cases, on_grader, on_audit]),
        *([] if on_grader else ["No human has checked the grader's verdicts in a study."]),
        "Ranges are 95% intervals.",
    ]


def leaderboard_checks(connection: Connection, results: Results) -> str:
    """Only a study of this very judge, prompt and mode speaks for the leaderboard's verdicts."""
    release = find_release(connection, results.release)
    grading = store.grading_of(connection, results.entrants[0].verdict_ids[0]) or ""
    versions = release_version_ids(connection, release.name)
    return " ".join(human_checks(connection, versions, release.last_day, grading))


def _on_cases(sample: str, figures: Figures) -> str:
    found = {noun: figures.kinds[kind] for kind, noun in _APPROVED.items() if kind in figures.kinds}
    approved = [
        f"{noun} {written(one.approval, percent=True)}" for noun, one in found.items() if one.approval
    ]
    agreed = [f"{noun} {written(one.ac1)}" for noun, one in found.items() if one.ac1]
    agreement = f" Agreement between raters (Gwet's AC1): {', '.join(agreed)}." if agreed else ""
    return f"{sample} Approved: {', '.join(approved)}.{agreement}" if approved else ""


def _on_grader(study: Study, grader: GraderFigures) -> str:
    opening = f"The grader ({' + '.join(study.judges)}) against the raters"
    phrases = [
        ("macro-F1 {}", grader.f1),
        ("the raters' own {}", grader.raters_f1),
        (f"Pearson's r {{}} on {counted(grader.rubric.cases, 'case score')}", grader.rubric.r),
        (f"the holistic jury's {{}} on {grader.jury.cases:,}", grader.jury.r),
    ]
    return f"{opening}: {'; '.join(phrase.format(written(one)) for phrase, one in phrases if one)}."


def _on_audit(connection: Connection, last_day: date) -> str:
    total = read_audit(connection, last_day).total
    if not total.error_rate:
        return ""
    waiting = f" Drawn but not yet checked: {total.waiting:,}." if total.waiting else ""
    return (
        f"Curators audited {counted(total.checked, 'random case')} that the agents had accepted, rejected "
        f"{total.rejected:,} and corrected {total.corrected:,}: an error rate of "
        f"{written(total.error_rate, percent=True)}.{waiting}"
    )
