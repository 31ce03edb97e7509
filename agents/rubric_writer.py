"""The rubric writer turns advice into weighted criteria, and replaces those found faulty."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, Field

from ..core.cases import Case
from ..core.curation import TracedCriterion, said_once
from ..core.taxonomy import Axis, Theme
from .asking import Desk
from .reply_schemas import TEXT, list_of, object_of, one_of
from .rubric_guards import corrected, is_worth_asking, points_to_show, wording

# The published set's largest rubric has 19 criteria.
_MOST_REWARDS = 16
_MOST_PENALTIES = 2


class _Item(BaseModel):
    sentence: int
    criterion: str = Field(min_length=1)
    axis: Axis
    weight: int = Field(ge=1, le=10)


class RubricReply(BaseModel):
    rewards: list[_Item]
    penalties: list[_Item]
    theme: Theme


class Draft(NamedTuple):
    theme: Theme
    criteria: list[TracedCriterion]
    call_key: str


async def write_rubric(desk: Desk, case: Case, advice: Mapping[int, str]) -> Draft:
    # A point takes about 40 bytes in either language. A model short of room files rewards as penalties.
    most = min(2 + len("".join(advice.values()).encode()) // 40, _MOST_REWARDS)
    penalties = 1 if most < _MOST_REWARDS * 2 // 3 else _MOST_PENALTIES
    return await _draft(desk, case, advice, "", least_rewards=2, most_rewards=most, most_penalties=penalties)


async def replace_criteria(
    desk: Desk,
    case: Case,
    advice: Mapping[int, str],
    kept: Sequence[TracedCriterion],
    faults: Mapping[TracedCriterion, str],
) -> Draft:
    """Ask only for what should stand in for the faulty rewards, which may be nothing."""
    feedback = "\n".join(
        [
            "\n\nAlready in the rubric; do not repeat these:",
            *(f"- {criterion.criterion}" for criterion in kept),
            "Removed from the rubric:",
            *(f"- {criterion.criterion} ({fault})" for criterion, fault in faults.items()),
            "Give only corrected replacements for the removed criteria. A list may be empty.",
        ]
    )
    missing = max(0, 2 - sum(criterion.points > 0 for criterion in kept))
    most = min(max(missing, len(faults) + 1), _MOST_REWARDS)
    return await _draft(
        desk, case, advice, feedback, least_rewards=missing, most_rewards=most, most_penalties=0
    )


async def _draft(
    desk: Desk,
    case: Case,
    advice: Mapping[int, str],
    feedback: str,
    *,
    least_rewards: int,
    most_rewards: int,
    most_penalties: int,
) -> Draft:
    small = desk.is_small("rubric_writer")

    def item(kind: str, sentences: Iterable[int] = advice) -> dict[str, Any]:
        return object_of(
            {
                "sentence": one_of(sentences),
                "criterion": wording(kind, desk.language) if small else TEXT,
                "axis": one_of(get_args(Axis)),
                "weight": one_of(range(1, 11)),
            }
        )

    shown = points_to_show(case, advice, _MOST_REWARDS * 3 // 4) if small else said_once(advice).items()
    rewards = list_of(item("rewards"), least_rewards, most_rewards)
    if small and not feedback:
        # Starting at the end, it never goes back.
        rewards["prefixItems"] = [item("rewards", list(dict(shown))[:2])]
    listed = "\n".join(f"[{number}] {point}" for number, point in shown)
    reply, key = await desk.ask(
        "rubric_writer",
        f"Narrative: {case.narrative}\n\nQuestion: {case.core_request}\n\nAdvice:\n{listed}{feedback}",
        RubricReply,
        schema=object_of(
            {
                "rewards": rewards,
                "penalties": list_of(item("penalties"), 0, most_penalties),
                "theme": one_of(get_args(Theme)),
            }
        ),
        max_tokens=200 + 110 * (most_rewards + most_penalties),
    )
    criteria = [
        TracedCriterion(
            criterion=" ".join(item.criterion.split()),
            points=sign * item.weight,
            axis=item.axis,
            sentence=item.sentence,
        )
        for sign, items in ((1, reply.rewards), (-1, reply.penalties))
        for item in items
    ]
    if small:
        criteria = [corrected(c, case, advice) for c in criteria if is_worth_asking(c, reply.theme)]
    return Draft(reply.theme, criteria, key)
