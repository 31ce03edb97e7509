"""The pages for operators and maintainers, and the `serve` command."""

import re
import signal

import httpx
from sqlalchemy import text

from livemedbench.core.curation import Finding
from livemedbench.stages.jobs.site_files import keeping_site_files
from livemedbench.stages.review.failures import queue_failed_cases
from livemedbench.storage.crawl import record_run
from livemedbench.storage.studies import close_study
from livemedbench.storage.threads import take_out
from support.cases import invent_cases
from support.endpoint import ScriptedEndpoint
from support.judging import answer_and_judge, case_record, write_json
from support.receivers import eventually
from support.site import Site, soup, store_curated, words
from support.studies import MODEL, draw, evaluated, rate_all


def test_empty_pages_say_what_to_do(site):
    client = site.client("viewer")
    for path, advice in [
        ("/", "livemedbench harvest"),
        ("/cases", "Cases come here when"),
        ("/cases?shelf=all", "livemedbench curate"),
        ("/threads", "a curator can rescue it"),
        ("/releases", "Preview one above"),
        ("/releases/preview?name=v202604", "No case has been accepted yet"),
        ("/leaderboard", "livemedbench evaluate"),
    ]:
        assert advice in words(client.get(path)), path


def test_the_overview_shows_the_funnel_its_trend_and_the_sources(database, configure):
    store_curated(database, range(3))
    store_curated(database, [3, 4], findings=())
    store_curated(database, [5], findings=[Finding(reason="contradicted", detail="Invented.", rejects=True)])
    database.call(record_run, "forum", "The page no longer parses.", None)
    with database.transaction() as connection:
        connection.execute(text("UPDATE threads SET created_at = now() - interval '8 days' WHERE id = 5"))
    settings = configure('[sources.forum]\nadapter = "sdn"\nboards = ["https://forum.invalid/"]')
    with Site(settings, database) as site:
        page = site.client("viewer").get("/")
    assert "5 threads Rejected Contradicted by evidence (1) 1 Flagged No evidence (3) 3" in words(page)
    weeks = [[cell.text for cell in row.select("td")] for row in soup(page).select("#trend + table tbody tr")]
    assert weeks[:3] == [["5", "5", "3", "1"], ["1", "1", "0", "1"], ["0"] * 4]
    assert "forum failing The page no longer parses." in words(page)


def test_a_thread_that_the_agents_rejected_can_later_be_filtered_out(site, database):
    store_curated(
        database, [1, 2], findings=[Finding(reason="contradicted", detail="Made up.", rejects=True)]
    )
    database.call(take_out, 1, "duplicate")
    shown = words(site.client("viewer").get("/"))
    assert re.search(r"2 threads Filtered out [^(]+\(1\) 1 Rejected Contradicted by evidence \(1\) 1", shown)


def test_pages_follow_the_settings_file_and_outlast_a_wrong_one(site, configure, home):
    client = site.client("viewer")
    assert "cap of $50.00" in words(client.get("/"))
    configure("[budget]\nmonthly_dollars = 70")
    assert "cap of $70.00" in words(client.get("/"))
    (home / "livemedbench.toml").write_text("[budget")
    assert "cap of $70.00" in words(client.get("/"))


def test_the_leaderboard_follows_the_settings_and_a_closed_study(site, database, configure, home):
    def shows(name, text):
        return (page := home / "leaderboard" / name).exists() and text in page.read_text("utf-8")

    verdicts = evaluated(database, invent_cases(4))
    quick = "[schedule]\npoll_seconds = 0.1\n"
    with keeping_site_files(configure(quick), database):
        eventually(lambda: shows("index.html", "No human has checked"))
        configure(f'{quick}[models."{MODEL}"]\nvendor = "Invented Labs"')
        eventually(lambda: shows("models.csv", "Invented Labs"))
        study = draw(site, 4)
        for rater in ("Ana", "Bo"):
            rate_all(site, study, rater, verdicts)
        database.call(close_study, study)
        eventually(lambda: shows("index.html", "F1"))


def test_a_corrected_release_cannot_be_downloaded(site, database, cli):
    store_curated(database, range(2), findings=())
    client = site.client("maintainer")
    client.submit("/releases/cut", name="v202604")
    address = "/releases/download?name={0}&file=LiveMedBench_{0}.json"
    assert len(client.get(address.format("v202604")).json()) == 2
    assert client.get("/releases/download?name=v202604&file=../../livemedbench.toml").status_code == 404
    cli("withdraw", "case-0")
    assert "v202604.1" in words(client.get(address.format("v202604")))
    assert [case["case_id"] for case in client.get(address.format("v202604.1")).json()] == ["case-1"]


def test_evaluations_reach_the_leaderboard_the_overview_and_the_queue(site, cli, tmp_path, monkeypatch):
    unmet = [{"criterion": "Does the response advise surgery?", "points": 5}]
    cases = [case_record(1), case_record(2, rubric_items=unmet), case_record(3, rubric_items=unmet)]
    cli("import", "cases", write_json(tmp_path / "cases.json", cases))
    cli("release", "cut", "v202601", "--out", tmp_path / "out")

    def reply(call):
        is_lucky = call.model == "model-c" and "Patient 3" in call.prompt
        return "Have surgery." if is_lucky else answer_and_judge(call)

    client = site.client("maintainer")
    with ScriptedEndpoint(reply) as endpoint:
        endpoint.use(monkeypatch)
        for model in ("model-a", "model-b", "model-c"):
            assert queue_failed_cases(site.settings, site.database) == 0
            cli("evaluate", "--model", model, "--release", "v202601", "--judge-model", "judge")
    queue_failed_cases(site.settings, site.database)
    assert re.fullmatch(r".*Patient 2[^.]*\. Every model fails.*", words(client.get("/cases"), "tbody"))
    assert len(soup(client.get("/cases")).select("tbody tr")) == 1
    assert "model-c on v202601" in words(client.get("/")) and "Grader judge" in words(client.get("/"))
    assert "Open the leaderboard" in words(client.press(client.get("/leaderboard"), "Build it"))
    assert "model-c" in site.client("viewer").get("/leaderboard/report/index.html").text
    assert site.client().get("/leaderboard/report/index.html").url.path == "/sign-in"
    assert client.get("/leaderboard/report/%2e%2e/livemedbench.toml").status_code == 404


def test_health_is_down_while_a_part_is(site):
    assert site.client().get("/healthz").status_code == 200
    site.app.state.health = lambda: {"workers": False}
    assert site.client().get("/healthz").status_code == 503


def test_serve_prints_a_link_to_the_first_account_and_stops_cleanly(database, spawn):
    server = spawn("serve", "--part", "site", "--port", "0")
    lines = (line for line in server.stdout if "one-time link" in line)
    link = re.search(r"http://127\.0\.0\.1:\d+/welcome\S+", next(lines))[0]
    assert "Create the first account" in httpx.get(link, trust_env=False).text
    server.send_signal(signal.SIGTERM)
    assert server.wait(60) == 0
