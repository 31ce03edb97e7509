"""Reading endpoints' lists and the catalogues."""

import asyncio
import csv
import json
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livemedbench.core.settings import load_settings
from livemedbench.llm.calls import CapError
from livemedbench.llm.client import ModelClient
from livemedbench.stages.watch.catalogs import read_models_dev, read_openrouter
from livemedbench.stages.watch.look import look_for_models
from livemedbench.stages.watch.retirement import retiring_models
from livemedbench.storage.ledger import PostgresLedger
from support.endpoint import Completion, ScriptedEndpoint
from support.model_calls import request


def models_dev(provider="openai", **models):
    return {provider: {"name": provider.title(), "models": models}}


def test_only_an_unseen_id_is_new(world):
    first = world.look("good-old")
    assert (first["first_looks"], first["new"]) == (["default"], [])
    world.endpoint.models = [{"id": "good-old", "created": 2_000_000_000}, {"id": "other", "created": 1}]
    assert world.look()["new"] == ["other"]
    assert world.look("good-new")["tracked"] == ["good-new"]
    assert world.models()["other"]["released"] is None
    listed, world.endpoint.models = world.endpoint.models, []
    assert world.look()["new"] == [] and world.models()["other"]["state"] == "retired"
    assert world.look(*listed)["new"] == []
    states = {name: entry["state"] for name, entry in world.models().items()}
    assert states == {"good-old": "recorded", "other": "waiting", "good-new": "held", "judge": "recorded"}


def test_another_address_gets_a_first_look(world, monkeypatch):
    world.look("good-a")
    with ScriptedEndpoint() as moved:
        moved.use(monkeypatch).models = ["good-b"]
        assert world.look()["new"] == []


async def test_of_two_looks_at_once_one_finds_the_model(world):
    await look_for_models(load_settings(), world.database)
    world.endpoint.models = ["good-new"]
    looks = await asyncio.gather(*(look_for_models(load_settings(), world.database) for _ in range(3)))
    assert [name for look in looks for name in look.new] == ["good-new"]


@pytest.mark.parametrize("cursor", ["after_id", "after"])
def test_a_paged_list_is_read_whole_or_not_at_all(world, pages, monkeypatch, cursor):
    ids, broken = [f"m{n}" for n in range(7)], True

    def page(query, headers):
        if headers.get("x-api-key") != "the-other-key" or not headers.get("anthropic-version"):
            return 401
        start = ids.index(query[cursor]) + 1 if cursor in query else 0
        part = ids[start : start + 3]
        whole = {"data": [{"id": one} for one in part], "has_more": part[-1] != ids[-1], "last_id": part[-1]}
        return 404 if broken and start > 3 else whole

    pages.replies["/v1/models"] = page
    monkeypatch.setenv("OTHER_KEY", "the-other-key")
    world.settle(f"[endpoints.other]\nbase_url = '{pages.url}/v1'\napi_key_env = 'OTHER_KEY'")
    failed = world.look("good-old", succeeds=False)
    assert (list(failed["problems"]), failed["listed"]) == (["other"], 1)
    broken = False
    assert world.look()["first_looks"] == ["other"]
    ids.append("m7")
    assert world.look()["new"] == ["m7@other"]
    assert not any("scripted-key" in str(headers) for _, headers in pages.asked)
    assert not any("other-key" in str(headers) for path, headers in pages.asked if path != "/v1/models")


@pytest.mark.parametrize(
    "reply",
    [
        b"<html>",
        b"[" * 100_000,
        {"error": "no"},
        {"data": [1]},
        {"data": [{"id": "a"}], "has_more": True},
        301,
    ],
    ids=["html", "nested", "error", "no ids", "endless", "redirect"],
)
def test_a_bad_list_changes_nothing(world, pages, monkeypatch, reply):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{pages.url}/v1")
    pages.replies["/v1/models"] = [{"id": "a"}, {"id": "b"}, {"id": "nul\0"}, {"id": "\ud800"}]
    world.look()
    before, pages.replies["/v1/models"] = world.models(), reply
    assert "cannot be listed" in world.cli("models", "watch", succeeds=False).err
    assert world.models() == before and set(before) == {"a", "b", "judge"}


