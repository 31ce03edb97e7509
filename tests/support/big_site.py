"""The site over a large database: what curators have added to it, and the address of every page."""

import random
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from typing import get_args

from livemedbench.core.days import today
from livemedbench.core.taxonomy import Specialty
from livemedbench.stages.accounts import add_account, make_link
from livemedbench.stages.studies.audit import queue_audit
from livemedbench.stages.studies.drawing import MOST_CASES, Design, draw_study, list_pools
from livemedbench.stages.studies.rating import load_blind, save_ratings
from livemedbench.stages.studies.results import Listing
from livemedbench.storage.case_search import read_new_cases
from livemedbench.storage.studies import close_study
from livemedbench.web.app import ROUTERS
from support import bulk, meter
from support.bulk import REASONS
from support.site import Visitors
from support.studies import invent_ratings

METRICS_TOKEN = "an-invented-token-for-this-benchmark"
SETTINGS = f'[releases]\nredistributable_imports = ["invented-en"]\n[metrics]\ntoken = "{METRICS_TOKEN}"\n'
RATERS = ("Ana", "Bo", "Chen")
# Studies 1 and 2 are closed, and 3 and 4 open. Each pair has the form's own size and the largest allowed.
STUDIES = (50, MOST_CASES, 50, MOST_CASES, *[50, 100, 200, 300] * 2)
JURY = {f"juror-{number}": {"accuracy": 4, "completeness": 3, "clarity": 5} for number in range(3)}

# No two are alike, or a workbook would hold the text only once.
RESPOND = """
INSERT INTO response_texts SELECT DISTINCT responses.id, case_id, (
        SELECT string_agg('Invented ' || left(md5(responses.id || n), 11) || '. ', '')
        FROM generate_series(1, 90) n)
    FROM study_items JOIN verdicts ON verdicts.id = verdict_id JOIN responses ON responses.id = response_id
    ON CONFLICT DO NOTHING
"""
# All but the newest week's audits are done. One in ten ends in a rejection, after the last release.
DECIDE_AUDITS = """
INSERT INTO decisions (account_id, action, case_id, status_before, status_after, flags_before, queued_for)
    SELECT :by, 'accept', case_id, 'accepted', 'accepted', '{}', '{audit}' FROM second_looks
    WHERE reason = 'audit' ORDER BY md5(case_id) OFFSET 20;
UPDATE decisions SET action = 'reject', status_after = 'rejected' WHERE id % 10 = 0;
UPDATE second_looks SET decision_id = id FROM decisions WHERE decisions.case_id = second_looks.case_id;
UPDATE cases SET status = status_after FROM decisions WHERE case_id = cases.id;
UPDATE audit_pool SET week = date_trunc('week', posted_at) FROM case_list
    WHERE case_list.case_id = audit_pool.case_id
"""


def month(ago):
    year, number = divmod(today().year * 12 + today().month - 1 - ago, 12)
    return f"v{year}{number + 1:02}"


# The first release is about the paper's size.
FIRST, LATEST = month(22), month(1)


def revised(count):
    return [f"case-{number}" for number in range(2, count, 100)]


def add_curators_work(settings, database, count):
    """Two years of audits, a revision of every hundredth case, 12 studies, and the search index."""
    database.call(queue_audit, settings)
    bulk.vacuum(database)
    raters = [database.call(add_account, name, "curator").id for name in RATERS]
    database.call(bulk.run_script, DECIDE_AUDITS, by=raters[0])
    database.call(bulk.revise, revised(count))
    add_studies(database, raters, count)
    while database.call(read_new_cases, 1000):
        pass
    bulk.vacuum(database)


