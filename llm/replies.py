"""Reading what an endpoint sent: a completion, or some kind of trouble."""

import json
import re
from typing import Any, Literal, NamedTuple

from ..core.text_files import storable
from .calls import Outcome
from .costs import guess_tokens


class HttpReply(NamedTuple):
    # 0 when no reply came; the text then says why.
    status: int
    text: str
    retry_after: float | None = None
    # The request may have been worked on although no reply came.
    maybe_billed: bool = False


class Completion(NamedTuple):
    outcome: Outcome
    text: str
    served_by: str
    # None when the endpoint does not count.
    input_tokens: int | None
    cached_tokens: int
    output_tokens: int
    reasoning_tokens: int
    # Part of the input.
    cache_write_tokens: int = 0
    fingerprint: str = ""


TroubleKind = Literal[
    "throttled",  # slow down and send it again
    "overloaded",  # the same, but it may also be an outage
    "broken",  # may work next time
    "rejected",  # this request, as it stands, will never work
    "filtered",
    "too_long",
    "bad_key",
    "no_quota",
    "no_model",
]


class Trouble(NamedTuple):
    kind: TroubleKind
    message: str
    # The request's field that the endpoint blames.
    param: str = ""


_KIND_OF_CODE: dict[str, TroubleKind] = {
    "insufficient_quota": "no_quota",
    "billing_hard_limit_reached": "no_quota",
    "billing_not_active": "no_quota",
    "credit_balance_exhausted": "no_quota",
    "organization_usage_limit_exceeded": "no_quota",
    "organization_spend_limit_exceeded": "no_quota",
    "project_spend_limit_exceeded": "no_quota",
    "invalid_api_key": "bad_key",
    "model_not_found": "no_model",
    "rate_limit_exceeded": "throttled",
    "content_filter": "filtered",
    "content_policy_violation": "filtered",
    "invalid_prompt": "filtered",
    "cyber_policy": "filtered",
    "data_inspection_failed": "filtered",
    "context_length_exceeded": "too_long",
    "exceed_context_size_error": "too_long",
}
_KIND_OF_STATUS: dict[int, TroubleKind] = {
    401: "bad_key",
    402: "no_quota",
    403: "bad_key",
    404: "no_model",
    405: "no_model",
    408: "broken",
    409: "broken",
    413: "too_long",
    429: "throttled",
    503: "overloaded",
    504: "overloaded",
    529: "overloaded",
}
# Only for a 400 with no telling code, as DeepSeek, vLLM and Anthropic send.
_OVERFLOW = re.compile(r"context (length|window|size)|prompt is too long|input token count", re.IGNORECASE)
# OpenAI's wordings, which no code tells apart: reasoning reached the token limit, and a 429 that no wait
# cures, because the prompt and the token limit together exceed a whole minute's allowance.
_OUT_OF_TOKENS = "Could not finish the message because max_tokens"
_OVER_RATE_ALONE = "Request too large for"
_ENDED_BY_MODEL = {"stop", "end_turn", "eos", "eos_token", "stop_sequence"}
_ENDED_BY_LIMIT = {"length", "max_tokens", "model_length"}

# <unused94> and <unused95> are MedGemma's; the channels are gpt-oss's, when a server leaves them unparsed.
_OPENS = (
    r"<(?:think|thinking|thought|reasoning|seed:think)>|◁think▷|\[THINK\]|<unused94>|<\|channel\|>analysis"
)
_CLOSES = (
    r"</(?:think|thinking|thought|reasoning|seed:think)>|◁/think▷|\[/THINK\]|<unused95>"
    r"|<\|channel\|>final<\|message\|>"
)
_REASONING_MARK = re.compile(f"(?=[<◁[])(?:({_OPENS})|{_CLOSES})", re.IGNORECASE)


def strip_reasoning(text: str) -> str:
    """Drop reasoning blocks: closed, never closed, or opened by the chat template and so only closed."""
    return _split_reasoning(text)[0]


def _split_reasoning(text: str) -> tuple[str, str]:
    answer: list[str] = []
    reasoning: list[str] = []
    inside, position = False, 0
    for mark in _REASONING_MARK.finditer(text):
        (reasoning if inside else answer).append(text[position : mark.start()])
        if not mark[1] and not inside:
            reasoning += answer
            answer.clear()
        inside, position = bool(mark[1]), mark.end()
    (reasoning if inside else answer).append(text[position:])
    return "".join(answer).strip(), "".join(reasoning).strip()


