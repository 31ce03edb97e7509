"""What a study found. The case is the unit of every interval, since its criteria err together."""

from functools import partial
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from .agreement import Agreement, Estimate, Groups, measure_agreement
from .statistics import Flags, Floats, clustered_rate, correlation_estimate, mean_estimate, proportion
from .studies import Kind
from .study_table import AnswerTable

_MARKED = ("narrative", "advice")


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


def gwet_ac1(counts: Floats, groups: Groups) -> Estimate | None:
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


def measure_study(table: AnswerTable) -> Figures:
    rated = {kind: rows for kind in get_args(Kind) if (rows := _rated(table, kind)).any()}
    figures = Figures(
        cases=len(np.unique(table.cases[table.answered])),
        raters=len(table.raters),
        kinds={kind: _of_kind(table, kind, rows) for kind, rows in rated.items()},
        grader=_of_grader(table, rated["met"]) if "met" in rated else None,
    )
    return adjudicated(figures, table)


def adjudicated(figures: Figures, table: AnswerTable) -> Figures:
    """The table's figures, with those that rulings can change worked out anew."""
    kinds, grader, settled = dict(figures.kinds), figures.grader, table.settled
    for kind, one in figures.kinds.items():
        rows = _rated(table, kind)
        # Leaving out the disputed ones would flatter the cases.
        is_settled = not np.isnan(settled[rows]).any()
        approval = _approval(kind, table.cases[rows], settled[rows]) if is_settled else None
        kinds[kind] = one._replace(adjudicated=approval)
        if grader and kind == "met":
            f1 = _macro_f1(table, rows, settled[rows]).judge if is_settled else None
            grader = grader._replace(adjudicated_f1=f1)
    return figures._replace(kinds=kinds, grader=grader)


def _rated(table: AnswerTable, kind: Kind) -> Flags:
    return table.asks(kind) & table.answered


def _approval(kind: Kind, groups: NDArray[np.intp], shares: Floats) -> Estimate | None:
    """From the share who approved of each question."""
    known = ~np.isnan(shares)
    if kind in _MARKED:
        return proportion(shares[known].sum(), int(known.sum()))
    hits, trials = np.bincount(groups[known], shares[known]), np.bincount(groups[known])
    return clustered_rate(hits.astype(float), trials.astype(float))


def _of_kind(table: AnswerTable, kind: Kind, rows: Flags) -> KindFigures:
    groups, marks = table.cases[rows], table.marks[rows]
    approval = partial(_approval, kind, groups)
    counts = np.column_stack([(marks == mark).sum(axis=1) for mark in range(3)]).astype(float)
    sides = np.column_stack([counts[:, 0], counts[:, 1] + counts[:, 2]])
    return KindFigures(
        rated=len(groups),
        approval=approval(sides[:, 1] / sides.sum(axis=1)),
        approval_by_rater=dict(zip(table.raters, map(approval, np.sign(marks).T), strict=True)),
        adjudicated=None,
        ac1=gwet_ac1(sides, groups),
        exact_ac1=gwet_ac1(counts, groups) if kind in _MARKED else None,
    )


def _macro_f1(table: AnswerTable, rows: Flags, *raters: Floats) -> Agreement:
    """When every case tells the same story, resampling gives no width, yet unseen cases could differ."""
    cases, groups = np.unique(table.cases[rows], return_inverse=True)
    return Agreement(
        *(
            mean_estimate(np.full(len(cases), f1.value)) if f1 and f1.low == f1.high else f1
            for f1 in measure_agreement(table.grader[rows], raters, groups)
        )
    )


def _of_grader(table: AnswerTable, rows: Flags) -> GraderFigures:
    agreement = _macro_f1(table, rows, *table.marks[rows].T)
    scores = _case_scores(table)
    rubric, whole = scores[0], np.isfinite(scores[1:]).sum(axis=0)
    # The mean over the raters who judged the response on every criterion.
    theirs = np.nansum(scores[1:], axis=0) / np.where(whole, whole, np.nan)
    jury = np.array([one.jury for one in table.items], float)

    def correlation(scores: Floats) -> Correlation:
        return Correlation(correlation_estimate(scores, theirs), int(np.isfinite(scores + theirs).sum()))

    return GraderFigures(
        f1=agreement.judge,
        raters_f1=agreement.humans,
        adjudicated_f1=None,
        rubric=correlation(rubric),
        jury=correlation(jury),
        rubric_beside_jury=correlation(np.where(np.isnan(jury), np.nan, rubric)),
    )


def _case_scores(table: AnswerTable) -> Floats:
    """`case_score` of every case at once: a row for the grader, then one for each rater. A gap gives NaN."""
    rows = table.asks("met")
    points = np.array([worth for item in table.items if item.met for worth in item.points], float)
    add_up = partial(np.bincount, table.cases[rows], minlength=len(table.items))
    possible = add_up(points.clip(0))
    earned = [add_up(points * met) for met in (table.grader[rows], *table.marks[rows].T)]
    return np.clip(earned / np.where(possible, possible, np.nan), 0, 1)


def written(estimate: Estimate, percent: bool = False) -> str:
    show = "{:.1%}".format if percent else "{:z.2f}".format
    return f"{show(estimate.value)} ({show(estimate.low)} to {show(estimate.high)})"
