"""A reward that lists several things, as one reward for each."""

import re

from ..core.curation import TracedCriterion
from ..core.text import has_chinese
from ..core.vocabulary import standard_vocabulary

# Only where the list ends the question and all of it is asked for: "such as" and "or" leave a choice.
_LIST = re.compile(
    r"([^,]{1,200}?(?:, [^,]{1,100}?)? (?:includes?|involves?|characteri[sz]ed by|consists? of) )"
    r"((?:[^,]{1,40}, ){2,12}and [^,]{1,40})(\?)"
    r"|(.{1,100}?包括)([^，或等如]{1,200})(？)"
)
_NEXT_ITEM = re.compile(r", (?:and )?|、|以及")
_WORD = re.compile(r"[A-Za-z][\w-]+")
_SHORT_NAME = re.compile(r"(?!(?:no|not|less|more|low|high|\w+ing) )[A-Za-z][\w-]+(?: [\w-]+)?")


def one_for_each(criterion: TracedCriterion) -> list[TracedCriterion]:
    """Whole, it gives nothing to a response that names all but one. The parts share its points."""
    listed = _LIST.fullmatch(criterion.criterion)
    if not listed or criterion.points < 0:
        return [criterion]
    opening, whole, end = filter(None, listed.groups())
    items = _NEXT_ITEM.split(whole)
    if not _are_bare_names(items):
        return [criterion]
    # With fewer points than items, a part is met by any one of its items.
    parts, either = min(len(items), int(criterion.points)), "或" if has_chinese(whole) else " or "
    share, spare = divmod(criterion.points, parts)
    return [
        criterion.model_copy(
            update={
                "criterion": opening + either.join(items[at::parts]) + end,
                "points": share + (at < spare),
            }
        )
        for at in range(parts)
    ]


def _are_bare_names(items: list[str]) -> bool:
    """A word at either end may belong to every item, as in "stopping aspirin, ibuprofen, and warfarin"."""

    def is_name(item: str) -> bool:
        terms = standard_vocabulary().find(item)
        return bool(_WORD.fullmatch(item)) or [term.text for term in terms] == [item.lower()]

    inner = all(is_name(item) or _SHORT_NAME.fullmatch(item) for item in items[1:-1])
    return inner and is_name(items[0]) and is_name(items[-1])
