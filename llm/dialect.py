"""How providers differ in what they accept. Nothing is guessed from a name: replies teach it all."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from .replies import Trouble

_BLAMES_FORMAT = re.compile(r"response.?format|schema|json.?(object|mode)|structured output|guided|grammar")
_BLAMES_STORE = re.compile(r"\bstore\b")
_BLAMES_TOKENS = re.compile(r"max.?(completion.?|output.?)?tokens")
_TOO_MANY = re.compile(r"too (large|high|big)|at most|less than|range|exceed|maximum|greater than|<=|\d > \d")


class Dialect(NamedTuple):
    # The older field comes first: OpenAI refuses it aloud, while Ollama ignores the newer one in silence.
    token_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    token_ceiling: int | None = None
    takes_temperature: bool = True
    takes_store: bool = True
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    ignores_schema: bool = False
    reasons: bool = False

    def parameters(self, max_tokens: int, temperature: float, *, structured: bool) -> dict[str, Any]:
        """What a call's record keeps of the request, with the format by name only."""
        parameters: dict[str, Any] = {self.token_field: min(max_tokens, self.token_ceiling or max_tokens)}
        if self.takes_temperature:
            parameters["temperature"] = temperature
        if structured:
            parameters["response_format"] = self.response_format
        return parameters

    def after_refusal(self, trouble: Trouble, sent: Mapping[str, Any], answer_tokens: int) -> Dialect | None:
        """The dialect to try next, or None when the refusal is about nothing that can be changed.

        It follows from what was sent, so many calls refused together teach the same single step.
        """
        said = trouble.message.lower()
        blamed = trouble.param.lower() or said
        if sent.get("store") is False and _BLAMES_STORE.search(blamed):
            return self._replace(takes_store=False)
        if _BLAMES_TOKENS.search(blamed):
            asked = token_limit(sent)
            if _TOO_MANY.search(said) and asked > answer_tokens:
                named = [n for n in map(int, re.findall(r"\d{4,9}", said)) if answer_tokens <= n < asked]
                ceiling = max(named, default=max(answer_tokens, asked // 2))
                return self._replace(token_ceiling=min(ceiling, self.token_ceiling or ceiling))
            if "max_tokens" in sent and not _TOO_MANY.search(said):
                return self._replace(token_field="max_completion_tokens")
        if "temperature" in blamed and "temperature" in sent:
            return self._replace(takes_temperature=False)
        if _BLAMES_FORMAT.search(blamed) and sent.get("response_format", "text") != "text":
            gave_up = self.response_format == "text" or sent["response_format"] == "json_object"
            return self._replace(response_format="text" if gave_up else "json_object")
        return None


def token_limit(parameters: Mapping[str, Any]) -> int:
    return parameters.get("max_tokens") or parameters["max_completion_tokens"]


def wire_format(name: str, role: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    if name == "json_schema":
        return {"type": name, name: {"name": role, "strict": True, "schema": schema}}
    return {"type": name}


def with_schema(messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any]) -> list[Mapping[str, str]]:
    """It goes last, which keeps a shared prefix cacheable. `json_object` also needs the word JSON."""
    written = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    content = f"{messages[-1]['content']}\n\nReply with only a JSON object that fits this schema:\n{written}"
    return [*messages[:-1], {**messages[-1], "content": content}]
