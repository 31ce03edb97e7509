"""Options and summaries that the evaluating commands share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..core.wording import counted
from .console import print_json, tell

if TYPE_CHECKING:
    from ..core.selection import Selection
    from ..stages.evaluation.options import Options
    from ..stages.evaluation.summary import Outcome

RUN_AGAIN = "What finished is stored; run it again for the rest."
_TOO_LONG = (
    "A prompt that is too long will fail each time, until the endpoint's context length or its limit on "
    "tokens a minute is raised."
)

Model = Annotated[str, typer.Option(help="The model under test; `local` is the embedded one.")]
Release = Annotated[str, typer.Option(help="A release's name, such as v202604.")]
Judges = Annotated[
    list[str] | None, typer.Option("--judge-model", help="The judge. Repeat it for a majority vote.")
]
Jury = Annotated[
    list[str] | None, typer.Option("--jury-model", help="A juror who rates from 1 to 5. May be repeated.")
]
PerCriterion = Annotated[
    bool | None,
    typer.Option("--per-criterion/--whole-rubric", help="One criterion a call, or all of a case's in one."),
]
Clip = Annotated[Literal["case", "mean"], typer.Option(help="Clip each case's score, or only the mean.")]
Seed = Annotated[int, typer.Option(help="Which sample.")]
MaxCases = Annotated[int | None, typer.Option(min=1, help="Only the first so many cases.")]
MaxCost = Annotated[float | None, typer.Option(min=0, help="Stop at this many dollars, restarts included.")]
Batch = Annotated[bool, typer.Option("--batch", help="Use OpenAI's Batch API: half price, up to a day.")]


@dataclass(frozen=True)
class Cases:
    """The options that choose cases."""

    since: Annotated[str | None, typer.Option(help="Only cases posted from this day or month on (UTC).")] = (
        None
    )
    until: Annotated[
        str | None, typer.Option(help="Only cases posted up to the end of this day or month.")
    ] = None
    language: Annotated[
        Literal["en", "zh"] | None, typer.Option(case_sensitive=False, help="Only this language.")
    ] = None
    specialty: Annotated[list[str] | None, typer.Option(help="Only this specialty. May be repeated.")] = None
    sample: Annotated[int | None, typer.Option(min=1, help="A random sample of this size.")] = None
    seed: Seed = 0

    def selection(self, most: int | None = None) -> Selection:
        from ..core.selection import Selection, parse_period

        return Selection(
            since=parse_period(self.since)[0] if self.since else None,
            until=parse_period(self.until)[1] if self.until else None,
            language=self.language,
            specialties=tuple(sorted(self.specialty or ())),
            sample=self.sample,
            seed=self.seed if self.sample else 0,
            most=most,
        )


@dataclass(frozen=True)
class Payment:
    """The options that say how calls are paid for."""

    max_cost: MaxCost = None
    batch: Batch = False
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Say what the run would cost, and call no model.")
    ] = False


def read_options(cases: Cases, payment: Payment, most: int | None = None, **others: Any) -> Options:
    from pydantic import ValidationError

    from ..core.errors import BadInputError, describe_invalid
    from ..stages.evaluation.options import Options

    try:
        return Options(
            selection=cases.selection(most),
            max_cost=payment.max_cost,
            batch=payment.batch,
            estimate_only=payment.estimate,
            **{name: value for name, value in others.items() if value is not None},
        )
    except ValidationError as error:
        raise BadInputError(f"An option is wrong. {describe_invalid(error)}") from None


def report(
    outcome: Outcome, headline: str, options: Options, as_json: bool, to_go_on: str = RUN_AGAIN
) -> None:
    """Print the result, and raise if work is left."""
    if options.estimate_only:
        if as_json:
            print_json({"cases": outcome.cases, "estimate": outcome.estimate.model_dump()})
        else:
            typer.echo(f"{counted(outcome.cases, 'case')}; left to pay for: {outcome.estimate}.")
        return
    if as_json:
        print_json(outcome.model_dump(mode="json"))
    else:
        typer.echo(headline)
        if outcome.jury_score is not None:
            typer.echo(f"Jury: {outcome.jury_score:.2f} out of 5.")
        if unusual := [
            f"{n:,} {kind.replace('_', ' ')}" for kind, n in outcome.answers.items() if kind != "answered"
        ]:
            tell(f"Answers that count as they stand: {', '.join(unusual)}.")
        if outcome.unscored:
            tell(f"Left out of the score for having no positive points: {counted(outcome.unscored, 'case')}.")
        if outcome.short_of_votes:
            tell(f"Decided without a judge or juror who gave no result: {outcome.short_of_votes:,}.")
        tell(f"Spent: {outcome.spent}.")
    fail_if_incomplete(outcome.problem, _advice(outcome, to_go_on))


def _advice(outcome: Outcome, to_go_on: str) -> str:
    too_long = [reason.endswith("too_long") for reason in outcome.failures]
    if not any(too_long):
        return to_go_on
    return _TOO_LONG if all(too_long) else f"{to_go_on} {_TOO_LONG}"


def fail_if_incomplete(problem: str | None, to_go_on: str = RUN_AGAIN) -> None:
    from ..core.errors import IncompleteError

    if problem:
        raise IncompleteError(f"{problem} {to_go_on}")


def score_line(outcome: Outcome) -> str:
    score = "no score" if outcome.score is None else f"score {outcome.score:.4f}"
    line = f"{score} (clip {outcome.clip}); {outcome.graded:,} of {counted(outcome.cases, 'case')} graded"
    return line if outcome.graded == outcome.cases else f"{line}: incomplete, not for ranking"
