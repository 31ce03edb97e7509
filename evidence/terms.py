"""Text as search terms that English and Chinese share.

A term is an English stem, a pair of Chinese characters, or a concept from the glossary. Each concept is
one term however it is worded, so 高血压 meets "high blood pressure".
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from ..core.text import HAN, has_chinese
from ..core.vocabulary import fold

GLOSSARY = files(__package__ or "").joinpath("glossary.txt").read_text("utf-8")
SPECIFIC, GENERAL = "!", "~"
# Between two tokens, this keeps them from making a phrase.
_BREAK = "."

_TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+|[.,;:!?。、]")
_POSSESSIVE = re.compile(r"['’]s\b")
_PLACEHOLDER = re.compile(r"\[[A-Z_]+\]")
_CHINESE_PAIR = re.compile(f"[{HAN}]{{2}}")
_BRITISH = re.compile(r"a(?=e[mdcs])|(?<![dgsht])o(?=e[ads])|(?<=rrh)o(?=e)|(?<=\w[lm]o)u(?=rs?$)")
_STEMMER = (
    TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()
)
_COMMON_WORDS = """
a about above after again all also am an and any are as at be because been before being below between both
but by can cannot could did do does doing done down during each either else etc even ever every few for from
further get go got had has have having he her here him his how however i if in into is it its just let like
ll may me might more most much must my no nor not now of off on once one only or other our out over own per
please re really same she should so some such t than that the their them then there these they this those
through to too under until up upon us ve very was we well were what when where whether which while who whom
why will with within without would yes yet you your don
advice advise advised consult doctor physician patient recommend suggest need take try use kindly thanks
mg mcg ml
"""


@lru_cache(maxsize=200_000)
def _stem(token: str) -> str:
    if not token.isalnum():
        return _BREAK
    return _STEMMER.analyze(_BRITISH.sub("", token))[0]


def tokenize(text: str) -> list[str]:
    """Stems, single Chinese characters, and breaks."""
    plain = fold(_PLACEHOLDER.sub(_BREAK, text))
    return list(map(_stem, _TOKEN.findall(_POSSESSIVE.sub("", plain))))


class Phrases[Value]:
    """Finds known phrases in tokens, the longest first."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, ...], Value] = {}
        self._longest: dict[str, int] = {}

    def add(self, phrase: str, value: Value) -> None:
        """The first value given for a phrase stays."""
        if tokens := tuple(tokenize(phrase)):
            self._values.setdefault(tokens, value)
            self._longest[tokens[0]] = max(len(tokens), self._longest.get(tokens[0], 0))

    def find(self, tokens: Sequence[str]) -> Iterator[Value]:
        free, longest = 0, self._longest
        for start in [at for at, token in enumerate(tokens) if token in longest]:
            if start < free:
                continue
            for end in range(min(start + longest[tokens[start]], len(tokens)), start, -1):
                if (value := self._values.get(tuple(tokens[start:end]))) is not None:
                    yield value
                    free = end
                    break


class Concept(NamedTuple):
    name: str
    specific: bool
    wordings: list[str]


@cache
def concepts() -> list[Concept]:
    found, specific = [], True
    for line in GLOSSARY.splitlines():
        if line.startswith("["):
            specific = line == "[specific]"
        elif line and not line.startswith("#"):
            english, chinese = line.split(" = ")
            names = english.split(", ")
            found.append(Concept(names[0], specific, names + chinese.split()))
    return found


_STOP_TERMS = {_BREAK, *tokenize(_COMMON_WORDS)}


def _words(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token not in _STOP_TERMS and len(token) > 1 and not token.isdigit()]


@cache
def _glossary() -> Phrases[list[str]]:
    phrases = Phrases[list[str]]()
    for name, specific, wordings in concepts():
        term = (SPECIFIC if specific else GENERAL) + name.replace(" ", "_")
        for wording in wordings:
            # The English words also meet passages that word it in a way the glossary lacks.
            translated = _words(tokenize(name)) if has_chinese(wording) else []
            phrases.add(wording, [term, *translated])
    return phrases


def search_terms(text: str) -> list[str]:
    """With repeats, which ranking counts."""
    tokens = tokenize(text)
    terms = _words(tokens)
    for found in _glossary().find(tokens):
        terms += found
    if has_chinese(text):
        terms += [first + second for first, second in pairwise(tokens) if _CHINESE_PAIR.match(first + second)]
    return terms


def english_names(text: str) -> list[str]:
    """The glossary's name for each concept in the text."""
    return list(dict.fromkeys(terms[0][1:].replace("_", " ") for terms in _glossary().find(tokenize(text))))


def specific_names(text: str) -> set[str]:
    """The glossary's names for the conditions, tests and medicines in the text."""
    return {term[1:].replace("_", " ") for term in search_terms(text) if term.startswith(SPECIFIC)}


def plain_terms(text: str) -> set[str]:
    """Search terms with each concept as the words of its name, so that none counts twice."""
    terms = search_terms(". ".join([text, *english_names(text)]))
    return {term for term in terms if not term.startswith((SPECIFIC, GENERAL))}
