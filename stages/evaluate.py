"""Evaluating a model on a release."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from ..agents.candidate import question_request
from ..agents.prompts import load_prompt
from ..core.errors import BadInputError
from ..core.progress import SILENT, Progress
from ..core.records import digest
from ..core.settings import Settings
from ..llm.calls import ModelChangedError
from ..llm.client import ModelClient
from ..storage import evaluations
from ..storage.cases import StoredCase
from ..storage.database import Database
from ..storage.ledger import PostgresLedger
from ..storage.releases import load_release_cases
from .evaluation.options import DEFAULTS, Options, Panel
from .evaluation.shares import StoredItem
from .evaluation.stored_run import run_stored
from .evaluation.summary import Outcome, score_of

_SEARCHES_AT_ONCE = 8


class RunSummary(Outcome):
    model: str
    release: str
    judges: tuple[str, ...]
    # Only what narrows the release.
    selection: dict[str, object]
    open_book: bool
    repeat_scores: tuple[float | None, ...]


async def evaluate_release(
    settings: Settings,
    database: Database,
    model: str,
    release: str,
    judge: str | Sequence[str] | None = None,
    *,
    options: Options = DEFAULTS,
    unattended: bool = False,
    progress: Progress = SILENT,
) -> RunSummary:
    """Pays only for what no earlier run has stored. When work is left, `problem` says why."""
    panel = Panel.chosen(settings, judge, options)
    chosen = await _chosen_cases(database, release, options)
    passages = await _passages(settings, database, chosen, progress) if options.open_book else {}
    tokens = settings.evaluation.answer_tokens
    definition = {
        "model": model,
        "release": release,
        "selection": options.selection.model_dump(mode="json", exclude_defaults=True),
        "open_book": options.open_book,
        "repeats": options.repeats,
        "answering": {"prompt": load_prompt("candidate").version, "tokens": tokens},
    }

    async def attempt(client: ModelClient) -> RunSummary:
        identity = client.identity(model)
        model_id = digest(identity)[:32]
        items = []
        for repeat in range(options.repeats):
            for version_id, _, thread_id, case in chosen:
                shown = passages.get(version_id, ())
                request = question_request(case, tokens, shown, thread_id=thread_id, repeat=repeat)
                response_id = digest([model_id, case.key, request.messages, tokens, repeat])[:32]
                items.append(
                    StoredItem(
                        case,
                        request,
                        thread_id=thread_id,
                        version_id=version_id,
                        repeat=repeat,
                        response_id=response_id,
                    )
                )
        await database.run(evaluations.save_model, model_id, *identity)
        outcome = await run_stored(
            database, client, definition | {"model_id": model_id}, items, panel, options, progress
        )
        repeats = (items[start : start + len(chosen)] for start in range(0, len(items), len(chosen)))
        scores = tuple(score_of(repeat, options.clip) for repeat in repeats)
        return RunSummary.model_validate(
            {**dict(outcome), **definition, **dict(panel), "repeat_scores": scores}
        )

    run_name = digest([definition, panel.judges])[:16]
    async with open_client(settings, database, run_name, options, progress, unattended) as client:
        if not options.estimate_only:
            await client.refresh_identity(model)
        return await starting_over(partial(attempt, client), 1 + len(panel.judges), progress)


async def starting_over[Result](
    attempt: Callable[[], Awaitable[Result]], models: int, progress: Progress
) -> Result:
    """Each of the attempt's models may turn out to have been repointed, once."""
    for _ in range(models):
        try:
            return await attempt()
        except ModelChangedError as change:
            progress.note(str(change))
    return await attempt()


def open_client(
    settings: Settings,
    database: Database,
    run_name: str,
    options: Options,
    progress: Progress,
    unattended: bool = False,
) -> ModelClient:
    return ModelClient(
        settings,
        PostgresLedger(database),
        progress,
        unattended=unattended,
        max_cost=options.max_cost,
        run_name=run_name,
        batch=options.batch,
    )


async def _chosen_cases(database: Database, release: str, options: Options) -> list[StoredCase]:
    stored = await database.run(load_release_cases, release)
    keys = {case.key for case in options.selection.apply([version.case for version in stored])}
    chosen = [version for version in stored if version.case.key in keys]
    if not any(version.case.is_scorable for version in chosen):
        raise BadInputError(f"None of the chosen cases of {release} has positive points to score against.")
    return chosen


async def _passages(
    settings: Settings, database: Database, chosen: Sequence[StoredCase], progress: Progress
) -> dict[int, list[str]]:
    """Evidence for each case, found from its question alone: the advice would give the answer away."""
    # Imported here so that closed-book runs do not load the search index.
    from .evidence import open_library

    found: dict[int, list[str]] = {}
    task, limit = "Finding evidence", settings.evaluation.open_book_passages
    async with open_library(settings, database, progress) as library:
        library.require_source()
        progress.start(task, len(chosen))

        async def search(version: StoredCase) -> None:
            query = f"{version.case.core_request}\n{version.case.narrative}"
            passages = await library.search(query, limit, thread_id=version.thread_id)
            found[version.version_id] = [f"{passage.title}: {passage.text}" for passage in passages]
            progress.advance(task)

        for start in range(0, len(chosen), _SEARCHES_AT_ONCE):
            await asyncio.gather(*map(search, chosen[start : start + _SEARCHES_AT_ONCE]))
    progress.finish(task)
    if not any(found.values()):
        raise BadInputError("The evidence library has nothing on any of these cases, so no book can be open.")
    if bare := sum(not passages for passages in found.values()):
        progress.note(f"Cases for which no evidence was found, and which are asked without it: {bare:,}.")
    return found
