"""What a model's id gives away. Most lists hold nothing else, and settings or approval can overrule it."""

import re
from collections.abc import Iterable
from datetime import date


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{alternatives})(?![a-z])", re.IGNORECASE)


_KINDS = {
    # Ollama's `:latest` is a tag, and the only name that the model has.
    "alias": re.compile(r"^~|[-_]latest(?![a-z])", re.IGNORECASE),
    "router": _words(r"router|auto$|^openrouter(?=/)"),
    "embedding": _words(r"\w*embed\w*|rerank\w*|bge|gte|e5|minilm"),
    "audio": _words(r"tts|asr|whisper|transcribe|audio|realtime|speech|\w*voice|lyria"),
    "image": _words(r"dall-e|image|imagen|imagine|flux|sdxl|stable-diffusion|sora|veo|video"),
    "moderation": _words(r"moderation|\w*guard"),
}
_SEARCHES = _words(r"search|websearch|deep-?research|sonar|online|^perplexity(?=/)|compound")
_FULL_DATE = re.compile(r"[-@](20\d\d)-?(\d\d)-?(\d\d)$")
# A month and day, a year and month, or one of OpenRouter's ways to route the same model.
_SHORT_DATE = re.compile(r"-((0[1-9]|1[0-2])[0-3]\d|2[3-9](0[1-9]|1[0-2]))$")
_LATEST = re.compile(r"[-:]latest$")
_ROUTING = re.compile(r":(free|nitro|floor|exacto|extended)$")


def kind_of(model_id: str) -> str | None:
    """None for what looks like a chat model."""
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(model_id)), None)


def names_web_search(model_id: str) -> bool:
    return bool(_SEARCHES.search(model_id))


def undated(model_id: str) -> str:
    return _FULL_DATE.sub("", model_id) if _FULL_DATE.search(model_id) else _SHORT_DATE.sub("", model_id)


def snapshot_date(model_id: str) -> date | None:
    try:
        return (found := _FULL_DATE.search(model_id)) and date(int(found[1]), int(found[2]), int(found[3]))
    except ValueError:
        return None


def aliases_among(model_ids: Iterable[str]) -> dict[str, str]:
    """Each id that is another name for one of the others, with that one."""
    listed = set(model_ids)
    snapshots = {name: one for one in sorted(listed) if (name := undated(one)) != one and name in listed}
    return snapshots | {
        one: name for one in listed if (name := _ROUTING.sub("", one)) != one and name in listed
    }


def catalog_key(model_id: str) -> str:
    """Equal for `anthropic/claude-opus-4.6` and `claude-opus-4-6`."""
    return re.sub(r"[._]", "-", _ROUTING.sub("", model_id).rpartition("/")[2].lower())


def is_among(model_id: str, listed: Iterable[str]) -> bool:
    """Endpoints also take a listed id without its date or prefix, and with or without `latest`."""
    whole = {_LATEST.sub("", form) for one in listed for form in (one, undated(one))}
    return _LATEST.sub("", _ROUTING.sub("", model_id)) in whole | {one.rpartition("/")[2] for one in whole}
