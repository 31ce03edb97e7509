"""Response and verdict files, ours or the paper's."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC
from pathlib import Path
from typing import Any

from .case_files import read_case_id
from .cases import Case
from .errors import BadInputError
from .json_files import read_json_values
from .tables import as_boolean, as_text
from .verdicts import Answer, Grade, NotGraded

# One object of a file. Fields that we do not know are carried along.
Entry = dict[str, Any]

RESPONSE_FIELD = "model_response"
VERDICT_FILE_PREFIX = "evaluation_results_"
_FINISH_REASONS = {"cut_off": "length", "filtered": "content_filter", "refused": "refusal"}
_OUTCOMES = {reason: outcome for outcome, reason in _FINISH_REASONS.items()}


def read_responses(path: Path, field: str = RESPONSE_FIELD) -> dict[str, Entry]:
    """By case id, with each text under `model_response`, wherever the file had it."""
    entries = []
    for key, entry in _entries(path, field):
        text = entry.get(field)
        if not text and field == RESPONSE_FIELD:
            text = entry.get("response") or text
        if not isinstance(text, str | None):
            raise BadInputError(f"{path.name}: the response to case {key!r} is not text.")
        entries.append((key, entry | {RESPONSE_FIELD: text}))
    if entries and all(entry[RESPONSE_FIELD] is None for _, entry in entries):
        fields = ", ".join(name for name, value in entries[0][1].items() if value is not None)
        raise BadInputError(
            f"{path.name} has no responses in the field {field!r}. Its fields: {fields[:300]}."
        )
    return _by_case(entries, path, holds_answer)


def read_verdicts(path: Path) -> dict[str, Entry]:
    """By case id."""
    entries = list(_entries(path, "evaluations"))
    for key, entry in entries:
        evaluations = entry.get("evaluations", "") or {}
        if (
            "evaluations" not in entry
            or not isinstance(evaluations, dict)
            or not all(isinstance(item, dict) for item in evaluations.values())
        ):
            raise BadInputError(f"{path.name}: case {key!r} has no `evaluations` object of verdicts.")
        entry["evaluations"] = evaluations
    return _by_case(entries, path, holds_verdicts)


def verdict_files(folder: Path) -> dict[str, Path]:
    """By model, sorted by its name."""
    paths = folder.glob(f"{VERDICT_FILE_PREFIX}*.json")
    files = sorted((path.stem.removeprefix(VERDICT_FILE_PREFIX), path) for path in paths)
    if not files:
        raise BadInputError(f"{folder} is not a folder that holds {VERDICT_FILE_PREFIX}<model>.json files.")
    return dict(files)


def holds_answer(entry: Entry) -> bool:
    return isinstance(answer_in(entry), Answer)


def holds_verdicts(entry: Entry) -> bool:
    return bool(entry["evaluations"])


def answer_in(entry: Entry | None) -> Answer | NotGraded:
    """A failed call is no answer, nor is a limit that was reached before any text."""
    if entry is None or entry[RESPONSE_FIELD] is None:
        return NotGraded("no response")
    text, reason = entry[RESPONSE_FIELD], as_text(entry.get("finish_reason")).lower()
    if reason == "error" or (not reason and text.lstrip().startswith("ERROR:")):
        return NotGraded("model failed")
    if reason == "length" and not text.strip():
        return NotGraded("model truncated")
    return Answer(text, _OUTCOMES.get(reason, "answered" if text.strip() else "empty"))


def met_in(entry: Entry | None, case: Case) -> list[bool] | None:
    """Whether each criterion is met, matched by its wording. None unless every one has a verdict."""
    if entry is None:
        return None
    verdicts, wanted = entry["evaluations"].values(), [item.criterion for item in case.rubric]
    criteria = [item.get("criterion") for item in verdicts]
    met: list[Any] = [as_boolean(item.get("score")) for item in verdicts]
    if criteria != wanted:
        given: defaultdict[str, list[bool | None]] = defaultdict(list)
        for criterion, score in zip(criteria, met, strict=True):
            given[_wording(criterion)].append(score)
        met = [(given[_wording(criterion)] or [None]).pop(0) for criterion in wanted]
    return None if None in met else met


def response_entry(case: Case, answer: Answer | NotGraded) -> Entry:
    if isinstance(answer, Answer):
        text, reason = answer.text, _FINISH_REASONS.get(answer.outcome, "stop")
    else:
        text, reason = f"ERROR: {answer}", "error"
    posted = case.posted_at and case.posted_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S")
    return {
        "case_id": case.case_id,
        "post_time": posted or "",
        "narrative": case.narrative,
        "core_request": case.core_request,
        RESPONSE_FIELD: text,
        "finish_reason": reason,
        "doctor_advice": case.doctor_advice,
    }


def verdict_entry(case: Case, grade: Grade | NotGraded) -> Entry:
    if isinstance(grade, NotGraded):
        return {"case_id": case.case_id, "evaluations": {}, "not_graded": str(grade)}
    evaluations = {
        f"rubric_{number}": {
            "criterion": item.criterion,
            "points": item.points,
            "score": int(verdict.met),
            "weighted_score": item.points if verdict.met else 0,
            "quotes": verdict.quotes,
        }
        for number, (item, verdict) in enumerate(zip(case.rubric, grade.verdicts, strict=True), 1)
    }
    return {"case_id": case.case_id, "evaluations": evaluations, "votes": grade.votes}


def _wording(criterion: Any) -> str:
    return " ".join(as_text(criterion).split())


def _entries(path: Path, field: str) -> Iterator[tuple[str, Entry]]:
    """The objects of a list, of JSONL, or of one object keyed by case id."""
    if path.is_file() and not path.stat().st_size:
        raise BadInputError(f"{path.name} is empty.")
    for line, value in read_json_values(path):
        if not isinstance(value, dict):
            raise BadInputError(f"{path.name}, line {line}: expected an object for each case.")
        is_entry = not value.keys().isdisjoint(("case_id", field, "response"))
        for entry in [value] if is_entry else _keyed(value, field):
            try:
                yield str(read_case_id(entry.get("case_id"))), entry
            except BadInputError as error:
                raise BadInputError(f"{path.name}, line {line}: {error}") from None


def _keyed(entries: Mapping[str, Any], field: str) -> Iterator[Entry]:
    for key, entry in entries.items():
        yield {"case_id": key} | (entry if isinstance(entry, dict) else {field: entry})


def _by_case(
    entries: list[tuple[str, Entry]], path: Path, is_result: Callable[[Entry], bool]
) -> dict[str, Entry]:
    """A result replaces a failure, as when a retry was appended. Two different results are an error."""
    by_case: dict[str, Entry] = {}
    for key, entry in entries:
        earlier = by_case.get(key)
        if earlier is None or not is_result(earlier):
            by_case[key] = entry
        elif is_result(entry) and entry != earlier:
            raise BadInputError(f"{path.name} has two different results for case {key!r}. Remove one.")
    return by_case
