"""Signs that a thread has lost something on its way here."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...core.curation import Sentence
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
# Some sites put a space after every full stop. A number that opens an item of a list is no decimal.
_ENDS_IN_DIGIT, _OPENS_WITH_DIGITS = re.compile(r"\w \S*\d\.$"), re.compile(r"\d+(?![\d.)、])")


def is_garbled(text: str) -> bool:
    return _RUN_ON.search(text) is not None or len(set(_STAND_INS.findall(text))) >= _FEWEST_STAND_INS


def split_decimal(sentences: Sequence[Sentence]) -> Sentence | None:
    """The sentence that ends in the "2." of "2. 5 mg". It may also be a real end, so a person must look."""
    pairs = (pair for pair in pairwise(sentences) if pair[0].message == pair[1].message)
    return next(
        (a for a, b in pairs if _ENDS_IN_DIGIT.search(a.text) and _OPENS_WITH_DIGITS.match(b.text)), None
    )
