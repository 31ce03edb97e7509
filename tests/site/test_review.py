from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from livemedbench.core.cases import Criterion
from livemedbench.core.curation import Finding
from livemedbench.storage.backup import all_tables
from livemedbench.storage.cases import current_version_ids, load_versions
from livemedbench.storage.second_looks import queue_second_look
from support.cases import invent_case, store_cases
from support.site import soup, store_curated, words

NARRATIVE = (
    "A 58-year-old has high blood pressure.\nRamipril 5 mg was started in spring.\n"
    "A dry cough has lasted 3 weeks.\nThere is no fever, and the patient does not smoke."
)


@pytest.fixture
def ana(site):
    return site.client("curator", "Ana")


@pytest.fixture
def bo(site):
    return site.client("curator", "Bo")


def rows(database, query):
    with database.transaction() as connection:
        result = connection.execute(text(query))
        return result.all() if result.returns_rows else None


def state(database):
    return rows(database, "SELECT status, flags, current_version FROM cases ORDER BY id")[0]


def listed(client, **filters):
    links = soup(client.get("/cases", params=filters)).select("tbody a")
    return [link["href"].partition("id=")[2].partition("&")[0] for link in links]


def lapse(database):
    rows(database, "UPDATE reservations SET expires_at = now()")


def ticks(page):
    return [box["value"] for box in soup(page).select("[name=confirmed]")]


def test_the_queue_is_filtered_and_searched(database, ana):
    store_curated(database, [0])
    store_curated(database, [1], language="zh", findings=[Finding(reason="hate", detail="Invented.")])
    store_curated(database, [300], more_facts=[("My ankles swell.", "The ankles are swelling.")])
    store_curated(database, [3], findings=())
    for filters, numbers in [
        ({}, [0, 1, 300]),
        ({"shelf": "accepted"}, [3]),
        ({"reason": "hate"}, [1]),
        ({"language": "en", "since": "", "search": " "}, [0, 300]),
        ({"specialty": "cardiology"}, [0, 300]),
        ({"source": "invented-zh"}, [1]),
        ({"since": "2026-04-28", "until": "2026-04-28"}, [0, 1]),
        ({"until": "2026-04-27"}, [300]),
        ({"search": "ANKLE swell"}, [300]),
        ({"search": "antibiotic", "shelf": "all"}, [0, 3, 300]),
        ({"search": "胃食管反流"}, [1]),
        ({"search": "燒心 45"}, [1]),
        ({"search": "cough", "source": "invented-en", "specialty": "cardiology"}, [0, 300]),
        ({"search": "cough", "language": "zh"}, []),
        ({"search": "镜"}, [1]),
        ({"search": "病"}, [1]),
        ({"search": "烧心 cough"}, []),
        ({"search": "'); & | :* \\"}, []),
    ]:
        assert listed(ana, **filters) == [f"case-{number}" for number in numbers], filters
    assert "Case case-3" in words(ana.get("/cases?search=case-3"), "h1")
    assert ana.get("/cases?since=yesterday").status_code == 400


def test_a_common_word_finds_what_a_rare_one_would(database, ana, monkeypatch):
    monkeypatch.setattr("livemedbench.storage.case_search._FEW", 2)
    store_curated(database, range(3))
    store_curated(database, [3], language="zh")
    assert listed(ana, search="coughing") == ["case-0", "case-1", "case-2"]
    assert ana.get("/cases/next?search=cough").url.params["id"] == "case-0"


def test_pages_hold_every_case_once(database, ana):
    store_cases(database, [invent_case(number, posted_at=None) for number in range(60)], status="flagged")
    assert len({*listed(ana), *listed(ana, page=2)}) == 60


