"""Every command, flow, sweep and page, at the published size and at ten times that.

    python benchmarks/everything.py [--only PART...] [--sizes 2756 27560] [--keep DIR]

A size is the cases in a release on which 38 models have been evaluated; 27,560 come with 300,000 threads.
Threads are harvested, imported and curated 300 at a time, among all the others. `report` is timed from the
database, and the file commands call a model for 300 of their cases: report.py and evaluation.py do the rest.
The endpoint answers at once. `--keep` leaves the databases in DIR, and each run starts from a copy of them.

It fails if a command or page is neither timed nor excused, if a step grows faster than its job, or if
`status`, a page or a sweep is too slow.
"""

import argparse
import os
import shlex
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import typer
from sqlalchemy import text

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import everything_steps as steps

from livemedbench.cli.main import app
from livemedbench.core.settings import load_settings
from livemedbench.storage.database import Database, open_database
from livemedbench.storage.private_server import PrivateServer
from livemedbench.storage.schema import upgrade_schema
from support import big_archive, big_site, meter, results
from support.agents import ScriptedAgents
from support.big_archive import MODELS, WHOLE
from support.big_site import FIRST, WORKBOOKS
from support.endpoint import ScriptedEndpoint
from support.forums import Forum
from support.mixtures import write_threads
from support.serving import answered_topics

# The parts of a group share one copy of the database. Each group needs the forum's threads to be new.
GROUPS = [
    ["status", "models", "accounts", "sweeps", "results", "pages", "intake", "backup"],
    ["evaluation", "flows", "releases", "files"],
]
PARTS = [part for group in GROUPS for part in group]
THREADS_A_CASE = 300_000 / 27_560
# How much more CPU a step may take than its job explains, and the seconds that may be noise.
MOST_GROWTH, NOISE_SECONDS = 1.5, 0.1
# Of one core.
MOST_SWEEPING = 0.02
PRICED = {"input_price": 0.01, "output_price": 0.01}


def untimed():
    def names(command, path):
        inner = getattr(command, "commands", None)
        return [one for name in inner for one in names(inner[name], [*path, name])] if inner else [path]

    lines = [line.split() for line in (*(s.line for p in steps.COMMANDS.values() for s in p), *steps.EXCUSED)]
    commands = names(typer.main.get_command(app), [])
    missed = [" ".join(name) for name in commands if not any(line[: len(name)] == name for line in lines)]
    return missed + big_site.untimed_routes()


def write_inputs(folder, size):
    (folder / "verdicts").mkdir(parents=True, exist_ok=True)
    write_threads(folder / "threads.jsonl", steps.BATCH, seed=size)
    results.write_cases(folder / "cases.json", cases := results.dated_cases(size))
    first, *others = (folder / "verdicts" / f"evaluation_results_{model}.json" for model in MODELS)
    results.verdict_writer(cases)(first, results.simulate_verdicts(cases, 0))
    for path in others:
        path.unlink(missing_ok=True)
        path.hardlink_to(first)


def outside_a_transaction(database, *statements):
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        for statement in statements:
            connection.execute(text(statement))


@contextmanager
def without_durability(database):
    """For building only: what is timed has the server's usual settings."""
    hasty = ("fsync = off", "full_page_writes = off", "autovacuum = off", "work_mem = '64MB'")
    reload = "SELECT pg_reload_conf()"
    outside_a_transaction(database, *(f"ALTER SYSTEM SET {setting}" for setting in hasty), reload)
    try:
        yield
    finally:
        outside_a_transaction(database, "ALTER SYSTEM RESET ALL", reload)
        os.sync()


def build(home, size):
    """The database `built`, from which each run's own is copied."""
    began, built = time.monotonic(), Database(PrivateServer(home).start("built"))
    built.call(upgrade_schema)
    if not (home / "inputs").exists():
        with without_durability(built):
            big_archive.fill(load_settings(), built, size, round(size * THREADS_A_CASE))
        write_inputs(home / "inputs", size)
        stored = built.call(lambda c: c.scalar(text("SELECT pg_size_pretty(pg_database_size('built'))")))
        print(f"Built {stored} for {size:,} cases in {time.monotonic() - began:.0f} s.", flush=True)
    built.engine.dispose()


