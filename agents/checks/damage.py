"""Signs that a thread has lost something on its way here."""

import re

from ...core.text import HAN

# Chinese clauses seldom pass 25 characters. Much longer ones have usually lost words with their commas.
_RUN_ON = re.compile(f"[{HAN}]{{40}}")
# Sites disguise copied answers with a thesaurus, which also turns "inject" into "anaesthetise" and "raise"
# into "lower". These are what it makes of the commonest words. A person seldom uses several in one answer.
_STAND_INS = re.compile(
    "救治|留意|需要有|引来|引致|致使|再次(?:出现|发生)|病发|复检|歇息|操劳|发觉|服食|动用|压制|纾解|减低|伤损|放柔"
    "|考量|降生|避忌|炼化|始终保持|互相配合|重新调整|恰当饮食|协助到|问题答案|实施治疗|预防工作|不能够|绝不会"
)
_FEWEST_STAND_INS = 3
_MISSES_ATTACHMENT = re.compile(
    r"\b(?:cannot|can ?not|can't|could not|couldn't|unable to|do not|don't|did not) (?:see|find|open|view) "
    r"(?:\w+ ){0,3}(?:reports?|results?|attachments?|files?)\b"
    r"|(?:[没未]有?看[见到]|看不[见到清])\w{0,6}(?:结果|报告|化验单|单子|片子|图片)",
    re.IGNORECASE,
)


def is_garbled(text: str) -> bool:
    return _RUN_ON.search(text) is not None or len(set(_STAND_INS.findall(text))) >= _FEWEST_STAND_INS


def misses_attachment(sentence: str) -> bool:
    return _MISSES_ATTACHMENT.search(sentence) is not None