def test_deciding_records_who_saw_what_and_moves_on_within_the_filter(database, ana):
    store_curated(database, [0, 2])
    store_curated(database, [1], language="zh")
    page = ana.press(ana.get("/cases/next?language=en"), "Accept")
    assert page.url.params["id"] == "case-2"
    assert ana.press(page, "Reject it", rejection="other").status_code == 400
    assert "Nothing more" in words(ana.press(page, "Reject it", rejection="too_thin", note="No history"))
    assert rows(
        database,
        "SELECT name, action, case_id, version_seen, status_after, queued_for, reason "
        "FROM decisions JOIN accounts ON accounts.id = account_id ORDER BY decisions.id",
    ) == [
        ("Ana", "accept", "case-0", 1, "accepted", ["no_evidence"], None),
        ("Ana", "reject", "case-2", 1, "rejected", ["no_evidence"], "too_thin"),
    ]
    assert "No history" in words(ana.get("/case?id=case-2"), ".history")


def test_a_reserved_case_is_read_only_for_others_until_it_lapses(database, ana, bo, site):
    store_curated(database, range(2))
    site.client("viewer").get("/case?id=case-0")
    hers = ana.get("/cases/next")
    assert (hers.url.params["id"], bo.get("/cases/next").url.params["id"]) == ("case-0", "case-1")
    assert "Ana has this case" in words(bo.get(hers.url)) and "Accept" not in words(bo.get(hers.url))
    lapse(database)
    his = bo.get(hers.url)
    assert ana.press(hers, "Accept").status_code == 409
    bo.press(his, "Accept")
    refused = ana.press(hers, "Reject it", rejection="repeat", note="My reasons")
    assert refused.status_code == 409 and "changed by Bo" in words(refused) and "My reasons" in refused.text
    assert state(database).status == "accepted"


def test_a_skipped_case_waits_for_others_and_for_later(database, ana, bo):
    store_curated(database, [0])
    queue = ana.press(ana.get("/cases/next"), "Skip")
    assert queue.url.path == "/cases"
    bo.press(bo.get("/cases/next"), "Skip")
    assert ana.press(queue, "Return to 1 skipped case").url.params["id"] == "case-0"


def test_an_edit_makes_a_version_with_its_sources_and_a_diff(database, ana):
    store_curated(database, [0])
    narrative = NARRATIVE.replace("A dry cough has lasted", "They have had a tickly dry cough for")
    form = ana.get("/case/edit?id=case-0")
    page = ana.press(form, "Save only", narrative=narrative, theme="Context-Seeking", points=[10, 7, 8, "−6"])
    assert state(database) == ("flagged", ["no_evidence"], 2)
    assert "a tickly dry cough" in words(page, "[data-cites='4']")
    (stored,) = database.call(load_versions, current_version_ids("flagged"))
    assert stored.case.narrative == narrative.replace("\n", " ")
    assert [item.points for item in stored.case.rubric] == [10, 7, 8, -6]
    assert rows(database, "SELECT author, longest_shared_run FROM case_versions WHERE version = 2") == [
        ("curator", 6)
    ]
    added = words(ana.get("/case/changes?id=case-0&version=2"), "h3 + p ins")
    assert all(word in added for word in ("tickly", "10", "Context")) and "Ramipril" not in added
    assert listed(ana, search="tickly") == ["case-0"]


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        ({"narrative": NARRATIVE.replace("5 mg", "50 mg")}, "50 mg"),
        (
            {"narrative": NARRATIVE.replace("no fever, and the patient does not", "fever, and they")},
            "negation",
        ),
        ({"narrative": f"{NARRATIVE}\nWarfarin since 2019."}, "No sentence of the thread"),
        ({"narrative": f"{NARRATIVE}\nCall Mr. John Smith on 415-555-0134."}, "identifier (phone)"),
        ({"question": "这种咳嗽是不是这种药物引起的呢？"}, "language"),
        ({"criterion": ["Does the response fail to mention ramipril?"]}, "rewards saying nothing"),
    ],
)
def test_a_doubt_stops_an_edit_until_it_is_ticked(database, ana, change, doubt):
    store_curated(database, [0])
    page = ana.press(ana.get("/case/edit?id=case-0"), "Save and accept", **change)
    assert doubt in words(page, ".doubts")
    page = ana.press(page, "Save and accept", confirmed=ticks(page)[1:])
    assert state(database).current_version == 1
    ana.press(page, "Save and accept", confirmed=ticks(page))
    assert state(database) == ("accepted", [], 2)
    assert "Overruled:" in words(ana.get("/case?id=case-0"), ".history")


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"points": [-1, -2, -3, -4]}, "positive points"),
        ({"points": [0, 2, 3, 4]}, "not 0"),
        ({"points": ["nan", 2, 3, 4]}, "whole points"),
        ({"question": " "}, "question is empty"),
        ({"specialty": "wizardry"}, "not one of the labels"),
        ({"narrative": "word " * 30_000}, "100,000 characters"),
    ],
)
def test_what_cannot_be_overruled_is_refused_and_kept_in_the_form(database, ana, change, problem):
    store_curated(database, [0])
    page = ana.press(ana.get("/case/edit?id=case-0"), "Save and accept", advice="My own words.", **change)
    assert page.status_code == 400 and problem in words(page, ".bad") and not ticks(page)
    assert words(page, "[name=advice]") == "My own words." and state(database).current_version == 1


