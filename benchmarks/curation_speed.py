"""How close `curate` comes to the time that its endpoint allows.

    python benchmarks/curation_speed.py [--threads 5000] [--slots 64] [--latency 0.5]

Threads mix real sentences from ../shared, the evidence is MedQuAD, and the agents are scripted.
"""

import argparse
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from livemedbench.core.settings import load_settings
from livemedbench.storage.database import open_database
from support import bulk, meter
from support.agents import ScriptedAgents
from support.endpoint import ScriptedEndpoint
from support.mixtures import DATA, write_threads

# Of the time that the endpoint allows.
MOST_TIMES = 1.3
SETTINGS = """
model = "scripted"
[models.scripted]
input_price = 0.01
output_price = 0.01
[prefect]
port = 0
[schedule]
watch = "off"
harvest = "{}"
"""
_SET_SURPLUS_ASIDE = """
UPDATE threads SET state = 'set_aside', reason = ''
    WHERE id IN (SELECT id FROM threads WHERE state = 'pending' ORDER BY id OFFSET :threads)
"""


def read_options(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, default=5000)
    parser.add_argument("--slots", type=int, default=64)
    parser.add_argument("--latency", type=float, default=0.5)
    return parser.parse_args()


@contextmanager
def pending_threads(count):
    """A data folder, with its server stopped, in which so many threads await curation."""
    with meter.data_folder() as home:
        (home / "livemedbench.toml").write_text(SETTINGS.format("off"))
        # The filters reject a few.
        write_threads(home / "threads.jsonl", count * 5 // 4)
        meter.run(*"import threads threads.jsonl --source mix --posted 2026-01-15 --answers-verified".split())
        meter.run("evidence", "add", DATA / "evidence/medquad.tar.gz")
        with open_database(load_settings()) as database:
            database.call(bulk.run_script, _SET_SURPLUS_ASIDE, threads=count)
        meter.run("db", "stop")
        yield home


def by_command(home, database):
    return meter.run("curate").seconds


def time_curation(way, pending, options):
    """The seconds that `way` takes in a copy of the folder, and how many times the endpoint's own that is."""
    endpoint = ScriptedEndpoint(ScriptedAgents(), latency=options.latency, slots=options.slots, record=False)
    with meter.data_folder() as home, endpoint:
        shutil.copytree(pending, home, dirs_exist_ok=True)
        os.environ.update(endpoint.environment)
        # Postgres starts off the clock.
        with open_database(load_settings()) as database:
            seconds = way(home, database)
    allowed = endpoint.served * options.latency / options.slots
    print(
        f"{options.threads:,} threads {way.__name__.replace('_', ' ')}: {seconds:.1f} s. The endpoint allows "
        f"{allowed:.1f} s for {endpoint.served:,} calls: {seconds / allowed:.2f} times "
        f"(target: {MOST_TIMES}). It refused {endpoint.refused:,}.",
        flush=True,
    )
    return seconds, seconds / allowed


def main():
    options = read_options(__doc__)
    with pending_threads(options.threads) as pending:
        _, times = time_curation(by_command, pending, options)
    sys.exit("The target was missed." if times > MOST_TIMES else 0)


if __name__ == "__main__":
    main()
