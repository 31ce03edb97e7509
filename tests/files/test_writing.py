"""A disk that takes no more, or a folder that may not be written, gives one message and loses nothing."""

import os
import resource
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from livemedbench.core.logs import describe_error
from support.endpoint import ScriptedEndpoint
from support.judging import answer_and_judge, case_record, read_json, write_json
from support.serving import ADVICE, LAST_MONTH, Installation, answered_topics

NOBODY = 65534
# Each needs those before it.
ON_FILES = {
    "init": "init --contact ops@example.org",
    "run-model": "run-model --data-file cases.json --output-file out/r.json --model pupil --resume",
    "evaluate-model": "evaluate-model --rubric-file cases.json --model-result-file out/r.json "
    "--output-file out/evaluation_results_pupil.json --resume",
    "metric-calc": "metric-calc --rubric-file cases.json --evaluation-dir out --output-file out/table.tsv",
    "report": "report --rubric-file cases.json --evaluation-dir out --out out/report",
}
ON_THE_DATABASE = [
    "release cut v202606 --out out/whole",
    "release publish v202606 --out out/public",
    "evidence add gout.md",
    "db backup out/backup.zip",
    "db restore out/backup.zip",
    "withdraw 0",
]


@pytest.fixture
def folder(monkeypatch):
    """Unlike pytest's own folders, any user can enter it."""
    path = Path(tempfile.mkdtemp())
    path.chmod(0o755)
    monkeypatch.chdir(path)
    monkeypatch.setenv("LIVEMEDBENCH_HOME", str(path / "home"))
    write_json(path / "cases.json", [case_record(number) for number in range(12)])
    yield path
    shutil.rmtree(path)


@pytest.fixture
def endpoint(monkeypatch):
    with ScriptedEndpoint(answer_and_judge) as scripted:
        yield scripted.use(monkeypatch)


@contextmanager
def room_for(size):
    """No file may grow past this size."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        # Python would cache a module imported meanwhile cut short, and fail on it ever after.
        with mock.patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(folder):
    folders, user = [folder, *(path for path in folder.rglob("*") if path.is_dir())], os.geteuid()
    for path in folders:
        path.chmod(0o555)
    # Root may write anywhere.
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        for path in folders:
            path.chmod(0o755)


@contextmanager
def no_room_in(database, table):
    """Postgres gives the error of a full disk for each new row."""

    def run(statement):
        with database.transaction() as connection:
            connection.execute(text(statement))

    run(
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$;"
        f"CREATE TRIGGER no_room BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION no_room()"
    )
    yield
    run("DROP FUNCTION no_room CASCADE")


def contents(folder):
    """Locks hold nothing, and the search index is rebuilt from the database."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files if "evidence-index" not in path.parts}


@pytest.mark.parametrize(
    ("obstacle", "remedy"), [(lambda _: room_for(20), "Make room"), (read_only, "Give this user access")]
)
def test_a_command_on_files_leaves_its_earlier_output_whole(cli, endpoint, folder, obstacle, remedy):
    for command in ON_FILES.values():
        cli(*command.split())
    (folder / "home/livemedbench.toml").unlink()
    before = contents(folder)
    for command in ON_FILES.values():
        with obstacle(folder):
            error = cli(*command.split(), succeeds=False).err
        assert remedy in error and "Errno" not in error
        assert contents(folder) == before


def test_replies_that_were_recorded_before_the_disk_filled_are_not_bought_again(cli, endpoint, folder):
    command = ON_FILES["run-model"].split()
    cli(*command, "--max-cases", 6)
    with room_for((folder / "out/r.json.calls.jsonl").stat().st_size + 50):
        assert "File too large" in cli(*command, succeeds=False).err
    assert len(read_json(folder / "out/r.json")) == 6
    served = endpoint.served
    cli(*command)
    assert len(read_json(folder / "out/r.json")) == 12 and endpoint.served == served + 6


def test_a_command_on_the_database_works_once_there_is_room(cli, database, folder, monkeypatch):
    monkeypatch.setenv("LIVEMEDBENCH_RELEASES__REDISTRIBUTABLE_IMPORTS", '["imported"]')
    (folder / "gout.md").write_text("# Gout\n\nRest the joint.")
    cli("import", "cases", "cases.json")
    for command in ON_THE_DATABASE:
        before = contents(folder)
        with room_for(20):
            assert "room" in cli(*command.split(), succeeds=False).err
        assert contents(folder) == before
        assert cli("status", "--json").json["cases"]["accepted"] == 12
        cli(*command.split())
    assert "Rest the joint." in cli("evidence", "search", "gout joint").out


def test_gathering_and_curating_go_on_once_the_database_has_room(cli, database, home, monkeypatch):
    topics = answered_topics(range(50, 53)).values()
    threads = [{"question": topic.turns[0].text, "answer": ADVICE} for topic in topics]
    write_json(home / "threads.json", threads)
    importing = f"import threads {home}/threads.json --source a --answers-verified --posted {LAST_MONTH:%F}"
    with Installation(home) as installation:
        installation.endpoint.use(monkeypatch)
        installation.post(2)
        for command, table, rows in [
            (importing, "threads", 3),
            ("harvest", "threads", 5),
            ("curate", "cases", 5),
        ]:
            with no_room_in(database, table):
                assert "Make room" in cli(*command.split(), succeeds=False).err
            cli(*command.split())
            assert installation.count(table) == rows


def test_a_log_names_a_full_database(database):
    with no_room_in(database, "threads"), pytest.raises(OperationalError) as raised:
        database.call(lambda connection: connection.execute(text("INSERT INTO threads DEFAULT VALUES")))
    assert describe_error(raised.value) == "The database's disk is full."


@pytest.mark.parametrize(
    "command", ["serve", "demo", "harvest", "curate", "import threads cases.json --source a"]
)
def test_a_data_folder_that_cannot_be_written_is_named(cli, folder, command, monkeypatch):
    # `serve` would take over this process's signals and logs.
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("livemedbench.core.logs.start_logging", lambda _: None)
    (folder / "home").mkdir()
    # This run also imports what the other user may not be allowed to read.
    with room_for(0):
        assert "Make room" in cli(*command.split(), succeeds=False).err
    shutil.rmtree(folder / "home")
    with read_only(folder):
        error = cli(*command.split(), succeeds=False).err
    assert f"{folder}/home" in error and "Give this user access" in error


def test_a_librarys_crash_on_a_full_disk_is_put_down_to_it(cli, home, monkeypatch):
    monkeypatch.setattr("livemedbench.storage.database.open_database", mock.Mock(side_effect=RuntimeError))
    with pytest.raises(RuntimeError):
        cli("status")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: mock.Mock(free=4096))
    assert cli("status", succeeds=False).err.startswith(f"Error: The disk that holds {home} is full.")
