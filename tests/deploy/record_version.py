"""Records what this version stores, in `released/VERSION`, for the upgrade tests of every later one.

Run it once, on the commit that is released: `pytest tests/deploy/record_version.py`. It needs pg_dump.
All threads, cases, people and ratings are invented.
"""

import asyncio
import gzip
import json
import re
import shutil
import subprocess
import tempfile
import uuid
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
import tomlkit
from sqlalchemy import text

from livemedbench.core.settings import load_settings
from livemedbench.stages.jobs.due import Worker
from livemedbench.stages.jobs.running import run_job
from livemedbench.storage.case_search import read_new_cases
from livemedbench.storage.jobs import save_schedules
from support.agents import ScriptedAgents
from support.endpoint import Fault, ScriptedEndpoint
from support.forums import Forum, Reply
from support.judging import case_record, judge, write_json
from support.ncbi import serve_ncbi
from support.receivers import Webhook
from support.releases import every_row
from support.serving import ADVICE, LAST_MONTH, RELEASE, answered_topics
from support.site import PASSWORD, Site, store_curated
from support.studies import draw

TO_VOUCH_FOR = "SELECT id FROM cases JOIN thread_physicians USING (thread_id) WHERE physician <> ''"
AGENTS = ScriptedAgents()
ANSWERS = {"pupil": "Stop ramipril. Take some rest. Avoid late meals.", "rival": "Drink water. Try aspirin."}


def reply(call):
    if call.model == "broken":
        return Fault(404)
    if call.role == "failure_analyst":
        return {"reason": "It missed a point.", "cause": "CNIF"}
    return judge(call) if call.model == "judge" else ANSWERS.get(call.model) or AGENTS(call)


@pytest.fixture
def folder(monkeypatch):
    """The database records its path, which should name no user."""
    with tempfile.TemporaryDirectory(prefix="invented-") as name:
        monkeypatch.setenv("LIVEMEDBENCH_HOME", name)
        monkeypatch.setattr("socket.gethostname", lambda: "invented-host")
        yield Path(name)


def test_record(database, cli, folder, monkeypatch):
    out = Path(__file__).parent / "released" / version("livemedbench")
    assert not out.exists(), "A released version's files never change."
    with Forum("xenforo", page_size=2) as forum, serve_ncbi() as ncbi, ScriptedEndpoint(reply) as endpoint:
        endpoint.use(monkeypatch).models = ["curator", "judge", *ANSWERS]
        monkeypatch.setenv("LIVEMEDBENCH_EVIDENCE__PUBMED_URL", f"{ncbi.url}/")
        set_up(cli, folder, forum)
        make_cases(cli, database, folder, forum)
        with Site(load_settings(), database) as site:
            review(cli, site)
            score(cli, database, folder, endpoint)
            study(site)
            cli("withdraw", "1")
            cli("release", "publish", f"{RELEASE}.1")
            site.client("curator", "Ana").get("/cases/next")
        database.call(read_new_cases, 100)
        with Webhook() as webhook:
            monkeypatch.setenv("LIVEMEDBENCH_ALERTS__WEBHOOK_URL", webhook.url)
            cli("alerts", "check")
    assert [table for table, rows in every_row(database).items() if not rows] == []
    save(cli, database, folder, out)


def set_up(cli, folder, forum):
    cli("init", "--contact", "ops@example.org")
    file = folder / "livemedbench.toml"
    settings = tomlkit.parse(file.read_text("utf-8"))
    for source in settings["sources"].values():
        source["enabled"] = False
    settings["sources"].update(
        tomlkit.parse(forum.settings("forum", self_declared_labels=["Resident"]))["sources"]
    )
    for name in ("curator", "judge", "broken", *ANSWERS):
        settings.setdefault("models", {})[name] = {"input_price": 1, "output_price": 2}
    settings.setdefault("endpoints", {}).setdefault("default", {})["trains_on_input"] = False
    settings.setdefault("evaluation", {})["judge"] = "judge"
    settings.setdefault("releases", {})["redistributable_imports"] = ["imported"]
    file.write_text(f'model = "curator"\n{tomlkit.dumps(settings)}', "utf-8")


def run(database, job):
    worker = Worker("invented-worker", datetime.now(UTC))
    return asyncio.run(run_job(load_settings(), database, job, worker, str(uuid.uuid4()), False))


