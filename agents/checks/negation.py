"""Whether a restatement keeps its source's negations."""

import re

from ...core.text import HAN, has_chinese
from .wording import stems

_REASSURES = re.compile(
    r"(?:do not|don't|no need to|nothing to) (?:worry|panic)|不[用要必]太?(?:担心|紧张|着急)"
)
# Phrases that hold a negating word and negate nothing that matters.
_IDIOMS = re.compile(
    rf"{_REASSURES.pattern}|not (?:the )?only|or not\b|no matter|no doubt|feel free|without delay"
    r"|no reason to worry|(?:do not|don't) (?:forget|hesitate)"
    r"|(?:not (?:an? )?|no )(?:(?:cause|need) for )?concern\b"
    r"|no stranger|not new to|non-?steroidal|not (?:sure|know)|(?:do not|don't) know"
    r"|(.)[不没]\1|可不可以|有没有|有无|是否|能否|与否|否则|不适(?![合宜用])|差不多|不[同过仅但断少错久良足管论知然]|不舒服|不清楚|不一样|非常|除非"
    r"|无[论力]|未来|特别|分别|别[人的]|[区性级类识鉴个差告]别|免疫|以免|不得不|不定期|不明(?!显)|原因未明|不详"
    r"|不要因?(?:避忌|忌讳|讳疾忌医)|(?:避免|不要)(?:延误|拖延|耽误)"
)
_PLAIN = (
    r"\b(?:no|not|never|none|neither|nor|nothing|without|cannot|den(?:y|ies|ied|ying)|avoid\w*|refrain\w*)\b"
    r"|n['’]t\b|\b(?:dont|doesnt|didnt|cant|wont|isnt)\b|避免|防止|否认|杜绝|并非|[不没无未勿别忌禁]"
)
# These can stand in for a plain negation, but are too often something else to demand one.
_IMPLICIT = (
    r"\b(?:un(?:able|likely|necessary|related|safe|changed|remarkable|successful\w*|clear|certain|sure|known"
    r"|affected|aware|common|usual|treated|relieved|resolved|diagnosed|protected)|in(?:effective|ability"
    r"|adequate|sufficient|frequent\w*|advisable)|im(?:possible|proper)|ir(?:regular\w*|relevant)|non\w+|\w+less"
    r"|absen\w+|lack\w*|fail\w*|negative|free|stop\w*|discontinu\w+|ceas\w+|quit\w*|abstain\w*|against"
    r"|exclud\w+|rul\w+ out|instead|rather|difficult\w*|struggl\w+|disturb\w+|trouble|despite"
    r"|contraindicat\w+|away|limit\w*|eliminat\w+|preclud\w+|poor\w*"
    r"|afebrile|asymptomatic|insomnia|unwell|loss|lost|clear of|discourag\w+)\b"
    r"|[戒停非否免难少缺差欠]|阴性|排除|远离|失眠|乏力|失常"
)
# These can replace a whole negated phrase ("has not gone": "remains"), but negate no word beside them.
_PARAPHRASE = re.compile(
    r"\b(?:prevent\w*|persist\w*|remains?|still|same|only|yet|normal|benign|reduced|all ?right|fine)\b"
    r"|预防|正常|仍|下降|减退|轻"
)
_PLAIN_CUE = re.compile(_PLAIN)
_IMPLICIT_CUE = re.compile(_IMPLICIT)
_REPORTING = r"(?:say|said|tell|told|mean|think|true|sure|certain|confirm|conclud|prov|show|suggest)\w*"
_DOUBLE = re.compile(rf"(?:{_PLAIN})[^,]{{0,60}}\b{_REPORTING} that\b[^,]{{0,60}}(?:{_PLAIN})")
_ALARMS = re.compile(
    r"\bis (?:an? )?(?:need|cause|reason) (?:for|to) (?:concern|worry)|(?<![不无])(?:需要|值得)担心"
)
# "Not only" may be reworded away, but must not lose just its "not".
_NOT_ONLY = re.compile(r"\bnot (?:the )?only\b")
_ONLY = re.compile(r"(?<!not )(?<!not the )\bonly\b")
_OPENS_LIST = re.compile(r"\b(?:no|without|den(?:y|ies|ied))\b")
_SHORT_LIST = re.compile(r"(?: [^ ]+){1,4} n?or |[^,、]*[,、]")
_CLAUSE_END = re.compile(
    rf"[.;:!?。；：！？，]|(?<=[{HAN}]),|\b(?:but|however|although|though|while|whereas|because)\b"
    r"|(?=,? and (?:no|an?|has) )|(?=, no )"
)
_EMPTY_WORDS = frozenset(
    "have has been that this with from your their there they them were will would should could much very "
    "such some other more also patient need think feel take taking just even really able sure good".split()
)


