"""Studies on the site. All ratings are invented."""

import io
import re
import zipfile

import openpyxl

from livemedbench.core.studies import Rating
from livemedbench.core.study_figures import measure_study
from livemedbench.core.study_table import AnswerTable
from livemedbench.stages.studies.rating import load_blind
from livemedbench.stages.studies.results import differences_in, load_rated, prepare_findings, read_findings
from livemedbench.storage import studies as store
from support.cases import invent_case, invent_cases, store_cases
from support.releases import every_row, files_in
from support.results import JUDGE, simulate_verdicts, store_run
from support.site import soup, words
from support.studies import MODEL, RELEASE, draw, evaluated, rate_all, sheet_of

MARKS = {"juror": {"accuracy": 4, "completeness": 3, "clarity": 5}}


def close(site, study_id=1):
    return site.client("maintainer").submit(f"/studies/close?id={study_id}", early="yes")


def test_a_maintainer_draws_a_seeded_stratified_sample(site, database):
    store_cases(database, invent_cases(30))
    store_cases(database, [invent_case(99)], status="flagged")
    client, raters = site.client("maintainer"), [site.account("curator", "Ana").id]
    form = client.get("/studies/new")
    for wrong, problem in [
        ({"size": 31}, "draw from is 30"),
        ({"size": 0}, "size"),
        ({"raters": []}, "at least one rater"),
        ({"raters": [site.account("viewer").id]}, "among the curators"),
        ({"pool": "gone"}, "Choose again"),
    ]:
        refused = client.press(form, "Draw", **{"size": 9, "seed": 77, "raters": raters} | wrong)
        assert problem in words(refused, ".bad") and soup(refused).select_one("[name=seed]")["value"] == "77"
    for seed in (5, 5, 6):
        page = client.press(form, "Draw", size=9, seed=seed, stratum="language", raters=raters)
    assert re.search("9 of the 30 cases accepted by .* Seed 6, stratified by language", words(page))
    first, same, other = ([item.case for item in database.call(load_blind, n)] for n in (1, 2, 3))
    assert first == same != other
    assert [case.language for case in first].count("zh") == 3
    for stratum in ("specialty", "theme", "source", "month"):
        assert client.press(form, "Draw", size=30, stratum=stratum, raters=raters).status_code == 200


def test_a_study_in_one_language_says_so_wherever_it_is_quoted(site, database, cli, tmp_path):
    store_cases(database, invent_cases(30))
    client, raters = site.client("maintainer"), [site.account("curator", "Ana").id]
    page = client.press(client.get("/studies/new"), "Draw", size=4, language="zh", raters=raters)
    assert "4 of the 10 Chinese cases" in words(page)
    items = database.call(load_blind, 1)
    assert {item.case.language for item in items} == {"zh"}
    ratings = {item.position: Rating({question.key: 1 for question in item.questions}) for item in items}
    database.call(store.save_ratings, 1, raters[0], ratings)
    close(site)
    cli("release", "cut", "v202612", "--out", tmp_path / "out")
    assert "4 random Chinese cases" in (tmp_path / "out/README.md").read_text("utf-8")


def test_responses_come_from_every_model_with_one_judge(site, database):
    cases = invent_cases(20)
    evaluated(database, cases, answer="First.")
    store_run(database, "Other-1", RELEASE, cases, simulate_verdicts(cases, 0), answer="Second.")
    store_run(database, "Other-2", RELEASE, cases, simulate_verdicts(cases, 0), answer="Third.", judge="else")
    offered = [
        one.text for one in soup(site.client("maintainer").get("/studies/new")).select("[name=pool] option")
    ]
    both = offered.index(f"{RELEASE}, with responses of 2 models, graded by {JUDGE}")
    assert {item.response for item in database.call(load_blind, draw(site, 20, pool=both))} == {
        "First.",
        "Second.",
    }


