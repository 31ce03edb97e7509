"""Searching the library. The guidelines here are invented."""

import asyncio
import json
import os
import shutil
from importlib.util import find_spec

import pytest
from huggingface_hub import hf_hub_download
from sqlalchemy import text

from livemedbench.core.errors import UnavailableError
from livemedbench.core.tables import Columns, read_rows
from livemedbench.evidence import library as library_module
from livemedbench.stages.evidence import add_evidence, open_library

GUIDELINES = """
# High blood pressure
Eat less salt and walk every day. Amlodipine is a usual first medicine.
# Anemia
Iron tablets restore hemoglobin within weeks.
# Hepatitis B
Do not stop antiviral tablets on your own.
# Hepatitis A
It passes by itself, and a vaccine prevents it.
# Cautions
Apixaban is unsafe with a mechanical valve.
# Zorvatin
It must never be given in the first trimester.
# 痛风
急性发作时可以使用秋水仙碱，并且避免饮酒。
# 带状疱疹
局部可以外涂炉甘石洗剂。
"""


@pytest.fixture
def settings(configure, database, write):
    settings = configure()
    add_evidence(settings, database, [write("guidelines.md", GUIDELINES)])
    return settings


async def titles(settings, database, query, **options):
    async with open_library(settings, database) as library:
        return [passage.title for passage in await library.search(query, **options)]


async def test_advice_finds_its_topic_in_either_language(settings, database):
    expected = {
        "Cut down on sodium for your hypertension": "High blood pressure",
        "高血压患者要低盐饮食": "High blood pressure",
        "高血壓要少吃鹽": "High blood pressure",
        "This is anaemia": "Anemia",
        "乙肝不能自行停药": "Hepatitis B",
        "hepatitis A needs only rest": "Hepatitis A",
        "Start apixaban twice daily after meals and come back next month": "Cautions",
        "Start zorvatin twice daily after meals": "Zorvatin",
        "Colchicine will settle the gout": "痛风",
        "建议外涂炉甘石洗剂": "带状疱疹",
    }
    assert {query: (await titles(settings, database, query))[0] for query in expected} == expected


async def test_barely_related_passages_are_left_out(settings, database):
    for query in (
        "Wear a splint on the wrist every day for two weeks",
        "",
        "the of",
        '"*:(\0\ud800',
        "谢谢您",
    ):
        assert await titles(settings, database, query) == []


async def test_keywords_help_but_do_not_mislead(settings, database):
    assert await titles(settings, database, "面色苍白要查一查", keywords=["anemia"]) == ["Anemia"]
    assert await titles(settings, database, "Wear a wrist splint", keywords=["anemia"]) == []
    assert (await titles(settings, database, "贫血要补铁", keywords=["hepatitis"]))[0] == "Anemia"


async def test_with_no_source_the_search_says_what_to_do(configure, database):
    async with open_library(configure(), database) as library:
        with pytest.raises(UnavailableError, match=r"evidence add.*`contact` is not set"):
            library.require_source()
        with pytest.raises(UnavailableError):
            await library.search("gout")


async def test_a_lost_or_damaged_index_is_rebuilt(settings, database):
    folder = settings.home / "evidence-index"
    damages = (
        lambda: shutil.rmtree(folder),
        lambda: (folder / "meta.json").write_text("{"),
        lambda: next(folder.glob("*.term")).unlink(),
    )
    for damage in damages:
        damage()
        assert await titles(settings, database, "anemia") == ["Anemia"]


async def test_an_index_of_another_database_is_not_used(settings, database, write, tmp_path):
    with database.transaction() as connection:
        connection.execute(text("TRUNCATE evidence_changes RESTART IDENTITY CASCADE"))
    elsewhere = settings.model_copy(update={"home": tmp_path / "elsewhere"})
    add_evidence(elsewhere, database, [write("new.md", "# Iron deficiency anemia\nEat lentils.")])
    assert await titles(settings, database, "anemia") == ["Iron deficiency anemia"]


