"""Having a model label the cause of each ranked model's worst cases."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from ..agents.failure_analyst import ROLE, failure_request, find_cause
from ..agents.prompts import load_prompt
from ..core.errors import BadInputError
from ..core.progress import SILENT, Progress
from ..core.records import Record, digest
from ..core.results import Scope
from ..core.settings import Settings
from ..core.verdicts import Answer, NotGraded
from ..llm.calls import EndpointError, Request
from ..llm.client import ModelClient
from ..llm.costs import guess_tokens
from ..llm.routes import default_agent_model
from ..storage.database import Database
from ..storage.root_causes import load_unlabelled, save_root_cause
from .evaluate import open_client
from .evaluation.options import DEFAULTS, Options
from .evaluation.summary import Spending, spending
from .results.stored import stored_results

_TASK = "Labelling"
_REPLY_TOKENS = 50


class Labelling(Record):
    release: str
    analyst: str
    models: int
    # The worst cases of all those models together, and how many of them now have a label.
    failures: int
    labelled: int
    estimate: Spending
    spent: Spending
    # Why some have none, in one message.
    problem: str | None


async def label_root_causes(
    settings: Settings,
    database: Database,
    release: str | None = None,
    analyst: str | None = None,
    *,
    models: Sequence[str] = (),
    judges: Sequence[str] = (),
    options: Options = DEFAULTS,
    progress: Progress = SILENT,
) -> Labelling:
    """For what a report with the same choices ranks. Stored labels are not paid for again."""
    analyst = analyst or default_agent_model(settings)
    scope = Scope(selection=options.selection, judges=tuple(judges), clip=options.clip)
    results = await database.run(stored_results, settings, release, scope, progress, models)
    if unranked := [row for row in results.unranked if row.model in models]:
        raise BadInputError(f"{unranked[0].model} is not ranked on {results.release}. {unranked[0].detail}")
    entrants = results.entrants
    worst = list({one.verdict_ids[place] for one in entrants for place in one.worst_cases(results.cases)})
    cases = {case.key: case for case in results.cases.cases}
    run_name = f"root causes {results.release} {analyst}"
    async with open_client(settings, database, run_name, options, progress) as client:
        labelling = digest([client.identity(analyst), load_prompt(ROLE).version])[:16]
        requests = {
            row.id: failure_request(cases[row.case_id], Answer(row.text, row.outcome), row.met, row.thread_id)
            for row in await database.run(load_unlabelled, worst, labelling)
        }
        read = [sum(guess_tokens(part["content"]) for part in one.messages) for one in requests.values()]
        estimate = Spending(
            calls=len(requests),
            input_tokens=sum(read),
            output_tokens=_REPLY_TOKENS * len(requests),
            cost=client.estimate(analyst, *((tokens, _REPLY_TOKENS) for tokens in read)),
        )
        saved, problem = 0, None
        if requests and not options.estimate_only:
            progress.note(f"Estimate: {estimate}.")
            saved, problem = await _label(client, database, analyst, labelling, requests, progress)
        return Labelling(
            release=results.release,
            analyst=analyst,
            models=len(entrants),
            failures=len(worst),
            labelled=len(worst) - len(requests) + saved,
            estimate=estimate,
            spent=spending(client),
            problem=problem,
        )


async def _label(
    client: ModelClient,
    database: Database,
    analyst: str,
    labelling: str,
    requests: dict[str, Request],
    progress: Progress,
) -> tuple[int, str | None]:
    """How many labels were stored, and why the rest were not."""
    queue, saved, stopped = iter(requests.items()), 0, None
    failures: Counter[str] = Counter()

    async def work() -> None:
        nonlocal saved, stopped
        while not stopped and (next_up := next(queue, None)):
            verdict_id, request = next_up
            try:
                label = await find_cause(client, analyst, request)
            except EndpointError as error:
                # The calls in flight are paid for, so they may end.
                stopped = stopped or str(error)
                return
            if isinstance(label, NotGraded):
                failures[label.reason] += 1
            else:
                await database.run(save_root_cause, verdict_id, str(request.case_id), labelling, label)
                saved += 1
            progress.advance(_TASK)

    progress.start(_TASK, len(requests), 0)
    async with asyncio.TaskGroup() as group:
        for _ in range(min(len(requests), 2 * client.capacity(analyst))):
            group.create_task(work())
    progress.finish(_TASK)
    listed = ", ".join(f"{reason}: {count:,}" for reason, count in failures.most_common())
    return saved, stopped or (f"No label for {failures.total():,} ({listed})." if failures else None)
