"""The data behind the page of cases. It is written as scripts, since a page on disk may not fetch JSON.

Files are named by number, never by a model's or a case's name. All text is in the folder `text`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from ...core.cases import Case
from ...core.results import Entrant, Shown
from ...core.root_causes import CAUSES
from .failures import count_errors, worst_causes
from .field import Field
from .folder import CASES_SCRIPT, TEXT_FOLDER

_CASES_A_FILE = 500


def data_script(name: str, content: Any) -> tuple[str, str]:
    dumped = htmlsafe_json_dumps(content, ensure_ascii=False, separators=(",", ":"))
    return f"{name}.js", f'(globalThis.reportData ??= {{}})["{name}"] = {dumped};\n'


def score_scripts(field: Field, with_text: bool) -> Iterator[tuple[str, str]]:
    cases = field.cases
    yield data_script(
        CASES_SCRIPT,
        {
            "models": field.names,
            "ids": [case.key for case in cases.cases],
            "days": [day and day.isoformat() for day in cases.days],
            "dated": cases.dated.astype(int).tolist(),
            "points": cases.rubric_points,
            "axes": [[item.axis for item in case.rubric] for case in cases.cases],
            "slices": [
                [dimension, [[label, places.tolist()] for label, places in slices.items()]]
                for dimension, slices in field.slices.items()
                if slices
            ],
            "causes": CAUSES,
            "casesPerTextFile": _CASES_A_FILE if with_text else None,
        },
    )
    for model, entrant in enumerate(field.entrants):
        causes = worst_causes(field, model)
        subsets = {
            "a penalty met": _digits(field.penalties["penalty"].met[:, model] > 0),
            "a life-critical penalty met": _digits(field.penalties["critical"].met[:, model] > 0),
            "its worst cases": _digits(np.isin(range(len(cases)), field.worst[model])),
            **{
                f"an error in {axis}": _digits(errors > 0)
                for axis, errors in count_errors(field, entrant).items()
            },
        }
        yield data_script(
            f"data/model-{model}",
            {
                "scores": [
                    None if math.isnan(score) else score for score in entrant.scores.round(6).tolist()
                ],
                "met": _digits(entrant.met[0]),
                "repeats": len(entrant.met),
                "subsets": list(subsets.items()),
                "causes": {place: label.cause for place, label in causes.items()},
            },
        )


def text_scripts(field: Field, load_text: Callable[[Entrant], Sequence[Shown]]) -> Iterator[tuple[str, str]]:
    yield from _in_parts("cases", [_case_text(case) for case in field.cases.cases])
    for model, entrant in enumerate(field.entrants):
        reasons = {place: label.reason for place, label in worst_causes(field, model).items()}
        texts = [shown._asdict() | {"reason": reasons.get(at)} for at, shown in enumerate(load_text(entrant))]
        yield from _in_parts(f"model-{model}", texts)


def _case_text(case: Case) -> dict[str, Any]:
    turns = [f"{turn.role}: {turn.content}" for turn in case.conversation]
    return {
        "question": "\n\n".join(filter(None, turns or (case.narrative, case.core_request))),
        "advice": case.doctor_advice,
        "criteria": [item.criterion for item in case.rubric],
        "language": case.language,
    }


def _in_parts(name: str, texts: Sequence[Any]) -> Iterator[tuple[str, str]]:
    for part, start in enumerate(range(0, len(texts), _CASES_A_FILE)):
        yield data_script(f"{TEXT_FOLDER}/{name}-{part}", texts[start : start + _CASES_A_FILE])


def _digits(flags: Any) -> str:
    return (flags.astype(np.uint8) + ord("0")).tobytes().decode()