async def test_an_open_library_follows_another_machine(settings, database, write, tmp_path, monkeypatch):
    monkeypatch.setattr(library_module, "REFRESH_SECONDS", 0)
    elsewhere = settings.model_copy(update={"home": tmp_path / "elsewhere"})
    async with open_library(settings, database) as library:
        add_evidence(elsewhere, database, [write("guidelines.md", "# Anemia\nEat lentils.")])
        assert [passage.text for passage in await library.search("anemia")] == ["Eat lentils."]
        found = await asyncio.gather(*(library.search("hepatitis") for _ in range(50)))
        assert not any(found)


async def test_real_questions_find_real_evidence(configure, database, shared):
    settings, folder = configure(), shared / "data/evidence"
    add_evidence(settings, database, [folder / "medquad.tar.gz"])
    rows = read_rows(shared / "data/threads/internal-medicine-zh.csv", Columns({"title": ["title"]}))
    asked = [row.text("title") for row in rows]
    async with open_library(settings, database) as library:
        for word, topic in (("癫痫", "Epilepsy"), ("高血压", "Blood Pressure"), ("乙肝", "Hepatitis")):
            found = [await library.search(title) for title in asked if word in title]
            assert sum(any(topic in hit.title for hit in hits) for hits in found) > 0.85 * len(found)

    add_evidence(settings, database, [folder / "pubmedqa.json"])
    async with open_library(settings, database) as library:
        right = [
            any(hit.title == f"Abstract {pmid}" for hit in await library.search(entry["QUESTION"], 5))
            for pmid, entry in json.loads((folder / "pubmedqa.json").read_bytes()).items()
        ]
    assert sum(right) >= 0.95 * len(right)


def skip_without(package):
    # Importing ONNX Runtime here would start its telemetry before the re-ranker can turn it off.
    if not find_spec(package):
        pytest.skip(f"needs {package}")


@pytest.mark.parametrize(
    ("model", "needs"),
    [("Xenova/all-MiniLM-L6-v2", "onnxruntime"), ("cross-encoder/ms-marco-MiniLM-L6-v2", "transformers")],
)
async def test_a_reranker_puts_meaning_above_repeated_words(model, needs, configure, database, write):
    skip_without(needs)
    guidelines = (
        "# Fever charts\nThe fever chart archive files each fever chart by year. Fever charts are blue.\n"
        "# Care at home\nTo bring down a high temperature or fever, give acetaminophen and plenty to drink."
    )
    add_evidence(configure(), database, [write("fever.md", guidelines)])
    query = "how can I reduce a fever"
    assert await titles(configure(), database, query, limit=1) == ["Fever charts"]
    assert await titles(configure(f'[evidence]\nreranker = "{model}"'), database, query, limit=1) == [
        "Care at home"
    ]


def test_the_reranker_starts_no_telemetry(configure, database, write, spawn, tmp_path):
    skip_without("onnxruntime")
    (tmp_path / "model/onnx").mkdir(parents=True)
    for file in ("tokenizer.json", "onnx/model.onnx"):
        (tmp_path / "model" / file).symlink_to(hf_hub_download("Xenova/all-MiniLM-L6-v2", file))
    settings = configure(f"[evidence]\nreranker = '{tmp_path / 'model'}'")
    add_evidence(settings, database, [write("gout.md", "# Gout\nGout hurts the big toe.")])
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    environment |= dict.fromkeys(["HTTPS_PROXY", "https_proxy"], "http://127.0.0.1:9")
    search = spawn(
        "evidence", "search", "gout", env=environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    )
    assert "big toe" in search.communicate()[0]
    # Where it would keep its id for this machine, and the events to send.
    assert not (tmp_path / "cache/Microsoft").exists()


def test_a_reranker_that_cannot_be_loaded_is_named(configure, database, cli, tmp_path):
    pytest.importorskip("tokenizers")
    configure(f"[evidence]\nreranker = '{tmp_path}'")
    assert "`evidence.reranker`" in cli("evidence", "search", "gout", succeeds=False).err