def start_afresh(home):
    server = Database(PrivateServer(home).start("postgres"))
    outside_a_transaction(
        server,
        "DROP DATABASE IF EXISTS livemedbench WITH (FORCE)",
        "CREATE DATABASE livemedbench TEMPLATE built STRATEGY file_copy",
    )
    server.engine.dispose()
    for path in home.iterdir():
        if path.name not in ("postgres", "inputs", "leaderboard"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    (home / "out").mkdir()


def reply(call, agents=ScriptedAgents("An invented sentence. " * 50)):  # noqa: B008
    if call.role == "failure_analyst":
        return {
            name: field.get("enum", ["Invented."])[0] for name, field in call.schema["properties"].items()
        }
    return agents(call)


@contextmanager
def surroundings(home):
    """A forum and an endpoint on loopback, and the settings that name them."""
    with Forum("xenforo", page_size=50) as forum, ScriptedEndpoint(reply, record=False) as endpoint:
        forum.topics = answered_topics(range(1, steps.BATCH + 1))
        own = dict.fromkeys(["curator", "judge", "pupil", "other"], PRICED)
        endpoint.models = [*own, *(f"listed-{number}" for number in range(400))]
        os.environ.update(endpoint.environment)
        (home / "livemedbench.toml").write_text(
            f'contact = "benchmark@example.org"\nmodel = "curator"\n{big_site.SETTINGS}'
            '[evidence]\npubmed = false\n[evaluation]\njudge = "judge"\n[watch]\ncatalogs = false\n'
            "[endpoints.default]\ntrains_on_input = false\n"
            + forum.settings("forum")
            + results.models_toml(MODELS | own)
        )
        yield


@contextmanager
def serving_process(with_prefect):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:

        def call(*arguments):
            return pool.submit(*arguments).result()

        try:
            yield call(steps.start_serving, with_prefect), call
        finally:
            call(steps.stop_serving)


def time_commands(part):
    for step in steps.COMMANDS[part]:
        cost = meter.run(*shlex.split(step.line), stdin=step.stdin)
        yield step.line.replace(str(steps.DATA), "shared"), step.grows, cost


def time_sweeps():
    meter.run("models", "watch")
    with serving_process(with_prefect=False) as (pid, call):
        for name, (period, _) in steps.SWEEPS.items():
            once = partial(call, steps.sweep, name)
            if period:
                once()
            # CPU time comes in ticks of 10 ms, too coarse for one round in the small database.
            yield f"sweep: {name}", True, meter.cost_in(pid, once, max(60 // period, 5) if period else 1)


def time_pages(home, size):
    meter.run("release", "cut", FIRST, "--out", home / "releases" / FIRST)
    if not (home / "leaderboard").exists():
        meter.run("report", "--release", WHOLE, "--out", "leaderboard")
    with (
        open_database(settings := load_settings()) as database,
        big_site.site_process(settings, database) as (pid, visitors),
    ):
        for name, read in big_site.page_readers(visitors, big_archive.case_count(size)).items():
            # The first view compiles the page's template.
            if name not in WORKBOOKS:
                read()
            cost = meter.cost_in(pid, read, 1 if name in WORKBOOKS else 5)
            yield f"page: {name}", "leaderboard's" in name, cost


def time_flows():
    meter.run(*shlex.split(steps.COMMANDS["intake"][0].line))
    meter.run("models", "approve", "pupil")
    with serving_process(with_prefect=True) as (pid, call):
        for name, (_, grows) in steps.FLOWS.items():
            yield f"flow: {name}", grows, meter.cost_in(pid, partial(call, steps.run_flow, name))


def measure(size, parts, keep):
    """Yields each step's name, whether its job grows with the size, and its cost."""
    with meter.data_folder(keep and keep / str(size)) as home:
        build(home, size)
        timers = {part: partial(time_commands, part) for part in steps.COMMANDS}
        timers |= {"sweeps": time_sweeps, "pages": partial(time_pages, home, size), "flows": time_flows}
        for chosen in filter(None, ([part for part in group if part in parts] for group in GROUPS)):
            start_afresh(home)
            with surroundings(home):
                for part in chosen:
                    for name, grows, cost in timers[part]():
                        print(f"{size:>6} {name[:64]:<64} {cost}", file=sys.stderr, flush=True)
                        yield name, grows, cost


def misses(name, grows, small, large, times):
    if large.all_cpu > MOST_GROWTH * small.all_cpu * (times if grows else 1) + NOISE_SECONDS:
        yield "grows faster than its job"
    if name.startswith("status") and large.seconds > 1:
        yield "over a second"
    if name.startswith("page") and name not in map("page: {}".format, WORKBOOKS) and large.seconds > 0.1:
        yield "over 0.1 s"
    period, _ = steps.SWEEPS.get(name.removeprefix("sweep: "), (None, None))
    if period and large.all_cpu > MOST_SWEEPING * period:
        yield f"over {MOST_SWEEPING:.0%} of a core"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2756, 27560])
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    if missed := untimed():
        sys.exit(f"Neither timed nor excused: {', '.join(missed)}")
    sizes, failed, began = sorted(options.sizes), False, time.monotonic()
    runs = [list(measure(size, options.only, options.keep)) for size in sizes]
    print(f"It took {(time.monotonic() - began) / 60:.0f} minutes, and the load is {os.getloadavg()[0]:.1f}.")
    print(f"Each cell: {' / '.join(f'{size:,}' for size in sizes)} cases.\n")
    print("| Step | Seconds | CPU | Postgres | Peak MB | Times the CPU | Job | Misses |\n" + "|---" * 8 + "|")
    for rows in zip(*runs, strict=True):
        (name, grows, _), costs, times = rows[0], [cost for *_, cost in rows], sizes[-1] / sizes[0]
        cells = [" / ".join(f"{one:.3g}" for one in column) for column in zip(*costs, strict=True)]
        ratio = costs[-1].all_cpu / max(costs[0].all_cpu, 0.001)
        missed = ", ".join(misses(name, grows, costs[0], costs[-1], times))
        job = f"{times if grows else 1:g}"
        failed |= bool(missed)
        print(f"| {' | '.join([name, *cells, f'{ratio:.1f}', job, missed])} |")
    print(*(f"\nNot timed: {name}. {why}" for name, why in steps.EXCUSED.items()), sep="")
    sys.exit("A target was missed." if failed else 0)


if __name__ == "__main__":
    main()
