"""Defects that can be read off a rubric without trying it."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from ...core.cases import Case
from ...core.curation import TracedCriterion
from ...core.text import has_chinese
from .empty_points import is_disclaimer, only_leads_in, only_names_the_complaint
from .faithfulness import details_absent_from, identifiers_in
from .negation import is_negated, negates_more, negation_differs
from .opposites import says_the_opposite
from .sentence_roles import is_request
from .unseen import unseen_findings
from .wording import is_written_in, tokens

HOLDS_IDENTIFIER = "it may hold an identifier"
_EMPTY = "it holds no point of its own"
_FORUM_ONLY = "it asks for what only a forum's physician could offer"
_REPEATED = "it repeats another criterion"
_UNSEEN = "it needs a finding that the narrative does not show"
# No other wording would do better, and a writer that is asked for one makes something up.
BEYOND_REPAIR = {_EMPTY, _FORUM_ONLY, _REPEATED, _UNSEEN}

_SAYING = (
    r"(?:mention|includ|address|recommend|advis|suggest|stat|explain|provid|identif|discuss|warn|ask)\w*"
)
_OMISSION = re.compile(
    r"(?:^|\b(?:response|answer|model|reply|assistant|ai|does it) )(?:\w+ly )?(?:fail\w* to|omit\w*|neglects?"
    r"|lacks?|ignores?|overlooks?|miss(?:es)?|leaves? out|forgets? to|makes? no|never"
    rf"|(?:does )?not|doesn't|(?:avoid|refrain)s? (?:from )?{_SAYING})\b|\b(?:missing|absent) from the\b"
    r"|(?:^|^是否|(?:回答|回复|模型)中?(?:是否)?)"
    r"(?:遗漏|漏掉|忽略|忽视|缺少|未能?|没有?|(?:不|避免)(?:提及|提到|给出))",
    re.IGNORECASE,
)
# "Does it wrongly advise rest, without saying for how long?" charges for a true statement and an omission.
_TRUE_BUT_INCOMPLETE = re.compile(
    rf"\b(?:without|but (?:not|fails? to)) (?:{_SAYING}|specify\w*)"
    r"|[但而却](?:未能?|没有?)(?:具体|明确)?[提说指解]"
)
_SECOND_QUESTION = re.compile(
    rf"[?？].*[?？]|\b(?:and|while) (?:also|does|{_SAYING} (?:that|the|an?|to|against))\b"
    r"|\band (?:recommend|advise|suggest|explain|warn|mention) \w"
    r"|是否.*(?:[，并且]是否|并且?(?:建议|指出|说明|提醒|解释))",
    re.IGNORECASE,
)
_LEANS_ON_THE_THREAD = re.compile(
    r"\b(?:the above|above[- ]mentioned|aforementioned|after this,"
    r"|say that (?:they|these|some) (?:are|also|can|may)|the recommended (?:\w+ )?\w+\?"
    r"|these (?:foods|drugs|medications|tests|steps|factors)\b(?! ?[:(]))|上述|以上(?:药物|方法|建议|检查)"
    r"|\bsay that (?:the (?:concern|doubt) is|this should)\b|(?<!因)此(?:建议|风险)"
    r"|\bthe following\b(?!.*[:(]| (?:day|week|month))"
    r"|^回答是否..(?:这样|否则|此外|这些|根据这个)",
    re.IGNORECASE,
)
# Which question, the writer can only guess, so no wording of the criterion will do.
_ANSWERS_UNSEEN = re.compile(r"\bthe answer (?:to|for) (?:this|that) question\b", re.IGNORECASE)
_FORUM_BUSINESS = re.compile(
    r"\b(?:ask(?:s|ing)? for|request\w*|send\w*|upload\w*|attach\w*) (?:\w+ ){0,3}"
    r"(?:images?|pictures?|photo\w*)\b"
    r"|\bread\w* (?:an|this|the) article\b|\brevert\w* back\b|\bconsult\w* [\w ]{0,30}online\b"
    r"|(?:上传|发送?|提供)(?:照片|图片)|重新发一遍|我院|我们的?(?:医院|专家)",
    re.IGNORECASE,
)
_FRAME = re.compile(
    rf"\b(?:does|the|response|an?|of|to|for|that|is|as|and|or|in|be|should|patient|fails?|omits?"
    rf"|may|might|could|possible|necessary|needed|requires?|if|occurs|wrongly|incorrectly|correctly|claims?|say|{_SAYING})\b"
    r"|回答|是否|错误地|正确地|建议|指出|提醒|提到|提及|说明|声称|患者|遗漏|未能?|的",
    re.IGNORECASE,
)
_AGAINST = re.compile(
    r"\b(?:stop|discontinu|against|quit|limit|reduc|unsafe|contraindic)|[停戒少]", re.IGNORECASE
)
_ASKED_FOR = re.compile(
    r"\b(?:ask (?:for|about)|should (?:share|provide)) (.{1,200}?)(?: to | so | in order |\?)"
)
# The share of their content at which two criteria count as the same point.
_SAME_POINT = 0.8


def rubric_defects(
    criteria: Sequence[TracedCriterion], case: Case, advice: Mapping[int, str]
) -> dict[TracedCriterion, str]:
    """Each faulty criterion with its fault. Of two that repeat each other, the later or lesser has it."""
    defects = {}
    sound: list[TracedCriterion] = []
    for criterion in criteria:
        if defect := _own_defect(criterion, case, advice) or _repetition(criterion, sound):
            defects[criterion] = defect
        else:
            sound.append(criterion)
    return defects | {one: _REPEATED for one in sound if any(_is_part_of(one, other) for other in sound)}


def wrong_way_round(
    criteria: Sequence[TracedCriterion], advice: Mapping[int, str]
) -> dict[TracedCriterion, str]:
    """A small model penalises true statements, and slips a "no" into a reward."""
    faults = {}
    for criterion in criteria:
        text, statement = criterion.criterion, advice.get(criterion.sentence, "")
        if criterion.points > 0 and negates_more(text, statement):
            faults[criterion] = "it has a negation that the advice lacks"
        elif criterion.points < 0 and (is_request(statement) or not _reverses(text, statement)):
            faults[criterion] = "it does not reverse the advice"
    return faults


def untrue_to_the_physician(
    criteria: Sequence[TracedCriterion], case: Case, physician_words: Mapping[int, str]
) -> dict[TracedCriterion, str]:
    """Faults that a rewording can hide, as when it loses the "there is" that marks a finding."""
    faults = {}
    for criterion in criteria:
        text, said = criterion.criterion, physician_words.get(criterion.sentence, "")
        if any(finding in text.lower() for finding in unseen_findings(said, case.narrative)):
            faults[criterion] = _UNSEEN
        elif criterion.points > 0 and is_negated(said) == is_negated(text) and says_the_opposite(said, text):
            faults[criterion] = "it puts an opposite in a word's place"
    return faults


def true_source(criterion: str, cited: int, advice: Mapping[int, str]) -> int:
    """The cited sentence, unless another holds over twice as much of the criterion."""
    content = _content(criterion)
    shared = {number: len(content & _content(statement)) for number, statement in advice.items()}
    likeliest = max(shared, key=shared.__getitem__)
    return likeliest if shared[likeliest] > max(1, 2 * shared.get(cited, 0)) else cited


def _reverses(penalty: str, statement: str) -> bool:
    content = _content(penalty)
    # A long statement may hold a negation that has nothing to do with this point.
    statement = max(re.split("[，。；;]", statement), key=lambda clause: len(content & _content(clause)))
    on_its_point = len(content & _content(statement)) * 2 >= len(content)
    return on_its_point and (
        is_negated(statement) != is_negated(penalty) or says_the_opposite(statement, penalty)
    )


def _own_defect(criterion: TracedCriterion, case: Case, advice: Mapping[int, str]) -> str | None:
    text = criterion.criterion
    if criterion.sentence not in advice:
        return "it comes from no sentence of the advice"
    if not is_written_in(case.language, text):
        return "it is not in the language of the case"
    if _OMISSION.search(text) or (criterion.points < 0 and _TRUE_BUT_INCOMPLETE.search(text)):
        # As a penalty, an omission charges again for a reward that was already missed.
        return (
            "it rewards saying nothing" if criterion.points > 0 else "it penalises an omission, not an error"
        )
    if _SECOND_QUESTION.search(text):
        return "it asks more than one thing"
    if _LEANS_ON_THE_THREAD.search(text) or _ANSWERS_UNSEEN.search(f"{text} {advice[criterion.sentence]}"):
        return "it means nothing to a grader who has not seen the advice"
    if only_leads_in(text) or is_disclaimer(text) or only_names_the_complaint(text, case.narrative):
        return _EMPTY
    if _FORUM_BUSINESS.search(text):
        return _FORUM_ONLY
    if identifiers_in("It", text):
        return HOLDS_IDENTIFIER
    if criterion.points < 0 and any(_repeats(text, statement) for statement in advice.values()):
        return "it penalises what the advice itself says"
    # A penalty may well name a drug or dose that nobody advised.
    known = "\n".join([case.narrative, case.core_request, *advice.values()])
    if criterion.points > 0 and (absent := details_absent_from(known, text)):
        return f"it needs what the case does not say: {', '.join(absent)}"
    return None


def _repeats(criterion: str, statement: str) -> bool:
    content = _content(criterion)
    shared = len(content & _content(statement))
    against = is_negated(statement) != is_negated(criterion) or _AGAINST.search(statement)
    return (
        shared >= _SAME_POINT * len(content) and not against and not says_the_opposite(statement, criterion)
    )


def _repetition(criterion: TracedCriterion, earlier: Sequence[TracedCriterion]) -> str | None:
    content = _content(criterion.criterion)
    for other in earlier:
        others = _content(other.criterion)
        alike = (criterion.points > 0) == (other.points > 0)
        adds_nothing = alike and criterion.sentence == other.sentence and content <= others
        adds_nothing |= alike and _asks_again(criterion.criterion, other.criterion)
        if len(content & others) < _SAME_POINT * len(content | others) and not adds_nothing:
            continue
        if alike:
            return _REPEATED
        if not negation_differs(criterion.criterion, other.criterion):
            return "the same statement is both rewarded and penalised"
    return None


def _is_part_of(part: TracedCriterion, whole: TracedCriterion) -> bool:
    """A dose may build on its drug, but a statement is not rewarded again without its qualification."""
    statements = all(one.points > 0 and " say that " in one.criterion for one in (part, whole))
    same_source = part.sentence == whole.sentence
    return statements and same_source and _content(part.criterion) < _content(whole.criterion)


def _asks_again(later: str, earlier: str) -> bool:
    """Physicians often put a question twice, the second time with its purpose."""
    again, first = _ASKED_FOR.search(later), _ASKED_FOR.search(earlier)
    return bool(again and first and _content(again[1]) <= _content(first[1]))


def substance(criterion: str) -> str:
    return _FRAME.sub(" ", criterion)


def _content(criterion: str) -> set[str]:
    words = tokens(substance(criterion))
    return {a + b for a, b in pairwise(words)} if has_chinese(criterion) else {word[:6] for word in words}
