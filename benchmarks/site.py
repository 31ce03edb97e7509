"""The site with many cases: how quickly each page answers, and whether curators at once lose decisions.

    python benchmarks/site.py [--cases 100000] [--curators 20] [--only PATTERN] [--keep DIR]

`--only` chooses pages by name. `--keep` builds the data folder in DIR, or uses the one that is there.
"""

import argparse
import os
import random
import re
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import quantiles

from sqlalchemy import text

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from livemedbench.core.settings import load_settings
from livemedbench.stages.releases.cut import cut_release, members_of, today
from livemedbench.stages.report import write_report
from livemedbench.storage.database import open_database
from livemedbench.storage.releases import freeze_release, list_releases
from support import big_site, bulk, meter
from support.big_site import FIRST, JURY, LATEST, WORKBOOKS, month
from support.results import invent_models

TARGET_SECONDS = 0.1

# Each has the page of the largest study work its results out again.
CHANGES = {
    "results, just closed": "UPDATE studies SET closed_at = now() WHERE id = 2",
    "results, after a ruling": """
        INSERT INTO study_rulings AS ruled SELECT 2, position, 'narrative', 1, 1 FROM study_ratings
        WHERE study_id = 2 GROUP BY position HAVING count(DISTINCT answers -> 'narrative') > 1 LIMIT 1
        ON CONFLICT (study_id, position, question) DO UPDATE SET answer = 1 - ruled.answer""",
}


def fill(settings, database, count):
    """Four releases, 38 models on the first and one on the latest, 12 studies, and two years of audits."""
    bulk.store_copies(database, count)
    bulk.vacuum(database)
    for name in (FIRST, month(3), month(2), LATEST):
        database.call(freeze_release, name, today())
    chance = random.Random(0)
    for release, models, jury in ((FIRST, invent_models(38), None), (LATEST, ["Juried"], JURY)):
        versions = [member.version_id for member in database.call(members_of, release)]
        for model in models:
            verdicts = {version: [chance.random() < 0.6 for _ in range(4)] for version in versions}
            database.call(bulk.store_run_quickly, model, release, verdicts, ratings=jury)
    big_site.add_curators_work(settings, database, count)
    cut_release(settings, database, FIRST, settings.home / "releases" / FIRST)
    write_report(settings, database, settings.home / "leaderboard", FIRST)


def timed(request, *arguments, **fields):
    started = time.perf_counter()
    answer = request(*arguments, **fields)
    return time.perf_counter() - started, answer


def report(name, seconds, more=""):
    cuts = quantiles(seconds, n=20, method="inclusive")
    print(f"  {name:<28}median {cuts[9] * 1000:6.1f} ms   95th percentile {cuts[18] * 1000:6.1f} ms{more}")
    return cuts[18]


def decide(client, decisions, pause):
    """Returns the cases decided, and how long each decision took to show the next case."""
    page, decided, seconds = client.get("/cases/next"), [], []
    for _ in range(decisions):
        time.sleep(random.uniform(0, 2 * pause))
        form = dict(re.findall(r'name="(id|stamp|queued)" value="(.*?)"', page.text))
        action = random.choice(["accept", "accept", "reject"])
        took, page = timed(client.submit, f"/case/{action}", rejection="too_thin", **form)
        assert page.status_code == 200 and page.url.params["id"] != form["id"], page.status_code
        decided.append((form["id"], f"{action}ed"))
        seconds.append(took)
    return decided, seconds


def curate_at_once(visitors, curators):
    print(f"{curators} curators at once, from the key press to the next case:")
    clients, told = [visitors.client("curator", f"c{number}") for number in range(curators)], []
    for name, decisions, pause in (("a decision every 3 s each", 8, 3), ("with no pause", 25, 0)):
        with ThreadPoolExecutor(curators) as pool:
            took, results = timed(list, pool.map(decide, clients, [decisions] * curators, [pause] * curators))
        report(name, [one for _, seconds in results for one in seconds])
        told += [one for decided, _ in results for one in decided]
    print(f"  {curators * decisions / took:.0f} decisions a second with no pause")
    with visitors.database.transaction() as connection:
        stored = connection.execute(
            text("SELECT case_id, status FROM decisions JOIN cases ON cases.id = case_id")
        )
        lost = (Counter(told) - Counter(map(tuple, stored))).total()
    repeated = len(told) - len(dict(told))
    print(f"  {len(told)} decisions, {lost} lost, {repeated} cases decided twice")
    return lost + repeated


def time_pages(pid, visitors, options):
    """Returns whether every route was timed, and in time."""
    print(f"{options.requests} requests a page, one at a time. CPU is the site's and Postgres's, as a mean.")

    def ask(name, read, seconds):
        if name in CHANGES:
            visitors.database.call(bulk.run_script, CHANGES[name])
        seconds.append(timed(read)[0])

    slowest, readers = 0, big_site.page_readers(visitors, options.cases)
    for name, read in (readers | dict.fromkeys(CHANGES, readers["results, most cases"])).items():
        if not re.search(options.only, name):
            continue
        seconds = []
        cost = meter.cost_in(pid, partial(ask, name, read, seconds), options.requests)
        more = f"   first {seconds[0] * 1000:6.1f} ms   CPU {cost.all_cpu * 1000:5.1f} ms"
        high = report(name, seconds, more)
        slowest = max(slowest, 0 if name in WORKBOOKS else high)
    if missed := big_site.untimed_routes():
        print(f"  Not timed: {', '.join(missed)}")
    return slowest <= TARGET_SECONDS and not missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("cases", 100_000), ("curators", 20), ("requests", 40)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--only", default="")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with meter.data_folder(options.keep) as home:
        (home / "livemedbench.toml").write_text(big_site.SETTINGS)
        with open_database(settings := load_settings()) as database:
            if not database.call(list_releases):
                took, _ = timed(fill, settings, database, options.cases)
                print(f"Stored {options.cases:,} invented cases in {took:.0f} s.")
            with big_site.site_process(settings, database) as (pid, visitors):
                in_time = time_pages(pid, visitors, options)
                faults = curate_at_once(visitors, options.curators) if options.curators else 0
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
    return in_time and not faults


if __name__ == "__main__":
    sys.exit(0 if main() else "A target was missed.")
