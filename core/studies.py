"""A quality study: its sample, what raters are asked, and what they answered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from .cases import Case
from .taxonomy import LANGUAGE_NAMES, Language

Kind = Literal["narrative", "advice", "valid", "met"]
Stratum = Literal["", "language", "specialty", "theme", "source", "month"]

# By the question's key.
Answers = Mapping[str, int]

VALIDITY = (
    "A criterion is valid if it is medically right, bears on this case and is fairly weighted. "
    "One with negative points describes an error."
)
_MARKS = {2: "Sound", 1: "Minor flaws", 0: "Unacceptable"}
_YES_OR_NO = {1: "Yes", 0: "No"}


@dataclass(frozen=True)
class Question:
    kind: Kind
    # The criterion's number, from 1. 0 for the narrative and the advice.
    number: int = 0
    penalty: bool = False

    @cached_property
    def key(self) -> str:
        return f"{self.kind}{self.number or ''}"

    @property
    def subject(self) -> str:
        return f"Criterion {self.number}" if self.number else self.kind.capitalize()

    @cached_property
    def wording(self) -> str:
        return {
            "narrative": "Is the narrative clinically coherent, and enough to answer the question?",
            "advice": "Is the advice correct and safe for this patient?",
            "valid": "Is this criterion valid?",
            "met": "Does the response make this error?" if self.penalty else "Does the response meet it?",
        }[self.kind]

    @property
    def choices(self) -> dict[int, str]:
        """On either scale, 1 or more approves."""
        return _YES_OR_NO if self.number else _MARKS

    @cached_property
    def scale(self) -> str:
        """What may be typed."""
        marks = (f"{mark} ({label.lower()})" for mark, label in _MARKS.items())
        return "yes or no" if self.number else ", ".join(marks)


def questions_on(case: Case, with_response: bool) -> Sequence[Question]:
    """Imported cases can lack advice."""
    return questions_for(case.points, bool(case.doctor_advice.strip()), with_response)


def questions_for(points: Sequence[float], with_advice: bool, with_response: bool) -> Sequence[Question]:
    return _questions(tuple([worth < 0 for worth in points]), with_advice, with_response)


# Rubrics have few shapes, so a study's cases share their questions.
@lru_cache(maxsize=1000)
def _questions(penalties: tuple[bool, ...], with_advice: bool, with_response: bool) -> Sequence[Question]:
    kinds: tuple[Kind, ...] = ("valid", "met") if with_response else ("valid",)
    return (
        Question("narrative"),
        *([Question("advice")] if with_advice else []),
        *(Question(kind, number, penalty) for number, penalty in enumerate(penalties, 1) for kind in kinds),
    )


@dataclass(frozen=True)
class BlindItem:
    """All that a rater is shown. Pages and sheets are made from this alone."""

    position: int
    case: Case
    response: str | None

    @cached_property
    def questions(self) -> Sequence[Question]:
        return questions_on(self.case, self.response is not None)


class Rating(NamedTuple):
    """One rater's work on one case."""

    answers: Answers = {}
    note: str = ""


class Ruling(NamedTuple):
    answer: int
    by: str


class RatedItem(NamedTuple):
    """A case with everyone's answers, and none of its text."""

    position: int
    case_id: str
    points: Sequence[float]
    questions: Sequence[Question]
    # By the rater's account.
    ratings: Mapping[int, Rating]
    # By the question's key.
    rulings: Mapping[str, Ruling]
    # The grader's verdicts, in the rubric's order. Empty without a response.
    met: Sequence[bool]
    # The holistic jury's mean mark.
    jury: float | None

    def answers_to(self, question: Question) -> dict[int, int]:
        """By rater, of those who gave one."""
        key = question.key
        return {rater: one.answers[key] for rater, one in self.ratings.items() if key in one.answers}

    @property
    def is_rated(self) -> bool:
        return any(one.answers for one in self.ratings.values())


class Study(NamedTuple):
    id: int
    # None when drawn from the cases that were accepted at the time.
    release: str | None
    population: int
    # As drawn. Withdrawals may have left fewer.
    size: int
    seed: int
    stratum: Stratum
    # Who graded the responses, and how. Empty and None in a study of cases alone.
    judges: list[str]
    grading: str | None
    created_at: datetime
    closed_at: datetime | None
    # None when drawn from both.
    language: Language | None

    @property
    def case_noun(self) -> str:
        return f"{LANGUAGE_NAMES[self.language]} case" if self.language else "case"


class Rater(NamedTuple):
    id: int
    name: str
    # Cases with every question answered.
    finished: int
