"""Whether advice sells a clinic or a cure."""

import re

_PROMOTION = re.compile(
    r"\b(?:(?:visit|call|contact|book (?:at|with)) (?:my|our) (?:clinic|hospital|cent(?:er|re)|website)"
    r"|guaranteed? (?:to )?cure|miracle (?:cure|treatment)|discount code)"
    r"|(?:来|到|进|咨询|选择)(?:我院|本院|我们医院)|(?:我院|本院|我们医院)的?(?:采用|引进|独创|专家|网[址站])"
    r"|直[击达]病灶|组方独[到特]|药到病除|永不复发"
    r"|祖传|秘方|包治|无效退款|[“\"][^”\"]{2,20}疗法[”\"]",
    re.IGNORECASE,
)


def promotes(sentence: str) -> bool:
    return _PROMOTION.search(sentence) is not None
