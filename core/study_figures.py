"""What a study found. The case is the unit of every interval, since its criteria err together."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple, get_args

import numpy as np

from .agreement import Agreement, Estimate, Labels, measure_agreement
from .scoring import case_score
from .statistics import Floats, clustered_rate, correlation_estimate, mean_estimate, proportion
from .studies import Kind, Question, RatedItem


class KindFigures(NamedTuple):
    """Of one kind of question. A figure is None where too little was rated."""

    # Questions that anyone answered.
    rated: int
    # The share of ratings that are 1 or more.
    approval: Estimate | None
    approval_by_rater: dict[int, Estimate | None]
    # None while a disagreement on approval awaits its ruling.
    adjudicated: Estimate | None
    # On approving or not, and on the mark itself.
    ac1: Estimate | None
    exact_ac1: Estimate | None


class Correlation(NamedTuple):
    r: Estimate | None
    cases: int


class GraderFigures(NamedTuple):
    f1: Estimate | None
    raters_f1: Estimate | None
    adjudicated_f1: Estimate | None
    # Case scores against the raters' mean case score.
    rubric: Correlation
    jury: Correlation
    # The rubric grader on just the cases that the jury rated.
    rubric_beside_jury: Correlation


class Figures(NamedTuple):
    # Cases with any rating, and raters who gave any.
    cases: int
    raters: int
    kinds: dict[Kind, KindFigures]
    grader: GraderFigures | None


def gwet_ac1(counts: Floats, groups: Sequence[int]) -> Estimate | None:
    """`counts` says, by item and category, how many raters chose it. `groups` numbers each item's case.

    The interval is Gwet's (2008) linearised one, with the terms of one case's items added up.
    """
    raters = counts.sum(axis=1)
    paired, categories = raters > 1, counts.shape[1]
    if not paired.any():
        return None
    shares = counts / raters[:, None]
    chance_by_item = shares @ (1 - shares.mean(axis=0)) / (categories - 1)
    chance = chance_by_item.mean()
    agreed = (counts * (counts - 1)).sum(axis=1) / np.maximum(raters * (raters - 1), 1)
    by_item = paired / paired.mean() * (agreed - chance) / (1 - chance)
    ac1 = by_item.mean()
    influence = by_item - ac1 - 2 * (1 - ac1) * (chance_by_item - chance) / (1 - chance)
    sizes = np.bincount(groups)
    return mean_estimate(ac1 + np.bincount(groups, influence)[sizes > 0] / sizes[sizes > 0].mean(), -1, 1)


def measure_study(items: Sequence[RatedItem]) -> Figures:
    raters = sorted({rater for item in items for rater, one in item.ratings.items() if one.answers})
    kinds = {kind: _of_kind(items, kind, raters) for kind in get_args(Kind)}
    return Figures(
        cases=sum(item.is_rated for item in items),
        raters=len(raters),
        kinds={kind: figures for kind, figures in kinds.items() if figures.rated},
        grader=_of_grader(items, raters) if kinds["met"].rated else None,
    )


class _Asked(NamedTuple):
    group: int
    item: RatedItem
    question: Question
    answers: dict[int, int]

    @property
    def verdict(self) -> bool | None:
        """Approved or not, after adjudication. Marks of 1 and 2 need no ruling to be approval."""
        ruling = self.item.rulings.get(self.question.key)
        sides = {value > 0 for value in ([ruling.answer] if ruling else self.answers.values())}
        return sides.pop() if len(sides) == 1 else None


def _answered(items: Sequence[RatedItem], kind: Kind) -> list[_Asked]:
    return [
        _Asked(group, item, question, answers)
        for group, item in enumerate(items)
        for question in item.shown.questions
        if question.kind == kind and (answers := item.answers_to(question))
    ]


def _approval(kind: Kind, shares: Sequence[tuple[int, float]]) -> Estimate | None:
    """From each question's case and the share of its raters who approved."""
    if not shares:
        return None
    groups, approved = zip(*shares, strict=True)
    if kind in ("narrative", "advice"):
        return proportion(sum(approved), len(approved))
    return clustered_rate(np.bincount(groups, approved).astype(float), np.bincount(groups).astype(float))


