"""Signs that a thread has lost something on its way here."""

import re

from ...core.text import HAN

# Chinese clauses seldom pass 25 characters. Much longer ones have usually lost words with their commas.
_RUN_ON = re.compile(f"[{HAN}]{{40}}")
_MISSES_ATTACHMENT = re.compile(
    r"\b(?:cannot|can ?not|can't|could not|couldn't|unable to|do not|don't|did not) (?:see|find|open|view) "
    r"(?:\w+ ){0,3}(?:reports?|results?|attachments?|files?)\b"
    r"|(?:[没未]有?看[见到]|看不[见到清])\w{0,6}(?:结果|报告|化验单|单子|片子|图片)",
    re.IGNORECASE,
)


def runs_on(sentence: str) -> bool:
    return _RUN_ON.search(sentence) is not None


def misses_attachment(sentence: str) -> bool:
    return _MISSES_ATTACHMENT.search(sentence) is not None
