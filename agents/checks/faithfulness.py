"""Checks on a case's prose against the sentences that it came from."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import groupby

from ...core.curation import Finding, Screening, Sentence
from ...harvest.deidentify import find_identifiers
from .abbreviations import abbreviations_absent_from
from .additions import added_abbreviations, added_terms
from .conclusions import conclusions_given_away
from .conditions import adds_condition, drops_condition
from .drugs import doses_by_drug, drugs_absent_from
from .negation import is_negated, negation_differs
from .opposites import says_the_opposite
from .quantities import stated_quantities, supported_quantities
from .wording import content_stems, tokens

# What a model writes for a sentence that it has folded into another.
_NOTHING = {"none", "null"}
_MALE, _FEMALE = r"\b(?:he|his|him|man|male|boy)\b|男", r"\b(?:she|her|woman|female|girl)\b|[女她]"
# What states a sex, and what in the asker's words shows it.
_SEXES = [
    (re.compile(states, re.IGNORECASE), re.compile(rf"{states}|\b(?:{english})|[{chinese}]", re.IGNORECASE))
    for states, english, chinese in (
        (
            _MALE,
            r"son|father|dad|husband|wife|brother|uncle|grand[fps]|guy|\w+friend|peni[sl]|erect|testi[cs]|prostat"
            r"|sperm|semen|foreskin|masturb|ejacul|\d+ ?m\b",
            "他爸父爷儿公哥弟叔精睾茎",
        ),
        (
            _FEMALE,
            r"daughter|mother|m[ou]m|wife|husband|sister|aunt|grand[md]|lady|\w+friend|pregnan|period|menstr"
            r"|menopaus|ovar|uter|vagin|breast|pcos|conceiv|\d+ ?f\b",
            "妈母奶婆姐妹妻姨孕经宫乳产",
        ),
    )
]


def details_absent_from(source: str, text: str) -> list[str]:
    """The numbers, units and drugs of `text` that `source` does not hold."""
    quantities = stated_quantities(text) - supported_quantities(source)
    return sorted(map(str, quantities)) + drugs_absent_from(source, text)


def check_question(question: str, asked: Sequence[Sentence], advice: Sequence[Sentence]) -> list[Finding]:
    return [
        *_invented("The question", _joined(asked), question),
        *_given_away("The question", question, asked, advice),
        *identifiers_in("The question", question),
    ]


def check_prose(
    screening: Screening, narrative: Mapping[int, str], advice: Mapping[int, str], asker: Sequence[Sentence]
) -> list[Finding]:
    """A statement may borrow from its neighbours, but must keep what its own sentence says."""
    asked = [sentence for sentence in asker if sentence.number < screening.advice[0].number]
    findings = []
    named = set(tokens(" ".join([*narrative.values(), *advice.values()])))
    for sentences, statements in ((screening.facts, narrative), (screening.advice, advice)):
        together = merged(sentences, statements)
        for sentence in together:
            findings += check_statement(screening, sentence, statements[sentence.number], named)
        findings += out_of_step(together, statements)
    told = " ".join(narrative.values())
    if assumes_sex(asked, told):
        findings.append(
            Finding(reason="assumed_sex", detail="The narrative gives a sex that the asker does not.")
        )
    return findings + _given_away("The narrative", told, asked, screening.advice)


def check_statement(
    screening: Screening, sentence: Sentence, statement: str, named: Container[str] = ()
) -> list[Finding]:
    """`named` holds the words of the rest of the case."""
    where = f"The rewording of sentence {sentence.number}"
    is_advice = sentence.number >= screening.advice[0].number
    cited = _joined(screening.facts + screening.advice * is_advice)
    findings = _invented(where, cited, statement) or _altered(where, sentence.text, statement, named)
    added = added_abbreviations(cited, statement)
    # In the narrative, an added disease is a leaked conclusion.
    if is_advice:
        added += added_terms(f"{cited}\n{screening.question}", statement)
    if added:
        findings.append(Finding(reason="lost_detail", detail=f"{where} adds: {', '.join(added)}."))
    return findings + identifiers_in(where, statement)


def assumes_sex(asked: Sequence[Sentence], told: str) -> bool:
    return any(states.search(told) and not shows.search(_joined(asked)) for states, shows in _SEXES)


def identifiers_in(where: str, text: str) -> list[Finding]:
    # The kind alone: a finding's detail is shown more widely than the text.
    kinds = sorted({identifier.kind.lower() for identifier in find_identifiers(text)})
    detail = f"{where} may hold an identifier ({', '.join(kinds)})."
    return [Finding(reason="possible_identifier", detail=detail)] if kinds else []


def _joined(sentences: Iterable[Sentence]) -> str:
    return "\n".join(sentence.text for sentence in sentences)


def _invented(where: str, source: str, text: str) -> list[Finding]:
    invented = details_absent_from(source, text)
    detail = f"{where} states what the cited sentences do not: {', '.join(invented)}."
    return [Finding(reason="invented_detail", detail=detail, rejects=True)] if invented else []


def _altered(where: str, source: str, statement: str, named: Container[str]) -> list[Finding]:
    if set(tokens(source)) - _NOTHING and set(tokens(statement)) <= _NOTHING:
        return [Finding(reason="lost_detail", detail=f"{where} is empty.")]
    findings = []
    kept = supported_quantities(statement)
    gained = stated_quantities(statement) - supported_quantities(source)
    # A missing count or duration matters when another has taken its place.
    lost = [
        str(quantity)
        for quantity in sorted(stated_quantities(source) - kept, key=str)
        if quantity.is_measure or gained
    ]
    # A gloss in brackets, such as an abbreviation spelt out, may go.
    unglossed = re.sub(r"\([^()\d]*\)", " ", source)
    lost += drugs_absent_from(statement, unglossed)
    # A test that the case names once need not be named again.
    lost += [test for test in abbreviations_absent_from(statement, source) if test.lower() not in named]
    lost += ['an "if"'] * drops_condition(source, statement)
    if lost:
        findings.append(Finding(reason="lost_detail", detail=f"{where} leaves out: {', '.join(lost)}."))
    if adds_condition(source, statement):
        findings.append(Finding(reason="lost_detail", detail=f'{where} adds an "if".'))
    before, after = doses_by_drug(source), doses_by_drug(statement)
    exchanged = any(before[drug] != after[drug] for drug in before.keys() & after.keys())
    if exchanged or any(quantity.is_measure for quantity in gained):
        findings.append(
            Finding(reason="lost_detail", detail=f"{where} takes a dose or result from elsewhere.")
        )
    # "Not normal" and "abnormal" agree, so opposites count only where the negations are alike.
    if says_the_opposite(source, statement) and is_negated(source) == is_negated(statement):
        findings.append(
            Finding(reason="negation_changed", detail=f"{where} puts an opposite in a word's place.")
        )
    if negation_differs(source, statement):
        findings.append(Finding(reason="negation_changed", detail=f"{where} drops or adds a negation."))
    return findings


def out_of_step(sentences: Sequence[Sentence], statements: Mapping[int, str]) -> list[Finding]:
    """A model that loses count restates a later sentence, so that each trace leads to the wrong source."""
    for place, sentence in enumerate(sentences):
        stems = content_stems(statements[sentence.number])
        own, *later = (len(stems & content_stems(source.text)) for source in sentences[place : place + 3])
        if (most := max(later, default=0)) >= max(3, 2 * own + 1, len(stems) / 2):
            other = sentences[place + 1 + later.index(most)].number
            detail = f"The rewording of sentence {sentence.number} restates sentence {other} instead."
            return [Finding(reason="lost_detail", detail=detail)]
    return []


def merged(sentences: Sequence[Sentence], statements: Mapping[int, str]) -> list[Sentence]:
    """Neighbours that share one rewording count as one sentence."""
    groups = (list(group) for _, group in groupby(sentences, lambda sentence: statements[sentence.number]))
    return [group[0].model_copy(update={"text": _joined(group)}) for group in groups]


def _given_away(
    where: str, text: str, asked: Sequence[Sentence], advice: Sequence[Sentence]
) -> list[Finding]:
    terms = conclusions_given_away(text, _joined(asked), _joined(advice))
    detail = f"{where} names a condition that the asker did not: {', '.join(terms)}."
    return [Finding(reason="leaked_conclusion", detail=detail)] if terms else []
