"""What a run did, in a few lines. They go where a withdrawal cannot follow, so they quote nobody."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from ...core.jobs import Outcome
from ...core.logs import first_sentence
from ..crawl.sources import HarvestSummary
from ..curate import CurationSummary
from ..evaluate import RunSummary
from ..evaluation.summary import Outcome as RunOutcome
from ..watch.look import WatchSummary

_MOST_NAMES = 10


class Report(NamedTuple):
    outcome: Outcome
    summary: str
    # What now awaits evaluation because of this run: models' names, or a release's.
    news: tuple[str, ...] = ()
    capped: bool = False


def of_harvest(done: HarvestSummary) -> Report:
    lines = [f"New threads: {done.new:,}. Kept for curation: {done.kept:,}."]
    lines += [
        f"{source.name}: {source.read:,} read, {source.new:,} new, {source.kept:,} kept, "
        f"{sum(source.rejected.values()):,} filtered out{_by_reason(source.rejected)}."
        for source in done.sources
    ]
    return _report(lines, list(done.problems))


def of_curation(done: CurationSummary) -> Report:
    lines = [
        f"Threads decided: {done.decided:,}. {done.accepted:,} accepted, "
        f"{done.flagged:,} flagged{_by_reason(done.flags)}, "
        f"{done.rejected:,} rejected{_by_reason(done.rejections)}.",
        _spending(done.calls, done.cost),
    ]
    causes = Counter(map(first_sentence, done.failures.elements()))
    problems = [f"Undecided: {count:,}. {cause}" for cause, count in causes.most_common()]
    if done.set_aside:
        problems.append(f"Set aside: {done.set_aside:,}.")
    return _report(lines, problems)


def of_release(name: str, cases: int) -> Report:
    return Report("succeeded", f"{name} is frozen. Cases: {cases:,}.", (name,))


def of_watch(done: WatchSummary) -> Report:
    lines = [f"Models listed: {done.listed:,}. New: {len(done.new):,}."]
    for label, names in (("To be evaluated", done.tracked), ("Waiting for approval", done.waiting)):
        if names:
            more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
            lines.append(f"{label}: {', '.join(names[:_MOST_NAMES])}{more}.")
    problems = [f"{endpoint}: {first_sentence(why)}" for endpoint, why in done.problems.items()]
    return _report([*lines, *map(first_sentence, done.notes)], problems)._replace(news=tuple(done.tracked))


def of_evaluation(done: RunSummary) -> Report:
    return _of_grading(f"{done.model} on {done.release}, judged by {', '.join(done.judges)}", done)


def of_regrading(model: str, release: str, done: RunOutcome) -> Report:
    return _of_grading(f"{model} on {release}, regraded as the judge has changed", done)


def _of_grading(subject: str, done: RunOutcome) -> Report:
    score = f" Score: {done.score:.3f}." if done.complete and done.score is not None else ""
    lines = [
        f"{subject}: {done.graded:,} of {done.cases:,} cases graded.{score}",
        _spending(done.spent.calls, done.spent.cost),
    ]
    return _report(lines, [first_sentence(done.problem)] if done.problem else [])._replace(capped=done.capped)


def _report(lines: list[str], problems: list[str]) -> Report:
    return Report("failed" if problems else "succeeded", "\n".join([*problems, *lines]))


def _by_reason(counts: Mapping[str, int]) -> str:
    return f" ({', '.join(f'{reason} {count:,}' for reason, count in counts.items())})" if counts else ""


def _spending(calls: int, cost: float | None) -> str:
    return f"Model calls: {calls:,}." + ("" if cost is None else f" Cost: ${cost:,.2f}.")