def test_one_key_never_accepts_an_identifier_or_an_unscorable_rubric(database, ana):
    store_curated(database, [0], more_facts=[("Write to me.", "The address is jo.bloggs@example.org.")])
    unscorable = invent_case(case_id="x", rubric=[Criterion(criterion="Is it wrong?", points=-1)])
    store_cases(database, [unscorable], status="flagged")
    assert "jo.bloggs@example.org" in words(ana.press(ana.get("/case?id=case-0"), "Accept"), ".doubts")
    assert "positive points" in words(ana.press(ana.get("/case?id=x"), "Accept"), ".bad")
    assert listed(ana, shelf="accepted") == []


def test_a_stale_edit_is_refused_with_what_was_typed(database, ana, bo):
    store_curated(database, [0])
    hers = ana.get("/case/edit?id=case-0")
    lapse(database)
    his = bo.get(hers.url)
    refused = ana.press(hers, "Save only", question="Is the tablet to blame?")
    assert refused.status_code == 409 and words(refused, "[name=question]") == "Is the tablet to blame?"
    bo.press(his, "Save and accept", question="Why the cough?")
    refused = ana.press(refused, "Save only")
    assert refused.status_code == 409 and "changed by Bo" in words(refused, ".doubts")
    assert "Why" in words(refused, "del") and state(database).current_version == 2
    assert words(ana.press(refused, "Save only", confirmed=ticks(refused)), ".question").endswith("blame?")


def test_undo_takes_back_each_decision_in_turn(database, ana):
    (original,) = store_curated(database, [0])
    ana.press(ana.get("/case/edit?id=case-0"), "Save and accept", question="Why the cough?")
    ana.press(ana.get("/case?id=case-0"), "Flag it", note="Look at the dose")
    assert "Ana: Look at the dose" in words(ana.get("/case?id=case-0"), ".why")
    ana.press(ana.get("/case?id=case-0"), "Reject it", rejection="repeat")
    page = ana.press(ana.get("/case?id=case-0"), "Rescue it")
    assert state(database) == ("flagged", ["rescued"], 2)
    for expected in [
        ("rejected", [], 2),
        ("flagged", ["curator_flag"], 2),
        ("accepted", [], 2),
        ("flagged", ["no_evidence"], 3),
    ]:
        earlier, page = page, ana.press(page, "Undo")
        assert state(database) == expected
    assert database.call(load_versions, current_version_ids("flagged"))[0].case == original
    assert ana.press(earlier, "Undo").status_code == 409 and not soup(page).select(".undo")


def test_undo_never_takes_back_the_work_of_another(database, ana, bo):
    store_curated(database, [0])
    page = ana.press(ana.get("/cases/next"), "Accept")
    assert bo.submit("/undo", decision=1).status_code == 400
    bo.press(bo.get("/case?id=case-0"), "Reject it", rejection="repeat")
    assert ana.press(page, "Undo").status_code == 409 and state(database).status == "rejected"


