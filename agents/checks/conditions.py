"""Whether a restatement keeps the "if" that its source hangs on."""

import re

_CONDITION = re.compile(
    r"(?<!as )(?<!sure )(?<!know )(?<!see )(?<!check )(?<!out )(?<!wonder )(?<!wondering )(?<!ask )\bif\b"
    r"(?! (?:possible|any|needed|you (?:can|could|want|wish|like))\b)|\bunless\b|如果|假如|倘若|一旦"
)
# Any of these can carry a condition: "for recurrence", "发作时".
_CARRIES_ONE = re.compile(
    r"\b(?:if|unless|when\w*|whether|once|should|otherwise|or|provided|in (?:the )?(?:case|event)s?|for|with"
    r"|without|after|upon|until|depend\w*|requir\w+|warrant\w*|would|indicat\w+|suggest\w*)\b|[如若时者则后]|一旦"
)


def drops_condition(source: str, restated: str) -> bool:
    return bool(_CONDITION.search(source.lower())) and not _CARRIES_ONE.search(restated.lower())
