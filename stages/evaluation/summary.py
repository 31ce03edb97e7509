"""What a run will cost, and what came of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from ...agents.prompts import load_prompt
from ...core.progress import Progress
from ...core.records import Record
from ...core.scoring import Clip, case_score, mean_score
from ...core.verdicts import Answer, Grade, NotGraded
from ...llm.calls import CapError
from ...llm.client import ModelClient
from ...llm.costs import guess_tokens, total
from .engine import Item, needs_grade, needs_rating
from .options import Options, Panel

# Lengths that are unknown until the replies come.
_ANSWER_TOKENS, _VERDICT_TOKENS, _RATING_TOKENS = 400, 15, 20


class Spending(Record):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # Dollars. None when a model has no known price.
    cost: float | None = 0

    def __sub__(self, earlier: Spending) -> Spending:
        return Spending.model_validate(
            {name: now and now - (getattr(earlier, name) or 0) for name, now in self}
        )

    def __str__(self) -> str:
        cost = "price unknown" if self.cost is None else f"${self.cost:,.{2 if self.cost >= 0.1 else 4}f}"
        return f"{self.calls:,} calls, {self.input_tokens:,} tokens in and {self.output_tokens:,} out, {cost}"


class Outcome(Record):
    """A case counts as answered or graded when every attempt at it is."""

    cases: int
    answered: int
    graded: int
    # Over the graded attempts. Compare it with others only when the run is complete.
    score: float | None
    clip: Clip
    # Graded cases that have no positive points, and so no score.
    unscored: int
    # Answers by outcome: answered, cut_off, refused, filtered or empty.
    answers: dict[str, int]
    # Attempts with no result, by reason.
    failures: dict[str, int]
    # Grades and ratings that stand although a member of the panel gave none.
    short_of_votes: int
    jury_score: float | None
    estimate: Spending
    spent: Spending
    complete: bool
    # Why not, in one message.
    problem: str | None
    # Whether a spending cap stopped it.
    capped: bool


def announce_estimate(
    client: ModelClient,
    model: str | None,
    panel: Panel,
    items: Sequence[Item],
    options: Options,
    progress: Progress,
) -> Spending:
    """The cost of what the items lack. Reasoning and retries come on top."""
    planned: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    grader, juror = (guess_tokens(load_prompt(name).text) for name in ("grader", "jury"))
    for item in items:
        case = item.case
        if item.answer is None and model and item.request:
            prompt = "".join(message["content"] for message in item.request.messages)
            planned[model].append((guess_tokens(prompt), min(_ANSWER_TOKENS, item.request.max_tokens)))
        shown = guess_tokens(
            "".join(t.content for t in case.conversation) or case.narrative + case.core_request
        )
        shown += guess_tokens(item.answer.text) if isinstance(item.answer, Answer) else _ANSWER_TOKENS
        criteria = [guess_tokens(criterion.criterion) for criterion in case.rubric]
        for judge in panel.judges if criteria and needs_grade(item, panel) else ():
            singly = panel.per_criterion or judge in panel.small
            for asked in ([one] for one in criteria) if singly else [criteria]:
                planned[judge].append((grader + shown + sum(asked), _VERDICT_TOKENS * len(asked)))
        for member in panel.jury if needs_rating(item, panel) else ():
            planned[member].append((juror + shown + guess_tokens(case.doctor_advice), _RATING_TOKENS))
    tokens = {name: [sum(side) for side in zip(*calls, strict=True)] for name, calls in planned.items()}
    costs = [client.estimate(name, *calls) for name, calls in planned.items()]
    estimate = Spending(
        calls=sum(map(len, planned.values())),
        input_tokens=sum(read for read, _ in tokens.values()),
        output_tokens=sum(written for _, written in tokens.values()),
        cost=None if None in costs else sum(filter(None, costs)),
    )
    # When the estimate is all that was asked for, it is the result.
    if estimate.calls and not options.estimate_only:
        progress.note(f"Estimate: {estimate}.")
    return estimate


def spending(client: ModelClient) -> Spending:
    usage = total(client.usage.values())
    return Spending(**{name: getattr(usage, name) for name in Spending.model_fields})


def score_of(items: Sequence[Item], clip: Clip) -> float | None:
    return mean_score(_item_score(item, clip) for item in items)


def _item_score(item: Item, clip: Clip) -> float | None:
    if not isinstance(item.grade, Grade):
        return None
    return case_score(item.case.points, item.grade.met, clip)


def failure_of(item: Item, panel: Panel) -> NotGraded | None:
    """Why the item lacks what the run is for: a grade or, with no judges, an answer."""
    result = item.grade if panel.judges else item.answer
    if isinstance(result, Answer | Grade):
        return None
    return item.answer if isinstance(item.answer, NotGraded) else result or NotGraded("not reached")


def summarise(
    items: Sequence[Item],
    panel: Panel,
    clip: Clip,
    planned: Spending,
    spent: Spending,
    stopped: object = None,
) -> Outcome:
    cases = {item.case.key for item in items}
    ungraded = {item.case.key for item in items if not isinstance(item.grade, Grade)}
    unscored = {item.case.key for item in items if _item_score(item, clip) is None} - ungraded
    failures = [failure for item in items if (failure := failure_of(item, panel) or _unrated(item, panel))]
    reasons = Counter(failure.reason for failure in failures)
    problem = str(stopped) if stopped else None
    if failures and not problem:
        listed = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
        example = next((f" For example: {f.detail.rstrip('.')}." for f in failures if f.detail), "")
        problem = f"No result for {len(failures):,} of {len(items):,} ({listed}).{example}"
    rated = [fmean(rating.mean for rating in item.ratings.values()) for item in items if item.ratings]
    return Outcome(
        cases=len(cases),
        answered=len(cases - {item.case.key for item in items if not isinstance(item.answer, Answer)}),
        graded=len(cases - ungraded),
        score=score_of(items, clip),
        clip=clip,
        unscored=len(unscored),
        answers=Counter(item.answer.outcome for item in items if isinstance(item.answer, Answer)),
        failures=reasons,
        short_of_votes=sum(
            (isinstance(item.grade, Grade) and item.grade.votes < len(panel.judges))
            or 0 < len(item.ratings) < len(panel.jury)
            for item in items
        ),
        jury_score=fmean(rated) if rated else None,
        estimate=planned,
        spent=spent,
        complete=not failures,
        problem=problem if failures else None,
        capped=isinstance(stopped, CapError),
    )


def _unrated(item: Item, panel: Panel) -> NotGraded | None:
    return NotGraded("no juror answered") if needs_rating(item, panel) and not item.ratings else None
