"""What a provider's replies teach, and what each kind of reply ends as."""

import subprocess
import sys

import pytest

from livemedbench.llm.costs import Usage
from support.endpoint import Completion, Fault
from support.model_calls import Verdict, chat_many, recorded, request


async def test_a_refused_schema_falls_back_once_and_is_remembered(serve, connect):
    refusal = Fault(400, message="This response_format type is unavailable now")
    endpoint = serve(lambda call: refusal if call.role else {"met": True})
    for text in ("one", "two"):
        async with connect() as client:
            assert (await client.ask("m", request(text), Verdict)).value == Verdict(met=True)
    formats = [call.body["response_format"]["type"] for call in endpoint.calls]
    assert formats == ["json_schema", "json_object", "json_object"]
    assert ["JSON" in call.prompt for call in endpoint.calls] == [False, True, True]


async def test_the_schema_joins_every_prompt_only_where_it_is_ignored_twice(serve, connect):
    endpoint = serve(lambda call: {"met": True} if '"properties"' in call.prompt else "It is met.")
    async with connect() as client:
        for number, calls_so_far in enumerate([2, 4, 5, 6]):
            assert (await client.ask("m", request(number), Verdict)).value.met
            assert endpoint.served == calls_so_far


@pytest.mark.parametrize("code", ["unsupported_parameter", "unsupported_value"])
async def test_refused_parameters_are_dropped_and_the_real_ones_recorded(serve, connect, ledger_file, code):
    def strict(call):
        field = next((name for name in ("max_tokens", "temperature") if name in call.body), None)
        return Fault(400, code, f"'{field}' is not supported with this model.", field) if field else "Rest."

    serve(strict)
    async with connect() as client:
        assert {reply.text for reply in await chat_many(client, 20)} == {"Rest."}
    finished = [call["settings"] for call in recorded(ledger_file) if call["finished"]]
    assert finished == [{"max_completion_tokens": 100, "store": False}] * 20


@pytest.mark.parametrize(
    ("sent", "outcome", "text", "calls"),
    [
        (Completion("Rest and", "length"), "cut_off", "Rest and", 1),
        (Completion(None, message={"refusal": "I cannot."}), "refused", "I cannot.", 1),
        (Completion("", "content_filter"), "filtered", "", 1),
        (Fault(400, "content_filter"), "filtered", "", 1),
        (Fault(body={"error": {"code": 403, "metadata": {"reasons": []}}}, status=403), "filtered", "", 1),
        (Completion(""), "empty", "", 1),
        (Completion("", "length"), "truncated", "", 2),
        (Completion("<think>Hmm", "length"), "truncated", "", 2),
        (Fault(400, "context_length_exceeded"), "too_long", "", 1),
        (Fault(500, body={"error": {"type": "exceed_context_size_error"}}), "too_long", "", 1),
    ],
)
async def test_outcomes_are_told_apart(serve, connect, sent, outcome, text, calls):
    endpoint = serve(lambda call: sent)
    async with connect() as client:
        reply = await client.chat("m", request())
    assert (reply.outcome, reply.text, endpoint.served) == (outcome, text, calls)


@pytest.mark.parametrize(
    "sent",
    [
        Completion("<think>SECRET</think>\n\nRest."),
        Completion("SECRET</think>Rest."),
        Completion("Rest.<think>SECRET"),
        Completion("<unused94>thought SECRET<unused95>Rest."),
        Completion("Rest.", message={"reasoning_content": "SECRET"}),
        Completion([{"type": "thinking", "thinking": "SECRET"}, {"type": "text", "text": "Rest."}]),
    ],
)
async def test_reasoning_is_stored_never_returned_and_earns_an_allowance(serve, connect, ledger_file, sent):
    endpoint = serve(lambda call: sent)
    async with connect() as client:
        assert [(await client.chat("m", request(number))).text for number in range(2)] == ["Rest."] * 2
    assert "SECRET" in recorded(ledger_file)[0]["raw"]
    assert [call.max_tokens for call in endpoint.calls] == [100, 8292]


