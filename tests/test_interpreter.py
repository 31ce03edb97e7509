"""What `serve` does again and again must leave garbage where the collector soon finds it."""

import gc
import weakref
from contextlib import contextmanager

from livemedbench.core.settings import load_settings
from livemedbench.llm.client import ModelClient
from livemedbench.llm.ledger import FileLedger
from livemedbench.stages.report import write_report
from support.cases import invent_cases
from support.endpoint import ScriptedEndpoint
from support.model_calls import request
from support.results import store_release, store_run


class Cycle:
    def __init__(self):
        self.itself = self


@contextmanager
def garbage_stays_young():
    thresholds = gc.get_threshold()
    # No collection may come by chance.
    gc.set_threshold(0)
    try:
        garbage = weakref.ref(Cycle())
        yield
    finally:
        gc.set_threshold(*thresholds)
    gc.collect(1)
    assert garbage() is None


async def test_a_later_run_opens_its_endpoint_and_keeps_no_garbage(home, tmp_path, monkeypatch):
    async def run(text):
        async with ModelClient(load_settings(), FileLedger(tmp_path / "calls.jsonl")) as client:
            await client.chat("m", request(text))

    with ScriptedEndpoint(lambda call: "OK") as endpoint:
        endpoint.use(monkeypatch)
        await run("first")
        with garbage_stays_young():
            await run("second")
    assert endpoint.served == 2


def test_a_report_keeps_no_garbage(database, tmp_path):
    cases = store_release(database, "v202606", invent_cases(2))
    store_run(database, "alder", "v202606", cases, [[True] * len(case.rubric) for case in cases])
    settings = load_settings()
    with garbage_stays_young():
        write_report(settings, database, tmp_path / "report")