def _of_kind(items: Sequence[RatedItem], kind: Kind, raters: Sequence[int]) -> KindFigures:
    asked = _answered(items, kind)
    groups = [one.group for one in asked]
    given = [3 * place + mark for place, one in enumerate(asked) for mark in one.answers.values()]
    marks = np.bincount(np.array(given, int), minlength=3 * len(asked)).reshape(-1, 3).astype(float)
    sides = np.column_stack([marks[:, 0], marks[:, 1:].sum(axis=1)])
    settled = [(one.group, float(verdict)) for one in asked if (verdict := one.verdict) is not None]
    return KindFigures(
        rated=len(asked),
        approval=_approval(kind, list(zip(groups, sides[:, 1] / sides.sum(axis=1), strict=True))),
        approval_by_rater={
            rater: _approval(kind, [(q.group, q.answers[rater] > 0) for q in asked if rater in q.answers])
            for rater in raters
        },
        # Leaving out the disputed ones would flatter the cases.
        adjudicated=_approval(kind, settled) if len(settled) == len(asked) else None,
        ac1=gwet_ac1(sides, groups),
        exact_ac1=gwet_ac1(marks, groups) if kind in ("narrative", "advice") else None,
    )


# Resampling is too slow to repeat for every view of a page.
@lru_cache(maxsize=16)
def _macro_f1(judge: Labels, raters: tuple[Labels, ...], groups: tuple[int, ...]) -> Agreement:
    """When every case tells the same story, resampling gives no width, yet unseen cases could differ."""
    return Agreement(
        *(
            mean_estimate(np.full(len(set(groups)), f1.value)) if f1 and f1.low == f1.high else f1
            for f1 in measure_agreement(judge, raters, groups)
        )
    )


def _of_grader(items: Sequence[RatedItem], raters: Sequence[int]) -> GraderFigures:
    asked = _answered(items, "met")
    groups = tuple(np.unique([one.group for one in asked], return_inverse=True)[1].tolist())
    judge = tuple(one.item.met[one.question.number - 1] for one in asked)
    labels = tuple(
        tuple(bool(one.answers[rater]) if rater in one.answers else None for one in asked) for rater in raters
    )
    agreement, settled = _macro_f1(judge, labels, groups), tuple(one.verdict for one in asked)
    scored = [(item, score) for item in items if (score := _raters_score(item)) is not None]
    rubric = [(_score(item, item.met), score) for item, score in scored]
    juried = [(item, score) for item, score in scored if item.jury is not None]
    return GraderFigures(
        f1=agreement.judge,
        raters_f1=agreement.humans,
        adjudicated_f1=None if None in settled else _macro_f1(judge, (settled,), groups).judge,
        rubric=_correlation(rubric),
        jury=_correlation([(item.jury, score) for item, score in juried]),
        rubric_beside_jury=_correlation([(_score(item, item.met), score) for item, score in juried]),
    )


def _score(item: RatedItem, met: Sequence[bool]) -> float | None:
    return case_score(item.shown.case.points, met)


def _raters_score(item: RatedItem) -> float | None:
    """The mean over the raters who judged the response on every criterion."""
    keys = [question.key for question in item.shown.questions if question.kind == "met"]
    whole = (one.answers for one in item.ratings.values() if all(key in one.answers for key in keys))
    scores = (_score(item, [bool(answers[key]) for key in keys]) for answers in whole)
    known = [score for score in scores if score is not None]
    return fmean(known) if known else None


def _correlation(pairs: Sequence[tuple[float | None, float]]) -> Correlation:
    theirs = np.array([score for _, score in pairs], float)
    return Correlation(correlation_estimate([score for score, _ in pairs], theirs), len(pairs))


def written(estimate: Estimate, percent: bool = False) -> str:
    show = "{:.1%}".format if percent else "{:z.2f}".format
    return f"{show(estimate.value)} ({show(estimate.low)} to {show(estimate.high)})"
