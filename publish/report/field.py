"""The ranked models side by side, best first: what every analysis starts from."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date

import numpy as np
from numpy.typing import NDArray

from ...core.cases import Case
from ...core.results import Results
from ...core.selection import posted_day
from ...core.statistics import Flags
from ...core.taxonomy import LANGUAGE_NAMES
from .harm import find_penalties

Places = NDArray[np.intp]

# Imported files bring their own labels, and could have one for each case.
MOST_LABELS = 60


class Field:
    def __init__(self, results: Results) -> None:
        self.cases = cases = results.cases
        self.entrants = sorted(results.entrants, key=lambda one: (-np.nanmean(one.scores), one.name))
        self.names = [entrant.name for entrant in self.entrants]
        # A row for each case and a column for each model.
        self.scores = np.column_stack([entrant.scores for entrant in self.entrants])
        self.everything: Flags = np.ones(len(cases), bool)
        self.penalties = find_penalties(cases, self.entrants)
        self.worst = [entrant.worst_cases(cases) for entrant in self.entrants]
        axes = np.array([item.axis or "" for case in cases.cases for item in case.rubric], object)
        # For each axis, which criteria are on it.
        self.axes: dict[str, Flags] = {axis: axes == axis for axis in sorted(set(axes) - {""})[:MOST_LABELS]}
        # By dimension and label, the places of the scored cases.
        self.slices = {
            "month": self._sliced(
                lambda case: [day.isoformat()[:7]] if (day := posted_day(case)) else [], None
            ),
            "specialty": self._sliced(lambda case: [case.specialty]),
            "theme": self._sliced(lambda case: case.themes),
            "language": self._sliced(lambda case: [LANGUAGE_NAMES[case.language]]),
            "source": self._sliced(lambda case: [case.source]),
            "task category": self._sliced(lambda case: [case.task_category]),
        }
        if (public := results.public_keys) is not None:
            self.slices["access"] = self._sliced(lambda case: ["public" if case.key in public else "private"])

    def _sliced(
        self, labels_of: Callable[[Case], Iterable[str | None]], most: int | None = MOST_LABELS
    ) -> dict[str, Places]:
        found: defaultdict[str, list[int]] = defaultdict(list)
        for place in np.flatnonzero(self.cases.scored).tolist():
            for label in set(filter(None, labels_of(self.cases.cases[place]))):
                found[label].append(place)
        largest = sorted(found, key=lambda label: (-len(found[label]), label))[:most]
        return {label: np.array(found[label]) for label in sorted(largest, key=str.casefold)}

    def span(self, among: Flags) -> tuple[date | None, date | None]:
        """The first and last day on which one of these cases was posted."""
        days = [day for place in np.flatnonzero(among).tolist() if (day := self.cases.days[place])]
        return min(days, default=None), max(days, default=None)
