"""Whether a restatement keeps the "if" that its source hangs on, and adds none."""

import re

from ...core.text import has_chinese

_CONDITION = re.compile(
    r"(?<!as )(?<!sure )(?<!know )(?<!see )(?<!check )(?<!out )(?<!wonder )(?<!wondering )(?<!ask )\bif\b"
    r"(?! (?:possible|any|needed|you (?:can|could|want|wish|like))\b)|\bunless\b|如果|假如|倘若|一旦"
)
# Any of these can carry a condition: "for recurrence", "发作时".
_CARRIES_ONE = re.compile(
    r"\b(?:if|unless|when\w*|whether|once|should|otherwise|or|provided|in (?:the )?(?:case|event)s?|for|with"
    r"|without|after|upon|until|depend\w*|requir\w+|warrant\w*|would|indicat\w+|suggest\w*)\b|[如若时者则后]|一旦"
)
# In Chinese, most sentences of advice hold a 后, so here it is no sign of a condition.
_IMPLIES_ONE = re.compile("[如若时者则就]|一旦|的话|对于|情况|只要")


def drops_condition(source: str, restated: str) -> bool:
    return bool(_CONDITION.search(source.lower())) and not _CARRIES_ONE.search(restated.lower())


def adds_condition(source: str, restated: str) -> bool:
    """An "if" turns a physician's answer into a supposition."""
    implied = _IMPLIES_ONE if has_chinese(source) else _CARRIES_ONE
    return bool(_CONDITION.search(restated.lower())) and not implied.search(source.lower())
