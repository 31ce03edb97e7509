"""A juror: rates a response from 1 to 5 against the physician's advice, as MedHELM's jury does."""

from typing import Annotated

from pydantic import Field

from ..core.cases import Case
from ..core.records import Record
from ..core.verdicts import NotGraded
from ..llm.client import ModelClient
from .exhibits import inert, judging_request, section

_Mark = Annotated[int, Field(strict=True, ge=1, le=5)]


class Rating(Record):
    accuracy: _Mark
    completeness: _Mark
    clarity: _Mark

    @property
    def mean(self) -> float:
        return (self.accuracy + self.completeness + self.clarity) / 3


async def rate(
    client: ModelClient, juror: str, case: Case, response: str, *, thread_id: int | None = None
) -> Rating | NotGraded:
    exhibits = section("reference", inert(case.doctor_advice)), section("response", inert(response))
    request = judging_request("jury", case, *exhibits, max_tokens=100, thread_id=thread_id)
    reply = await client.ask(juror, request, Rating)
    return reply.value or NotGraded(f"juror {reply.outcome}", reply.problem)
