"""One call from its first request to its reply: adapting to the provider, and asking again if it helps."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from ..core.calls import CallRecord, FinishedCall
from ..core.records import digest
from .calls import EndpointError, Outcome, Reply, Request
from .costs import Usage, guess_tokens
from .cuts import Messages, ran_out_of_context
from .delivery import Courier, Delivery, Draft
from .dialect import token_limit, wire_format, with_schema
from .extraction import WrongShapeError, extract
from .model import Model
from .pacing import Turn
from .replies import Completion, Trouble
from .schemas import schema_of

_MOST_CORRECTIONS = 2
_MOST_ADAPTATIONS = 8
_RETRY_ALLOWANCES = 4
# A filter's verdict can change from one day to the next, so it is never replayed.
_FINISHED = ("answered", "cut_off", "refused", "empty")
_NEEDS_CONTEXT = "Raise the server's context length, which for Ollama is OLLAMA_CONTEXT_LENGTH."


def _encode(body: Mapping[str, Any]) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError:
        # Half of a surrogate pair, which only the slower encoder lets through.
        return json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")


@dataclass
class Conversation:
    model: Model
    request: Request
    shape: type[BaseModel] | None
    check: Callable[[Any], None] | None
    # Told the usage of every reply, also of those that are asked again.
    count: Callable[[Usage], None]
    # A trial only asks whether the model is there: it goes first, and any reply will do.
    is_trial: bool = False
    # When the last try went out.
    sent_at: float = 0
    _followup: Sequence[Mapping[str, str]] = ()
    _enlarged: bool = False
    _cramped: bool = False
    _shown_schema: bool = False
    # The messages that the server was found to read whole.
    _read_whole: Messages | None = None
    _corrections: int = 0
    _adaptations: int = 0
    _schema: Mapping[str, Any] | None = field(init=False)
    _content: str = field(init=False)

    def __post_init__(self) -> None:
        request = self.request
        self._schema = self.shape and (request.schema or schema_of(self.shape))
        # A case that is being curated has no lasting id yet, but its thread has.
        subject = request.case_id if request.thread_id is None else request.thread_id
        settings = [request.max_tokens, float(request.temperature), request.repeat, self._schema]
        self._content = digest([request.role, request.prompt_version, request.messages, subject, settings])

    @property
    def key(self) -> str:
        return digest([self._content, self.model.identity])[:40]

    def replay(self, stored: FinishedCall) -> Reply[Any] | None:
        """None if the stored reply no longer passes the caller's check."""
        try:
            value = self._value(stored.text)
        except ValueError:
            return None
        usage = Usage(1, 0, *stored[3:])
        outcome: Any = stored.outcome
        return Reply(
            outcome, self.key, stored.text, value, reused=True, usage=usage, settings=stored.settings
        )

    async def hold(self, courier: Courier) -> Reply[Any]:
        model, turn = self.model, Turn.STRUCTURED if self.shape else Turn.CHAT
        turn, retries = (Turn.RETRY, 1) if self.is_trial else (turn, model.route.endpoint.retries)
        while True:
            async with courier.deliver(model, self.key, self._compose, turn, retries) as delivery:
                self.sent_at = delivery.sent_at
                if isinstance(delivery.result, Completion):
                    reply, again = self._read(delivery.result, delivery)
                else:
                    reply, again = self._weigh(delivery.result, delivery)
                # Until the doubt is settled, no rerun may take this reply for a result.
                in_doubt = reply.outcome in _FINISHED and self._may_be_cut(delivery)
                delivery.record = self._record(reply, delivery, finished=not (again or in_doubt))
                delivery.notes |= model.unsaved_notes()
                self.count(reply.usage)
            if isinstance(delivery.result, Trouble):
                self._stop_if_fatal(delivery.result)
            model.keep_promise()
            if in_doubt:
                if cut := await self._settle_doubt(courier, delivery.draft.messages, reply):
                    return cut
            elif not again:
                return reply
            turn = Turn.RETRY

    def _may_be_cut(self, delivery: Delivery) -> bool:
        model, messages = self.model, delivery.draft.messages
        if self.is_trial or model.batched or model.route.embedded or messages == self._read_whole:
            return False
        return isinstance(delivery.result, Completion) and model.cuts.doubts(messages, delivery.result)

    async def _settle_doubt(self, courier: Courier, sent: Messages, reply: Reply[Any]) -> Reply[Any] | None:
        """None if the server read the whole prompt."""

        async def count(messages: Messages) -> int | None:
            request = replace(self.request, role="check", messages=messages, max_tokens=16)
            trial = Conversation(self.model, request, None, None, self.count, is_trial=True, _cramped=True)
            answer = await trial.hold(courier)
            return None if answer.outcome == "failed" else answer.usage.input_tokens

        was_cut = await self.model.cuts.was_cut(sent, reply.usage.input_tokens, count)
        if was_cut is None:
            problem = "The server may have cut the prompt, and failed the call that would tell."
            return replace(reply, outcome="failed", text="", value=None, problem=problem)
        if not was_cut:
            self._read_whole = sent
            return None
        problem = f"The server read only {reply.usage.input_tokens:,} tokens of the prompt. {_NEEDS_CONTEXT}"
        return replace(reply, outcome="too_long", text="", value=None, problem=problem)

    def _compose(self) -> Draft:
        request, model, dialect = self.request, self.model, self.model.dialect
        allowance = model.route.model.reasoning_tokens
        if self._cramped:
            extra = 0
        elif self._enlarged:
            extra = (
                request.max_tokens if model.route.model.reasons is False else _RETRY_ALLOWANCES * allowance
            )
        else:
            extra = allowance if model.reasons else 0
        parameters = dialect.parameters(
            request.max_tokens + extra, request.temperature, structured=bool(self.shape)
        )
        if model.route.endpoint.ask_not_to_store and dialect.takes_store:
            parameters["store"] = model.route.extra_body.get("store", False)
        messages = request.messages
        body = model.route.extra_body | parameters
        if self._schema:
            if self._shown_schema or dialect.ignores_schema or dialect.response_format != "json_schema":
                messages = with_schema(messages, self._schema)
            body["response_format"] = wire_format(dialect.response_format, request.role, self._schema)
            if dialect.response_format == "text":
                del body["response_format"]
        messages = [*messages, *self._followup]
        body |= {"model": model.route.model_id, "messages": messages}
        return Draft(_encode(body), messages, model.route.extra_body | parameters)

    def _value(self, text: str) -> Any:
        if not self.shape:
            return None
        value = extract(text, self.shape, self.request.messages)
        if self.check:
            self.check(value)
        return value

    def _read(self, completion: Completion, delivery: Delivery) -> tuple[Reply[Any], bool]:
        """The reply as it stands, and whether to ask again."""
        model, sent = self.model, delivery.draft.parameters
        model.saw(completion.served_by)
        if completion.reasoning_tokens or completion.outcome == "truncated":
            model.dialect = model.dialect._replace(reasons=True)
        read = completion.input_tokens or guess_tokens(delivery.draft.body.decode())
        counts = (read, completion.cached_tokens, completion.output_tokens, completion.reasoning_tokens)
        cache = (completion.cached_tokens, completion.cache_write_tokens)
        usage = Usage(1, 0, *counts, model.cost(read, completion.output_tokens, *cache))

        def reply(outcome: Outcome, text: str = "", value: Any = None, problem: str = "") -> Reply[Any]:
            return Reply(outcome, self.key, text, value, problem, usage=usage, settings=sent)

        if ran_out_of_context(completion, token_limit(sent)):
            return reply("too_long", problem=f"The context ended the answer early. {_NEEDS_CONTEXT}"), False
        outcome = completion.outcome
        crowded_out = completion.reasoning_tokens > max(0, token_limit(sent) - self.request.max_tokens)
        if outcome == "truncated" or (outcome == "cut_off" and (crowded_out or self.shape)):
            again, self._enlarged = not (self._enlarged or self.is_trial), True
            if outcome == "cut_off" and not crowded_out:
                return reply("unreadable", problem="Its reply ran past the token limit."), again
            return reply("truncated", problem="Reasoning used up the token limit."), again
        if not self.shape:
            return reply(outcome, completion.text), False
        if outcome in ("refused", "filtered"):
            return reply(outcome, problem=f"The model's reply was {outcome}."), False
        try:
            value = self._value(completion.text)
        except ValueError as fault:
            if isinstance(fault, WrongShapeError) and not model.route.embedded:
                self._shown_schema = True
            # At temperature 0 the same request would get the same reply.
            self._followup = [
                {"role": "assistant", "content": completion.text or "(nothing)"},
                {
                    "role": "user",
                    "content": f"That cannot be used: {fault}. Reply again, with only the JSON.",
                },
            ]
            self._corrections += 1
            unreadable = reply("unreadable", problem=f"Its reply cannot be used: {fault}.")
            return unreadable, self._corrections <= _MOST_CORRECTIONS
        # One such reply may be a stray, and a schema in every prompt is paid for in every call.
        model.cured_by_schema = model.cured_by_schema + 1 if self._shown_schema else 0
        if model.cured_by_schema >= 2:
            model.dialect = model.dialect._replace(ignores_schema=True)
        return reply("answered", completion.text, value), False

    def _weigh(self, trouble: Trouble, delivery: Delivery) -> tuple[Reply[Any], bool]:
        sent, adapted = delivery.draft.parameters, None
        if trouble.kind == "rejected" and self._adaptations < _MOST_ADAPTATIONS:
            adapted = self.model.dialect.after_refusal(trouble, sent, self.request.max_tokens)
        if adapted:
            self.model.dialect = adapted
            self._adaptations += 1
        again = adapted is not None
        if trouble.kind == "too_long" and not self._cramped and token_limit(sent) > self.request.max_tokens:
            # Some servers count the allowance against the context. That is about this prompt alone.
            self._cramped = again = True
        outcome = trouble.kind if trouble.kind in ("filtered", "too_long") else "failed"
        return Reply(outcome, self.key, problem=trouble.message, settings=sent), again

    def _stop_if_fatal(self, trouble: Trouble) -> None:
        model = self.model
        if trouble.kind == "no_model":
            model.stopped = EndpointError(f"{model.route.explain_not_served()} ({trouble.message})")
        if fatal := model.endpoint.fatal(trouble):
            raise fatal
        model.raise_if_stopped()

    def _record(self, reply: Reply[Any], delivery: Delivery, *, finished: bool) -> CallRecord:
        request, identity, usage = self.request, self.model.identity, reply.usage
        usable = reply.value is not None if self.shape else reply.outcome in _FINISHED
        return CallRecord(
            key=reply.key,
            role=request.role,
            prompt_version=request.prompt_version,
            thread_id=request.thread_id,
            case_id=request.case_id,
            endpoint=identity.endpoint,
            model=identity.id,
            revision=identity.revision,
            served_by=delivery.result.served_by if isinstance(delivery.result, Completion) else "",
            settings=reply.settings,
            outcome=reply.outcome,
            finished=finished and usable,
            input_tokens=usage.input_tokens,
            cached_tokens=usage.cached_tokens,
            output_tokens=usage.output_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            cost=usage.cost,
            seconds=time.monotonic() - delivery.sent_at,
            messages=delivery.draft.messages,
            raw=delivery.reply.text,
            text=reply.text,
            problem=reply.problem,
        )
