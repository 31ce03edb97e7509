"""What the curating agents share: one structured call about one thread."""

import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from ..core.curation import Sentence
from ..core.records import digest
from ..core.taxonomy import Language, Specialty
from ..llm.calls import Request
from ..llm.client import ModelClient


class NoReplyError(Exception):
    """An agent got no usable reply. That says nothing about the thread, so it stays undecided."""

    def __init__(self, role: str, outcome: str, problem: str) -> None:
        super().__init__(f"The {role} got no usable reply ({outcome}). {problem}".strip())
        self.outcome = outcome


@dataclass(frozen=True)
class Desk:
    """Where the agents work on one thread."""

    client: ModelClient
    # Role to model name.
    models: Mapping[str, str]
    small_models: Collection[str]
    language: Language
    thread_id: int | None = None
    posted_at: datetime | None = None

    def is_small(self, role: str) -> bool:
        """Whether the role's model needs guards that would only hamper a capable one."""
        return self.models[role] in self.small_models

    async def ask[Shape: BaseModel](
        self,
        role: str,
        material: str,
        shape: type[Shape],
        *,
        schema: Mapping[str, Any],
        max_tokens: int,
        check: Callable[[Shape], None] | None = None,
        prompt: str | None = None,
    ) -> tuple[Shape, str]:
        """Return the validated reply and its call's key. Forum text goes only in `material`.

        `prompt` names another prompt file than the role's own.
        """
        opening, version = _opening(prompt or role, self.language)
        request = Request(
            role=role,
            prompt_version=version,
            messages=[*opening, {"role": "user", "content": material}],
            max_tokens=max_tokens,
            thread_id=self.thread_id,
            posted_at=self.posted_at,
            schema=schema,
        )
        reply = await self.client.ask(self.models[role], request, shape, check)
        if reply.value is None:
            raise NoReplyError(role, reply.outcome, reply.problem)
        return reply.value, reply.key


@cache
def _opening(name: str, language: Language) -> tuple[list[dict[str, str]], str]:
    """Instructions and a worked example, with their version. Small models follow the example."""
    prompt = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
    # A constrained decoder never shows the model its schema, so the choices are spelt out.
    instructions = prompt["instructions"].strip().format(specialties=", ".join(get_args(Specialty)))
    example = prompt["examples"][language]
    messages = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": example["material"]},
        {"role": "assistant", "content": example["reply"]},
    ]
    return messages, digest(messages)[:12]


def numbered(sentences: Iterable[Sentence]) -> str:
    """One line each. A sentence holds no line break, so none can pose as a heading or as another."""
    return "\n".join(f"[{sentence.number}] {sentence.text}" for sentence in sentences)
