"""What can go wrong while nobody is looking."""

from datetime import datetime
from typing import Literal, NamedTuple

from .records import Record

Kind = Literal[
    "run_failed",
    "run_missing",
    "source_failing",
    "yield_collapsed",
    "cap_reached",
    "queue_growing",
    "model_retiring",
    "judge_changed",
]


class Trouble(NamedTuple):
    """Something that is wrong now. It stays one alert for as long as its kind and subject recur."""

    kind: Kind
    subject: str
    # Names and counts, since it leaves for chat services and mailboxes.
    message: str


class Alert(Record):
    # None for one that is not stored: a test, or the database's own failure.
    id: int | None = None
    kind: str
    subject: str
    message: str
    raised_at: datetime
    resolved_at: datetime | None = None
