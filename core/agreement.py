"""How well a judge agrees with people, and people with each other."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .records import Record

_RESAMPLES = 2000
_AT_ONCE = 50
# Keeping the resamples takes 2 kB a group.
_MOST_GROUPS_KEPT = 1000

# One rater's verdict on each item; None or NaN where they gave none.
Labels = Sequence[bool | None] | NDArray[np.float64]
Groups = Sequence[int] | NDArray[np.intp]


class Estimate(Record):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


class Agreement(NamedTuple):
    # Macro-F1 against each rater, averaged over the raters.
    judge: Estimate | None
    # The same over pairs of raters. None with one rater.
    humans: Estimate | None


def measure_agreement(judge: Labels, raters: Sequence[Labels], groups: Groups) -> Agreement:
    """`groups` numbers each item's response from 0. Its items err, and so are resampled, together."""
    groups, size = np.array(groups, int), int(np.max(groups, initial=0)) + 1
    # The judge's pairs come first.
    pairs = list(combinations(np.array([judge, *raters], float), 2))
    # By group and pair: how often both say met, both say not met, and they differ.
    counts = np.zeros((size, len(pairs), 3))
    for pair, (one, other) in enumerate(pairs):
        for column, saying_met in enumerate((2, 0, 1)):
            counts[:, pair, column] = np.bincount(groups[one + other == saying_met], minlength=size)
    batches = kept_resamples(size) if size <= _MOST_GROUPS_KEPT else _resamples(size)
    # A stack of single rows: for one product a batch, BLAS starts threads that cost more than they save.
    flat = np.asfortranarray(counts.reshape(size, -1))
    sums = [batch[:, None].astype(float) @ flat for batch in batches]
    resampled = np.reshape(sums, (_RESAMPLES, len(pairs), 3))
    parts = slice(len(raters)), slice(len(raters), None)
    return Agreement(*(_macro_f1(counts[:, part].sum(axis=0), resampled[:, part]) for part in parts))


def _resamples(size: int) -> Iterator[NDArray[np.uint8]]:
    """Batches of rows, each saying how often one resample drew each group."""
    random, starts = np.random.default_rng(0), np.arange(_AT_ONCE)[:, None] * size
    for _ in range(_RESAMPLES // _AT_ONCE):
        drawn = random.integers(size, size=(_AT_ONCE, size)) + starts
        yield np.bincount(drawn.ravel(), minlength=drawn.size).astype(np.uint8).reshape(drawn.shape)


@lru_cache(maxsize=16)
def kept_resamples(size: int) -> Sequence[NDArray[np.uint8]]:
    """They depend on the number of groups alone, and a study is measured again after each ruling."""
    return tuple(_resamples(size))


def _macro_f1(totals: NDArray[np.float64], resampled: NDArray[np.float64]) -> Estimate | None:
    if not totals.any():
        return None
    low, high = np.quantile(_mean_f1(resampled[resampled.any(axis=(1, 2))]), (0.025, 0.975))
    return Estimate(value=float(_mean_f1(totals)), low=float(low), high=float(high))


def _mean_f1(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """A pair with no item in common is left out, as is a class that neither of the two used."""
    agreed, differed = 2 * totals[..., :2], totals[..., 2:]
    with np.errstate(invalid="ignore"):
        by_class = agreed / (agreed + differed)
        by_pair = np.nansum(by_class, axis=-1) / np.isfinite(by_class).sum(axis=-1)
    return np.nanmean(by_pair, axis=-1)
