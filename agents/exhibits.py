"""Showing judges a question and a response as data that cannot pose as anything else."""

import re
from collections.abc import Mapping
from typing import Any

from ..core.cases import Case
from ..llm.calls import Request
from .prompts import load_prompt

# Our own tags, and the control tokens of chat templates, all begin like this.
_TAG_START = re.compile(r"<(?=\s*/|[|｜A-Za-z])")


def inert(text: str) -> str:
    """One line, in which nothing can close a section or begin a line of its own."""
    return _TAG_START.sub("‹", " ".join(text.split()))


def section(name: str, *lines: str) -> str:
    return "\n".join((f"<{name}>", *lines, f"</{name}>"))


def _question_section(case: Case) -> str:
    parts = [f"{turn.role}: {turn.content}" for turn in case.conversation]
    return section(
        "question", *(inert(part) for part in parts or (case.narrative, case.core_request) if part)
    )


def judging_request(
    role: str,
    case: Case,
    *exhibits: str,
    max_tokens: int,
    thread_id: int | None,
    schema: Mapping[str, Any] | None = None,
) -> Request:
    """The role's prompt, then the case's question and the exhibits."""
    prompt = load_prompt(role)
    return Request(
        role=role,
        prompt_version=prompt.version,
        messages=[
            {"role": "system", "content": prompt.text},
            {"role": "user", "content": "\n".join((_question_section(case), *exhibits))},
        ],
        max_tokens=max_tokens,
        thread_id=thread_id,
        case_id=case.key,
        posted_at=case.posted_at,
        schema=schema,
    )
