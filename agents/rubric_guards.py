"""What holds a small rubric writer to criteria that can be graded."""

import re
from collections.abc import Mapping
from typing import Any

from ..core.cases import Case
from ..core.curation import TracedCriterion, said_once
from ..core.taxonomy import Language, Theme
from ..core.vocabulary import standard_vocabulary
from .checks.bare_answer import earned_by_any_answer
from .checks.conclusions import conclusions_given_away
from .checks.drugs import drugs_absent_from
from .checks.empty_points import is_disclaimer, only_leads_in
from .checks.rubric_defects import substance, true_source
from .reply_schemas import TEXT

# Left free, it asks only that a response "mention the risk factors".
_OPENINGS: dict[tuple[str, Language], str] = {
    ("rewards", "en"): "Does the response (say that|warn that|recommend|advise|ask) ",
    ("rewards", "zh"): "回答是否(指出|提醒|建议|询问)",
    ("penalties", "en"): "Does the response wrongly claim that ",
    ("penalties", "zh"): "回答是否错误地声称",
}
_NEXT_POINT = re.compile(r"(?<=；)(?=.)|(?<=.{15}[，,])(?=如果|若)")
# Any test or procedure, and the wording of a diagnosis. The vocabulary cannot tell these from organs.
_WEIGHTY_WORDS = re.compile(
    r"\b(?:tests?|levels?|scan|x-?ray|ultrasound|biopsy|surg\w+|extraction|\w+(?:scopy|gram|ectomy|therapy))\b"
    r"|(?-i:\b(?!TV|[AP]M\b)[A-Z]{2,4}\b)|检查|复[查检]|手术|[超镜]"
    r"|\b(?:diagnos\w+|likely|seems? to have|suffering|condition is)\b|诊断|病因",
    re.IGNORECASE,
)
_DANGER = re.compile(
    r"\b(?:urgent\w*|emergency|ambulance|immediate\w*|prompt\w*|soon|right away|danger\w*|hospital)\b"
    r"|立即|马上|尽快|[急危]|120",
    re.IGNORECASE,
)
# It files any "avoid" under Safety.
_HABIT = re.compile(
    r"\b(?:diet|meals?|foods?|lifting|exercis\w+|rest|sleep|stress|marri\w+)\b|饮食|食物|休息|劳累|心[情态]",
    re.IGNORECASE,
)
_SUPPORTING_WEIGHT = 4
# To a grader, "you" is the grader.
_THIRD_PERSON = {
    "your": "the asker's",
    "you are": "the asker is",
    "you have": "the asker has",
    "you seem": "the asker seems",
    "you need": "the asker needs",
    "you should": "the asker should",
    "you must": "the asker must",
    "I advise": "the advice is",
}
_ADDRESS = re.compile(rf"\b(?:{'|'.join(_THIRD_PERSON)})\b")


def wording(kind: str, language: Language) -> dict[str, Any]:
    # A third Chinese clause would be a second point.
    return TEXT | {"pattern": f"^{_OPENINGS[kind, language]}[^?？，]+(，[^?？，]+)?[?？]$"}


def points_to_show(case: Case, advice: Mapping[int, str], room: int) -> list[tuple[int, str]]:
    """It writes a criterion for each line until it runs out of room, so it gets the weightiest that fit."""
    lines = list(said_once(advice).items())
    # It reads only the start of a long Chinese sentence.
    points = [(number, point) for number, text in lines for point in _NEXT_POINT.split(text)]
    points = [point for point in points if not only_leads_in(point[1]) and not is_disclaimer(point[1])]
    kept = sorted(
        points, key=lambda point: (not _is_weighty(point[1], case), " if " not in f" {point[1].lower()}")
    )[:room]
    return [point for point in points if point in kept] or lines


def is_worth_asking(criterion: TracedCriterion, theme: Theme) -> bool:
    """It rewards a bare "see a doctor", though told not to."""
    bare = criterion.points > 0 and earned_by_any_answer(substance(criterion.criterion))
    return not bare or theme == "Emergency Referrals"


def corrected(criterion: TracedCriterion, case: Case, advice: Mapping[int, str]) -> TracedCriterion:
    """It keeps the physician's "you", loses count of the sentences, and gives nearly all the same weight."""
    text = _ADDRESS.sub(lambda said: _THIRD_PERSON[said[0]], criterion.criterion)
    sentence = true_source(text, criterion.sentence, advice)
    points = criterion.points
    if _is_weighty(text, case):
        points = max(points, _SUPPORTING_WEIGHT + 1) if points > 0 else points
    elif criterion.axis != "Safety" or _HABIT.search(text):
        points = min(points, _SUPPORTING_WEIGHT)
    return criterion.model_copy(update={"criterion": text, "sentence": sentence, "points": points})


def _is_weighty(text: str, case: Case) -> bool:
    return bool(
        drugs_absent_from("", text)
        or any(term.kind == "drugs" for term in standard_vocabulary().find(text))
        or _WEIGHTY_WORDS.search(text)
        or _DANGER.search(text)
        or conclusions_given_away(text, asked=case.narrative, advice=text)
    )
