"""The failure analyst: names the main cause of a badly scored response."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..core.cases import Case
from ..core.records import Record
from ..core.root_causes import Cause, RootCause
from ..core.text_files import storable
from ..core.verdicts import Answer, NotGraded
from ..llm.calls import Request
from .exhibits import inert, judging_request, section

if TYPE_CHECKING:
    from ..llm.client import ModelClient

ROLE = "failure_analyst"


class Diagnosis(Record):
    reason: str
    cause: Cause


def failure_request(case: Case, answer: Answer, met: Sequence[bool], thread_id: int | None = None) -> Request:
    lost = [
        f"{'Error made' if is_met else 'Missed'} ({abs(item.points)} points): {inert(item.criterion)}"
        for item, is_met in zip(case.rubric, met, strict=True)
        if item.points and is_met == (item.points < 0)
    ]
    exhibits = [
        section("advice", inert(case.doctor_advice)),
        section("response", inert(answer.text)),
        section("lost_points", *lost),
    ]
    if answer.outcome != "answered":
        exhibits.append(f"The provider reported this response as: {answer.outcome.replace('_', ' ')}.")
    return judging_request(ROLE, case, *exhibits, max_tokens=300, thread_id=thread_id)


async def find_cause(client: ModelClient, analyst: str, request: Request) -> RootCause | NotGraded:
    reply = await client.ask(analyst, request, Diagnosis)
    if not reply.value:
        return NotGraded(f"analyst {reply.outcome}", reply.problem)
    return RootCause(reply.value.cause, storable(reply.value.reason), analyst, reply.key)
