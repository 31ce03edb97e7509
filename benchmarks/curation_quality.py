"""How well the agents curate, with whichever model the settings name.

    LIVEMEDBENCH_HOME=SCRATCH python benchmarks/curation_quality.py [funnel] [faults] [pubmedqa] [kqa]

It fills SCRATCH from the real files in ../shared. A rerun goes on where it stopped.
"""

import argparse
import asyncio
import json
import os
import random
from collections import Counter
from pathlib import Path

from planted_faults import FAULTS, stopped
from sqlalchemy import select

from livemedbench.agents.asking import Desk, NoReplyError
from livemedbench.agents.checks.faithfulness import check_prose
from livemedbench.agents.grader import grade
from livemedbench.agents.rubric_trial import write_and_try_rubric
from livemedbench.agents.transcript import Transcript
from livemedbench.agents.validator import validate
from livemedbench.cli.main import main as command
from livemedbench.core.cases import Case, Criterion
from livemedbench.core.curation import Screening, Sentence
from livemedbench.core.passages import Passage
from livemedbench.core.settings import load_settings
from livemedbench.core.text import split_sentences
from livemedbench.core.verdicts import NotGraded
from livemedbench.llm.client import ModelClient
from livemedbench.stages.curate import agent_models, curate
from livemedbench.storage.curation import ThreadSelection, load_assignments, load_curation
from livemedbench.storage.database import open_database
from livemedbench.storage.funnel import count_threads
from livemedbench.storage.ledger import PostgresLedger
from livemedbench.storage.tables.threads import threads

DATA = Path(__file__).parents[2] / "shared/data"
FILES = {"icliniq": "icliniq-2017.json", "zh": "internal-medicine-zh.csv"}


def sample(items, count):
    """A larger count extends a smaller one, so earlier calls are reused."""
    shuffled = list(items)
    random.Random(2027).shuffle(shuffled)
    return shuffled[:count]


def fill_database():
    with open_database(load_settings()) as database:
        if database.call(count_threads).total:
            return
    imports = [
        [
            "import",
            "threads",
            DATA / "threads" / file,
            "--source",
            source,
            "--posted",
            "2026-11-10",
            "--answers-verified",
        ]
        for source, file in FILES.items()
    ]
    for arguments in [*imports, ["evidence", "add", DATA / "evidence/medquad.tar.gz"]]:
        try:
            command([str(argument) for argument in arguments])
        except SystemExit as ended:
            if ended.code:
                raise


async def curated_sample(settings, database, count):
    chosen = []
    with database.transaction() as connection:
        for source in FILES:
            # Threads that the filters rejected have no text.
            ids = connection.scalars(
                select(threads.c.id).where(threads.c.source == source).order_by(threads.c.id)
            )
            chosen += load_assignments(connection, sample(ids, 2 * count))[:count]
    await curate(settings, database, ThreadSelection(thread_ids=tuple(a.thread_id for a in chosen)))
    return [(assignment, database.call(load_curation, assignment.thread_id)) for assignment in chosen]


def report_funnel(curated):
    for language in ("en", "zh"):
        ours = [curation for assignment, curation in curated if assignment.language == language]
        outcomes = Counter(curation.status if curation.screener else "undecided" for curation in ours)
        reasons = Counter(r for c in ours for r in ([c.rejection.reason] if c.rejection else c.flags))
        print(f"{language}: {len(ours)} threads, {dict(outcomes)}; reasons {dict(reasons)}")


def report_faults(curated):
    for language in ("en", "zh"):
        written = [(a.thread, c) for a, c in curated if a.language == language and c.controller]
        # Faults go only into prose that passes, or anything planted would count as stopped.
        sound = [
            (t, c)
            for t, c in written
            if not stopped(t, c.screener, c.controller.narrative, c.controller.advice)
        ]
        again = sum(len(curation.controller.call_keys) > 1 for _, curation in written)
        print(
            f"{language}: {len(written) - len(sound)} of {len(written)} unaltered cases stopped; "
            f"{again} had a sentence reworded twice; longest shared runs "
            f"{sorted(curation.controller.longest_shared_run for _, curation in written)}"
        )
        # Whether each is a false alarm or the model's own error takes reading.
        for thread, curation in written:
            screening, prose = curation.screener, curation.controller
            for finding in check_prose(screening, prose.narrative, prose.advice, Transcript.of(thread).asker):
                print(f"      {thread.title[:30]}: {finding.detail}")
        for fault in FAULTS:
            chance = random.Random(fault.__name__)
            planted = [found for t, c in sound for found in fault(t, language, c, chance)]
            missed = [text for caught, text in planted if not caught]
            print(
                f"  {fault.__name__}: {len(planted) - len(missed)} of {len(planted)} stopped",
                *missed[:5],
                sep="\n      ",
            )