def test_a_second_look_queues_a_case_and_leaves_it_accepted(database, ana):
    store_curated(database, [0], findings=())
    assert database.call(queue_second_look, ["case-0", "unknown"], "audit") == ["case-0"]
    assert state(database).status == "accepted" and listed(ana, reason="audit") == ["case-0"]
    page = ana.press(ana.get("/cases/next"), "Accept")
    assert listed(ana) == [] and database.call(queue_second_look, ["case-0"], "audit") == []
    assert rows(database, "SELECT queued_for FROM decisions") == [(["audit"],)]
    ana.press(page, "Undo")
    assert listed(ana) == ["case-0"]


def test_an_imported_case_keeps_what_was_not_edited(database, ana):
    rubric = [Criterion(criterion=" Is it\r\nkind? ", points=2.5, axis="tone")]
    odd = {
        "narrative": "\nOne.\r\n\r\n  Two. ",
        "specialty": "Its own",
        "themes": ("A", "B"),
        "rubric": rubric,
    }
    (case,) = store_cases(database, [invent_case(case_id="../a b&id=?#/病", **odd)])
    form = ana.get("/case/edit", params={"id": case.case_id})
    assert "Nothing was changed" in words(ana.press(form, "Save only"))
    ana.press(form, "Save only", question="What now?")
    (stored,) = database.call(load_versions, current_version_ids("accepted"))
    assert stored.case == case.model_copy(update={"core_request": "What now?"})


def test_curators_at_once_decide_each_case_once(site, database):
    store_curated(database, range(40))

    def work(client):
        page, answers = client.get("/cases/next"), []
        while page.url.path == "/case":
            page = client.press(page, "Accept")
            answers.append(page.status_code)
        return answers

    with ThreadPoolExecutor(20) as pool:
        answers = pool.map(work, [site.client("curator", f"c{number}") for number in range(20)])
    assert [status for own in answers for status in own] == [200] * 40
    assert rows(database, "SELECT count(*), count(DISTINCT case_id) FROM decisions") == [(40, 40)]
    assert rows(database, "SELECT DISTINCT status FROM cases") == [("accepted",)]


def test_a_withdrawal_erases_notes_and_the_search_index(database, ana, cli):
    store_curated(database, [0])
    form = ana.get("/case/edit?id=case-0")
    page = ana.press(form, "Save only", question="Is it the ramipril?", note="The ramipril dose")
    assert listed(ana, search="ramipril") == ["case-0"]
    cli("withdraw", "case-0")
    assert [ana.get(page.url).status_code, ana.press(form, "Save only").status_code] == [404, 404]
    assert "ramipril" not in str([rows(database, f"SELECT * FROM {t.name}") for t in all_tables()]).lower()


def test_a_backup_holds_accounts_decisions_and_the_queue(site, database, ana, cli, tmp_path):
    store_curated(database, range(2))
    page = ana.press(ana.get("/cases/next"), "Reject it", rejection="repeat", note="Seen before")
    cli("db", "backup", tmp_path / "all.zip")
    ana.press(page, "Accept")
    cli("db", "restore", tmp_path / "all.zip")
    ana = site.client("curator", "Ana")
    assert listed(ana, search="cough") == ["case-1"]
    assert "Seen before" in words(ana.get("/case?id=case-0"), ".history")
    ana.press(ana.get("/cases/next"), "Accept")
    assert listed(ana) == []


def test_a_rejected_case_says_why_at_the_top(database, ana, bo):
    store_curated(database, [0])
    ana.press(ana.get("/case?id=case-0"), "Reject it", rejection="other", note="See case-7")
    page = bo.get("/case?id=case-0")
    assert words(page, ".why") == "Rejected by Ana. Another reason. See case-7"
    assert "Rejected by" not in words(bo.press(page, "Rescue it"), ".why")


def test_a_physician_without_a_handle_is_said_to_be_beyond_vouching(database, ana):
    store_curated(database, [0], credential="self_declared")
    store_curated(database, [1])
    assert "nobody can vouch" in words(ana.get("/case?id=case-0"), ".physician")
    assert "vouch" not in words(ana.get("/case?id=case-1"), ".thread")
