"""What a sentence's wording says of its role."""

import re

from ...core.curation import Sentence
from ...core.vocabulary import standard_vocabulary
from .quantities import stated_quantities
from .wording import tokens

_FEW_WORDS = 4
_COURTESY = re.compile(
    r"\b(?:hi|hello|hey|dear|doctors?|doc|dr|sir|madam|thanks?|you|please|kindly|help|advi[sc]e|suggest|me"
    r"|regards|take care|good|morning|evening|in advance)\b|医生|大夫|朋友|[你您]好|谢谢|\[[A-Z_]+\]",
    re.IGNORECASE,
)
_QUESTION = re.compile(r"[?？]|[吗呢]|请问|想问|想知道|怎么|如何|什么|是否|是不是|能不能|有没有")
_WISH = re.compile(
    r"\b(?:please|kindly|wonder\w*|suggest|advise|opinion|(?:need|like|want) to know)\b", re.IGNORECASE
)
_REQUEST = re.compile(
    r"[?？吗呢]|\b(?:tell (?:me|us)|let (?:me|us) know|(?:need|like|want) to know|provide|share|send|specify"
    r"|clarify|you have not (?:mentioned|specified))\b|请问|是否|有没有|告诉|告知|提供|补充说",
    re.IGNORECASE,
)
# Whether something is allowed or will happen, asked of nobody in particular.
_GENERAL = re.compile(
    r"^(?:can|may|do|does|is it (?:safe|possible|ok\w*))\b|(?:可以|能|会).*吗|能否|是否(?:可以|能|会)",
    re.IGNORECASE,
)
_PARTICULAR = re.compile(
    r"\b(?:i|me|my|we|our|he|his|she|her|this|these)\b|[我他她这]|怎么|如何|什么|\d", re.IGNORECASE
)
_WHICH_HOSPITAL = re.compile(
    r"^(?:which (?:hospital|clinic) (?:is|should|can)\b|哪[家个]医院)[^,，?？]*[?？]?$", re.IGNORECASE
)
# A criterion drawn from this would need a fact that the asker never gave.
_GUESS = re.compile(
    r"^I (?:guess|assume|presume)(?: that)? you (?:did not|do not|have no)\b[^,;]*$", re.IGNORECASE
)
_GOOD_WISH = re.compile(r"^I (?:hope|wish) you(?: [a-z-]+){1,6}\.$", re.IGNORECASE)
# Courtesies and recaps can name a disease too.
_MAYBE_FILLER = re.compile(
    r"\b(?:understand|sorry|hope|wish|thank\w*|welcome|gone through|have read|consult|revert|get back"
    r"|feel free|online|you (?:said|say|mention\w*))\b|祝|希望|期望|感谢|谢谢|参考"
    # "From what you describe" opens a recap, unless a judgement follows.
    r"|^(?!.*(?:应[当该]|不会|考虑|建议)).*[叙描]述",
    re.IGNORECASE,
)


def asker_labels(sentence: Sentence) -> list[str]:
    text = sentence.text
    if not (words := tokens(_COURTESY.sub("", text))):
        return ["filler"]
    asks = is_question(text) or bool(_WISH.search(text))
    # A title often repeats the post.
    may_be_filler = sentence.message is None or (
        not _is_clinical(text) and (asks or len(words) <= _FEW_WORDS)
    )
    return ["fact", *["question"] * asks, *["filler"] * may_be_filler]


def physician_labels(sentence: Sentence) -> list[str]:
    text = sentence.text
    if not (words := tokens(_COURTESY.sub("", text))) or _GUESS.search(text) or _GOOD_WISH.search(text):
        return ["filler"]
    if text.endswith(("?", "？")):
        return ["asks", "filler"]
    may_be_filler = bool(_MAYBE_FILLER.search(text)) or (
        not _is_clinical(text) and len(words) <= 2 * _FEW_WORDS
    )
    return ["assessment", "plan", *["asks"] * is_request(text), *["filler"] * may_be_filler]


def is_question(sentence: str) -> bool:
    return _QUESTION.search(sentence) is not None


def only_asks(sentence: str) -> bool:
    asks = sentence.endswith(("?", "？")) or _WISH.search(sentence) is not None
    return asks and not re.search("[,，]", sentence) and not _is_clinical(sentence)


def is_general(question: str) -> bool:
    return _GENERAL.search(question) is not None and not _PARTICULAR.search(question)


def only_seeks_a_hospital(question: str) -> bool:
    return _WHICH_HOSPITAL.search(question) is not None


def is_request(sentence: str) -> bool:
    doses = (quantity for quantity in stated_quantities(sentence) if quantity.is_measure)
    return sentence.endswith(("?", "？")) or (_REQUEST.search(sentence) is not None and not any(doses))


def _is_clinical(sentence: str) -> bool:
    content = _COURTESY.sub(" ", sentence)
    return any(character.isdigit() for character in content) or bool(standard_vocabulary().find(content))
