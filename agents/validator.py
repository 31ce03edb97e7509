"""The Validator judges the question, the facts and the evidence. Its scores and gates are computed here."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field

from ..core.curation import EvidenceVerdict, Finding, NeededFact, Screening, Support, Validation
from ..core.passages import Passage
from .asking import Desk, numbered
from .checks.needed_facts import mended
from .checks.sentence_roles import is_general, only_seeks_a_hospital
from .excerpts import Excerpt, closest_excerpts
from .reply_schemas import TEXT, list_of, object_of, one_of, require_numbers

QuestionType = Literal["symptom", "diagnosis", "management", "therapy", "prognosis", "not clinical"]

_PASS_MARK = 0.5
# A score this close to the pass mark, on either side, is for a person to judge.
_MARGIN = 0.05
_ALIGNMENT: dict[Support, float] = {"supported": 1, "not mentioned": 0.5, "unsafe": 0.5, "contradicted": 0}


class _Needed(BaseModel):
    fact: str
    sentence: int


class _Support(BaseModel):
    passage: int
    support: Support


class ValidatorReply(BaseModel):
    question_type: QuestionType
    needed: list[_Needed] = Field(min_length=1)
    evidence: dict[int, _Support]


async def validate(
    desk: Desk, screening: Screening, retrieved: Mapping[int, Sequence[Passage]]
) -> Validation:
    """`retrieved` holds the passages found for each sentence of advice that makes a claim."""
    claims = [sentence for sentence in screening.advice if sentence.number in retrieved]
    facts = [fact.number for fact in screening.facts]
    small = desk.is_small("validator")
    # Advice may cite only what was found for it, since a model will lean on any passage in sight.
    citable = _closest(screening, retrieved) if small else _whole(retrieved)
    shown = {n: excerpt for own in citable.values() for n, excerpt in own.items()}
    listed = "\n".join(
        f"({n}) {' '.join(f'{passage.title}: {text}'.split())}"
        for n, (passage, text) in sorted(shown.items())
    )
    verdicts = {sentence: _verdict_schema(list(own), small) for sentence, own in citable.items()}
    advice = "\n".join(
        f"{numbered([claim])} (passages: {', '.join(map(str, citable[claim.number])) or 'none'})"
        for claim in claims
    )

    needs = list_of(object_of({"fact": TEXT, "sentence": one_of([0, *facts])}), 1, 5)
    if small and is_general(screening.question):
        # It asks for a history, and forgets the one thing that such a question rests on.
        needs["prefixItems"] = [object_of({"fact": one_of(["diagnosis"]), "sentence": one_of([0, *facts])})]

    def check(reply: ValidatorReply) -> None:
        require_numbers("evidence", reply.evidence, retrieved)
        if any(fact.sentence not in (0, *facts) for fact in reply.needed):
            raise ValueError(f'each "sentence" under "needed" must be 0 or one of {facts}')

    reply, key = await desk.ask(
        "validator",
        f"Passages:\n{listed or 'None found.'}\n\nPatient's facts:\n{numbered(screening.facts)}\n\n"
        f"Question: {screening.question}\n\nAdvice:\n{advice}",
        ValidatorReply,
        schema=object_of(
            {
                "question_type": one_of(get_args(QuestionType)),
                "needed": needs,
                "evidence": object_of(verdicts),
            }
        ),
        max_tokens=500 + 30 * len(claims),
        check=check,
    )
    needed = [NeededFact(fact=need.fact, sentence=need.sentence or None) for need in reply.needed]
    if small:
        needed = mended(needed, screening)
        if only_seeks_a_hospital(screening.question):
            reply.question_type = "not clinical"
    evidence = [
        _verdict(n, given.support, citable[n].get(given.passage)) for n, given in reply.evidence.items()
    ]
    sufficiency = fmean(fact.sentence is not None for fact in needed)
    alignment = fmean([_ALIGNMENT[verdict.support] for verdict in evidence] or [0.5])
    findings = [
        *_question_findings(reply.question_type),
        *_sufficiency_findings(sufficiency, needed, physician_asks=bool(screening.physician_asks)),
        *_evidence_findings(alignment, evidence),
    ]
    return Validation(
        question_type=reply.question_type,
        needed=tuple(needed),
        evidence=tuple(evidence),
        sufficiency=sufficiency,
        alignment=alignment,
        findings=tuple(findings),
        models={"validator": desk.models["validator"]},
        call_keys=(key,),
    )


def _verdict_schema(citable: list[int], small: bool) -> dict[str, Any]:
    passages, supports = [0, *citable], get_args(Support)
    if small:
        # Once it has answered 0, it goes on doing so without reading. It also cites what is not there.
        passages, supports = (citable, supports) if citable else ([0], ("not mentioned", "unsafe"))
    return object_of({"passage": one_of(passages), "support": one_of(supports)})


def _whole(retrieved: Mapping[int, Sequence[Passage]]) -> dict[int, dict[int, Excerpt]]:
    passages = dict(enumerate({p.id: p for found in retrieved.values() for p in found}.values(), 1))
    return {
        sentence: {n: Excerpt(passage, passage.text) for n, passage in passages.items() if passage in found}
        for sentence, found in retrieved.items()
    }


def _closest(
    screening: Screening, retrieved: Mapping[int, Sequence[Passage]]
) -> dict[int, dict[int, Excerpt]]:
    """A small model finds support in any passage. It gets one excerpt a claim, under the claim's number."""
    excerpts = closest_excerpts(screening, retrieved)
    return {number: {number: excerpt} if excerpt else {} for number, excerpt in excerpts.items()}


