"""Rating blind. Nothing here can read the grader's verdicts, or more than one rater's work."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from ...core.blinding import without_model_names
from ...core.errors import BadInputError
from ...core.review import ConflictError
from ...core.studies import Answers, BlindItem, Question, Rating
from ...storage import studies as store
from ...storage.cases import load_versions
from .drawing import require_study

LONGEST_NOTE = 10_000


class Saved(NamedTuple):
    new: int
    # Those that replace another answer of the same rater.
    changed: int


def load_blind(connection: Connection, study_id: int, position: int | None = None) -> list[BlindItem]:
    """All the items in order, or just the one."""
    rows = store.load_items(connection, study_id, position)
    cases = {one.version_id: one.case for one in load_versions(connection, [row.version_id for row in rows])}
    return [
        BlindItem(
            row.position, cases[row.version_id], row.response and without_model_names(row.response, row.names)
        )
        for row in rows
        if row.version_id in cases
    ]


def require_item(connection: Connection, study_id: int, position: int) -> BlindItem:
    if not (items := load_blind(connection, study_id, position)):
        raise BadInputError("The study has no such case, or it was withdrawn at its poster's request.")
    return items[0]


def read_answers(questions: Sequence[Question], field: Callable[[str], str]) -> Answers:
    """Those of a form's fields that answer one of the questions."""
    answers: dict[str, int] = {}
    for question in questions:
        if value := field(question.key):
            if value not in map(str, question.choices):
                raise BadInputError(f"{question.subject}: {value[:20]!r} is not one of the choices.")
            answers[question.key] = int(value)
    return answers


def save_ratings(
    connection: Connection, study_id: int, rater_id: int, given: Mapping[int, Rating], *, clear_notes: bool
) -> Saved:
    """Add to the rater's earlier work. A question left open keeps its answer."""
    # Locked, so that closing waits for this and two saves of one rater take turns.
    if require_study(connection, study_id, lock=True).closed_at:
        raise ConflictError("Nothing was saved: the study is closed, and its results can be seen.")
    earlier = store.load_ratings(connection, study_id, rater_id)
    merged: dict[int, Rating] = {}
    new = changed = 0
    for position, (answers, note) in given.items():
        if len(note) > LONGEST_NOTE:
            raise BadInputError(f"The note on case {position} is over {LONGEST_NOTE:,} characters.")
        old = earlier.get(position, Rating())
        new += len(answers.keys() - old.answers.keys())
        changed += sum(old.answers.get(key, answer) != answer for key, answer in answers.items())
        merged[position] = Rating({**old.answers, **answers}, note if note or clear_notes else old.note)
    store.save_ratings(connection, study_id, rater_id, merged)
    return Saved(new, changed)


def next_unfinished(connection: Connection, study_id: int, rater_id: int, after: int = 0) -> int | None:
    """The next position that the rater has not finished, going round to the start."""
    finished = store.finished_positions(connection, study_id, rater_id)
    left = (at for at in store.list_positions(connection, study_id) if at not in finished and at != after)
    return min(left, key=lambda position: (position < after, position), default=None)
