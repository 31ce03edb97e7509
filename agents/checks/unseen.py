"""Advice that rests on a report, picture or finding which the asker's words do not give."""

import re

_MISSES_ATTACHMENT = re.compile(
    r"\b(?:cannot|can ?not|can't|could not|couldn't|unable to|do not|don't|did not) (?:see|find|open|view) "
    r"(?:\w+ ){0,3}(?:reports?|results?|attachments?|files?)\b"
    r"|(?:[没未]有?看[见到]|看不[见到清])\w{0,6}(?:结果|报告|化验单|单子|片子|图片)",
    re.IGNORECASE,
)
_READS_REPORT = re.compile(
    r"\b(?:from|seen|reviewed|going through|gone through|as per|looking at) (?:the|your) (?:attached )?"
    r"(?:reports?|pictures?|photo\w*|images?|scans?|attachments?)\b"
    r"|(?:根据|从|看了)[^，。,]{0,12}(?:化验单|报告|片子|图片|照片)",
    re.IGNORECASE,
)
_RESULT = re.compile(
    # Any number but an age, a duration or a count.
    r"(?<!am )(?<!\d)\d{1,9}(?!\d|[ -]?(?:year|yr|month|week|day|hour|time|个?月|小时|[岁年周天次张片]))"
    r"|\b(?:positive|negative|(?:ab)?normal|show\w*|revealed|found|says)\b|[阴阳]性|正常|偏[高低]|[+＋]|[显提]示",
    re.IGNORECASE,
)
_ASSERTS = re.compile(
    r"(?:^(?:also |and )?there (?:is|are)|\bI (?:can )?see|\b(?:the|your) [\w-]+ (?:shows|reveals))"
    r"(?: (?!(?:for|of|to)\b)[\w-]+){1,5}|(?:你的|您的|从)\w{1,6}(?:可见|显示)\w{1,10}",
    re.IGNORECASE,
)
_HEDGES = re.compile(
    r"\b(?:if|when\w*|whether|may|might|could|chances?|risk|possib\w+|likely|no|not|sometimes|often)\b"
    r"|如果|若|是否|可能|一般|[没未无]",
    re.IGNORECASE,
)
# What only an examination or an image can show. The start of a word stands for all its forms.
_FINDING = re.compile(
    r"\b(?:bulg|hernia|protru|fractur|lesion|mass\b|cyst(?=s?\b)|nodul|narrowing|stenos|effusion|opacit"
    r"|thicken|enlarg|calcifi|polyp(?=s?\b)|stone|shadow|deviat|murmur)"
    r"|[膨突]出|骨折|病灶|囊肿|结节|狭窄|积液|增厚|钙化|息肉|结石|阴影|占位"
)


def misses_attachment(sentence: str) -> bool:
    return _MISSES_ATTACHMENT.search(sentence) is not None


def holds_result(text: str) -> bool:
    return _RESULT.search(text) is not None


def rests_on_the_unseen(sentence: str, told: str) -> bool:
    """`told` is what the asker wrote, which may be the report's values typed out."""
    reads_report = _READS_REPORT.search(sentence) is not None and not holds_result(told)
    return reads_report or bool(unseen_findings(sentence, told))


def unseen_findings(sentence: str, told: str) -> set[str]:
    """What the physician states as seen in this patient, though the asker never said so."""
    asserted = _ASSERTS.search(sentence)
    if not asserted or _HEDGES.search(sentence):
        return set()
    return {found for found in _FINDING.findall(asserted[0].lower()) if found not in told.lower()}
