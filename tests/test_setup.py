"""`init`, `doctor` and the settings file."""

import re
from importlib.metadata import version

import pytest

from livemedbench.core.settings import Settings, load_settings
from support.endpoint import ScriptedEndpoint
from support.forums import Forum

FREE = "[models.small]\ninput_price = 0\noutput_price = 0\n"


def test_init_writes_the_four_forums_and_never_overwrites(cli, home):
    cli("init", "--contact", "ops@example.org")
    settings = load_settings()
    assert (settings.contact, list(settings.sources)) == (
        "ops@example.org",
        ["icliniq", "sdn", "dxy", "medlive"],
    )
    assert (home / "livemedbench.toml").stat().st_mode & 0o077 == 0
    assert "already exists" in cli("init", succeeds=False).err


def test_the_commented_defaults_are_the_real_ones(cli, home, configure):
    cli("init")
    written = (home / "livemedbench.toml").read_text("utf-8").partition("# [endpoints.NAME]")[0]
    uncommented = re.sub(r"^# (\w+ = .+)", r"\1", written, flags=re.MULTILINE)
    assert "\nmonthly_dollars = 50" in uncommented
    assert configure(uncommented) == Settings(home=home)


def test_init_refuses_a_contact_that_is_no_address(cli, home):
    assert "e-mail address" in cli("init", "--contact", "the ops team", succeeds=False).err
    assert not list(home.iterdir())


def test_the_environment_overrides_the_file(configure, monkeypatch):
    monkeypatch.setenv("LIVEMEDBENCH_CURATION__MAX_ATTEMPTS", "7")
    settings = configure('[curation]\nmax_attempts = 2\nscreener = "small"')
    assert (settings.curation.max_attempts, settings.curation.screener) == (7, "small")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("modle = 'x'", "There is no modle. Did you mean `model`, at the top"),
        ("[budget]\nmodel = 'x'", "There is no budget.model. `model` goes at the top of the file"),
        ("[embedded]\ninput_price = 1", "`input_price` goes under [models.NAME]."),
        ("[source.heart]\nadapter = 'xenforo'", "Did you mean `sources`, as the table [sources.NAME]?"),
        ("[budget]\nzzz = 1", "There is no budget.zzz.\n"),
        ("[curation]\nmax_attempts = 0", "curation.max_attempts"),
        ("model =", "line 1"),
    ],
)
def test_a_wrong_setting_is_named(cli, home, text, named):
    (home / "livemedbench.toml").write_text(f"{text}\n")
    assert named in cli("status", succeeds=False).err


def test_doctor_tries_every_part_and_names_those_that_fail(cli, database, configure, monkeypatch):
    with Forum("sdn", 3) as site, ScriptedEndpoint() as endpoint:
        endpoint.use(monkeypatch)
        configure('contact = "ops@example.org"\nmodel = "small"\n' + site.settings() + FREE)
        finished = cli("doctor", "--json", succeeds=False)
    checks = {check["part"]: check for check in finished.json}
    assert [part for part, check in checks.items() if not check["ok"]] == ["evidence"]
    assert {"database", "model small", "model gpt-4.1-2025-04-14"} < checks.keys()
    assert [part for part, check in checks.items() if "price" in check["detail"]] == [
        "model gpt-4.1-2025-04-14"
    ]
    assert "title" in checks["source sdn"]["fields"]
    assert "evidence" in finished.err


def test_the_version_is_printed(cli):
    assert cli("--version").out == f"LiveMedBench {version('livemedbench')}\n"
