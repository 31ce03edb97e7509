"""Every route with every role and none, and hostile text on every page."""

import re

import pytest

from livemedbench.core.accounts import ROLES
from livemedbench.core.curation import Finding
from livemedbench.web.app import ROUTERS
from livemedbench.web.visits import Admit
from support.cases import invent_case, store_cases
from support.site import soup, store_curated, words

OPEN = {"/sign-in", "/welcome", "/healthz", "/metrics"}
# Said here as well as in the code, so that loosening a route fails a test.
NEEDS_MORE = {
    "curator": r"(POST /(case|cases|thread)/.*|POST /undo|GET /case/edit|GET /cases/next)",
    "maintainer": r"(POST /(releases|leaderboard|models)/.*|GET /releases/download)",
}
ROUTES = [(method, route) for router in ROUTERS for route in router.routes for method in route.methods]


def role_of(route):
    return next((one.call.role for one in route.dependant.dependencies if isinstance(one.call, Admit)), None)


def test_each_route_asks_for_the_right_role():
    for method, route in ROUTES:
        name = f"{method} {route.path}"
        assert (role_of(route) is None) == (route.path in OPEN), name
        for role, names in NEEDS_MORE.items():
            assert role_of(route) == role or not re.fullmatch(names, name), name


@pytest.mark.parametrize("role", [None, *ROLES])
def test_every_route_with_every_role(site, database, role):
    store_curated(database, [0])
    for method, route in ROUTES:
        client, needed, name = site.client(role), role_of(route), f"{method} {route.path}"
        client.follow_redirects = False
        path, given = re.sub(r"{.*?}", "1", route.path), {"id": "case-0", "name": "v202604"}
        if method == "POST":
            forged = client.post(path, data=given | {"csrf": site.client(role).csrf})
            foreign = client.post(path, data={"csrf": client.csrf}, headers={"Sec-Fetch-Site": "cross-site"})
            assert {forged.status_code, foreign.status_code} == {303 if needed and not role else 403}, name
        answer = client.get(path, params=given) if method == "GET" else client.submit(path, **given)
        if needed and not role:
            assert answer.status_code == 303 and answer.headers["location"].startswith("/sign-in?"), name
        elif needed and ROLES.index(role) < ROLES.index(needed):
            assert answer.status_code == 403, name
        else:
            assert answer.status_code in (200, 303, 400, 404, 409), name
        assert role or "ramipril" not in answer.text.lower(), name
        assert "default-src 'none'" in answer.headers["content-security-policy"], name
        assert answer.headers["cache-control"] == "no-store", name


def test_nothing_is_served_beside_the_routes(site):
    for path in ("/docs", "/openapi.json", "/static/", "/static/%2e%2e/app.py"):
        assert site.client().get(path).status_code == 404


@pytest.mark.parametrize(
    ("address", "status", "cause", "way_back"),
    [
        ("/nowhere", 404, "There is no such page.", "/"),
        ("/studies/close?id=1", 405, "press it on its page", "/studies"),
        ("/cases?search=%00", 400, "NUL", "/cases"),
        ("/studies/new", 403, "the role of maintainer", "/studies"),
        ("/case?id=none", 404, "no such case", "/cases"),
    ],
)
def test_an_error_is_a_page_of_the_site_with_its_cause(site, address, status, cause, way_back):
    page = site.client("curator", "Ana").get(address)
    assert page.status_code == status and cause in words(page)
    assert "Ana" in words(page, "header") and soup(page).select_one("main a")["href"] == way_back


def test_markup_and_formulas_stay_text(site, database):
    hostile = '</textarea>"><script id=planted>alert(1)</script><b id=planted>{{7*7}} =SUM(A1)'
    facts, finding = [(f"{hostile}.", hostile)], Finding(reason=hostile, detail=hostile)
    store_curated(database, [0], more_facts=facts, findings=[finding])
    store_curated(database, [1], more_facts=facts, findings=[finding.model_copy(update={"rejects": True})])
    labels = dict.fromkeys(("case_id", "narrative", "core_request", "source", "specialty"), hostile)
    store_cases(database, [invent_case(**labels, themes=[hostile])], status="flagged", flags=[hostile])
    client = site.client("maintainer", '"><b id=planted>')
    form = client.get("/case/edit", params={"id": hostile})
    pages = [
        form,
        client.press(form, "Save only", advice=hostile, note=hostile),
        client.press(form, "Save only", question=f"{hostile}?", points=hostile),
        *map(
            client.get, ["/", "/cases", "/threads", "/thread?id=2", "/case?id=case-0", "/case/edit?id=case-0"]
        ),
        client.get("/case/changes", params={"id": hostile, "version": 2}),
        client.get("/cases", params={"search": f"{hostile} x", "source": hostile}),
        client.get("/releases/preview", params={"name": hostile}),
    ]
    for page in pages:
        assert not soup(page).select("#planted"), page.url
        assert "{{7*7}} =sum(a1)" in words(page).lower(), page.url