def test_no_catalogue_is_asked_without_a_contact(world, pages, monkeypatch):
    monkeypatch.delenv("LIVEMEDBENCH_CONTACT")
    assert "contact" in world.look("a")["notes"][0] and pages.asked == []
    monkeypatch.setenv("LIVEMEDBENCH_CONTACT", "ops@example.org")
    world.look()
    assert ["ops@example.org" in headers["User-Agent"] for _, headers in pages.asked] == [True, True]


def test_catalogue_facts_reach_the_cap_and_the_leaderboard(world, pages, tmp_path):
    release = world.cut(days_old=5)
    world.look()
    assert len(world.look("good-1")["notes"]) == 2
    assert "No price is known for good-1" in world.models()["good-1"]["detail"] and world.due() == []

    entry = {"knowledge": "2024-02", "release_date": "2024-09-03", "cost": {"input": 3, "output": 9}}
    pages.replies["/models-dev"] = models_dev(**{"good-1": entry})
    pages.replies["/openrouter"] = {"data": [{"id": "openai/good-1", "knowledge_cutoff": "2024-01-31"}]}
    assert world.look()["due"] == [{"model": "good-1", "release": release}]
    known = world.models()
    assert (known["good-1"]["cutoff"], known["good-1"]["output_price"]) == ("2024-02-29", 9)
    pages.replies["/models-dev"] = {}
    assert "models.dev cannot be read" in world.look()["notes"][0] and world.models() == known

    assert world.cli("evaluate", "--model", "good-1", "--release", release, "--max-cost", 1, "--json").json[
        "spent"
    ]["cost"]

    def reported():
        world.cli("report", "--out", tmp_path / "site")
        [row] = csv.DictReader((tmp_path / "site/models.csv").read_text("utf-8-sig").splitlines())
        return row["cutoff"], row["cutoff_origin"], row["released"], row["released_origin"]

    assert reported() == ("2024-02-29", "models.dev", "2024-09-03", "models.dev")
    world.settle('[models.good-1]\ncutoff = "2023-11"')
    assert reported() == ("2023-11-30", "settings", "2024-09-03", "models.dev")
    assert world.models()["good-1"]["origins"]["price"] == "models.dev"


DEAR = {"input": 4, "output": 18}


@pytest.mark.parametrize(
    ("catalog", "more"),
    [
        ("models-dev", {"context_over_200k": DEAR}),
        ("models-dev", {"tiers": [DEAR | {"tier": {"type": "context", "size": 200_000}}]}),
        ("openrouter", {"overrides": [{"min_prompt_tokens": 200_000, "prompt": 4e-6, "completion": 18e-6}]}),
        ("settings", "price_tiers = [{above_tokens = 200000, input_price = 4, output_price = 18}]"),
    ],
)
async def test_a_long_prompt_is_reserved_and_charged_at_its_tier(world, pages, catalog, more):
    if catalog == "settings":
        world.settle(f"[models.m]\ninput_price = 2\noutput_price = 12\n{more}")
    elif catalog == "openrouter":
        pricing = {"prompt": "0.000002", "completion": "0.000012"} | more
        pages.replies["/openrouter"] = {"data": [{"id": "m", "architecture": {"a": 1}, "pricing": pricing}]}
    else:
        pages.replies["/models-dev"] = models_dev(m={"cost": {"input": 2, "output": 12} | more})
    world.endpoint.models = ["m"]
    await look_for_models(load_settings(), world.database)
    # A token a letter, which is the most that a call can be billed for.
    world.endpoint.reply = lambda call: Completion(
        "OK", usage={"prompt_tokens": len(call.prompt), "completion_tokens": 100}
    )
    async with ModelClient(load_settings(), PostgresLedger(world.database), max_cost=2) as client:
        assert client.estimate("m", *[(150_000, 0)] * 2) == pytest.approx(0.6)
        costs = [(await client.chat("m", request("x" * size))).usage.cost for size in (200_000, 200_001)]
        assert costs == pytest.approx([0.4012, 0.801804])
        # At the usual prices this would fit.
        with pytest.raises(CapError):
            await client.chat("m", request("x" * 250_000))


def test_the_real_catalogues_tiers_and_reasoning_prices(shared):
    catalog = read_models_dev(json.loads((shared / "data/catalogs/models_dev_api.json").read_bytes()))
    gemini = catalog.find("https://elsewhere.invalid", "gemini-3-pro-preview")
    assert (gemini.input_price, gemini.price_tiers) == (2, ((200_000, 4, 18, 0.4),))
    qwen = catalog.find("https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen3-32b")
    assert qwen.output_price == 2.868