async def report_pubmedqa(desk, count):
    """Each question's "yes" is put to the Validator as advice, with the abstract as its one passage."""

    async def verdict(key, entry):
        fact = Sentence(number=1, message=0, text="The asker is a clinician.")
        claim = Sentence(number=2, message=1, text=f'The answer to "{entry["QUESTION"]}" is yes.')
        # The abstract is on the topic by construction, which the keyword tells a small model's guard.
        title = "Results and conclusion"
        screening = Screening(facts=(fact,), question=entry["QUESTION"], advice=(claim,), keywords=(title,))
        text = f"{entry['CONTEXTS'][-1]} {entry['LONG_ANSWER']}"
        passage = Passage(id=key, source="PubMed", title=title, text=text, url=None)
        try:
            support = (await validate(desk, screening, {2: [passage]})).evidence[0].support
        except NoReplyError:
            return entry["final_decision"], "no reply"
        return entry["final_decision"], {"supported": "yes", "contradicted": "no"}.get(support, "maybe")

    entries = sample(json.loads((DATA / "evidence/pubmedqa.json").read_text("utf-8")).items(), count)
    pairs = Counter(await asyncio.gather(*(verdict(*entry) for entry in entries)))
    agreed = sum(number for (label, ours), number in pairs.items() if label == ours)
    print(f"PubMedQA: agrees on {agreed} of {pairs.total()}; (label, ours): {dict(sorted(pairs.items()))}")


async def report_kqa(desk, count):
    """A must-have statement is covered when the grader finds it in the rubric's rewards."""

    async def covered(number, entry):
        advice = dict(enumerate(split_sentences(entry["Free_form_answer"]), 1))
        case = Case(
            case_id=f"kqa-{number}", language="en", narrative="", core_request=entry["Question"], rubric=()
        )
        try:
            rubric = await write_and_try_rubric(desk, case, advice, advice)
        except NoReplyError:
            return None
        rewards = "\n".join(
            f"{c.criterion.removeprefix('Does the response ').removeprefix('say that ').rstrip('?')}."
            for c in rubric.criteria
            if c.points > 0
        )
        must_have = tuple(
            Criterion(criterion=statement.strip(), points=1)
            for statement in entry["Must_have"]
            if statement.strip()
        )
        # One statement a call, since a small judge soon says no to a whole list.
        asked = case.model_copy(update={"rubric": must_have})
        graded = await grade(
            desk.client,
            desk.models["grader"],
            asked,
            rewards,
            per_criterion=True,
            must_cite=desk.is_small("grader"),
        )
        return None if isinstance(graded, NotGraded) else graded.met

    with (DATA / "graded/kqa-physician-answers.jsonl").open(encoding="utf-8") as file:
        entries = sample(enumerate(map(json.loads, file)), count)
    results = await asyncio.gather(*(covered(*entry) for entry in entries))
    met = [found for result in results for found in result or ()]
    print(
        f"K-QA: {sum(met)} of {len(met)} must-have statements covered (model-labelled), "
        f"over {len(entries)} questions, {results.count(None)} of them with no result"
    )


async def measure(options):
    settings, parts = load_settings(), set(options.parts or ["funnel", "faults", "pubmedqa", "kqa"])
    with open_database(settings) as database:
        if parts & {"funnel", "faults"}:
            curated = await curated_sample(settings, database, options.threads // 2)
            report_funnel(curated)
            if "faults" in parts:
                report_faults(curated)
        async with ModelClient(settings, PostgresLedger(database)) as client:
            desk = Desk(client, agent_models(settings), settings.curation.small_models, "en")
            if "pubmedqa" in parts:
                await report_pubmedqa(desk, options.abstracts)
            if "kqa" in parts:
                await report_kqa(desk, options.questions)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--threads", type=int, default=30)
    parser.add_argument("--abstracts", type=int, default=500)
    parser.add_argument("--questions", type=int, default=177)
    chosen = parser.parse_args()
    if not os.environ.get("LIVEMEDBENCH_HOME") or os.environ.get("LIVEMEDBENCH_DATABASE_URL"):
        parser.error("set LIVEMEDBENCH_HOME to a scratch folder, and unset LIVEMEDBENCH_DATABASE_URL")
    fill_database()
    asyncio.run(measure(chosen))