def test_a_rater_sees_no_other_rating_verdict_or_model(site, database):
    verdicts = evaluated(database, invent_cases(4))
    study, ana, bo = draw(site, 4), site.client("curator", "Ana"), site.account("curator", "Bo")
    sheet = f"/studies/sheet.xlsx?id=1&rater={site.account('curator', 'Ana').id}"

    def all_that_ana_sees():
        pages = [ana.get(f"/studies/rate?id=1&case={position}").text for position in range(1, 5)]
        with zipfile.ZipFile(io.BytesIO(ana.get(sheet).content)) as book:
            return pages + [
                book.read(name).decode() for name in book.namelist() if "docProps/core" not in name
            ]

    before = all_that_ana_sees()
    assert "The answer of [MODEL]." in before[0]
    assert not re.search(f"{MODEL}|{JUDGE}|invented-", "".join(before) + ana.get("/studies").text, re.I)
    rate_all(site, study, "Bo", verdicts)
    site.client("curator", "Bo").submit("/studies/rate?id=1&case=1", note="Only Bo knows.")
    with database.transaction() as connection:
        connection.exec_driver_sql("UPDATE verdicts SET met = ARRAY(SELECT NOT one FROM unnest(met) one)")
    assert all_that_ana_sees() == before
    for client in (ana, site.client("maintainer")):
        assert not re.search(r"AC1|\d%", words(client.get("/studies/study?id=1")))
        for path in ("adjudicate?id=1&case=1", "results.xlsx?id=1"):
            assert "until a maintainer closes" in words(client.get(f"/studies/{path}"))
    refused = ana.get(f"/studies/sheet.xlsx?id=1&rater={bo.id}")
    assert refused.status_code == 403 and "not open to you That is another rater's sheet" in words(refused)
    assert site.client("curator", "Cy").submit("/studies/rate?id=1&case=1", advice=2).status_code == 403


def test_the_leaderboard_keeps_verdicts_from_raters(site, database):
    evaluated(database, invent_cases(3))
    draw(site, 3)
    site.client("maintainer").submit("/leaderboard/build")

    def statuses(name):
        files = ("index.html", "cases.html", "case_scores.csv", "data/model-0.js")
        return [site.client("curator", name).get(f"/leaderboard/report/{file}").status_code for file in files]

    assert statuses("Ana") == [200, 403, 403, 403] and statuses("Cy") == [200] * 4
    close(site)
    assert statuses("Ana") == [200] * 4


def test_a_maintainer_who_rates_is_as_blind_as_any(site, database):
    store_cases(database, invent_cases(2))
    client = site.client("maintainer", "Ana")
    draw(site, 2)
    assert client.get(f"/studies/sheet.xlsx?id=1&rater={site.account('curator', 'Bo').id}").status_code == 403


def test_a_closed_study_does_not_unblind_an_open_one(site, database):
    verdicts = evaluated(database, invent_cases(3))
    rate_all(site, draw(site, 3), "Ana", verdicts)
    close(site)
    draw(site, 3, raters=["Cy"])
    cy = site.client("curator", "Cy")
    assert "You are rating 3 of these cases" in words(cy.get("/studies/study?id=1"))
    assert cy.get("/studies/adjudicate?id=1&case=1").status_code == 404
    assert sheet_of(cy.get("/studies/results.xlsx?id=1")).max_row == 1
    assert site.client("curator", "Bo").get("/studies/adjudicate?id=1&case=1").status_code == 200


def test_ratings_add_up_until_the_study_closes(site, database):
    store_cases(database, invent_cases(2))
    draw(site, 2)
    ana, maintainer = site.client("curator", "Ana"), site.client("maintainer")
    page = ana.press(ana.get("/studies/rate?id=1"), "Save", narrative=0, note="<b>Thin</b>")
    assert "questions still open" in words(page) and "case 2" in words(page, "h1")
    assert ana.submit("/studies/rate?id=1&case=1", advice=1, valid1=2).status_code == 400
    ana.press(ana.get("/studies/rate?id=1&case=1"), "Save", advice=2)
    saved = {1: ({"narrative": 0, "advice": 2}, "<b>Thin</b>")}
    assert database.call(store.load_ratings, 1, site.account("curator", "Ana").id) == saved
    assert "Not every rater has finished" in words(maintainer.submit("/studies/close?id=1"))
    assert "1 rater rated 1 case" in words(close(site))
    assert ana.submit("/studies/rate?id=1&case=1", narrative=2).status_code == 409
    assert database.call(store.load_ratings, 1, site.account("curator", "Ana").id) == saved
    assert "<b>Thin</b>" in words(ana.get("/studies/adjudicate?id=1&case=1"))
    assert ana.submit("/studies/adjudicate?id=1&case=1", narrative=2).status_code == 400


