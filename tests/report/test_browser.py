"""The site in Chromium: from disk, and served under a strict content security policy."""

import json
import shutil
import threading
from datetime import date
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from livemedbench.core.cases import Criterion
from livemedbench.publish.report.site import PAGES
from support.results import dated_cases, models_toml, simulate_verdicts, write_verdicts

MARKUP = '<img src=x onerror=alert(1)> & "模型" #1'
RESPONSE = "建议多休息。</script><b>不要</b>加量。"


class StrictHandler(SimpleHTTPRequestHandler):
    def end_headers(self):
        policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'"
        self.send_header("Content-Security-Policy", policy)
        super().end_headers()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A script error, a blocked or missing file, or a request to another host fails the test."""
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on(
        "request",
        lambda r: r.url.startswith(("file:", "data:", "http://127.0.0.1")) or problems.append(r.url),
    )
    yield page
    page.close()
    assert not problems


@pytest.fixture
def options(configure, folder, on_files, tmp_path):
    cases = dated_cases(240, date(2025, 1, 1), 180)
    cases[1] = cases[1].model_copy(update={"specialty": MARKUP})
    cutoffs = {
        MARKUP: "2025-01",
        "birch": "2025-02",
        "cedar-with-a-very-long-name-70b-instruct-2507": "2025-05",
    }
    configure(
        models_toml({name: {"cutoff": cutoff, "open_weights": True} for name, cutoff in cutoffs.items()})
    )
    for seed, name in enumerate(cutoffs):
        write_verdicts(folder, name, cases, simulate_verdicts(cases, -seed / 4, seed))
    (tmp_path / f"{MARKUP}.json").write_text(json.dumps({case.key: RESPONSE for case in cases}))
    return *on_files(cases), "--response-dir", tmp_path, "--with-text"


def test_every_page_fits_a_phone_and_a_strict_policy_and_shows_names_as_text(report, options, out, page):
    report(*options)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(StrictHandler, directory=out)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.set_viewport_size({"width": 360, "height": 700})
        for name in PAGES:
            page.goto(f"http://127.0.0.1:{server.server_port}/{name}.html")
            expect(page.locator("main")).to_contain_text("v202606" if name == "method" else MARKUP)
            assert page.locator("main img").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") == 360, name
        server.shutdown()


def test_the_date_control_gives_the_table_of_a_report_on_that_window(report, options, out, page):
    def table():
        return page.locator("#whole tbody").inner_text()

    report(*options, "--since", "2025-03", "--until", "2025-04")
    page.goto((out / "index.html").as_uri())
    in_window = table()
    report(*options)
    page.reload()
    whole = table()
    page.select_option("[name=first]", label="2025-03")
    page.select_option("[name=last]", label="2025-04")
    assert table() == in_window != whole
    expect(page.locator("#window-size")).to_contain_text("81 cases, 2025-03-01 to 2025-04-30")
    page.get_by_role("button", name="All dates").click()
    assert table() == whole


def test_a_cell_leads_to_its_cases_responses_and_verdicts(report, options, out, page):
    [chinese] = [one for one in report(*options)["slices"]["language"] if one["label"] == "Chinese"]
    page.goto((out / "slices.html").as_uri())
    page.get_by_role("region", name="Scores by language").get_by_role("link").first.click()
    expect(page.locator("#found")).to_have_text("80 of 240 cases.")
    page.get_by_role("button", name="Show more").click()
    shown = [float(score) for score in page.locator(".case .value").all_inner_texts()]
    assert sum(shown) / 8000 == pytest.approx(chinese["scores"][0]["value"], abs=0.001)
    expect(page.locator(".case summary").first).to_contain_text("Case invented-")
    page.locator(".case summary").first.click()
    for text in (RESPONSE, "接下来应该怎么办？", "回答是否涉及第1点"):
        expect(page.locator(".case").first).to_contain_text(text)


def test_a_half_rounds_up_on_the_page_and_in_the_date_control(report, folder, on_files, out, page):
    rubric = (Criterion(criterion="Rest?", points=1), Criterion(criterion="Water?", points=4))
    cases = [one.model_copy(update={"rubric": rubric}) for one in dated_cases(32, date(2025, 1, 1), 59)]
    # 1/5 on one case in 16 is 1.25 points.
    write_verdicts(folder, "alder", cases, [[n in (0, 31), False] for n in range(32)])
    report(*on_files(cases))
    page.goto((out / "index.html").as_uri())
    expect(page.locator("#whole .value")).to_have_text("1.3")
    page.locator("[name=first]").dispatch_event("change")
    expect(page.locator("#whole .value")).to_have_text("1.3")
