"""How the agents curate."""

from pydantic import PositiveInt

from .models import LOCAL
from .section import Section

ROLES = ("screener", "validator", "controller", "rubric_writer", "grader")


class CurationSettings(Section):
    """The curating agents. A role with no model of its own uses the top-level `model`."""

    screener: str | None = None
    """Picks the facts, the question and the advice from a thread."""
    validator: str | None = None
    """Judges the question, the facts and the evidence for the advice."""
    controller: str | None = None
    """Checks the facts against the thread and writes the case."""
    rubric_writer: str | None = None
    """Writes the rubric."""
    grader: str | None = None
    """Tries each rubric before its case is accepted."""
    small_models: list[str] = [LOCAL]
    """Models of a few billion parameters, which get extra guards as agents and as judges."""
    passages_per_advice: PositiveInt = 2
    """How many passages the Validator reads for each sentence of advice."""
    max_attempts: PositiveInt = 3
    """Runs in which a thread may fail before it is set aside. An outage does not count."""
    max_thread_characters: PositiveInt = 24_000
    """A longer thread is set aside, never cut."""
