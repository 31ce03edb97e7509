"""Outages, refusals, crashes and keys."""

import asyncio
from base64 import b64encode
from datetime import date
from email.utils import formatdate

import pytest

from livemedbench.core.errors import BadInputError
from livemedbench.llm.calls import EndpointError, OutageError, Reply
from livemedbench.llm.routes import default_agent_model
from support.endpoint import Completion, Fault, ScriptedEndpoint
from support.model_calls import PRICED, chat_many, request

PASSING = [
    Fault(500),
    Fault(hang_up=True),
    Fault(200),
    Fault(200, body="<html>"),
    Fault(200, body="\n\n"),
    Fault(200, body={"choices": []}),
    Completion("Half an", "insufficient_system_resource"),
]


async def test_passing_faults_are_retried(serve, connect):
    endpoint = serve()
    async with connect() as client:
        for number, fault in enumerate(PASSING):
            endpoint.script.append(fault)
            assert (await client.chat("m", request(number))).text == "OK"
    assert endpoint.served == 2 * len(PASSING)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fault(401), "OPENAI_API_KEY"),
        (Fault(429, "insufficient_quota"), "quota"),
        (Fault(402), "credit"),
        (Fault(429, "project_spend_limit_exceeded"), "quota"),
        (Fault(404, "model_not_found"), "does not serve the model m"),
        (Fault(429, headers={"Retry-After": "3600"}), "60 minutes"),
        (Fault(400, body=[{"error": {"code": 400, "message": "API key not valid"}}]), "API key not valid"),
        (Fault(500), "not answering"),
    ],
)
async def test_what_cannot_be_cured_stops_the_run(serve, connect, fault, words):
    endpoint = serve(lambda call: fault)
    async with connect() as client:
        errors = await chat_many(client, 1000)
    assert all(isinstance(error, EndpointError) for error in errors)
    assert words in str(errors[-1]) and endpoint.base_url in str(errors[-1])
    assert endpoint.served < (800 if fault.status in (400, 500) else 50)


async def test_an_endpoint_that_goes_down_midway_is_named(serve, connect):
    endpoint = serve()
    async with connect() as client:
        await client.check("m")
        endpoint.__exit__()
        errors = await chat_many(client, 20)
    assert all(isinstance(error, OutageError) and endpoint.base_url in str(error) for error in errors)


async def test_a_request_that_always_fails_or_hangs_is_no_outage(serve, connect):
    serve(lambda call: {"bad": Fault(500), "slow": None}.get(call.prompt, "OK") or asyncio.sleep(60))
    async with connect(endpoint="timeout_seconds = 1\nretries = 0") as client:
        assert (await client.chat("m", request("bad"))).outcome == "failed"
        assert "no reply in 1 s" in (await client.chat("m", request("slow"))).problem


@pytest.mark.parametrize(
    "headers",
    [{"Retry-After": "1"}, {"Retry-After": formatdate(1, usegmt=True), "Date": formatdate(0, usegmt=True)}],
)
async def test_every_request_waits_for_retry_after(serve, connect, headers):
    endpoint = serve()
    endpoint.script.append(Fault(429, headers=headers))
    async with connect(endpoint="max_concurrency = 1") as client:
        await asyncio.gather(chat_many(client, 3), chat_many(client, 3, "other"))
    refused, *rest = endpoint.calls
    assert len(rest) == 6 and all(call.arrived >= refused.arrived + 1 for call in rest)


async def test_the_limit_of_a_small_endpoint_is_found(serve, connect):
    endpoint = serve(slots=8, latency=0.3)
    async with connect() as client:
        assert {reply.outcome for reply in await chat_many(client, 80)} == {"answered"}
        assert 6 <= client.capacity("m") <= 10
    assert endpoint.peak == 8 and endpoint.refused < 8


async def test_an_interrupted_run_strands_only_the_reservations_in_flight(serve, connect):
    endpoint = serve(lambda call: asyncio.sleep(60))
    async with connect(PRICED, "max_concurrency = 2", max_cost=1, run_name="r") as client:
        run = asyncio.create_task(chat_many(client, 50))
        while endpoint.served < 2:
            await asyncio.sleep(0.01)
        run.cancel()
        await asyncio.wait([run])
    endpoint.reply = lambda call: "OK"
    async with connect(PRICED, max_cost=1, run_name="r") as client:
        assert all(isinstance(reply, Reply) for reply in await chat_many(client, 50))


async def test_a_torn_ledger_loses_only_its_last_call(serve, connect, ledger_file):
    endpoint = serve()
    for count in (5, 6, 6):
        async with connect() as client:
            for number in range(count):
                await client.chat("m", request(number))
        if count == 5:
            ledger_file.write_bytes(ledger_file.read_bytes()[:-20])
    assert [call.prompt for call in endpoint.calls] == list("0123445")


async def test_a_key_reaches_its_own_endpoint_and_nothing_else(serve, connect, monkeypatch, ledger_file):
    default = serve(key="the-right-key")
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "sk-SECRET")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: sk-SECRET")
    monkeypatch.setenv("OTHER_KEY", "other-key")
    with ScriptedEndpoint() as other:
        toml = f"""
            endpoints.keyed = {{base_url = "{other.base_url}", api_key_env = "OTHER_KEY"}}
            endpoints.open = {{base_url = "{other.base_url}/"}}
            models.a = {{endpoint = "keyed", id = "real-a"}}
            models.b = {{endpoint = "open"}}"""
        async with connect(toml) as client:
            await client.chat("a", request())
            await client.chat("b", request())
            with pytest.raises(EndpointError, match="refused the key") as refusal:
                await client.chat("m", request())
    sent = [(call.model, call.headers.get("Authorization")) for call in other.calls]
    assert sent == [("real-a", "Bearer other-key"), ("b", None)] and default.refused == 1
    assert "SECRET" not in f"{other.calls} {refusal.value} {ledger_file.read_text()}"


async def test_a_password_in_the_address_signs_in(connect):
    with ScriptedEndpoint() as other:
        address = other.base_url.replace("//", "//ann:p%40ss@")
        async with connect(f'endpoints.other.base_url = "{address}?api-version=1"') as client:
            await client.chat("m@other", request())
    assert other.calls[0].headers["Authorization"] == f"Basic {b64encode(b'ann:p@ss').decode()}"


def test_the_agents_default_model(configure, monkeypatch):
    assert default_agent_model(configure()) == "local"
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    with pytest.raises(BadInputError, match="LIVEMEDBENCH_MODEL"):
        default_agent_model(configure())
    assert default_agent_model(configure('model = "m"')) == "m"


def test_a_month_means_its_end_and_a_year_is_refused(configure):
    assert configure('models.m.cutoff = "2024-02"').models["m"].cutoff == date(2024, 2, 29)
    with pytest.raises(BadInputError, match="cutoff"):
        configure("models.m.cutoff = 2024")