def test_a_withdrawal_takes_the_case_and_its_notes_out(site, database, cli):
    cases = [invent_case(0, narrative="Quokkaflux."), *invent_cases(3)[1:]]
    verdicts = evaluated(database, cases)
    rate_all(site, draw(site, 3), "Bo", verdicts)
    (position,) = (item.position for item in database.call(load_blind, 1) if item.case == cases[0])
    ana, address = site.client("curator", "Ana"), f"/studies/rate?id=1&case={position}"
    ana.submit(address, narrative=1, note="It says quokkaflux.")
    ana.get(f"/studies/sheet.xlsx?id=1&rater={site.account('curator', 'Ana').id}")
    assert "In the rating sheet of study 1, for Ana" in cli("withdraw", "invented-0").out
    assert "withdrawn" in words(ana.submit(address, note="Quokkaflux again."))
    assert "quokkaflux" not in str(every_row(database)).lower()
    assert "1 rater rated 2 cases. Withdrawn since, and left out: 1." in words(close(site))


def test_cards_quote_the_cut_and_the_leaderboard_the_present(site, database, cli, tmp_path):
    def card(name, folder):
        cli("release", "cut", name, "--out", tmp_path / folder)
        return (tmp_path / folder / "README.md").read_text()

    def leaderboard(*options):
        cli("report", "--out", tmp_path / "report", *options)
        return (tmp_path / "report/index.html").read_text()

    cases = invent_cases(12)
    verdicts = evaluated(database, cases, ratings=MARKS)
    study = draw(site, 10)
    for name in ("Ana", "Bo"):
        rate_all(site, study, name, verdicts)
    assert "No human has checked" in card("v202607", "before") and "No human has checked" in leaderboard()

    results = close(site)
    f1, ac1 = (soup(results).select_one(f"{part} b:not(th b)").text for part in ("#f1", "#ac1"))
    for quoted in (card("v202608", "after"), leaderboard()):
        assert "2 raters rated 10 random cases (10 in this release)" in quoted and "No human" not in quoted
        assert f"macro-F1 {f1} (" in quoted and f"AC1): narratives {ac1} (" in quoted
    card("v202607", "again")
    assert files_in(tmp_path / "again") == files_in(tmp_path / "before")

    store_run(database, "Other-1", RELEASE, cases, simulate_verdicts(cases, 0), judge="unstudied")
    other = leaderboard("--judge-model", "unstudied")
    assert "macro-F1" not in other and "No human has checked the grader" in other and "AC1" in other
    cli("withdraw", "invented-0")
    assert f"macro-F1 {f1} (" in card("v202608.1", "corrected")
    store_cases(database, invent_cases(12, seed=1))
    assert "No human has checked" in card("v202609", "rewritten")


def test_rulings_lead_from_one_open_disagreement_to_the_next(site, database, cli):
    store_cases(database, invent_cases(6))
    draw(site, 6)
    for name, mark in (("Ana", 0), ("Bo", 2)):
        client = site.client("curator", name)
        for case in range(1, 7):
            marks = {"narrative": 1 if case == 2 else mark, "advice": mark if case == 3 else 1}
            client.submit(f"/studies/rate?id=1&case={case}", **marks, note=f"On case {case}.")
    listed = words(close(site), "#disagreements")
    assert listed.count("to rule on") == 5 and "Narrative · Advice" in listed
    cli("withdraw", database.call(load_blind, 1, 4)[0].case.key)
    assert "On case 4" not in words(client.get("/studies/study?id=1"))

    def following(case):
        return client.submit(f"/studies/adjudicate?id=1&case={case}", narrative=2).url.params.get("case")

    assert [following(case) for case in (5, 3, 1, 6)] == ["6", "6", "3", None]
    assert words(client.get("/studies/study?id=1"), "#disagreements").count("to rule on") == 1


def test_kept_findings_follow_each_ruling(site, database):
    verdicts = evaluated(database, invent_cases(101))
    draw(site, 101)
    database.call(prepare_findings)
    for name in ("Ana", "Bo"):
        rate_all(site, 1, name, verdicts)
    close(site)
    study, judge = database.call(store.find_study, 1), site.account("curator", "Cy").id
    disputes = {item.position: differences_in(item).disputed for item in database.call(load_rated, study)}
    for positions, answer, is_settled in (
        (range(1, 50), 1, False),
        (range(50, 102), 1, True),
        (disputes, 0, True),
    ):
        with database.transaction() as connection:
            for at in positions:
                store.save_rulings(connection, 1, at, judge, {one.key: answer for one in disputes[at]})
        figures = database.call(read_findings, study).figures
        assert figures == measure_study(AnswerTable(database.call(load_rated, study)))
        assert bool(figures.grader.adjudicated_f1) == is_settled


