"""Answering and grading on files, with no database."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from ...agents.candidate import question_request
from ...agents.prompts import load_prompt
from ...core.case_files import read_cases
from ...core.cases import Case
from ...core.errors import BadInputError
from ...core.interpreter import collector_paused
from ...core.progress import SILENT, Progress
from ...core.records import digest
from ...core.result_files import (
    RESPONSE_FIELD,
    Entry,
    answer_in,
    holds_answer,
    holds_verdicts,
    met_in,
    read_responses,
    read_verdicts,
    response_entry,
    verdict_entry,
)
from ...core.settings import Settings
from ...core.settings.evaluation import PAPER_JUDGE
from ...core.tables import as_text
from ...core.verdicts import Answer, Grade, NotGraded, Verdict
from ...llm.client import ModelClient
from ...llm.ledger import FileLedger
from ...llm.replies import strip_reasoning
from .engine import Engine, Item, grading_key
from .options import DEFAULTS, Options, Panel
from .output import OutputFile, open_output
from .summary import Outcome, announce_estimate, failure_of, spending, summarise


async def answer_file(
    settings: Settings,
    data_file: Path,
    output_file: Path,
    model: str,
    *,
    resume: bool = False,
    options: Options = DEFAULTS,
    progress: Progress = SILENT,
) -> Outcome:
    tokens = settings.evaluation.answer_tokens
    with collector_paused(lasting=True):
        cases = options.selection.apply(read_cases(data_file))
    with open_output(output_file, read_responses, holds_answer, resume) as output:
        async with _client(settings, output, options, progress) as client:
            setup = digest([client.identity(model), load_prompt("candidate").version, tokens])[:16]
            output.require("model", model)
            output.require("setup", setup)
            if any("model" not in entry for entry in output.results.values()):
                progress.note(
                    f"{output_file.name} does not name its model. Its answers are taken as {model}'s."
                )
            items = [Item(case, question_request(case, tokens)) for case in cases]
            for item in items:
                if (entry := output.results.get(item.case.key)) and _same_question(entry, item.case):
                    item.answer = answer_in(entry)

            def written(item: Item) -> Entry | None:
                if not (item.reply and item.answer):
                    return None
                return response_entry(item.case, item.answer) | {"model": model, "setup": setup}

            stale = sum(item.answer is None and item.case.key in output.results for item in items)
            if stale:
                progress.note(f"Cases that have changed since they were answered, to ask again: {stale:,}.")
            return await _fill(output, client, model, Panel(), items, written, options, progress)


async def grade_file(
    settings: Settings,
    rubric_file: Path,
    response_file: Path,
    output_file: Path,
    judge: str | Sequence[str] | None = None,
    *,
    field: str = RESPONSE_FIELD,
    resume: bool = False,
    options: Options = DEFAULTS,
    progress: Progress = SILENT,
) -> Outcome:
    panel = Panel.chosen(settings, judge, options)
    with collector_paused(lasting=True):
        items, model = _answered(options.selection.apply(read_cases(rubric_file)), response_file, field)
    if not any(item.case.rubric for item in items):
        raise BadInputError(f"No case in {rubric_file.name} has a rubric.")
    with open_output(output_file, read_verdicts, holds_verdicts, resume) as output:
        async with _client(settings, output, options, progress) as client:
            origin = {"judge": " + ".join(panel.judges), "setup": grading_key(client, panel)}
            origin |= {"model": model} if model else {}
            for name, value in origin.items():
                # The paper's script has one judge, and does not name it.
                output.require(name, value, PAPER_JUDGE if name == "judge" else None)
            kept = {item: entry for item in items if (entry := _restore_grade(item, output, panel))}

            def written(item: Item) -> Entry | None:
                if item.answer == NotGraded("no response") and item.case.key in output.results:
                    return None
                grade = item.grade if isinstance(item.grade, Grade) else failure_of(item, panel)
                assert grade
                entry = kept.get(item) or verdict_entry(item.case, grade) | origin | {"graded": _graded(item)}
                ratings = {juror: rating.model_dump() for juror, rating in item.ratings.items()}
                return entry | {"jury": ratings} if ratings else entry

            answered = (item for item in items if isinstance(item.answer, Answer))
            if stale := sum(item not in kept and item.case.key in output.results for item in answered):
                progress.note(f"Cases whose rubric or response has changed, to grade again: {stale:,}.")
            return await _fill(output, client, None, panel, items, written, options, progress)


def _client(settings: Settings, output: OutputFile, options: Options, progress: Progress) -> ModelClient:
    ledger = FileLedger(output.ledger_path)
    return ModelClient(
        settings, ledger, progress, max_cost=options.max_cost, run_name="file", batch=options.batch
    )


async def _fill(
    output: OutputFile,
    client: ModelClient,
    model: str | None,
    panel: Panel,
    items: Sequence[Item],
    written: Callable[[Item], Entry | None],
    options: Options,
    progress: Progress,
) -> Outcome:
    async def save(finished: list[Item]) -> None:
        entries = {item.case.key: entry for item in finished if (entry := written(item))}
        await asyncio.to_thread(output.write, entries)

    planned, stopped = announce_estimate(client, model, panel, items, options, progress), None
    if not options.estimate_only:
        output.arrange([item.case.key for item in items])
        output.write({})
        stopped = await Engine(client, model, panel, progress).run(items, save)
    return summarise(items, panel, options.clip, planned, spending(client), stopped)


def _answered(cases: Sequence[Case], path: Path, field: str) -> tuple[list[Item], str | None]:
    """Each case with its response, and the model if the file names it."""
    responses = read_responses(path, field)
    if responses.keys().isdisjoint(case.key for case in cases):
        raise BadInputError(f"{path.name} has a response to none of the chosen cases. Compare their ids.")
    items = []
    for case in cases:
        entry = responses.get(case.key)
        if entry and entry[RESPONSE_FIELD]:
            entry[RESPONSE_FIELD] = strip_reasoning(entry[RESPONSE_FIELD])
        # Only in our own files is the question known to be the one that was asked.
        outdated = entry and "setup" in entry and not _same_question(entry, case)
        items.append(Item(case, answer=NotGraded("question changed") if outdated else answer_in(entry)))
    models = sorted({as_text(entry.get("model")) for entry in responses.values()} - {""})
    return items, " + ".join(models) or None


def _same_question(entry: Entry, case: Case) -> bool:
    asked = {"narrative": case.narrative, "core_request": case.core_request}
    return all(as_text(entry.get(name, text)) == text for name, text in asked.items())


def _graded(item: Item) -> str:
    """A hash of what a judge was shown, the criteria aside."""
    text = item.answer.text if isinstance(item.answer, Answer) else None
    return digest([item.case.narrative, item.case.core_request, text])[:16]


def _restore_grade(item: Item, output: OutputFile, panel: Panel) -> Entry | None:
    """Give the item its grade from the file, and return that entry, if it still holds."""
    entry = output.results.get(item.case.key)
    if (
        not entry
        or not isinstance(item.answer, Answer)
        or entry.get("graded", _graded(item)) != _graded(item)
    ):
        return None
    met, points = (
        met_in(entry, item.case),
        [verdict.get("points") for verdict in entry["evaluations"].values()],
    )
    if met is None or points != item.case.points:
        return None
    item.grade = Grade(tuple(map(Verdict, met)), len(panel.judges))
    return entry