def add_studies(database, raters, count):
    pool, agreed = database.call(list_pools)[0].key, defaultdict(lambda: [True, False] * 3)
    for seed, size in enumerate(STUDIES):
        database.call(draw_study, Design(pool=pool, size=min(size, count // 2), seed=seed, raters=raters))
    database.call(bulk.run_script, RESPOND)
    for study in range(1, len(STUDIES) + 1):
        items, is_open = database.call(load_blind, study), study in (3, 4)
        for rater in raters:
            ratings = invent_ratings(items[: -10 if is_open else None], agreed, rater)
            database.call(save_ratings, study, rater, ratings, clear_notes=False)
        if not is_open:
            database.call(close_study, study)


def pages(count, welcome):
    chance = random.Random(0)
    specialty, case = lambda: chance.choice(get_args(Specialty)), lambda: f"case-{chance.randrange(count)}"
    position = lambda: chance.randint(1, min(MOST_CASES, count // 2))  # noqa: E731
    return {
        "overview": lambda: "/",
        "queue": lambda: f"/cases?page={chance.randint(1, 20)}",
        "queue, filtered": lambda: (
            f"/cases?reason={chance.choice(REASONS)}&language=zh&specialty={specialty()}"
        ),
        "accepted, filtered": lambda: f"/cases?shelf=accepted&specialty={specialty()}&since=2026-01-01",
        "all cases": lambda: f"/cases?shelf=all&page={chance.randint(1, 100)}",
        "filter that finds nothing": lambda: "/cases?shelf=all&source=invented-en&language=zh",
        "search, rare word": lambda: f"/cases?shelf=all&search=rare{chance.randrange(5000)}",
        "search, common words": lambda: "/cases?shelf=all&search=dry coughing",
        "search, common Chinese": lambda: "/cases?shelf=all&search=胃食管反流",
        "search, one character": lambda: f"/cases?search={chance.choice('酸胃镜')}",
        "search, filtered": lambda: (
            f"/cases?search=cough&specialty={specialty()}&reason={chance.choice(REASONS)}"
        ),
        "search that finds nothing": lambda: "/cases?shelf=all&search=cough 反酸",
        "search, other language": lambda: "/cases?shelf=all&search=cough&language=zh",
        "rejected threads": lambda: "/threads",
        "who has seen a case": lambda: f"/models/seen?case={case()}",
        "case": lambda: f"/case?id={case()}",
        "next case": lambda: "/cases/next",
        "edit form": lambda: f"/case/edit?id={case()}",
        "changes": lambda: f"/case/changes?version=2&id={chance.choice(revised(count))}",
        "thread": lambda: f"/thread?id={chance.randint(1, count)}",
        "studies and the audit": lambda: "/studies",
        "new study": lambda: "/studies/new",
        "open study": lambda: "/studies/study?id=4",
        "rating, next case": lambda: "/studies/rate?id=4",
        "rating": lambda: f"/studies/rate?id=4&case={position()}",
        "results, 50 cases": lambda: "/studies/study?id=1",
        "results, most cases": lambda: "/studies/study?id=2",
        "results, a whole list": lambda: f"/studies/study?id=2&whole={chance.choice(get_args(Listing))}",
        "adjudication": lambda: f"/studies/adjudicate?id=2&case={position()}",
        "releases": lambda: "/releases",
        "preview": lambda: f"/releases/preview?name={month(0)}",
        "preview of a cut release": lambda: f"/releases/preview?name={LATEST}",
        "release's files": lambda: f"/releases/files?name={FIRST}",
        "release's manifest": lambda: f"/releases/download?name={FIRST}&file=manifest_{FIRST}.json",
        "leaderboard": lambda: "/leaderboard",
        "leaderboard's pages": lambda: f"/leaderboard/report/{chance.choice(['index', 'slices'])}.html",
        "leaderboard's cases": lambda: "/leaderboard/report/cases.html",
        "leaderboard's scores": lambda: "/leaderboard/report/case_scores.csv",
        "leaderboard's verdicts": lambda: f"/leaderboard/report/data/model-{chance.randrange(38)}.js",
        "models": lambda: "/models",
        "models, cases seen": lambda: "/models/seen",
        "sign-in": lambda: "/sign-in",
        "welcome": lambda: welcome,
        "password": lambda: "/password",
        "health": lambda: "/healthz",
        "metrics": lambda: "/metrics",
    }


# They are made on request, and are no pages, so the target is not theirs.
WORKBOOKS = {
    "rater's sheet, 50 cases": lambda: "/studies/sheet.xlsx?id=3&rater=1",
    "rater's sheet, most cases": lambda: "/studies/sheet.xlsx?id=4&rater=1",
    "all ratings, 50 cases": lambda: "/studies/results.xlsx?id=1",
    "all ratings, most cases": lambda: "/studies/results.xlsx?id=2",
}


def untimed_routes():
    addresses = [address() for address in (pages(1000, "/welcome") | WORKBOOKS).values()]
    # The site's own report has no text. One that has is served like the verdicts.
    paths = {address.partition("?")[0] for address in addresses} | {"/leaderboard/report/text/cases-0.js"}
    routes = (route for router in ROUTERS for route in router.routes if "GET" in route.methods)
    return [route.path for route in routes if not any(map(route.path_regex.match, paths))]


SERVE = """
import sys
from livemedbench.core.interpreter import tune_interpreter
from livemedbench.core.settings import load_settings
from livemedbench.storage.database import open_database
from livemedbench.web.app import create_app
from livemedbench.web.server import serving

tune_interpreter()  # As every command does, `serve` among them.
settings = load_settings()
with open_database(settings) as database, serving(create_app(settings, database), "127.0.0.1", 0) as port:
    print(port, flush=True)
    sys.stdin.read()
"""


@contextmanager
def site_process(settings, database):
    """The id of the site's own process, which runs until its standard input closes, and its visitors."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-P", "-c", SERVE], **pipes) as server,
        Visitors(settings, database, int(server.stdout.readline())) as visitors,
    ):
        # Its first round of upkeep would be charged to the pages.
        while meter.cost_in(server.pid, lambda: time.sleep(3)).all_cpu > 0.1:
            pass
        yield server.pid, visitors


def page_readers(visitors, count):
    """For each page and workbook, a function that asks for it once."""
    welcome = visitors.database.call(make_link, "", visitors.account("viewer"))
    maintainer, rater = visitors.client("maintainer"), visitors.client("curator", RATERS[0])
    maintainer.headers["Authorization"] = f"Bearer {METRICS_TOKEN}"

    def reader(name, address):
        client = rater if name.startswith("rating") else maintainer
        return lambda: client.get(address()).raise_for_status()

    return {name: reader(name, address) for name, address in (pages(count, welcome) | WORKBOOKS).items()}
