"""The ranked tables: on fresh cases, on all cases, and in any window of months."""

import math
from collections.abc import Collection
from datetime import date
from itertools import accumulate
from typing import Any

import numpy as np

from ...core.agreement import Estimate
from ...core.records import Record
from ...core.statistics import Flags, Moments
from .field import Field
from .harm import Harm

# Every window is worked out beforehand, so a longer history is cut into steps of several months.
_MOST_STEPS = 48


class Standing(Record):
    model: str
    score: Estimate
    # The best and the worst rank that the data allows. None for a model that may have seen these cases.
    rank: int | None
    worst_rank: int | None
    provisional: bool
    penalty: Harm
    critical: Harm


class Table(Record):
    first_day: date | None
    last_day: date | None
    # Set when only cases that are surely newer than this day count.
    after_cutoff: date | None
    cases: int
    detectable_gap: float | None
    rows: list[Standing]


def whole_table(field: Field) -> Table:
    return _table(field, field.everything, range(len(field.names)), (), None)


def count_fresh(field: Field) -> list[int]:
    """For each model, how many scored cases are surely newer than its cutoff."""
    cases, cutoffs = field.cases, (entrant.facts.cutoff for entrant in field.entrants)
    return [int((cases.after(cutoff) & cases.scored).sum()) if cutoff else 0 for cutoff in cutoffs]


def fresh_table(field: Field, enough: int) -> Table | None:
    """On the cases that no ranked model can have seen. A model with too few does not shrink the set."""
    counts = count_fresh(field)
    provisional = {model for model, count in enumerate(counts) if count < enough}
    least = enough if len(provisional) < len(counts) else 1
    ranked = [model for model, count in enumerate(counts) if count >= least]
    if not ranked:
        return None
    cutoff = max(filter(None, (field.entrants[model].facts.cutoff for model in ranked)))
    return _table(field, field.cases.after(cutoff), ranked, provisional, cutoff)


def _table(
    field: Field, among: Flags, ranked: Collection[int], provisional: Collection[int], cutoff: date | None
) -> Table:
    scores = field.scores[among & field.cases.scored]
    contest, estimates = Moments.of(scores[:, list(ranked)]), Moments.of(scores).scores()
    best, worst = (dict(zip(ranked, ranks, strict=True)) for ranks in contest.ranks())
    rows = [
        Standing(
            model=name,
            score=estimates.at(model),
            rank=best.get(model),
            worst_rank=worst.get(model),
            provisional=model in provisional,
            **{kind: penalties.harm(model, among) for kind, penalties in field.penalties.items()},
        )
        for model, name in enumerate(field.names)
    ]
    first_day, last_day = field.span(among)
    return Table(
        first_day=first_day,
        last_day=last_day,
        after_cutoff=cutoff,
        cases=len(scores),
        detectable_gap=contest.detectable_gap(),
        rows=sorted(rows, key=lambda row: (row.rank is None, -row.score.value, row.model)),
    )


def date_windows(field: Field) -> dict[str, Any]:
    """For the page's date control: `windows[first][last - first]` covers those steps and all between."""
    months = np.array(list(field.slices["month"]), "datetime64[M]")
    size = math.ceil(len(months) / _MOST_STEPS) or 1
    first_days = months.astype("datetime64[D]")
    last_days = (months + np.timedelta64(1, "M")).astype("datetime64[D]") - np.timedelta64(1, "D")
    steps = [(first_days[start], last_days[: start + size][-1]) for start in range(0, len(months), size)]
    days = np.array(field.cases.days, "datetime64[D]")
    members = [(days >= first) & (days <= last) for first, last in steps]
    moments = [Moments.of(field.scores[among & field.cases.scored]) for among in members]
    kinds = field.penalties.values()
    met = np.array([[kind.met[among].sum(axis=0) for kind in kinds] for among in members])
    at_risk = np.array([[[kind.at_risk[among].sum()] for kind in kinds] for among in members])
    windows = []
    for first in range(len(steps)):
        with np.errstate(invalid="ignore"):
            rates = np.nan_to_num(met[first:].cumsum(axis=0) / at_risk[first:].cumsum(axis=0), nan=-1)
        windows.append(
            [
                {
                    "cases": window.n,
                    "gap": window.detectable_gap(),
                    # For each model: score, low, high, best rank, worst rank, and the harm rates or -1.
                    "rows": np.vstack([*window.scores(), *window.ranks(), harm]).T.round(6).tolist(),
                }
                for window, harm in zip(accumulate(moments[first:]), rates, strict=True)
            ]
        )
    return {"steps": [[str(first), str(last)] for first, last in steps], "windows": windows}
