"""Hiding a model's name where its own response gives it away."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ahocorasick_rs import BytesAhoCorasick

MASK = "[MODEL]"

# Names that models call themselves or their makers, each with a pattern for what follows it.
_FAMILIES = dict.fromkeys(
    "ChatGPT,OpenAI,Anthropic,Gemini,MedGemma,Gemma,DeepMind,Meta AI,Mistral AI,Grok,xAI,DeepSeek,"
    "Alibaba Cloud,Baichuan,HuatuoGPT,Moonshot AI,Kimi".split(","),
    "",
) | {
    # Bare GPT is a liver enzyme, and Claude names syndromes.
    "GPT-": r"[345](?:[\w.]*\w)?",
    "Claude": r"(?!(?:['’]s)?\s*(?:syndrome|Bernard|综合征))",
    "Qwen": r"(?:[\d.]*\d)?",
    "GLM-": r"\d",
    "ChatGLM": r"(?:-\d)?",
    "SmolLM": r"\d?",
}
_CHINESE_FAMILIES = ("通义千问", "阿里云", "深度求索", "文心一言", "智谱清言", "百川智能", "月之暗面")


def without_model_names(response: str, names: Iterable[str]) -> str:
    """A name that is a plain word, such as `local`, is hidden only where the response introduces itself."""
    words, pattern = _finders(frozenset(names))
    # Few responses hold any name, and looking for the bare words takes a tenth of the pattern's time.
    return pattern.sub(MASK, response) if words.find_matches_as_indexes(_folded(response)) else response


def _folded(text: str) -> bytes:
    return text.encode().lower()


@lru_cache(maxsize=256)
def _finders(names: frozenset[str]) -> tuple[BytesAhoCorasick, re.Pattern[str]]:
    known = sorted({form for name in names for form in (name, name.rpartition("/")[2]) if form}, key=len)
    introduced = r"(?:(?<=I am )|(?<=I'm )|(?<=I’m )|(?<=我是))"
    own = [(introduced if name.isalpha() else "") + re.escape(name) for name in reversed(known)]
    latin = "|".join([*own, *map("".join, _FAMILIES.items())])
    pattern = "|".join([rf"(?<![a-z0-9])(?:{latin})(?![a-z0-9])", *_CHINESE_FAMILIES])
    words = BytesAhoCorasick([_folded(word) for word in (*known, *_FAMILIES, *_CHINESE_FAMILIES)])
    return words, re.compile(pattern, re.IGNORECASE | re.ASCII)
