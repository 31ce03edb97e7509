"""A study's answers as arrays, with a row for each question of each case. NaN stands for no answer."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from itertools import chain, repeat
from typing import Self, get_args

import numpy as np

from .statistics import Flags, Floats
from .studies import Kind, Question, RatedItem, Rating, Ruling

_KINDS = {kind: number for number, kind in enumerate(get_args(Kind))}
_UNRATED = Rating()


class AnswerTable:
    def __init__(self, items: Sequence[RatedItem]) -> None:
        self.items = items
        # Those who gave any answer.
        self.raters = sorted({rater for item in items for rater, one in item.ratings.items() if one.answers})
        self._keys = [[question.key for question in item.questions] for item in items]
        self._questions = [question for item in items for question in item.questions]
        self._kinds = np.array([_KINDS[question.kind] for question in self._questions])
        # Each row's place in `items`.
        self.cases = np.repeat(np.arange(len(items)), [len(keys) for keys in self._keys])
        # A column for each rater.
        self.marks = np.empty((len(self.cases), len(self.raters)))
        for column, rater in enumerate(self.raters):
            self.marks[:, column] = self._column(item.ratings.get(rater, _UNRATED).answers for item in items)
        self.rulings = self._ruled(item.rulings for item in items)
        self.grader = np.full(len(self.cases), np.nan)
        self.grader[self.asks("met")] = [met for item in items for met in item.met]
        self.lowest = np.fmin.reduce(self.marks, axis=1, initial=np.nan)
        self.highest = np.fmax.reduce(self.marks, axis=1, initial=np.nan)

    def with_rulings(self, by_position: Mapping[int, Mapping[str, Ruling]]) -> Self:
        """The same answers under these rulings, in place of the items' own."""
        table = copy(self)
        table.rulings = self._ruled(by_position.get(item.position, {}) for item in self.items)
        return table

    def asks(self, kind: Kind) -> Flags:
        return self._kinds == _KINDS[kind]

    @property
    def answered(self) -> Flags:
        return self.lowest >= 0

    @property
    def disputed(self) -> Flags:
        return self.lowest < self.highest

    @property
    def awaiting_ruling(self) -> Flags:
        return self.disputed & np.isnan(self.rulings)

    @property
    def faulted(self) -> Flags:
        """The parts of a case that every rater who answered turned down."""
        return (self.highest == 0) & ~self.asks("met")

    @property
    def misgraded(self) -> Flags:
        """The criteria on which every rater who answered differs from the grader."""
        return (self.lowest > self.grader) | (self.highest < self.grader)

    @property
    def settled(self) -> Floats:
        """1 if approved and 0 if not, after adjudication. Marks of 1 and 2 need no ruling to be approval."""
        unanimous = np.select([self.lowest > 0, self.highest == 0], [1, 0], np.nan)
        return np.where(np.isnan(self.rulings), unanimous, self.rulings > 0)

    def questions(self, rows: Flags) -> list[Question]:
        return [self._questions[row] for row in np.flatnonzero(rows).tolist()]

    def by_case(self, rows: Flags) -> dict[int, list[Question]]:
        """By the case's position, of those that have any."""
        found: dict[int, list[Question]] = {}
        for place, question in zip(self.cases[rows].tolist(), self.questions(rows), strict=True):
            found.setdefault(self.items[place].position, []).append(question)
        return found

    def _ruled(self, by_item: Iterable[Mapping[str, Ruling]]) -> Floats:
        column, start = np.full(len(self.cases), np.nan), 0
        for rulings, keys in zip(by_item, self._keys, strict=True):
            for key, ruling in rulings.items():
                column[start + keys.index(key)] = ruling.answer
            start += len(keys)
        return column

    def _column(self, by_item: Iterable[Mapping[str, int]]) -> Floats:
        given = (map(one.get, keys, repeat(np.nan)) for one, keys in zip(by_item, self._keys, strict=True))
        return np.fromiter(chain.from_iterable(given), float)