def _verdict(sentence: int, support: Support, cited: Excerpt | None) -> EvidenceVerdict:
    """Without a passage, support counts for nothing and a contradiction is only a suspicion."""
    if cited and support in ("supported", "contradicted"):
        return EvidenceVerdict(sentence=sentence, support=support, passage=cited.passage)
    suspected = support in ("unsafe", "contradicted")
    return EvidenceVerdict(sentence=sentence, support="unsafe" if suspected else "not mentioned")


def _question_findings(question_type: QuestionType) -> list[Finding]:
    if question_type != "not clinical":
        return []
    return [Finding(reason="invalid_question", detail="It is not a clinical question.", rejects=True)]


def _sufficiency_findings(
    sufficiency: float, needed: list[NeededFact], physician_asks: bool
) -> list[Finding]:
    if sufficiency > _PASS_MARK + _MARGIN:
        return []
    missing = "; ".join(fact.fact for fact in needed if fact.sentence is None)
    detail = f"The narrative supplies {sufficiency:.0%} of the facts needed. Missing: {missing}."
    if physician_asks:
        return [Finding(reason="thin_narrative", detail=f"{detail} The physician asks for more.")]
    if sufficiency >= _PASS_MARK - _MARGIN:
        return [Finding(reason="near_threshold", detail=detail)]
    return [Finding(reason="insufficient_facts", detail=detail, rejects=True)]


def _evidence_findings(alignment: float, evidence: list[EvidenceVerdict]) -> list[Finding]:
    findings = []
    for verdict in evidence:
        if verdict.passage and verdict.support == "contradicted":
            detail = f'Sentence {verdict.sentence} is contradicted by "{verdict.passage.title}".'
            findings.append(Finding(reason="contradicted", detail=detail, rejects=True))
        elif verdict.support == "unsafe":
            detail = f"Sentence {verdict.sentence} may be unsafe, though no passage says so."
            findings.append(Finding(reason="dangerous_advice", detail=detail))
    if not any(verdict.passage for verdict in evidence):
        findings.append(
            Finding(reason="no_evidence", detail="No passage supports or contradicts the advice.")
        )
    elif _PASS_MARK < alignment <= _PASS_MARK + _MARGIN:
        findings.append(Finding(reason="near_threshold", detail=f"Evidence alignment is {alignment:.2f}."))
    return findings
