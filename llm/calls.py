"""What goes into a model call and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from ..core.errors import UnavailableError
from .costs import Usage

Outcome = Literal[
    # The model's own result.
    "answered",
    "cut_off",  # some text, then the token limit
    "refused",
    "filtered",
    "empty",
    # No result.
    "truncated",  # reasoning used the whole budget, twice
    "unreadable",  # never matched the reply's shape
    "too_long",  # the prompt exceeds the model's context
    "failed",  # the endpoint did not serve this call, after bounded retries
]


class EndpointError(UnavailableError):
    """No further call can succeed: a bad key, a spent quota, an unknown model, an outage or the cap."""


class OutageError(EndpointError):
    """One model is not being served just now. Calls to other models go on."""


class CapError(EndpointError):
    """The spending cap has no room for the call, or the call has no price to count against it."""


class EmbargoError(EndpointError):
    """The case is under embargo, and the endpoint may train on it."""


class ModelChangedError(EndpointError):
    """Other weights answered than `identity` promised. Take the identity again and start over."""


class Identity(NamedTuple):
    """Results of two models are interchangeable exactly when these are equal."""

    endpoint: str
    id: str
    revision: str


@dataclass(frozen=True, slots=True)
class Request:
    # Names the json_schema, and labels the call's record.
    role: str
    prompt_version: str
    messages: Sequence[Mapping[str, str]]
    # For the answer alone; the client adds an allowance for reasoning.
    max_tokens: int
    temperature: float = 0
    # Whose text this is, so that a withdrawal can erase the record.
    thread_id: int | None = None
    case_id: str | None = None
    # Tells deliberate repeats of one request apart.
    repeat: int = 0
    # Replaces the schema derived from the reply's shape, to narrow it for this one request.
    schema: Mapping[str, Any] | None = None
    # For the embargo. A thread's text with no date counts as fresh.
    posted_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Reply[Value]:
    outcome: Outcome
    # Identifies the call's record in the ledger.
    key: str
    # Never holds reasoning.
    text: str = ""
    # Set exactly when a structured call was answered.
    value: Value | None = None
    # Why there is no result, in words for the user.
    problem: str = ""
    # True when the ledger already held this reply.
    reused: bool = False
    # Of the reply that ended the call, also when it is reused.
    usage: Usage = field(default_factory=Usage)
    # The parameters really sent.
    settings: Mapping[str, Any] = field(default_factory=dict)
