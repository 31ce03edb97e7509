"""What each curation stage finds. These records are stored, and become a case's proof."""

from collections.abc import Mapping
from typing import Literal, get_args

from .cases import CaseStatus, Criterion
from .passages import Passage
from .records import Record
from .taxonomy import Specialty, TaskCategory, Theme

Stage = Literal["screener", "validator", "controller", "rubric"]
STAGES: tuple[Stage, ...] = get_args(Stage)
Decision = Literal["passed", "flagged", "rejected"]
Support = Literal["supported", "not mentioned", "unsafe", "contradicted"]


class Sentence(Record):
    number: int
    # Index into the thread's messages; None for the title.
    message: int | None
    text: str


class Finding(Record):
    """Why a thread is rejected, or why a person should look at its case."""

    reason: str
    detail: str
    rejects: bool = False


SELF_DECLARED = Finding(reason="self_declared", detail="The physician's credential is self-declared.")
GARBLED = Finding(reason="garbled", detail="Words seem to be missing or wrong in the thread itself.")


class StageResult(Record):
    findings: tuple[Finding, ...] = ()
    # Role to model name.
    models: dict[str, str] = {}
    call_keys: tuple[str, ...] = ()

    @property
    def decision(self) -> Decision:
        if any(finding.rejects for finding in self.findings):
            return "rejected"
        return "flagged" if self.findings else "passed"


class Screening(StageResult):
    facts: tuple[Sentence, ...] = ()
    question: str = ""
    advice: tuple[Sentence, ...] = ()
    # What the physician asked the patient, which is part of the advice.
    physician_asks: tuple[int, ...] = ()
    # Facts and advice from later turns, which a model that sees only the first cannot be held to.
    left_out: tuple[int, ...] = ()
    keywords: tuple[str, ...] = ()
    specialty: Specialty | None = None
    task_category: TaskCategory | None = None


class NeededFact(Record):
    fact: str
    # The sentence that supplies it.
    sentence: int | None


class EvidenceVerdict(Record):
    sentence: int
    support: Support
    passage: Passage | None = None


class Validation(StageResult):
    question_type: str
    needed: tuple[NeededFact, ...]
    evidence: tuple[EvidenceVerdict, ...]
    sufficiency: float
    alignment: float


class Prose(StageResult):
    """Each statement is keyed by the number of the sentence that it restates."""

    narrative: dict[int, str]
    advice: dict[int, str]
    longest_shared_run: int


def said_once(statements: Mapping[int, str]) -> dict[int, str]:
    """In order, with a statement that several sentences share kept under the first of them."""
    first = {statements[number]: number for number in sorted(statements, reverse=True)}
    return {number: statements[number] for number in sorted(first.values())}


class TracedCriterion(Criterion):
    # The sentence of advice that it came from.
    sentence: int


class Rubric(StageResult):
    theme: Theme
    criteria: tuple[TracedCriterion, ...]
    repaired: bool = False
    physician_score: float | None = None
    generic_score: float | None = None


class Curation(Record):
    """A thread's results so far. The stages after a rejection are absent."""

    screener: Screening | None = None
    validator: Validation | None = None
    controller: Prose | None = None
    rubric: Rubric | None = None

    @property
    def results(self) -> dict[Stage, StageResult]:
        return {stage: result for stage in STAGES if (result := getattr(self, stage))}

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results.values() for finding in result.findings]

    @property
    def flags(self) -> list[str]:
        return list(dict.fromkeys(finding.reason for finding in self.findings))

    @property
    def rejection(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.rejects), None)

    @property
    def status(self) -> CaseStatus:
        return "rejected" if self.rejection else "flagged" if self.findings else "accepted"

    def before(self, stage: Stage) -> Curation:
        return Curation(**{earlier: getattr(self, earlier) for earlier in STAGES[: STAGES.index(stage)]})
