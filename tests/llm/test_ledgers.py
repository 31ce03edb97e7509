"""What both ledgers promise: reuse, erasure and the spending cap."""

import asyncio
from uuid import uuid4

import pytest

from livemedbench.llm.calls import CapError, ModelChangedError, Reply
from livemedbench.llm.ledger import FileLedger
from livemedbench.storage.activity import spending_this_month
from livemedbench.storage.ledger import PostgresLedger
from support.endpoint import Completion, Fault
from support.model_calls import PRICED, Verdict, chat_many, request


@pytest.fixture(params=["file", "postgres"])
def new_ledger(request, ledger_file):
    if request.param == "file":
        return lambda: FileLedger(ledger_file)
    database = request.getfixturevalue("database")
    return lambda: PostgresLedger(database)


def uses(tokens):
    return lambda call: Completion("Rest.", usage={"prompt_tokens": 5, "completion_tokens": tokens})


@pytest.mark.parametrize("new_ledger", ["postgres"], indirect=True)
async def test_the_months_totals_add_up_every_run(serve, connect, database):
    serve(uses(10))
    for settings in ("", PRICED, PRICED):
        async with connect(settings) as client:
            await asyncio.gather(*(client.chat("m", request(f"{uuid4()}")) for _ in range(3)))
    [total] = database.call(spending_this_month)
    assert (total.model, total.calls, total.unpriced) == ("m", 9, 3)
    assert total.cost == pytest.approx(6 * client.estimate("m", (5, 10)))


async def test_a_rerun_repeats_no_finished_call(serve, connect):
    endpoint = serve(lambda call: {"met": True} if call.role else f"休息\u2028{call.prompt}")
    runs = []
    for _ in range(2):
        async with connect(PRICED) as client:
            runs.append([*await chat_many(client, 30), await client.ask("m", request(), Verdict)])
    assert endpoint.served == 31
    for first, second in zip(*runs, strict=True):
        assert (first.reused, second.reused) == (False, True)
        assert (first.key, first.text, first.value) == (second.key, second.text, second.value)
        assert (first.settings, first.usage.cost) == (second.settings, second.usage.cost)
    assert runs[1][7].text == "休息\u20287" and runs[1][-1].value == Verdict(met=True)
    assert client.usage["grader"][:3] == (0, 31, 0)


async def test_text_that_cannot_be_stored_is_cleaned_before_anyone_sees_it(serve, connect):
    serve(lambda call: "a\0b\ud800c")
    for reused in (False, True):
        async with connect() as client:
            reply = await client.chat("m", request("x\0y\udc00"))
        assert (reply.text, reply.reused) == ("abc", reused)


async def test_a_call_is_keyed_by_its_text_before_cleaning(serve, connect):
    serve(lambda call: "Yes.")
    async with connect() as client:
        keys = {(await client.chat("m", request(text))).key for text in ("x\udc00", "x?", "x")}
    assert len(keys) == 3


@pytest.mark.parametrize(
    "failure",
    [Fault(400), Fault(400, "content_filter"), Completion("", "content_filter"), Completion("", "length")],
)
async def test_a_failure_is_never_replayed(serve, connect, failure):
    endpoint = serve(lambda call: failure if "met" in call.prompt else "OK")
    async with connect() as client:
        assert (await client.chat("m", request())).outcome != "answered"
    endpoint.reply = lambda call: "Rest."
    async with connect() as client:
        assert (await client.chat("m", request())).text == "Rest."


async def test_a_repointed_id_reuses_nothing(serve, connect):
    endpoint = serve(lambda call: Completion("old", model="m-2025"))
    async with connect() as client:
        before = client.identity("m")
        await client.chat("m", request("first"))
        assert client.identity("m") == before
    endpoint.reply = lambda call: Completion("new", model="m-2026")
    async with connect() as client:
        assert client.identity("m") == before
        with pytest.raises(ModelChangedError, match="m-2026"):
            await client.chat("m", request("second"))
        assert client.identity("m") != before
        assert (await client.chat("m", request("first"))).text == "new"
        assert (await client.chat("m", request("second"))).reused
    async with connect() as client:
        assert client.identity("m").revision == "m-2026"


async def test_the_cap_is_never_passed_and_survives_a_restart(serve, connect):
    endpoint = serve(uses(50))
    for _ in range(2):
        async with connect(PRICED, max_cost=1.02, run_name="r") as client:
            replies = await chat_many(client, 40)
        # Each call reserves $0.10 and costs $0.05, so the twentieth cannot be reserved.
        assert endpoint.served == sum(isinstance(reply, Reply) for reply in replies) == 19
        assert "$1.02" in str(next(reply for reply in replies if isinstance(reply, CapError)))
    async with connect(PRICED, max_cost=3, run_name="r") as client:
        assert all(isinstance(reply, Reply) for reply in await chat_many(client, 40))


async def test_the_monthly_cap_holds_across_workers_and_binds_only_unattended_runs(serve, connect):
    endpoint = serve(uses(100))
    toml = f"{PRICED}\n[budget]\nmonthly_dollars = 2.05"

    async def work(name):
        async with connect(toml, unattended=True) as client:
            work = (client.chat("m", request(f"{name}{number}")) for number in range(30))
            return await asyncio.gather(*work, return_exceptions=True)

    replies = await asyncio.gather(work("a"), work("b"), work("c"))
    assert endpoint.served == 20
    assert "monthly" in str(replies[0][-1])
    async with connect(toml) as client:
        assert (await client.chat("m", request())).outcome == "answered"


async def test_a_refused_request_gives_its_reservation_back(serve, connect):
    endpoint = serve(uses(100))
    endpoint.script.extend([Fault(500), Fault(503), Fault(400, param="temperature")])
    async with connect(PRICED, max_cost=0.15) as client:
        assert (await client.chat("m", request())).outcome == "answered"


async def test_an_unknown_price_waits_only_under_a_cap(serve, connect):
    endpoint = serve()
    async with connect(unattended=True) as client:
        with pytest.raises(CapError, match="input_price"):
            await client.chat("m", request())
    assert endpoint.served == 0
    async with connect() as client:
        assert (await client.chat("m", request())).usage.cost is None
        assert client.estimate("m", (1, 1)) is None
