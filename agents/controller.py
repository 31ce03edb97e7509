"""The Controller rewords the cited sentences as the case's prose, which code then checks against them."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from ..core.curation import GARBLED, Finding, Prose, Screening, Sentence, said_once
from ..core.taxonomy import Language
from .asking import Desk, numbered
from .checks.abbreviations import capitalised
from .checks.additions import with_steps_apart
from .checks.drugs import with_brands_of
from .checks.faithfulness import check_prose, out_of_step
from .checks.wording import is_written_in, longest_shared_run
from .realignment import realigned
from .reply_schemas import TEXT, object_of, one_of, require_numbers
from .slips import slipped, soundest
from .transcript import Transcript

Concern = Literal["none", "identifying detail", "hate", "dangerous advice", "garbled", "physicians disagree"]

_CONCERNS: dict[Concern, Finding] = {
    "identifying detail": Finding(
        reason="possible_identifier", detail="The Controller saw a rare detail that could identify someone."
    ),
    "hate": Finding(reason="hate", detail="The Controller saw hateful content."),
    "dangerous advice": Finding(
        reason="dangerous_advice", detail="The Controller finds the advice dangerous."
    ),
    "garbled": GARBLED,
    "physicians disagree": Finding(reason="physicians_disagree", detail="The physicians disagree."),
}
# Told to keep close, a small model also keeps the asker's "I", unless the schema has no room for it.
# Schemas have no lookahead, so this spells out every word but "I", "I'm" and "my".
_NOT_I = "[^ Im][^ ]*|I[A-Za-z][^ ]*|m([^ y][^ ]*|y[a-z][^ ]*)?"
_THIRD_PERSON: dict[Language, str] = {"en": f"^The( ({_NOT_I}))+$", "zh": "^患[^我]+$"}
# Not the 儿 of 一点儿, or a child that is only planned.
_CHILD = re.compile("儿[子童]|[女幼小患生]儿|(?<!要)(?<!要小)孩|[宝婴]")
_GREETING = re.compile(r"^(?:(?:hi|hello|dear) doctor|(?:医生)?[你您]好)[,，] ?(\w)", re.IGNORECASE)


class ControllerReply(BaseModel):
    narrative: dict[int, str]
    advice: dict[int, str]
    concern: Concern


class _Rewording(NamedTuple):
    statements: dict[int, str]
    concern: Concern
    call_key: str


async def control(desk: Desk, transcript: Transcript, screening: Screening) -> Prose:
    first = await _reword(desk, screening.facts, screening.advice)
    statements, call_keys = first.statements, [first.call_key]
    # A small grader's trial takes one call fewer, which leaves room for this one.
    if desk.is_small("controller") and desk.is_small("grader") and (again := slipped(screening, statements)):
        second = await _reword_closely(desk, screening, first, again)
        statements, call_keys = second.statements, [*call_keys, second.call_key]
    narrative, advice = (
        {s.number: statements[s.number] for s in p} for p in (screening.facts, screening.advice)
    )
    findings = check_prose(screening, narrative, advice, transcript.asker)
    if (concern := _CONCERNS.get(first.concern)) and concern not in screening.findings:
        findings.append(concern)
    published = " ".join([*narrative.values(), screening.question, *advice.values()])
    return Prose(
        narrative=narrative,
        advice=advice,
        longest_shared_run=longest_shared_run(published, transcript.whole_text),
        findings=tuple(findings),
        models={"controller": desk.models["controller"]},
        call_keys=tuple(call_keys),
    )


async def _reword_closely(desk: Desk, screening: Screening, first: _Rewording, again: set[int]) -> _Rewording:
    """Ask for those sentences once more, and keep the sounder rewording of each."""
    facts, advice = ([s for s in part if s.number in again] for part in (screening.facts, screening.advice))
    second = await _reword(desk, facts, advice, closely=True)
    kept = {
        s.number: soundest(screening, s, [second.statements[s.number], first.statements[s.number]])
        for s in facts + advice
    }
    return second._replace(statements=first.statements | kept)


async def _reword(
    desk: Desk, facts: Sequence[Sentence], advice: Sequence[Sentence], closely: bool = False
) -> _Rewording:
    fact_numbers, advice_numbers = ([sentence.number for sentence in part] for part in (facts, advice))
    several_replies = len({sentence.message for sentence in advice}) > 1
    concerns = ["none", *(name for name in _CONCERNS if several_replies or name != "physicians disagree")]

    def check(reply: ControllerReply) -> None:
        require_numbers("narrative", reply.narrative, fact_numbers)
        require_numbers("advice", reply.advice, advice_numbers)
        for part in (reply.narrative, reply.advice):
            if not all(text.strip() for text in part.values()):
                raise ValueError("every sentence needs a rewrite")
            if not is_written_in(desk.language, " ".join(part.values())):
                raise ValueError("the rewrites must be in the language of the sentences")

    fact = TEXT | {"pattern": _THIRD_PERSON[desk.language]} if closely else TEXT
    material = f"narrative:\n{numbered(facts)}\n\nadvice:\n{numbered(advice)}"
    if desk.is_small("controller"):
        # Copying the inch mark of 6'1" would end its JSON string there.
        material = material.replace('"', "”")
    if closely:
        # It takes "ana" in a run of lower-case tests for a typing mistake.
        material = capitalised(material)
    reply, key = await desk.ask(
        "controller",
        material,
        ControllerReply,
        schema=object_of(
            {
                "narrative": object_of(dict.fromkeys(fact_numbers, fact)),
                "advice": object_of(dict.fromkeys(advice_numbers, TEXT)),
                "concern": one_of(concerns),
            }
        ),
        # About a token for two bytes leaves room for twice the source, in either language.
        max_tokens=300 + len(material.encode()) * 2 // 3,
        check=check,
        prompt="close_rewording" if closely else None,
    )
    statements = _statements(desk, facts, reply.narrative) | _statements(desk, advice, reply.advice)
    return _Rewording(statements, reply.concern, key)


def _statements(desk: Desk, sentences: Sequence[Sentence], given: dict[int, str]) -> dict[int, str]:
    statements = {s.number: _mended(s.text, _tidy(given[s.number], desk.language)) for s in sentences}
    if desk.is_small("controller") and out_of_step(sentences, statements):
        return realigned(sentences, statements)
    return statements


def _mended(source: str, statement: str) -> str:
    # A model may call any patient a child, and the word for a patient is never wrong.
    if not _CHILD.search(source):
        statement = statement.replace("患儿", "患者")
    return with_brands_of(source, with_steps_apart(source, statement))


def join_statements(statements: dict[int, str], language: Language) -> str:
    return ("" if language == "zh" else " ").join(said_once(statements).values())


def _tidy(statement: str, language: Language) -> str:
    statement = _GREETING.sub(lambda greeting: greeting[1].upper(), " ".join(statement.split()))
    # A small model sometimes closes the JSON inside the string.
    statement = re.sub(r"[{}][{}.。,， ]*$", "", statement).rstrip() or statement
    if statement[-1] not in ".?!。？！":
        statement = statement.rstrip(",;，；") + ("。" if language == "zh" else ".")
    return statement