def test_a_long_list_begins_with_the_cases_to_rule_on(site, database):
    store_cases(database, invent_cases(23))
    draw(site, 23)
    for name, mark in (("Ana", 0), ("Bo", 2)):
        ratings = dict.fromkeys(range(1, 24), Rating({"advice": mark}))
        database.call(store.save_ratings, 1, site.account("curator", name).id, ratings)
    close(site)
    client = site.client("curator", "Cy")
    client.submit("/studies/adjudicate?id=1&case=1", advice=2)

    def listed(page):
        return [int(one.text.removeprefix("Case ")) for one in soup(page).select("#disagreements th a")]

    page = client.get("/studies/study?id=1")
    assert listed(page) == [*range(2, 22)]
    whole = soup(page).find("a", string="Show all 23 cases")["href"]
    assert listed(client.get(whole)) == [*range(2, 24), 1]


def test_a_jury_that_comes_later_is_compared(site, database):
    verdicts = evaluated(database, invent_cases(8))
    rate_all(site, draw(site, 8), "Ana", verdicts)
    assert "No jury has rated" in words(close(site), "#pearson")
    with database.transaction() as connection:
        marks = "jsonb_build_object('juror', jsonb_build_object('accuracy', 1 + mod(version_id, 4)))"
        connection.exec_driver_sql(f"UPDATE run_cases SET ratings = {marks} WHERE version_id > 2")
    shown = words(site.client("viewer").get("/studies/study?id=1"), "#pearson")
    assert re.search(r"jury ?6 cases ?-?\d\.\d\d .* on the jury's cases ?6 cases", shown)


def test_two_raters_and_an_adjudicator_in_a_browser(site, database, browse, tmp_path):
    rubric = [{"criterion": "Rest?", "points": 5}, {"criterion": "<i>Surgery?</i>", "points": -5}]
    evaluated(database, invent_cases(2, rubric=rubric))
    ana, bo, maintainer = browse("curator", "Ana"), browse("curator", "Bo"), browse("maintainer", "Cy")
    maintainer.goto("/studies")
    maintainer.get_by_role("link", name="New study").click()
    maintainer.get_by_label("Cases", exact=True).fill("2")
    for name in ("Ana", "Bo"):
        maintainer.get_by_role("checkbox", name=name).check()
    maintainer.get_by_role("button", name="Draw").click()
    maintainer.wait_for_url("**/study?id=1")

    ana.goto("/studies")
    ana.get_by_role("link", name="Rate 2 cases").click()
    ana.wait_for_url("**/rate?id=1")
    assert "<i>Surgery?</i>" in ana.inner_text("main")
    for following in ("**/rate?id=1&case=2", "**/study?id=1"):
        ana.keyboard.type("221110")
        ana.keyboard.press("Control+Enter")
        ana.wait_for_url(following)

    bo.goto("/studies/study?id=1")
    with bo.expect_download() as download:
        bo.get_by_role("link", name="Download sheet").click()
    download.value.save_as(file := tmp_path / "sheet.xlsx")
    book = openpyxl.load_workbook(file)
    asked = [row[4] for row in book.active.iter_rows(min_row=3) if row[6].value]
    for cell, answer in zip(asked, "2 0 yes yes yes no 2 2 yes yes yes no".split(), strict=True):
        cell.value = answer
    book.save(file)
    bo.get_by_label("The sheet").set_input_files(file)
    bo.get_by_role("button", name="Send").click()
    assert "12 new" in bo.get_by_role("status").inner_text()

    maintainer.reload()
    maintainer.get_by_role("button", name="Close the study").click()
    assert maintainer.locator("#approval td b").nth(1).inner_text() == "75.0%"
    # Agreement is 1/2 and chance agreement 2 * 3/4 * 1/4.
    assert maintainer.locator("#ac1 td b").all_inner_texts() == ["1.00", "0.20", "1.00", "1.00"]
    maintainer.locator("#disagreements").get_by_role("link").click()
    maintainer.get_by_role("radio", name="Unacceptable").check()
    maintainer.get_by_role("button", name="Save the rulings").click()
    assert maintainer.locator("#adjudicated td b").nth(1).inner_text() == "50.0%"
    assert "Ruled" in maintainer.inner_text("#disagreements")


def test_questions_keep_their_order_for_a_ruling(site, database):
    store_cases(database, invent_cases(1))
    draw(site, 1)
    for name, second in (("Ana", 0), ("Bo", 1)):
        site.client("curator", name).submit("/studies/rate?id=1&case=1", valid1=0, valid2=second)
    close(site)
    page = site.client("curator", "Ana").get("/studies/adjudicate?id=1&case=1")
    assert re.findall(r"Criterion (\d)", words(page, ".wording")) == ["1", "2"]
