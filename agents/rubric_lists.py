"""A reward that lists several things, as one reward for each."""

import re

from ..core.curation import TracedCriterion

# Only where the list ends the question and all of it is asked for: "such as" and "or" leave a choice.
_ENGLISH = re.compile(
    r"(.+? (?:includes?|involves?|characteri[sz]ed by|consists? of) )((?:[^,]+, ){2,}and [^,]+)(\?)"
)
_CHINESE = re.compile(r"(.+?包括)((?:[^、，或等]+、)+[^、，或等]+)(？)")
_NEXT_ITEM = re.compile(r", (?:and )?(?![^(]*\))|、|以及")
_LONGEST_ITEM = 60


def one_for_each(criterion: TracedCriterion) -> list[TracedCriterion]:
    """Whole, it gives nothing to a response that names all but one. The parts share its points."""
    listed = _ENGLISH.fullmatch(criterion.criterion) or _CHINESE.fullmatch(criterion.criterion)
    if not listed or criterion.points < 0:
        return [criterion]
    opening, items, end = listed[1], _NEXT_ITEM.split(listed[2]), listed[3]
    # A long item has run on into a clause, which may belong to all of them.
    if max(map(len, items)) > _LONGEST_ITEM:
        return [criterion]
    points = max(1, round(criterion.points / len(items)))
    return [
        criterion.model_copy(update={"criterion": opening + item + end, "points": points}) for item in items
    ]