def is_negated(text: str) -> bool:
    return _PLAIN_CUE.search(_literal(text)) is not None


def negation_differs(source: str, restated: str) -> bool:
    if _REASSURES.search(source.lower()) and _ALARMS.search(restated.lower()):
        return True
    if _NOT_ONLY.search(source.lower()) and _ONLY.search(restated.lower()):
        return True
    source, restated = _literal(source), _literal(restated)
    return (
        _negates_more(source, restated) or _negates_more(restated, source) or _adds_one_more(source, restated)
    )


def negates_more(negated: str, other: str) -> bool:
    return _negates_more(_literal(negated), _literal(other))


def _literal(text: str) -> str:
    return _IDIOMS.sub(" ", text.lower().replace("不佳", "差"))


def _adds_one_more(source: str, restated: str) -> bool:
    """In "is not having difficulty", the source's one negation cannot account for both."""
    if not (plain := _PLAIN_CUE.findall(restated)):
        return False
    # "Stopped" is the source's "stop".
    old = tuple(_IMPLICIT_CUE.findall(source))
    cues = _IMPLICIT_CUE.findall(_PLAIN_CUE.sub(" ", restated))
    implied = [cue for cue in cues if cue not in source and not cue.startswith(old)]
    replaced = [
        cue for cue in _IMPLICIT_CUE.findall(source) + _PARAPHRASE.findall(source) if cue not in restated
    ]
    # "No fever or cough" may become "no fever and no cough".
    negated = (
        clause[cue.end() :] for clause in _CLAUSE_END.split(source) if (cue := _PLAIN_CUE.search(clause))
    )
    items = re.findall(r" n?or |、", "".join(filter(_SHORT_LIST.match, negated)))
    return len(plain + implied) > len(_PLAIN_CUE.findall(source) + replaced + items)


def _negates_more(negated: str, other: str) -> bool:
    def negates(text: str) -> bool:
        # The "loss" of "no weight loss" was there before, so it replaces nothing.
        return bool(_PLAIN_CUE.search(text)) or any(cue not in negated for cue in _IMPLICIT_CUE.findall(text))

    if _PLAIN_CUE.search(negated) and not negates(other) and not _PARAPHRASE.search(other):
        return True
    # With several negations, one may be lost while another stays: follow what each one negates.
    clauses = [(set(_topics(clause)), negates(clause)) for clause in _CLAUSE_END.split(other)]
    for clause in _CLAUSE_END.split(negated):
        # "It cannot be said that it was not removed" needs both of its negations.
        if _DOUBLE.search(clause) and len(_PLAIN_CUE.findall(other) + _IMPLICIT_CUE.findall(other)) < 2:
            return True
        for cue in _PLAIN_CUE.finditer(clause):
            # Three words, which in Chinese make five overlapping pairs of characters.
            scope = set(_topics(clause[cue.end() :])[: 5 if has_chinese(clause) else 3])
            # Each item of "no fever, cough or rash" is negated in its own right.
            is_list = re.search(r",| n?or |、", clause[cue.end() :]) and _OPENS_LIST.match(cue[0])
            for part in [{topic} for topic in scope] if is_list else [scope]:
                mentions = [has_cue for topics, has_cue in clauses if part & topics]
                if mentions and not any(mentions):
                    return True
    return False


def _topics(text: str) -> list[str]:
    return stems(text, without=_EMPTY_WORDS)