def read_reply(reply: HttpReply, *, structured: bool) -> Completion | Trouble:
    body = _json_of(reply.text)
    if reply.status != 200 or (isinstance(body, dict) and body.get("error")):
        trouble = read_error(reply)
        return (
            Completion("truncated", "", "", None, 0, 0, 0) if _OUT_OF_TOKENS in trouble.message else trouble
        )
    try:
        choice = body["choices"][0]  # pyright: ignore[reportOptionalSubscript]
        if choice.get("error"):
            return _read_error(reply, choice)
        return _read_completion(body or {}, choice, structured)
    except LookupError, TypeError, AttributeError, ValueError:
        return Trouble("broken", "HTTP 200 with no chat completion in it")


def read_error(reply: HttpReply) -> Trouble:
    return _read_error(reply, _json_of(reply.text)) if reply.status else Trouble("overloaded", reply.text)


def _read_error(reply: HttpReply, body: Any) -> Trouble:
    # Gemini wraps its error in a list, vLLM leaves it bare, and Ollama's is a string.
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        error = {"message": error if isinstance(error, str) else reply.text}
    code = error.get("code")
    status = code if reply.status == 200 and isinstance(code, int) else reply.status
    said = error.get("message") or error.get("detail") or ""
    if isinstance(said, dict):
        said = said.get("detail", said)
    if isinstance(said, list):
        # A validation error echoes the whole request in `input`, which would seem to blame every field.
        said = [(part.get("loc"), part.get("msg")) for part in said if isinstance(part, dict)]
    message = storable(f"HTTP {reply.status}: {' '.join(str(said or code or 'no reason given').split())}")
    kind = _KIND_OF_CODE.get(str(code)) or _KIND_OF_CODE.get(str(error.get("type")))
    if status == 403 and isinstance(error.get("metadata"), dict) and "reasons" in error["metadata"]:
        kind = "filtered"  # OpenRouter's moderation
    kind = kind or _KIND_OF_STATUS.get(status)
    if kind == "throttled" and _OVER_RATE_ALONE in message:
        kind = "too_long"
    if kind is None and 300 <= status < 400:
        kind, message = "no_model", f"HTTP {status}: it redirects elsewhere"
    if kind is None and 400 <= status < 500:
        kind = "too_long" if _OVERFLOW.search(message) else "rejected"
    return Trouble(kind or "broken", message[:400], str(error.get("param") or ""))


def _read_completion(body: dict[str, Any], choice: dict[str, Any], structured: bool) -> Completion | Trouble:
    message = choice.get("message") or {}
    content = message.get("content") or ""
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    if isinstance(content, list):
        reasoning = reasoning or "".join(str(part.get("thinking", "")) for part in content)
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    content = storable(content).strip()
    # Inside a bare JSON reply, a reasoning tag is only being quoted.
    is_bare = structured and isinstance(_json_of(content), dict)
    text, inline = (content, "") if is_bare else _split_reasoning(content)
    reasoning = str(reasoning).strip() + inline

    usage = body.get("usage") or {}
    read = _count(usage, "prompt_tokens")
    written = _count(usage, "completion_tokens")
    # Gemini leaves thinking out of completion_tokens, but bills it.
    hidden = max(0, _count(usage, "total_tokens") - read - written) if read and written else 0
    thought = _count(usage.get("completion_tokens_details") or {}, "reasoning_tokens") or hidden
    thought = thought or guess_tokens(reasoning)
    cache = usage.get("prompt_tokens_details") or {}
    cached = min(read, _count(cache, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens"))

    finish = str(choice.get("finish_reason") or ("stop" if text else "")).lower()
    outcome: Outcome
    if finish.startswith("content_filter"):
        outcome = "filtered"
    elif message.get("refusal") or finish == "refusal":
        outcome, text = "refused", text or storable(str(message.get("refusal") or ""))
    elif finish in _ENDED_BY_LIMIT:
        outcome = "cut_off" if text else "truncated"
    elif finish in _ENDED_BY_MODEL:
        outcome = "answered" if text else "truncated" if reasoning else "empty"
    else:
        return Trouble("broken", f"the reply broke off ({storable(finish[:60]) or 'no finish reason'})")
    return Completion(
        outcome,
        text,
        served_by=storable(str(body.get("model") or "")),
        input_tokens=read or None,
        cached_tokens=cached,
        output_tokens=written + hidden or guess_tokens(text) + thought,
        reasoning_tokens=thought,
        cache_write_tokens=min(read - cached, _count(cache, "cache_write_tokens")),
        fingerprint=str(body.get("system_fingerprint") or ""),
    )


def _count(usage: dict[str, Any], name: str) -> int:
    return min(max(0, int(usage.get(name) or 0)), 1 << 30)


def _json_of(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None
