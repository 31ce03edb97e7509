"""What a user can choose for a run."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, PositiveInt

from ...core.errors import BadInputError
from ...core.records import Record
from ...core.scoring import Clip
from ...core.selection import EVERY_CASE, Selection
from ...core.settings import Settings
from ...core.settings.evaluation import PAPER_JUDGE


class Options(Record):
    selection: Selection = EVERY_CASE
    # None and () leave the choice to the settings.
    per_criterion: bool | None = None
    jury: tuple[str, ...] = ()
    open_book: bool = False
    repeats: PositiveInt = 1
    clip: Clip = "case"
    # Dollars, over every start of this run.
    max_cost: float | None = Field(default=None, ge=0)
    batch: bool = False
    # Work out what is left to pay for, and call no model.
    estimate_only: bool = False


DEFAULTS = Options()


class Panel(Record):
    """Who grades, and how."""

    judges: tuple[str, ...] = ()
    per_criterion: bool = False
    jury: tuple[str, ...] = ()
    # The judges that are asked as small ones. Left out of a run's name, under which its spending is kept.
    small: tuple[str, ...] = Field(default=(), repr=False)

    @classmethod
    def chosen(cls, settings: Settings, judge: str | Sequence[str] | None, options: Options) -> Self:
        evaluation = settings.evaluation
        judge = judge or evaluation.judge or PAPER_JUDGE
        judges, jury = (judge,) if isinstance(judge, str) else tuple(judge), options.jury or evaluation.jury
        for members in (judges, jury):
            if len(set(members)) < len(members):
                raise BadInputError(f"One model cannot vote twice: {', '.join(members)}.")
        per_criterion = evaluation.per_criterion if options.per_criterion is None else options.per_criterion
        listed = () if per_criterion is False else settings.curation.small_models
        small = tuple(judge for judge in judges if judge in listed)
        return cls(judges=judges, per_criterion=per_criterion or small == judges, jury=jury, small=small)
