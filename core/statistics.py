"""Intervals, paired gaps and ranks. The unit is the case, and every interval is a 95% one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtr, stdtrit

from .agreement import Estimate

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

ALPHA = 0.05
POWER = 0.8
# Below this many cases a t interval on skewed scores is too narrow, so such slices are marked.
SMALL = 30
# A variance below this is rounding error.
FLAT = 1e-12


class Bounds(NamedTuple):
    """Many estimates at once, in arrays of one shape."""

    value: Floats
    low: Floats
    high: Floats

    def at(self, *index: int) -> Estimate:
        return Estimate(value=self.value[index], low=self.low[index], high=self.high[index])


def _t_bounds(mean: ArrayLike, variance: ArrayLike, n: int, floor: float, ceiling: float) -> Bounds:
    mean, variance = np.asarray(mean, float), np.asarray(variance, float).clip(0)
    value = np.clip(mean, floor, ceiling)
    half = stdtrit(max(n - 1, 1), 1 - ALPHA / 2) * np.sqrt(variance / n)
    # When all n values are equal the t interval has no width, yet this share of others could be unseen.
    unseen = 1 - (ALPHA / 2) ** (1 / n)
    low = np.where(variance < FLAT, value - (value - floor) * unseen, mean - half)
    high = np.where(variance < FLAT, value + (ceiling - value) * unseen, mean + half)
    return Bounds(value, np.clip(low, floor, ceiling), np.clip(high, floor, ceiling))


def mean_estimate(values: Floats, floor: float = 0, ceiling: float = 1) -> Estimate | None:
    """Student's t interval of the values that are not NaN. The mean cannot leave [floor, ceiling]."""
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    variance = values.var(ddof=min(1, len(values) - 1))
    return _t_bounds(values.mean(), variance, len(values), floor, ceiling).at()


def gap_estimate(one: Floats, other: Floats) -> Estimate | None:
    """The paired difference between two scores of the same cases."""
    return mean_estimate(one - other, -1, 1)


def proportion(hits: float, n: int) -> Estimate | None:
    """Wilson's interval, which stays honest for rare events."""
    if not n:
        return None
    z = ndtri(1 - ALPHA / 2)
    centre = (hits + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(hits * (n - hits) / n + z**2 / 4) / (n + z**2)
    return Estimate(value=hits / n, low=max(0, centre - half), high=min(1, centre + half))


def clustered_rate(hits: Floats, trials: Floats) -> Estimate | None:
    """Hits over trials, given by case. One case's criteria err together, so they count as one cluster."""
    hits, trials = hits[trials > 0], trials[trials > 0]
    if not len(trials):
        return None
    rate = hits.sum() / trials.sum()
    return mean_estimate(rate + (hits - rate * trials) / trials.mean())


def macro_average(groups: Sequence[Floats]) -> Estimate | None:
    """The mean of the means of disjoint groups. A group of one borrows the variance of all."""
    pooled = np.concatenate(groups)
    if len(pooled) <= len(groups):
        return None
    noise = sum((group if len(group) > 1 else pooled).var(ddof=1) / len(group) for group in groups)
    mean = np.mean([np.clip(group.mean(), 0, 1) for group in groups])
    freedom = len(pooled) - len(groups) + 1
    return _t_bounds(mean, noise / len(groups) ** 2 * freedom, freedom, 0, 1).at()


def correlations(columns: Floats) -> Floats:
    """Pearson's r between columns; NaN for one that does not vary."""
    varying = np.where(columns.var(axis=0) < FLAT, np.nan, columns)
    return np.atleast_2d(np.corrcoef(varying, rowvar=False))


def correlation_estimate(one: Floats | Sequence[float | None], other: Floats) -> Estimate | None:
    """Pearson's r with Fisher's interval, over the pairs that have both values."""
    pairs = np.array([one, other], float).T
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    if len(pairs) < 4 or np.isnan(r := correlations(pairs)[0, 1]):
        return None
    centre, half = np.arctanh(np.clip(r, FLAT - 1, 1 - FLAT)), ndtri(1 - ALPHA / 2) / np.sqrt(len(pairs) - 3)
    return Estimate(value=r, low=np.tanh(centre - half), high=np.tanh(centre + half))


def holm(p_values: Floats) -> Flags:
    """Which tests reject, with at most an ALPHA chance that any does so wrongly."""
    order = np.argsort(p_values)
    rejected = np.empty(len(order), bool)
    rejected[order] = np.logical_and.accumulate(p_values[order] <= ALPHA / np.arange(len(order), 0, -1))
    return rejected


@dataclass(frozen=True)
class Moments:
    """All that comparing models needs to know of a set of cases. Those of disjoint sets add up."""

    n: int
    sums: Floats
    products: Floats

    @classmethod
    def of(cls, scores: Floats) -> Self:
        """From a row for each case and a column for each model."""
        return cls(len(scores), scores.sum(axis=0), scores.T @ scores)

    def __add__(self, other: Moments) -> Moments:
        return Moments(self.n + other.n, self.sums + other.sums, self.products + other.products)

    def scores(self) -> Bounds:
        return _t_bounds(self.sums / self.n, self._covariance().diagonal(), self.n, 0, 1)

    def gaps(self) -> Bounds:
        """Each row's model minus each column's, paired by case."""
        return _t_bounds(*self._differences(), self.n, -1, 1)

    def leads(self) -> Flags:
        """Whether the row's model is surely ahead of the column's, allowing for the number of pairs."""
        gaps, variances = self._differences()
        pairs = np.triu_indices(len(gaps), 1)
        size, variance = np.abs(gaps[pairs]), variances[pairs]
        by_t = 2 * stdtr(max(self.n - 1, 1), -size / np.sqrt(np.maximum(variance, FLAT) / self.n))
        # The same gap on every case leaves only the sign test.
        by_sign = np.where(size < FLAT, 1, 2 * 0.5**self.n)
        apart = np.zeros(gaps.shape, bool)
        apart[pairs] = holm(np.where(variance < FLAT, by_sign, by_t))
        value = self.scores().value
        return (apart | apart.T) & (value[:, None] > value)

    def ranks(self) -> tuple[list[int], list[int]]:
        """Each model's best and worst possible rank. Models whose ranges overlap may be tied."""
        leads = self.leads()
        return (1 + leads.sum(axis=0)).tolist(), (len(leads) - leads.sum(axis=1)).tolist()

    def detectable_gap(self) -> float | None:
        """The true gap that a paired test of a typical pair of models finds four times in five."""
        variances = self._differences()[1]
        if not len(varying := variances[variances > FLAT]):
            return None
        needed = stdtrit(self.n - 1, 1 - ALPHA / 2) + stdtrit(self.n - 1, POWER)
        return min(1.0, float(needed * np.sqrt(np.median(varying) / self.n)))

    def _covariance(self) -> Floats:
        return (self.products - np.outer(self.sums, self.sums) / self.n) / max(self.n - 1, 1)

    def _differences(self) -> tuple[Floats, Floats]:
        means, covariance = self.sums / self.n, self._covariance()
        variances = covariance.diagonal()
        return means[:, None] - means, variances[:, None] + variances - 2 * covariance
