"""Grading with a small judge: one criterion a call, and code says where to look.

Free to cite nothing, such a judge overlooks what the response says word for word. Made to cite, it credits
any sentence on the topic. So it is made to cite only where the response has much of the criterion's wording.
The verdict is always the judge's.
"""

from collections import Counter
from collections.abc import Sequence

from ..core.cases import Case
from ..core.text import has_chinese, split_sentences
from ..core.verdicts import Grade, NotGraded
from ..evidence.terms import GENERAL, SPECIFIC, search_terms
from ..llm.client import ModelClient
from .checks.rubric_defects import substance
from .grader import grade, is_about_absence

_LEAST_SHARE = 0.4
_MOST_SENTENCES = 2
# In words, or in Chinese characters.
_OPENING = 6


async def grade_by_small_judge(
    client: ModelClient, judge: str, case: Case, response: str, *, thread_id: int | None = None
) -> Grade | NotGraded:
    sentences = [_words(sentence) for sentence in split_sentences(response)]
    look_at = {item.criterion: _closest(item.criterion, sentences) for item in case.rubric}
    return await grade(
        client, judge, case, response, thread_id=thread_id, per_criterion=True, look_at=look_at
    )


def _closest(criterion: str, sentences: Sequence[set[str]]) -> list[int]:
    """The numbers of the sentences that share most with the criterion. Empty leaves the judge free."""
    wanted = _words(substance(criterion))
    shared = {number: sorted(wanted & words) for number, words in enumerate(sentences, 1)}
    uses = Counter(word for words in shared.values() for word in words)
    if len(uses) < _LEAST_SHARE * len(wanted) or _asks_for_omission(criterion):
        return []
    # A word that many sentences use is only the topic.
    ranked = sorted(filter(shared.get, shared), key=lambda n: -sum(1 / uses[word] for word in shared[n]))
    return sorted(ranked[:_MOST_SENTENCES])


def _asks_for_omission(criterion: str) -> bool:
    """Further on, a negation belongs to what must be said: "...say that a scan is not needed?"."""
    opening = criterion[:_OPENING] if has_chinese(criterion) else " ".join(criterion.split()[:_OPENING])
    return is_about_absence(opening)


def _words(text: str) -> set[str]:
    return {term for term in search_terms(text) if not term.startswith((SPECIFIC, GENERAL))}