def make_cases(cli, database, folder, forum):
    (folder / "reflux.md").write_text("# Reflux\n\nOmeprazole is the usual treatment of reflux disease.\n")
    cli("evidence", "add", folder / "reflux.md")
    forum.topics = answered_topics(range(1, 4))
    forum.topics[3].turns.pop()
    forum.answer(3, ADVICE, label="Resident")
    database.call(save_schedules, load_settings().schedule.in_force)
    assert [run(database, job).outcome for job in ("harvest", "curate")] == ["succeeded"] * 2
    # A harvest that is left unfinished.
    for number in range(4, 7):
        forum.add(number, answered=False, at=LAST_MONTH + timedelta(days=number))
    forum.script[forum.layout.listing_path(2)].append(Reply(body="<p>Another layout</p>"))
    cli("harvest", succeeds=False)
    cli("import", "cases", write_json(folder / "cases.json", [case_record(number) for number in range(3)]))
    store_curated(database, [0, 1, 2])
    store_curated(database, [3], language="zh")


def review(cli, site):
    link = re.search(
        r"token=(\S+)", cli("accounts", "add", "Invented maintainer", "--role", "maintainer").out
    )
    site.client().submit("/welcome", token=link[1], password=PASSWORD, again=PASSWORD).raise_for_status()
    cli("accounts", "add", "Invented viewer", "--role", "viewer")
    site.client().submit("/sign-in", name="Invented viewer", password="a wrong guess")
    ana = site.client("curator", "Ana")
    for page, button, fields in [
        (
            f"/case?id={site.database.call(lambda connection: connection.scalar(text(TO_VOUCH_FOR)))}",
            "Vouch",
            {},
        ),
        ("/case/edit?id=case-0", "Save and accept", {"question": "Why the cough?", "note": "Shorter"}),
        ("/case?id=case-3", "Accept", {}),
        ("/case?id=case-1", "Skip", {}),
    ]:
        ana.press(ana.get(page), button, **fields).raise_for_status()


def score(cli, database, folder, endpoint):
    cli("release", "cut", RELEASE, "--out", folder / "releases" / RELEASE)
    cli("models", "watch")
    cli("evaluate", "--model", "pupil", "--release", RELEASE)
    cli("evaluate", "--model", "rival", "--release", RELEASE, "--repeats", 2)
    cli("root-causes")
    endpoint.models.append("broken")
    cli("models", "watch")
    cli("models", "approve", "broken")
    assert run(database, "evaluate").outcome == "failed"


def study(site):
    address = f"?id={draw(site, 2)}"
    for mark, name in enumerate(("Ana", "Bo")):
        rater = site.client("curator", name)
        rater.submit(f"/studies/rate{address}&case=1", narrative=mark, note="Thin").raise_for_status()
    maintainer = site.client("maintainer")
    maintainer.submit(f"/studies/close{address}", early="yes").raise_for_status()
    maintainer.submit(f"/studies/adjudicate{address}&case=1", narrative=2).raise_for_status()


def save(cli, database, folder, out):
    out.mkdir()
    cli("report", "--out", folder / "leaderboard")
    printed = {
        "status": cli("status", "--json").json,
        "releases": cli("release", "list", "--json").json,
        "leaderboard": json.loads((folder / "leaderboard/leaderboard.json").read_bytes())["whole"]["rows"],
    }
    (out / "printed.json").write_text(json.dumps(printed, indent=2) + "\n")
    url = database.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    dump = subprocess.check_output(["pg_dump", "--no-owner", "--no-privileges", "--inserts", url])
    # Lines for psql alone.
    dump = re.sub(rb"(?m)^\\(?:un)?restrict .*\n", b"", dump)
    (out / "database.sql.gz").write_bytes(gzip.compress(dump, mtime=0))
    cli("db", "backup", folder / "backup.zip")
    shutil.copyfile(folder / "backup.zip", out / "backup.zip")
    with ZipFile(out / "home.zip", "w", ZIP_DEFLATED) as archive:
        for pattern in ("livemedbench.toml", "withdrawals.jsonl", "releases/*/*", "public/*/*"):
            for file in sorted(folder.glob(pattern)):
                archive.write(file, file.relative_to(folder))
