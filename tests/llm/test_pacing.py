import asyncio

import pytest

from livemedbench.llm.pacing import Pacer, Turn


@pytest.mark.parametrize("order", [1, -1])
async def test_a_burst_of_late_refusals_shows_the_exact_limit(order):
    pacer = Pacer(40)
    slots = await asyncio.gather(*(pacer.acquire(Turn.CHAT) for _ in range(40)))
    for slot in slots[10:][::order]:
        pacer.refused(slot, None, throttled=True)
        pacer.release()
    assert pacer.capacity == 10


async def test_refused_calls_that_were_ahead_do_not_count_as_taken():
    pacer = Pacer(40)
    slots = await asyncio.gather(*(pacer.acquire(Turn.CHAT) for _ in range(40)))
    pacer.refused(slots[10], None, throttled=True)
    pacer.release()
    # An answer makes room, and the next call is refused too, in a later round than the burst's first.
    pacer.served(slots[0])
    pacer.release()
    late = await pacer.acquire(Turn.RETRY)
    for slot in [late, *slots[11:]]:
        pacer.refused(slot, None, throttled=True)
        pacer.release()
    assert pacer.capacity == 10
