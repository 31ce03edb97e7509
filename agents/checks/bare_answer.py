"""What a bare "see a doctor" earns, for a grader too small to tell."""

import re

_ANY_ANSWER_SAYS = re.compile(
    r"\b(?:see(?:ing|k|king)?|consult\w*|visit\w*|contact\w*|go(?:ing)?|discuss\w*|talk\w*|speak\w*|get\w*"
    r"|follow(?:ing)?[- ]up|doctors?|physicians?|specialists?|professionals?|providers?|health ?care|hospital"
    r"|clinic|medical|help|advice|attention|evaluation|assessment|guidance|care|tak(?:e|ing)|further|proper"
    r"|appropriate|needed|necessary|issues?|symptoms?|concerns?|problems?|condition|express\w*|show\w*"
    r"|acknowledg\w+|[es]y?mpathy|individuals?|var(?:y|ies)|differ\w*|with|about|your|their|th[ei]se?|s|it)\b"
    r"|主治|专业|专科|正规|医生|医师|大夫|医院|就[医诊]|咨询|前往|直接|及时|尽快|尽早|进一步|具体|情况|病情|因人而异|[去到看找给向应]"
)


def earned_by_any_answer(substance: str) -> bool:
    """`substance` is a criterion without its frame, such as "Does the response recommend"."""
    return not re.search(r"\w", _ANY_ANSWER_SAYS.sub(" ", substance.lower()))
