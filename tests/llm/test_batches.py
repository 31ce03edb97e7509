import asyncio

import pytest

from livemedbench.llm import batches
from livemedbench.llm.calls import OutageError
from livemedbench.llm.transport import Transport
from support.endpoint import Fault
from support.model_calls import PRICED, chat_many, request


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(batches, "QUIET_SECONDS", 0.3)


async def until_sent(ledger_file, run):
    while not (ledger_file.exists() and "batch of" in ledger_file.read_text()):
        assert not run.done(), run.result()
        await asyncio.sleep(0.01)


@pytest.mark.parametrize("id_was_stored", [True, False])
async def test_a_restart_collects_the_same_batch_at_half_price(serve, connect, ledger_file, id_was_stored):
    endpoint = serve(lambda call: Fault(400) if call.prompt == "3" else f"r{call.prompt}")
    endpoint.hold_batches = True
    options = {"batch": True, "max_cost": 0.51, "run_name": "r"}
    async with connect(PRICED, **options) as client:
        run = asyncio.create_task(chat_many(client, 10))
        await until_sent(ledger_file, run)
        run.cancel()
        await asyncio.wait([run])
    if not id_was_stored:
        ledger_file.write_text("".join(ledger_file.read_text().splitlines(True)[:-1]))
    endpoint.hold_batches = False
    async with connect(PRICED, **options) as client:
        replies = await chat_many(client, 10)
    assert [reply.text for reply in replies] == ["" if n == 3 else f"r{n}" for n in range(10)]
    assert replies[3].outcome == "failed" and replies[0].usage.cost == 0.0005
    assert list(endpoint.batches) == ["batch-0"] and all(call.batched for call in endpoint.calls)
    assert endpoint.files == {}


async def test_a_run_ends_though_it_is_stopped_just_as_a_poll_is_answered(serve, connect, monkeypatch):
    endpoint, answered, polls, send = serve(), asyncio.Event(), [], Transport.send
    endpoint.hold_batches = True

    async def noting_polls(transport, method, path, **arguments):
        reply = await send(transport, method, path, **arguments)
        if path == "/batches/batch-0":
            polls.append(reply)
            # A client that goes on polling then fails this test, and does not hang it.
            endpoint.hold_batches = False
            answered.set()
        return reply

    monkeypatch.setattr(Transport, "send", noting_polls)
    async with connect(batch=True) as client:
        run = asyncio.create_task(client.chat("m", request()))
        await answered.wait()
        run.cancel()
    assert (len(polls), endpoint.served) == (1, 0)


async def test_what_an_expired_batch_finished_is_kept(serve, connect):
    endpoint = serve()
    endpoint.expire_after = 4
    for answered in (4, 6):
        async with connect(batch=True) as client:
            assert [reply.outcome for reply in await chat_many(client, 6)].count("answered") == answered
    assert endpoint.served == 6


async def test_a_run_larger_than_the_providers_queue_goes_in_parts(serve, connect):
    endpoint = serve(lambda call: f"r{call.prompt}")
    endpoint.batch_queue = 3
    async with connect(PRICED, batch=True, max_cost=1) as client:
        replies = await chat_many(client, 10)
    assert [reply.text for reply in replies] == [f"r{n}" for n in range(10)]
    assert endpoint.served == 10 and endpoint.files == {}


async def test_a_full_queue_stops_this_run_and_not_the_next(serve, connect):
    endpoint = serve()
    endpoint.batch_queue = 0
    async with connect(batch=True) as client:
        errors = await chat_many(client, 2)
    assert all(isinstance(error, OutageError) and "queue is full" in str(error) for error in errors)
    endpoint.batch_queue = None
    async with connect(batch=True) as client:
        assert [reply.text for reply in await chat_many(client, 2)] == ["OK", "OK"]


async def test_results_stay_at_the_provider_until_all_are_recorded(serve, connect, ledger_file):
    endpoint = serve()
    endpoint.hold_batches = True
    async with connect(batch=True) as client:
        kept, left = (asyncio.create_task(client.chat("m", request(number))) for number in range(2))
        await until_sent(ledger_file, kept)
        left.cancel()
        endpoint.hold_batches = False
        await kept
    assert len(endpoint.files) == 1
    async with connect(batch=True) as client:
        assert [reply.text for reply in await chat_many(client, 2)] == ["OK", "OK"]
    assert endpoint.served == 2 and endpoint.files == {}


async def test_a_placeholder_key_is_not_cut_out_of_an_answer(serve, connect):
    serve(lambda call: "Do not eat anything.", key="anything")
    async with connect(batch=True) as client:
        assert (await client.chat("m", request())).text == "Do not eat anything."
