"""The table of scores by month, from verdict files."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...core.case_files import read_cases
from ...core.cases import Case
from ...core.drafts import replacing
from ...core.errors import BadInputError
from ...core.interpreter import collector_paused
from ...core.records import Record
from ...core.result_files import met_in, read_verdicts, verdict_files
from ...core.scoring import Clip, case_score, mean_score
from ...core.selection import posted_day
from ...core.text import as_cell

_TABLE_START = b"Date\t"


class ModelMetrics(Record):
    score: float | None
    graded: int
    not_graded: int
    # Graded, but with no positive points to score against.
    unscored: int
    # Entries whose case is not in the rubric file.
    unknown: int
    # Where the file names them.
    judges: tuple[str, ...]


class Metrics(Record):
    cases: int
    clip: Clip
    models: dict[str, ModelMetrics]


@collector_paused()
def calculate_metrics(rubric_file: Path, folder: Path, output: Path, clip: Clip = "case") -> Metrics:
    cases = {case.key: case for case in read_cases(rubric_file)}
    points = {key: case.points for key, case in cases.items()}
    models: dict[str, ModelMetrics] = {}
    scores: dict[str, dict[str, float]] = {}
    for model, path in verdict_files(folder).items():
        entries = read_verdicts(path)
        graded = {
            key: case_score(points[key], met, clip)
            for key, case in cases.items()
            if (met := met_in(entries.get(key), case)) is not None
        }
        scores[model] = {key: score for key, score in graded.items() if score is not None}
        models[model] = ModelMetrics(
            score=mean_score(graded.values()),
            graded=len(graded),
            not_graded=len(cases) - len(graded),
            unscored=len(graded) - len(scores[model]),
            unknown=len(entries.keys() - cases.keys()),
            judges=tuple(sorted({str(entry["judge"]) for entry in entries.values() if "judge" in entry})),
        )
    if not any(scores.values()):
        raise BadInputError(f"No file in {folder} has verdicts that score a case of {rubric_file.name}.")
    _write_table(output, _rows(cases, scores))
    return Metrics(cases=len(cases), clip=clip, models=models)


def _rows(cases: Mapping[str, Case], scores: Mapping[str, Mapping[str, float]]) -> Iterable[Sequence[object]]:
    scored = [key for key in cases if any(key in by_case for by_case in scores.values())]
    months: defaultdict[str, list[str]] = defaultdict(list)
    for key in scored:
        if day := posted_day(cases[key]):
            months[f"{day:%Y-%m}"].append(key)
    yield ["Date", *map(as_cell, scores), "# case"]
    for label, group in (*sorted(months.items()), ("Overall", scored)):
        means = (mean_score(map(by_case.get, group)) for by_case in scores.values())
        yield [label, *("NA" if mean is None else f"{mean:.4f}" for mean in means), len(group)]


def _write_table(output: Path, rows: Iterable[Sequence[object]]) -> None:
    # An earlier table costs nothing to make again; any other file might.
    if output.is_file() and output.stat().st_size:
        with output.open("rb") as existing:
            if existing.read(len(_TABLE_START)) != _TABLE_START:
                raise BadInputError(f"{output} exists and is not a table of metrics. Choose another name.")
    output.parent.mkdir(parents=True, exist_ok=True)
    table = io.StringIO()
    csv.writer(table, delimiter="\t", lineterminator="\n").writerows(rows)
    # A device such as /dev/stdout cannot be replaced.
    with (
        output.open("wb") if output.exists() and not output.is_file() else replacing(output.resolve()) as file
    ):
        file.write(table.getvalue().encode())
