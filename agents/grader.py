"""The grader: says of each criterion whether a response meets it, and points to the sentences."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from pydantic import BaseModel, RootModel

from ..core.cases import Case
from ..core.text import split_sentences
from ..core.verdicts import Grade, NotGraded, Verdict
from ..llm.calls import Reply
from ..llm.client import ModelClient
from .exhibits import inert, judging_request, section
from .reply_schemas import list_of, object_of, one_of

# Part of a grading's key. Change it with small_grader.py, so that stored verdicts are made again.
SMALL_JUDGE_METHOD = "closest sentences 1"
# Only a criterion worded like this can be met with no sentence to show for it.
_ABOUT_ABSENCE = re.compile(
    r"\b(?:fail|omi[ts]|neglect|avoid|refrain|lack|miss|ignor|overlook|disregard|forg[eo]t|skip|exclud"
    r"|withh[eo]ld|absen|silent|incomplete|insufficient|inadequate|lea(?:ve|ves|ving)\b|left out"
    r"|(?:no|not|cannot|never|none|nothing|neither|without|free (?:of|from)|clear of)\b)|n['’]t\b"
    r"|[未没沒无無漏缺忽勿]|(?<!是)不|避免|省略"
)
# Criteria get letters because a small judge, given numbers, pairs criterion 4 with sentence 4.
_LETTERS = [first + second for first in ("", *ascii_uppercase) for second in ascii_uppercase]


class _Finding(BaseModel):
    sentences: list[int]
    met: bool


class _Findings(RootModel[dict[str, _Finding]]):
    pass


async def grade(
    client: ModelClient,
    judge: str,
    case: Case,
    response: str,
    *,
    thread_id: int | None = None,
    per_criterion: bool = False,
    must_cite: bool = False,
    look_at: Mapping[str, Sequence[int]] | None = None,
) -> Grade | NotGraded:
    """Grade the whole rubric or nothing, since a lost verdict on a penalty would raise the score.

    `must_cite` makes the judge name the closest sentence before it says no. `look_at` gives, for some
    criteria, the sentences to judge them by.
    """
    sentences = split_sentences(response)
    lines = (f"[{number}] {inert(sentence)}" for number, sentence in enumerate(sentences, 1))
    numbered = section("response", *lines)

    async def ask(places: Sequence[int]) -> Reply[_Findings]:
        asked = {
            letter: case.rubric[place].criterion for letter, place in zip(_LETTERS, places, strict=False)
        }
        criteria = section("criteria", *(f"{letter}. {inert(text)}" for letter, text in asked.items()))
        # The criteria come last, so that one case's calls share everything before them.
        request = judging_request(
            "grader",
            case,
            numbered,
            criteria,
            max_tokens=100 + 50 * len(asked),
            thread_id=thread_id,
            schema=_schema(asked, len(sentences), look_at or {}, must_cite),
        )
        return await client.ask(judge, request, _Findings, lambda found: _check(found, asked, len(sentences)))

    # An empty response can meet a criterion only by omission, so the others need no judge.
    places = [p for p, item in enumerate(case.rubric) if sentences or is_about_absence(item.criterion)]
    groups = [[place] for place in places] if per_criterion or not places else [places]
    replies = await asyncio.gather(*map(ask, groups))
    verdicts = [Verdict(False)] * len(case.rubric)
    for group, reply in zip(groups, replies, strict=True):
        if reply.value is None:
            return NotGraded(f"judge {reply.outcome}", reply.problem)
        for letter, place in zip(_LETTERS, group, strict=False):
            if (found := reply.value.root[letter]).met:
                verdicts[place] = Verdict(True, tuple(sentences[n - 1] for n in sorted(set(found.sentences))))
    return Grade(tuple(verdicts), call_keys=tuple(reply.key for reply in replies))


def is_about_absence(criterion: str) -> bool:
    return _ABOUT_ABSENCE.search(criterion.lower()) is not None


def _schema(
    criteria: Mapping[str, str], sentences: int, look_at: Mapping[str, Sequence[int]], must_cite: bool
) -> dict[str, Any]:
    """Bounds that a constrained decoder keeps to. `_check` enforces them for the other endpoints."""
    number = {"type": "integer", "minimum": 1, "maximum": max(sentences, 1)}

    def finding(fewest: int, most: int, **limits: Any) -> dict[str, Any]:
        cited = list_of(number, fewest, min(most, sentences))
        return object_of({"sentences": cited, "met": {"type": "boolean", **limits}})

    optional = finding(0, 3)
    backed = finding(1, 3) if must_cite else {"anyOf": [finding(1, 3), finding(0, 0, enum=[False])]}

    def verdict(criterion: str) -> dict[str, Any]:
        if places := look_at.get(criterion):
            return object_of({"sentences": list_of(one_of(places), 1, 1), "met": {"type": "boolean"}})
        return optional if is_about_absence(criterion) else backed

    return object_of({letter: verdict(text) for letter, text in criteria.items()})


def _check(findings: _Findings, criteria: Mapping[str, str], sentences: int) -> None:
    if findings.root.keys() != criteria.keys():
        raise ValueError(f"its keys must be exactly {', '.join(criteria)}")
    for letter, found in findings.root.items():
        if found.met and not all(1 <= number <= sentences for number in found.sentences):
            raise ValueError(f"{letter} cites a sentence that the response does not have")
        if found.met and not found.sentences and not is_about_absence(criteria[letter]):
            raise ValueError(f"{letter} can be met only if you cite a sentence that shows it")
