"""Needed facts whose absence from a narrative is plain to see."""

import re

# How the Validator names the fact, and what any narrative that gives it would hold.
_SIGNS = [
    (re.compile(name, re.IGNORECASE), re.compile(sign, re.IGNORECASE))
    for name, sign in (
        (
            r"\bage\b|年龄",
            r"\d|\b(?:old|aged?|baby|infant|newborn|teen\w*|childhood|elderly)\b|[岁婴]|年轻|小时候",
        ),
        (
            r"\bduration\b|\bhow long\b|病程|持续时间",
            r"(?:minute|hour|day|night|week|month|year|yr)s?\b(?![- ]old)"
            r"|\b(?:since|ago|recent\w*|childhood)\b|[天周月]|年(?!轻)|小时|分钟|星期|最近|一直",
        ),
    )
]


def plainly_absent(fact: str, narrative: str) -> bool:
    return any(name.search(fact) and not sign.search(narrative) for name, sign in _SIGNS)
