"""`released/` holds what the code of schema 0011 wrote: a dump and a backup of one database of invented
threads and cases, its release's checksums, and the settings file from `init`. Never write them again."""

import gzip
import hashlib
import json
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


@pytest.fixture
def old(database):
    """The test's database as the released code left it, through a connection that checks nothing."""
    database.engine.dispose()
    url = database.engine.url.set(drivername="postgresql")
    with psycopg.connect(url.render_as_string(hide_password=False)) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        connection.execute(gzip.decompress((RELEASED / "database.sql.gz").read_bytes()))
    plain = Database(url)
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


def as_backed_up(database, but=()):
    """Asserts that each table of the backup holds exactly the backup's rows. Returns how many."""
    with ZipFile(RELEASED / "backup.zip") as archive, database.transaction() as connection:
        tables = json.loads(archive.read("livemedbench-backup.json"))["tables"]
        cursor = connection.connection.driver_connection.cursor()
        for name in tables.keys() - set(but):
            columns = ", ".join(f'"{column}"' for column in tables[name]["columns"])
            with cursor.copy(f"COPY {name} ({columns}) TO STDOUT") as rows:
                assert sorted(map(bytes, rows)) == sorted(archive.read(f"{name}.tsv").splitlines(True)), name
    return sum(table["rows"] for table in tables.values())


def assert_usable(database, cli, tmp_path):
    cli("release", "cut", "v209901", "--out", tmp_path / "out")
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files_in(tmp_path / "out").items()}
    assert checksums == json.loads((RELEASED / "release.json").read_text())
    cases = cli("status", "--json").json["cases"]
    assert (cases["accepted"], cases["flagged"], cases["withdrawn"]) == (4, 1, 1)
    assert len(cli("release", "preview", "v209902", "--json").json["case_ids"]) == 4
    cli("report", "--out", tmp_path / "report")
    assert "pupil" in (tmp_path / "report/index.html").read_text()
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


def test_a_released_database_and_settings_file_open_whole(old, database, cli, home, tmp_path):
    (home / "livemedbench.toml").write_bytes(
        gzip.decompress((RELEASED / "livemedbench.toml.gz").read_bytes())
    )
    assert revision_of(old) == "0011"
    cli("status")
    assert revision_of(old) == known_revisions()[-1]
    assert as_backed_up(old) > 100
    assert_usable(database, cli, tmp_path)


def test_a_released_backup_restores_whole(database, cli, tmp_path):
    cli("db", "restore", RELEASED / "backup.zip")
    assert revision_of(database) == known_revisions()[-1]
    assert as_backed_up(database, but=("copies", "account_links", "account_sessions")) > 100
    assert_usable(database, cli, tmp_path)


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
