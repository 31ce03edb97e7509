"""`released/` holds what earlier code wrote, from invented threads and cases. Never write it again.

`0011` has a dump and a backup of that schema, its release's checksums, and the settings file from `init`.
Each version's folder was written by `record_version.py`, and has rows in every table.
"""

import gzip
import hashlib
import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE
from zipfile import ZipFile

import psycopg
import pytest
from sqlalchemy import text

from livemedbench.core.errors import UnavailableError
from livemedbench.core.settings import load_settings
from livemedbench.storage.claims import lock_for_transaction
from livemedbench.storage.database import Database, open_database
from livemedbench.storage.schema import VERSION_TABLE, exclude_others, known_revisions
from support.receivers import eventually
from support.releases import every_row, files_in
from support.site import PASSWORD, Site, words

RELEASED = Path(__file__).parent / "released"
OLDEST = RELEASED / "0011"
VERSIONS = sorted(folder.name for folder in RELEASED.glob("*.*.*"))
# A restore signs everyone out.
NOT_RESTORED = ("account_links", "account_sessions")
# Stops for good just before the upgrade's last step.
STALLED_UPGRADE = f"""
import sys
from sqlalchemy import Engine, event
from livemedbench.cli.main import main

@event.listens_for(Engine, "before_cursor_execute")
def stall(connection, cursor, statement, *_):
    if "SET version_num='{known_revisions()[-1]}'" in statement:
        print("midway", flush=True)
        sys.stdin.read()

main(["status"])
"""


def load_dump(database, folder):
    database.engine.dispose()
    url = database.engine.url.set(drivername="postgresql")
    with psycopg.connect(url.render_as_string(hide_password=False)) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        connection.execute(gzip.decompress((folder / "database.sql.gz").read_bytes()))


@pytest.fixture
def old(database):
    """The test's database as the oldest code left it, through a connection that checks nothing."""
    load_dump(database, OLDEST)
    plain = Database(database.engine.url)
    yield plain
    plain.engine.dispose()


def open_and_close():
    with open_database(load_settings()):
        pass


def locks_awaited(database):
    awaited = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    return database.call(lambda connection: connection.scalar(awaited))


def revision_of(database):
    return every_row(database)[VERSION_TABLE][0].strip("()")


def as_backed_up(database, folder=OLDEST, but=()):
    """Asserts that each table of the backup holds exactly the backup's rows. Returns how many."""
    with ZipFile(folder / "backup.zip") as archive, database.transaction() as connection:
        tables = json.loads(archive.read("livemedbench-backup.json"))["tables"]
        cursor = connection.connection.driver_connection.cursor()
        for name in tables.keys() - set(but):
            columns = ", ".join(f'"{column}"' for column in tables[name]["columns"])
            with cursor.copy(f"COPY {name} ({columns}) TO STDOUT") as rows:
                stored, saved = sorted(map(bytes, rows)), sorted(archive.read(f"{name}.tsv").splitlines(True))
            # The backup and a data folder that has moved are recorded as further copies.
            assert [row for row in stored if name != "copies" or row in saved] == saved, name
    return sum(table["rows"] for table in tables.values())


def assert_usable(database, cli, tmp_path):
    cli("release", "cut", "v209901", "--out", tmp_path / "out")
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files_in(tmp_path / "out").items()}
    assert checksums == json.loads((OLDEST / "release.json").read_text())
    cases = cli("status", "--json").json["cases"]
    assert (cases["accepted"], cases["flagged"], cases["withdrawn"]) == (4, 1, 1)
    assert len(cli("release", "preview", "v209902", "--json").json["case_ids"]) == 4
    cli("report", "--out", tmp_path / "report")
    assert "pupil" in (tmp_path / "report/index.html").read_text()
    assert_site_works(database, cli)


def assert_site_works(database, cli, *pages):
    copied = text("""
        SELECT bool_and((one.met, one.outcome, one.characters, one.cost)
            IS NOT DISTINCT FROM (verdicts.met, responses.outcome, responses.characters, responses.cost))
        FROM run_cases one LEFT JOIN verdicts ON verdicts.id = verdict_id
            LEFT JOIN responses ON responses.id = one.response_id
    """)
    assert database.call(lambda connection: connection.scalar(copied))
    cli("alerts", "check")
    with Site(load_settings(), database) as site:
        client = site.client()
        client.submit("/sign-in", name="Invented maintainer", password=PASSWORD)
        assert "ramipril" in words(client.get("/case?id=case-0")).lower()
        assert [client.get(page).status_code for page in pages] == [200] * len(pages)


def test_a_released_database_and_settings_file_open_whole(old, database, cli, home, tmp_path):
    (home / "livemedbench.toml").write_bytes(gzip.decompress((OLDEST / "livemedbench.toml.gz").read_bytes()))
    assert revision_of(old) == "0011"
    cli("status")
    assert revision_of(old) == known_revisions()[-1]
    assert as_backed_up(old) > 100
    assert_usable(database, cli, tmp_path)


