"""The Screener points at the sentences that hold the facts and the advice. It retells only the question."""

from typing import Literal, get_args

from pydantic import BaseModel

from ..core.curation import GARBLED, SELF_DECLARED, Finding, Screening, Sentence
from ..core.taxonomy import Specialty, TaskCategory
from .asking import Desk
from .checks.damage import is_garbled, split_decimal
from .checks.faithfulness import check_question, details_absent_from
from .checks.promotion import promotes
from .checks.sentence_roles import asker_labels, is_question, is_request, only_asks, physician_labels
from .checks.unseen import misses_attachment, rests_on_the_unseen
from .checks.wording import is_written_in
from .reply_schemas import TEXT, list_of, object_of, one_of, require_numbers
from .specialties import SPOKEN_NAMES, NamedSpecialty
from .transcript import Transcript

AskerLabel = Literal["fact", "question", "filler"]
PhysicianLabel = Literal["assessment", "plan", "asks", "filler"]

_NOTHING_ASKED = (
    "\n\nThe asker puts no question. Write one for them, with a symptom that they name: "
    '"What causes my ..., and what should I do?"'
)
_OPEN_QUESTION = {
    "en": "What is causing these symptoms, and what should be done?",
    "zh": "这是什么原因，应该怎么办？",
}
# A Chinese question with this many commas has run on from the history.
_RUN_ON_COMMAS = 3


class ScreenerReply(BaseModel):
    sentences: dict[int, AskerLabel | PhysicianLabel]
    question: str
    keywords: list[str]
    specialty: NamedSpecialty
    task_category: TaskCategory


async def screen(desk: Desk, transcript: Transcript) -> Screening:
    if not transcript.physician:
        return Screening(findings=(Finding(reason="no_advice", detail="No physician wrote.", rejects=True),))
    allowed = {sentence.number: get_args(AskerLabel) for sentence in transcript.asker}
    allowed |= {sentence.number: get_args(PhysicianLabel) for sentence in transcript.physician}
    likely, small = allowed, desk.is_small("screener")
    # A small model loses count and drops key facts, unless it is held to what each wording allows.
    if small:
        likely = {sentence.number: asker_labels(sentence) for sentence in transcript.asker}
        likely |= {sentence.number: physician_labels(sentence) for sentence in transcript.physician}

    def check(reply: ScreenerReply) -> None:
        require_numbers("sentences", reply.sentences, sorted(allowed))
        for number, label in reply.sentences.items():
            if label not in allowed[number]:
                raise ValueError(f"sentence {number} must be one of: {', '.join(allowed[number])}")
        if not is_written_in(desk.language, reply.question):
            raise ValueError('"question" must be in the language of the thread')

    asked = any(is_question(sentence.text) for sentence in transcript.asker)
    reply, key = await desk.ask(
        "screener",
        transcript.render() + ("" if asked else _NOTHING_ASKED),
        ScreenerReply,
        schema=object_of(
            {
                "sentences": object_of({number: one_of(likely[number]) for number in sorted(likely)}),
                "question": TEXT,
                "keywords": list_of(TEXT, 1, 4),
                "specialty": one_of(SPOKEN_NAMES if small else get_args(Specialty)),
                "task_category": one_of(get_args(TaskCategory)),
            }
        ),
        max_tokens=400 + 12 * len(allowed),
        check=check,
    )
    question = " ".join(reply.question.split())
    # Writing a question of its own, a small model takes the physician's diagnosis for the symptom.
    if small and not asked and check_question(question, transcript.asker, transcript.physician):
        question = _OPEN_QUESTION[desk.language]
    spoken = [sentence for sentence in transcript.asker if reply.sentences[sentence.number] != "filler"]

    stated = "\n".join([question, *(s.text for s in spoken if reply.sentences[s.number] == "fact")])

    def tells_more(asking: Sentence) -> bool:
        # "Can I take it while on warfarin 5 mg?" holds a fact that the written question may leave out.
        runs_on = asking.text.count("，") >= _RUN_ON_COMMAS
        return asking.message is not None and (runs_on or bool(details_absent_from(stated, asking.text)))

    def is_fact(said: Sentence) -> bool:
        tells_nothing = only_asks(said.text) or transcript.repeats_the_post(said)
        return reply.sentences[said.number] == "fact" and not (small and tells_nothing)

    all_facts = [s for s in spoken if is_fact(s) or tells_more(s)]
    all_advice = [
        sentence for sentence in transcript.physician if reply.sentences[sentence.number] != "filler"
    ]
    # A question escapes the evidence check, so it must at least be worded as one.
    asks = {s.number for s in all_advice if reply.sentences[s.number] == "asks" and is_request(s.text)}
    facts, advice = _first_round(spoken, all_facts, all_advice, asks)
    findings = _findings(transcript, facts, question, advice)
    # A small model reads through any damage without a word.
    if desk.is_small("controller") and is_garbled(transcript.whole_text):
        findings.append(GARBLED)
    return Screening(
        facts=tuple(facts),
        question=question,
        advice=tuple(advice),
        physician_asks=tuple(sentence.number for sentence in advice if sentence.number in asks),
        left_out=tuple(sorted(s.number for s in all_facts + all_advice if s not in facts + advice)),
        keywords=tuple(reply.keywords[:4]),
        specialty=reply.specialty,
        task_category=reply.task_category,
        findings=tuple(findings),
        models={"screener": desk.models["screener"]},
        call_keys=(key,),
    )