async def test_an_allowance_shrinks_to_the_models_ceiling(serve, connect):
    refusal = Fault(
        400, message="max_tokens is too large: 8292. It supports at most 4096.", param="max_tokens"
    )
    endpoint = serve(lambda call: refusal if call.max_tokens > 4096 else "Rest.")
    async with connect("[models.m]\nreasons = true") as client:
        await client.chat("m", request(1))
        await client.chat("m", request(2))
    assert [call.max_tokens for call in endpoint.calls] == [8292, 4096, 4096]


async def test_one_long_prompt_costs_other_calls_no_allowance(serve, connect):
    endpoint = serve()
    endpoint.script.append(Fault(400, message="max_tokens is too large: the maximum context length is 8000"))
    async with connect("[models.m]\nreasons = true") as client:
        assert (await client.chat("m", request(1))).outcome == "answered"
        await client.chat("m", request(2))
    assert [call.max_tokens for call in endpoint.calls] == [8292, 100, 8292]


async def test_cost_counts_cached_tokens_and_hidden_thinking(serve, connect):
    usage = {"prompt_tokens": 20, "completion_tokens": 424, "total_tokens": 1016}
    serve(lambda call: Completion("Rest.", usage=usage | {"prompt_tokens_details": {"cached_tokens": 8}}))
    async with connect("[models.m]\ninput_price = 2\ncached_input_price = 0.5\noutput_price = 8") as client:
        await client.chat("m", request())
        assert client.estimate("m", (1_000_000, 500_000)) == 6
    assert client.usage == {"grader": Usage(1, 0, 20, 8, 996, 572, (24 + 4 + 996 * 8) / 1e6)}


async def test_tokens_written_to_the_cache_cost_a_quarter_more(serve, connect):
    cache = {"cached_tokens": 100, "cache_write_tokens": 800}
    usage = {"prompt_tokens": 1000, "completion_tokens": 1, "prompt_tokens_details": cache}
    serve(lambda call: Completion("Rest.", usage=usage))
    async with connect("[models.m]\ninput_price = 4\ncached_input_price = 1\noutput_price = 0") as client:
        assert (await client.chat("m", request())).usage.cost == (100 * 4 + 100 * 1 + 800 * 5) / 1e6


async def test_running_out_of_tokens_can_come_as_an_error(serve, connect):
    spent = Fault(400, message="Could not finish the message because max_tokens was reached.")
    endpoint = serve(lambda call: spent if call.max_tokens < 1000 else "Rest.")
    async with connect() as client:
        await client.check("other")
        assert (await client.chat("m", request())).text == "Rest."
    assert [call.body["max_tokens"] for call in endpoint.calls] == [16, 100, 100 + 4 * 8192]


async def test_a_request_larger_than_the_rate_limit_is_not_repeated(serve, connect):
    refusal = Fault(429, "rate_limit_exceeded", "Request too large for m on tokens per min (TPM)")
    endpoint = serve(lambda call: refusal if call.prompt == "long" else "Rest.")
    async with connect() as client:
        assert (await client.chat("m", request("long"))).outcome == "too_long"
        assert (await client.chat("m", request())).text == "Rest."
    assert endpoint.served == 2


def test_the_sdk_loads_its_models_only_for_a_program_that_uses_them():
    program = """
import sys
import livemedbench.llm.transport
assert "openai.types.responses.response" not in sys.modules
from openai.types import Batch
from openai.types.responses import Response
"""
    subprocess.run([sys.executable, "-P", "-c", program], check=True)


async def test_half_a_surrogate_pair_does_not_stop_a_call(serve, connect):
    endpoint = serve()
    async with connect() as client:
        await client.chat("m", request("发热 \ud83d"))
    assert endpoint.calls[0].prompt == "发热 ?"
