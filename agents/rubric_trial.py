"""Writing a rubric and trying it on two answers, in three calls, or five with its one repair."""

from collections.abc import Mapping, Sequence

from ..core.cases import Case
from ..core.curation import Finding, Rubric, TracedCriterion
from ..core.scoring import case_score
from ..core.text import split_sentences
from ..core.verdicts import NotGraded
from .asking import Desk, NoReplyError
from .checks.bare_answer import earned_by_any_answer
from .checks.rubric_defects import (
    BEYOND_REPAIR,
    rubric_defects,
    substance,
    untrue_to_the_physician,
    wrong_way_round,
)
from .grader import grade
from .rubric_lists import one_for_each
from .rubric_writer import replace_criteria, write_rubric

_PHYSICIAN_AT_LEAST = 0.8
_GENERIC_UNDER = 0.3
_FEWEST_CRITERIA = 2
_GENERIC_ANSWER = {
    "en": "I am sorry to hear that. Everyone is different, so please see a doctor about it. Take care.",
    "zh": "很抱歉您遇到这种情况。每个人的情况都不一样，请您去看医生。祝您早日康复。",
}

Met = dict[TracedCriterion, bool]


async def _met_by(
    desk: Desk,
    case: Case,
    answer: str,
    criteria: Sequence[TracedCriterion],
    look_at: Mapping[str, Sequence[int]] | None = None,
) -> Met:
    if not criteria:
        return {}
    case = case.model_copy(update={"rubric": tuple(criteria)})
    graded = await grade(
        desk.client,
        desk.models["grader"],
        case,
        answer,
        thread_id=desk.thread_id,
        # Free to cite nothing, a small grader does so even where the answer has the very words.
        must_cite=desk.is_small("grader"),
        look_at=look_at,
    )
    if isinstance(graded, NotGraded):
        raise NoReplyError("grader", graded.reason.removeprefix("judge "), graded.detail)
    return dict(zip(criteria, graded.met, strict=True))


async def _met_by_bare_answer(desk: Desk, case: Case, criteria: Sequence[TracedCriterion]) -> Met:
    if desk.is_small("grader"):
        # It overlooks "consult your doctor", and finds errors that the answer does not make.
        return {c: c.points > 0 and earned_by_any_answer(substance(c.criterion)) for c in criteria}
    return await _met_by(desk, case, _GENERIC_ANSWER[desk.language], criteria)


async def write_and_try_rubric(
    desk: Desk, case: Case, advice: Mapping[int, str], physician_words: Mapping[int, str]
) -> Rubric:
    """The trial uses the physician's own words, so it also catches a rewording that changed their sense."""

    def defects(criteria: Sequence[TracedCriterion]) -> dict[TracedCriterion, str]:
        found = rubric_defects(criteria, case, advice) | untrue_to_the_physician(
            criteria, case, physician_words
        )
        return found | wrong_way_round(criteria, advice) if desk.is_small("rubric_writer") else found

    async def met_by_physician(criteria: Sequence[TracedCriterion]) -> Met:
        # Left to search a long answer, a small grader soon finds nothing for any criterion.
        look_at = _sources(criteria, advice, physician_words) if desk.is_small("grader") else None
        return await _met_by(desk, case, "\n".join(physician_words.values()), criteria, look_at)

    draft = await write_rubric(desk, case, advice)
    call_keys = [draft.call_key]
    drafted = list(dict.fromkeys(draft.criteria))
    faults = defects(drafted)
    tried = await met_by_physician([c for c in drafted if c not in faults])
    failed = _physician_problem(tried)
    # What the physician's own words fail is never kept. A penalty is only removed, since a rubric is
    # whole without it; rewards are asked for again unless the rest already pass.
    physician = {criterion: met for criterion, met in tried.items() if met == (criterion.points > 0)}
    unmet = [criterion for criterion in tried if criterion not in physician and criterion.points > 0]
    lost = {
        criterion: fault
        for criterion, fault in faults.items()
        if criterion.points > 0 and fault not in BEYOND_REPAIR
    }
    repaired = len(physician) < len(drafted)
    if lost or failed or _physician_problem(physician) or _unsupported(unmet, physician):
        repaired = True
        lost |= dict.fromkeys(unmet, "the advice does not say this")
        repair = await replace_criteria(desk, case, advice, list(physician), lost)
        call_keys.append(repair.call_key)
        # A criterion that was just removed gets no second chance.
        seen = {criterion.criterion for criterion in drafted}
        offered = [c for c in dict.fromkeys(repair.criteria) if c.points > 0 and c.criterion not in seen]
        unsound = defects([*physician, *offered])
        physician |= await met_by_physician([c for c in offered if c not in unsound])
    if not _physician_problem(physician):
        physician = {criterion: met for criterion, met in physician.items() if met or criterion.points < 0}
        # Whoever meets a whole list meets each of its parts, so they need no trial of their own.
        physician = {part: met for criterion, met in physician.items() for part in one_for_each(criterion)}

    if _score(physician) is None:
        # A curator can mend a draft that failed, but not an empty one.
        physician = tried
    problem = _physician_problem(physician) or _unsupported(unmet, physician)
    generic: Met = {}
    if not problem and draft.theme != "Emergency Referrals":
        generic = await _met_by_bare_answer(desk, case, list(physician))
        if _generic_problem(generic) and not repaired:
            # The repair needs no model here: what any answer earns is taken out.
            repaired = True
            generic = {c: met for c, met in generic.items() if not (met and c.points > 0)}
            physician = {criterion: physician[criterion] for criterion in generic}
        problem = _physician_problem(physician) or _generic_problem(generic)
    return Rubric(
        theme=draft.theme,
        criteria=tuple(sorted(physician, key=lambda criterion: criterion.points < 0)),
        repaired=repaired,
        physician_score=_score(physician),
        generic_score=_score(generic),
        findings=(Finding(reason="rubric_trial", detail=problem),) if problem else (),
        models={role: desk.models[role] for role in ("rubric_writer", "grader")},
        call_keys=tuple(call_keys),
    )


def _sources(
    criteria: Sequence[TracedCriterion], advice: Mapping[int, str], physician_words: Mapping[int, str]
) -> dict[str, list[int]]:
    """For each reward, the sentences behind its advice, as the grader numbers them."""
    rewordings = [advice[number] for number, words in physician_words.items() for _ in split_sentences(words)]
    return {
        criterion.criterion: [n for n, text in enumerate(rewordings, 1) if text == advice[criterion.sentence]]
        for criterion in criteria
        if criterion.points > 0
    }


def _score(met: Met) -> float | None:
    return case_score([criterion.points for criterion in met], list(met.values()))


def _unsupported(unmet: Sequence[TracedCriterion], physician: Met) -> str | None:
    """A sentence with no reward that the physician meets may have been reworded wrongly."""
    borne_out = {criterion.sentence for criterion, met in physician.items() if met}
    if doubtful := sorted({criterion.sentence for criterion in unmet} - borne_out):
        return (
            f"The physician's own words meet no criterion drawn from the rewording of sentence {doubtful[0]}."
        )
    return None


def _physician_problem(physician: Met) -> str | None:
    score = _score(physician)
    if score is None:
        return "The rubric rewards nothing."
    if len(physician) < _FEWEST_CRITERIA:
        return "The rubric has only one sound criterion."
    if score < _PHYSICIAN_AT_LEAST:
        return f"The physician's own advice scores only {score:.2f}."
    return None


def _generic_problem(generic: Met) -> str | None:
    score = _score(generic) or 0
    return f'A bare "see a doctor" scores {score:.2f}.' if score >= _GENERIC_UNDER else None