def _first_round(
    spoken: list[Sentence], facts: list[Sentence], advice: list[Sentence], asks: set[int]
) -> tuple[list[Sentence], list[Sentence]]:
    """What was known when the first advice was given, and the advice given on that knowledge alone."""
    if not advice:
        return facts, advice
    first = next((sentence for sentence in advice if sentence.number not in asks), advice[0])
    known = [fact for fact in facts if fact.number < first.number]
    # Questions that the asker went on to answer are no longer advice.
    start = known[-1].number if known else 0
    later = [sentence for sentence in spoken if sentence.number > first.number]
    return known, [s for s in advice if s.number > start and (not later or s.number < later[0].number)]


def _findings(
    transcript: Transcript, facts: list[Sentence], question: str, advice: list[Sentence]
) -> list[Finding]:
    for reason, found, detail in (
        ("no_facts", facts, "The asker says nothing about a patient."),
        ("no_question", question, "The asker asks nothing."),
        ("no_advice", advice, "The physician gives no assessment or plan."),
    ):
        if not found:
            return [Finding(reason=reason, detail=detail, rejects=True)]
    asked = [sentence for sentence in transcript.asker if sentence.number < advice[0].number]
    findings = check_question(question, asked, advice)
    if not transcript.verified:
        findings.append(SELF_DECLARED)
    if selling := next((sentence for sentence in advice if promotes(sentence.text)), None):
        detail = f"Sentence {selling.number} promotes a clinic or a cure."
        findings.append(Finding(reason="promotion", detail=detail))
    if missing := next((sentence for sentence in advice if misses_attachment(sentence.text)), None):
        detail = f"In sentence {missing.number} the physician cannot see what the asker refers to."
        findings.append(Finding(reason="thin_narrative", detail=detail))
    told = " ".join(sentence.text for sentence in asked)
    if reading := next((sentence for sentence in advice if rests_on_the_unseen(sentence.text, told)), None):
        detail = f"In sentence {reading.number} the physician uses a report or finding that the case lacks."
        findings.append(Finding(reason="thin_narrative", detail=detail))
    if cut := split_decimal(asked + transcript.physician):
        detail = f"Sentence {cut.number} may end in the middle of a decimal number."
        findings.append(Finding(reason="garbled", detail=detail))
    if transcript.orders:
        numbers = ", ".join(str(sentence.number) for sentence in transcript.orders)
        detail = f"Sentences that read as orders to a model were hidden from the agents: {numbers}."
        findings.append(Finding(reason="orders_to_model", detail=detail))
    return findings
