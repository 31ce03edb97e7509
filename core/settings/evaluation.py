"""How models are answered and graded."""

from pydantic import PositiveInt

from .section import Section

PAPER_JUDGE = "gpt-4.1-2025-04-14"


class EvaluationSettings(Section):
    """How models are answered and graded."""

    judge: str | tuple[str, ...] | None = None
    """The judge, or a list of judges who vote. Without one, the paper's gpt-4.1-2025-04-14."""
    per_criterion: bool | None = None
    """Ask about one criterion a call, not the whole rubric. Without this, only small judges are asked so."""
    jury: tuple[str, ...] = ()
    """Models that also rate each response from 1 to 5 against the physician's advice."""
    answer_tokens: PositiveInt = 2048
    """The longest answer. Reasoning has an allowance of its own."""
    open_book_passages: PositiveInt = 5
    """Passages of evidence shown with each question in an open-book run."""

    @property
    def judges(self) -> tuple[str, ...]:
        """Empty when none is set."""
        judge = self.judge or ()
        return (judge,) if isinstance(judge, str) else judge