def test_a_released_backup_restores_whole(database, cli, tmp_path):
    cli("db", "restore", OLDEST / "backup.zip")
    assert revision_of(database) == known_revisions()[-1]
    assert as_backed_up(database, but=NOT_RESTORED) > 100
    assert_usable(database, cli, tmp_path)


def holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then, strict=True))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


@pytest.mark.parametrize("how", ["in place", "restored"])
@pytest.mark.parametrize("version", VERSIONS)
def test_all_that_a_version_stored_opens_whole(version, how, database, cli, home, tmp_path):
    folder = RELEASED / version
    shutil.unpack_archive(folder / "home.zip", home)
    if how == "restored":
        cli("db", "restore", shutil.copy(folder / "backup.zip", tmp_path))
    else:
        load_dump(database, folder)
    status, printed = cli("status", "--json").json, json.loads((folder / "printed.json").read_bytes())
    assert revision_of(database) == known_revisions()[-1]
    assert as_backed_up(database, folder, but=NOT_RESTORED if how == "restored" else ()) > 400
    for part in ("threads", "cases", "sources", "releases"):
        assert holds(status[part], printed["status"][part]), part
    assert holds(cli("release", "list", "--json").json, printed["releases"])
    cli("report", "--out", tmp_path / "report")
    board = json.loads((tmp_path / "report/leaderboard.json").read_bytes())
    assert holds(board["whole"]["rows"], printed["leaderboard"])

    name = printed["releases"][-1]["name"]
    (whole,), (public,) = home.glob("releases/*"), home.glob("public/*")
    for stored, command in ((whole, "cut"), (public, "publish")):
        cli("release", "verify", stored)
        cli("release", command, name, "--out", tmp_path / command)
        assert files_in(tmp_path / command) == files_in(stored)
    assert_site_works(database, cli, "/", "/cases", "/studies/study?id=1", "/models", "/releases")

    # The data folder is not where that version recorded it.
    corrected = cli("withdraw", "0", "--json").json["corrected"][name]
    assert [one["name"] for one in cli("release", "verify", whole, "--json").json] == [corrected]
    assert files_in(public) == {}


def test_every_released_version_is_recorded():
    changelog = (RELEASED.parents[2] / "CHANGELOG.md").read_text("utf-8")
    _, *released = re.findall(r"(?m)^## (\S+)", changelog)
    assert released and set(released) <= set(VERSIONS)


def test_an_upgrade_that_is_killed_changes_nothing_and_those_who_waited_finish_it(old):
    before = every_row(old)
    with subprocess.Popen([sys.executable, "-P", "-c", STALLED_UPGRADE], stdin=PIPE, stdout=PIPE) as first:
        assert first.stdout.readline() == b"midway\n"
        first.kill()
    assert every_row(old) == before

    with subprocess.Popen([sys.executable, "-P", "-c", STALLED_UPGRADE], stdin=PIPE, stdout=PIPE) as second:
        assert second.stdout.readline() == b"midway\n"
        with ThreadPoolExecutor(4) as pool:
            waiting = [pool.submit(open_and_close) for _ in range(4)]
            eventually(lambda: locks_awaited(old) == 4)
            second.kill()
    assert [one.exception() for one in waiting] == [None] * 4
    assert revision_of(old) == known_revisions()[-1]
    as_backed_up(old)


def test_processes_that_start_together_on_an_empty_database_all_succeed(old, spawn):
    with old.transaction() as connection:
        connection.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    with old.transaction() as connection:
        lock_for_transaction(connection, "schema")
        started = [spawn("alerts", "list") for _ in range(2)]
        eventually(lambda: locks_awaited(old) == 2)
    assert [one.wait() for one in started] == [0, 0]
    assert revision_of(old) == known_revisions()[-1]


def upgrade_beyond_us(connection):
    exclude_others(connection)
    connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))


def test_a_process_that_waited_for_a_newer_upgrade_refuses(old):
    with ThreadPoolExecutor(1) as pool, old.transaction() as connection:
        lock_for_transaction(connection, "schema")
        waiting = pool.submit(open_and_close)
        eventually(lambda: locks_awaited(old))
        upgrade_beyond_us(connection)
    assert "newer LiveMedBench" in str(waiting.exception())


def test_an_upgrade_waits_for_work_in_progress_and_a_running_site_then_refuses(database):
    newer = Database(database.engine.url)
    with Site(load_settings(), database) as site, ThreadPoolExecutor(1) as pool:
        client = site.client("viewer")
        with database.transaction():
            upgrade = pool.submit(newer.call, upgrade_beyond_us)
            eventually(lambda: locks_awaited(newer))
            # A second connection of the process that is waited for must get past the waiting upgrade.
            assert revision_of(database) == known_revisions()[-1]
            assert not upgrade.done()
        upgrade.result()
        page = client.get("/")
        assert page.status_code == 503 and "newer LiveMedBench" in words(page)
        assert client.get("/healthz").json()["parts"]["database"] is False
    for connect in (database.transaction, database.snapshot):
        with pytest.raises(UnavailableError, match="newer LiveMedBench"), connect() as connection:
            connection.execute(text("SELECT 1"))
    newer.engine.dispose()