def test_prices_and_dates_are_not_borrowed_wrongly():
    maker = {"knowledge": "2024-04", "release_date": "2025-04-14", "cost": {"input": 2, "output": 8}}
    free = {"knowledge": "2020-01", "cost": {"input": 0, "output": 0}}
    catalog = read_models_dev(
        models_dev(**{"m-1.5": maker})
        | {"plan": {"api": "https://plan.invalid/v1", "models": {"m-1.5": free, "trial": free}}}
    )

    def find(model_id, address="https://elsewhere.invalid"):
        found = catalog.find(address, model_id)
        return found.cutoff, found.output_price

    assert find("vendor/M-1-5") == find("m-1.5-2025-04-14") == (date(2024, 4, 30), 8)
    assert find("m-1.5-2026-01-01") == (None, 8)
    assert find("m-1.5", "https://plan.invalid/v1") == (date(2024, 4, 30), 0)
    assert find("trial")[1] is None


INNER_FIELDS = "input output prompt completion output_modalities tiers tier overrides context_over_200k"
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["2025-13", "-1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(INNER_FIELDS.split()), inner),
    max_leaves=4,
)
FIELDS = "name created pricing architecture knowledge_cutoff type knowledge release_date cost modalities"


@given(st.fixed_dictionaries(dict.fromkeys(FIELDS.split(), ANYTHING)))
def test_an_odd_entry_does_not_cost_the_catalogue(entry):
    for catalog in (read_openrouter({"data": [entry | {"id": "m"}]}), read_models_dev(models_dev(m=entry))):
        listing = catalog.find("https://api.openai.com/v1", "m")
        assert (listing.input_price or 0) >= 0 and json.dumps(
            listing.model_dump(mode="json"), allow_nan=False
        )


def test_the_providers_real_lists(world, pages, shared):
    folder, tables = shared / "data/catalogs", ""
    pages.replies["/models-dev"] = (folder / "models_dev_api.json").read_bytes()
    pages.replies["/openrouter"] = next(folder.glob("openrouter*")).read_bytes()
    for name in ("openai", "anthropic", "deepseek", "ollama", "openrouter"):
        pages.replies[f"/{name}/models"] = next(folder.glob(f"{name}*")).read_bytes()
        tables += f"[endpoints.{name}]\nbase_url = '{pages.url}/{name}'\n"
    world.settle(tables)
    assert world.look()["listed"] > 400
    known = world.models()
    for name, why in {
        "gpt-5.2@openai": "alias of gpt-5.2-2025-12-11",
        "chatgpt-4o-latest@openai": "alias",
        "text-embedding-3-small@openai": "embedding",
        "whisper-1@openai": "audio",
        "sora-2@openai": "video",
        "gpt-5-search-api-2025-10-14@openai": "searches the web",
        "o3-deep-research@openai": "searches the web",
        "perplexity/sonar@openrouter": "searches the web",
        "openrouter/pareto-code@openrouter": "router",
        "~openai/gpt-latest@openrouter": "alias",
        "openai/gpt-4o-mini-2024-07-18@openrouter": "first look",
        "nousresearch/hermes-4-70b@openrouter": "first look",
        "qwen3:latest@ollama": "first look",
        "granite3.2-vision:latest@ollama": "first look",
    }.items():
        assert why in known[name]["detail"], name
    for name, facts in {
        "gpt-4.1-2025-04-14@openai": ("2024-06-30", "2025-04-14", 2, 8),
        "claude-opus-4-6@anthropic": ("2025-05-31", "2026-02-05", 5, 25),
    }.items():
        assert tuple(known[name][f] for f in ("cutoff", "released", "input_price", "output_price")) == facts


def test_judges_and_agents_about_to_be_retired(world):
    today = datetime.now(UTC).date()
    soon, late = today + timedelta(days=20), today + timedelta(days=200)
    world.settle("model = 'agent'\n[curation]\nscreener = 'small'")
    dated = {"judge": soon, "agent": late, "bystander": soon}
    world.look("small", *({"id": name, "shutdown_date": str(day)} for name, day in dated.items()))
    world.endpoint.models.remove("small")
    world.look()
    retiring = world.database.call(retiring_models, load_settings())
    assert [(one.model, one.roles, one.shutdown) for one in retiring] == [
        ("judge", ("judge",), soon),
        ("small", ("screener",), None),
    ]
