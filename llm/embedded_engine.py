"""mistral.rs in a child process, which is replaced before its memory grows too far.

On a CPU mistral.rs never evicts its cache of prompts, which gains 75 kB a token. Without the cache, each
call would read the agents' instructions again.
"""

import asyncio
import json
import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any

from mistralrs import ChatCompletionRequest, Runner, Which

# The cache grows in steps of about this many tokens.
_CACHE_STEP = 1024
# White space would cost a third of the tokens, and writing tokens is the slow part.
_ONE_LINE_JSON = {"x-guidance": {"whitespace_flexible": False, "item_separator": ",", "key_separator": ":"}}


class Engine:
    def __init__(self, folder: str, quantization: str, cache_tokens: int) -> None:
        self._model = (folder, quantization)
        self._cache_tokens = cache_tokens
        self._cached = 0
        self._child = _new_child()
        # One call at a time, in order. On a CPU mistral.rs gains nothing from calls of unequal length,
        # and would starve a long prompt for as long as shorter ones arrive.
        self._turn = asyncio.Lock()

    async def load(self) -> None:
        await asyncio.wrap_future(self._child.submit(_load, self._model))

    async def complete(self, body: dict[str, Any]) -> dict[str, Any]:
        """Raises ValueError for a request that the model refuses, and BrokenProcessPool if it dies."""
        async with self._turn:
            if self._cached >= self._cache_tokens:
                await asyncio.to_thread(self._child.shutdown)
                self._child, self._cached = _new_child(), 0
            try:
                reply = await asyncio.wrap_future(self._child.submit(_complete, self._model, body))
            except BrokenProcessPool:
                self._cached = self._cache_tokens
                raise
            self._cached += max(reply["usage"]["total_tokens"], _CACHE_STEP)
            return reply


def _new_child() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent)


def _follow_parent() -> None:
    def leave() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(0)

    threading.Thread(target=leave, daemon=True).start()


@cache
def _runner(folder: str, quantization: str) -> Runner:
    which = Which.Plain(model_id=folder)  # pyright: ignore[reportCallIssue]
    return Runner(which, in_situ_quant=quantization or None)  # pyright: ignore[reportArgumentType]


def _load(model: tuple[str, str]) -> None:
    _runner(*model)


def _complete(model: tuple[str, str], body: dict[str, Any]) -> dict[str, Any]:
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    request = ChatCompletionRequest(
        # Forum text must not be read as the chat template's own control tokens.
        messages=[{**turn, "content": turn["content"].replace("<|", "< |")} for turn in body["messages"]],
        model="default",
        max_tokens=body.get("max_completion_tokens") or body.get("max_tokens"),
        temperature=body.get("temperature", 0),
        grammar=schema and json.dumps(schema | _ONE_LINE_JSON),
        grammar_type=schema and "json_schema",
        enable_thinking=False,
    )
    completion: Any = _runner(*model).send_chat_completion_request(request)
    choice, usage = completion.choices[0], completion.usage
    message = {"role": "assistant", "content": choice.message.content or ""}
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": choice.finish_reason}],
        "usage": {
            name: getattr(usage, name) for name in ("prompt_tokens", "completion_tokens", "total_tokens")
        },
    }
