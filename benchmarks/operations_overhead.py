"""What orchestration adds to a week's curation, and how close plain `curate` comes to its endpoint's limit.

    python benchmarks/operations_overhead.py [--threads 5000] [--slots 64] [--latency 0.5]

The threads of curation_speed.py are curated twice from one stored state: by the `curate` command,
and by an idle `serve` whose schedule is switched on, with Prefect, the site and the cap all at work.
"""

import sys
import time

import psutil
from curation_speed import MOST_TIMES, SETTINGS, by_command, pending_threads, read_options, time_curation
from sqlalchemy import text

from support.serving import Serve, wait_for

IDLE_SECONDS = 20
MOST_ADDED = 0.1
_ENDED = text("SELECT summary FROM job_runs WHERE job = 'curate' AND outcome <> 'running'")


def by_schedule(home, database):
    began = time.perf_counter()
    with Serve(home, (), sys.executable, {}) as serve:
        wait_for(serve.is_healthy, 600, 1)
        started = time.perf_counter() - began
        parts = [psutil.Process(serve.process.pid), serve.part("prefect"), serve.part("worker")]
        time.sleep(IDLE_SECONDS / 2)
        before = sum(sum(part.cpu_times()[:2]) for part in parts)
        time.sleep(IDLE_SECONDS)
        idle = (sum(sum(part.cpu_times()[:2]) for part in parts) - before) / IDLE_SECONDS
        memory = sum(part.memory_info().rss for part in parts) / 1e6
        print(f"`serve` came up in {started:.0f} s. Idle, it uses {idle:.0%} of a core and {memory:,.0f} MB.")
        (home / "new.toml").write_text(SETTINGS.format("3650d"))
        (home / "new.toml").replace(home / "livemedbench.toml")
        began = time.perf_counter()
        print(wait_for(lambda: database.call(lambda connection: connection.scalar(_ENDED)), 7200, 0.5))
        return time.perf_counter() - began


def main():
    options = read_options(__doc__)
    with pending_threads(options.threads) as pending:
        plain, times = time_curation(by_command, pending, options)
        scheduled, _ = time_curation(by_schedule, pending, options)
    added = scheduled / plain - 1
    print(f"Orchestration adds {added:+.1%} (target: under {MOST_ADDED:.0%}).")
    sys.exit("A target was missed." if added >= MOST_ADDED or times > MOST_TIMES else 0)


if __name__ == "__main__":
    main()
