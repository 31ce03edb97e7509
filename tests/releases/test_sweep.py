"""A withdrawal made on one machine, and the files that another one wrote."""

import socket
import sys
from contextlib import contextmanager

import pytest
from sqlalchemy import text

from livemedbench.core.withdrawals import read_log
from livemedbench.stages.releases import sweep
from livemedbench.storage.releases import release_lock
from support.cases import invent_case, store_cases
from support.results import simulate_verdicts, store_release, store_run
from support.serving import Serve, wait_for

STORY = "A marked story."


@pytest.fixture
def far(database, cli, tmp_path):
    """The disk of the machine `far`, which is there only within `far.machine()`."""
    cases = store_release(database, "v202606", [invent_case(0, narrative=STORY), invent_case(1)])
    store_run(database, "pupil", "v202606", cases, simulate_verdicts(cases, 0.5))
    disk = Disk(tmp_path / "far")
    with disk.machine():
        cli("report", "--with-text", "--out", disk.home / "report")
        cli("report", "--with-text", "--out", disk.root / "www")
        cli("release", "cut", "v202606", "--out", disk.home / "releases/by-hand")
        cli("release", "cut", "v202606", "--out", disk.root / "kept")
        cli("db", "backup", disk.root / "lmb.zip")
        assert disk.marked() == {"home/report/text", "www/text", "home/releases/by-hand", "kept"}
    return disk


class Disk:
    def __init__(self, root):
        self.root, self.home, self._away = root, root / "home", root.with_name("unmounted")
        (self._away / "home").mkdir(parents=True)

    @contextmanager
    def machine(self, name="far"):
        self._away.rename(self.root)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(socket, "gethostname", lambda: name)
            patch.setenv("LIVEMEDBENCH_HOME", str(self.home))
            yield
        self.root.rename(self._away)

    def marked(self):
        files = (file for file in self.root.rglob("*") if file.is_file())
        return {str(one.parent.relative_to(self.root)) for one in files if STORY.encode() in one.read_bytes()}


def test_withdraw_names_what_it_cannot_reach_and_the_next_command_there_erases_it(far, cli):
    done = cli("withdraw", "invented-0")
    assert f"Could not reach the report far:{far.root}/www\n" in done.out
    assert f"Still in far:{far.home}/releases/by-hand/LiveMedBench_v202606.json\n" in done.out
    assert f"May be in the backup far:{far.root}/lmb.zip\n" in done.out
    assert "Erased" not in done.out and "`livemedbench status` on far" in done.err

    with far.machine():
        assert cli("release", "list").err.count("Erased") == 3
        assert far.marked() == {"kept"} and (far.root / "www/index.html").exists()
        for log in (far.home / "withdrawals.jsonl", far.root / "lmb.zip.withdrawals.jsonl"):
            assert [one.case_ids for one in read_log(log)] == [("invented-0",)]
        assert "Erased" not in cli("release", "list").err


def test_a_later_report_in_the_folder_keeps_its_text(far, cli):
    cli("withdraw", "invented-0")
    with far.machine():
        cli("report", "--with-text", "--out", far.root / "www")
        cli("withdraw", "invented-0")
        assert "invented-1" in (far.root / "www/data/cases.js").read_text()
        assert (far.root / "www/text/cases-0.js").exists() and far.marked() == {"kept"}


@pytest.mark.parametrize("name", ["far", "renamed"])
def test_withdraw_erases_this_machines_reports_wherever_they_are(far, cli, name):
    with far.machine(name):
        (far.root / "www/text/mine.txt").write_text("The operator's own.")
        copies = cli("withdraw", "invented-0", "--json").json["copies"]
        assert [one["location"] for one in copies if not one["erased"]] == [
            str(far.root / "lmb.zip"),
            str(far.root / "kept"),
        ]
        assert far.marked() == {"kept"} and (far.root / "www/text/mine.txt").exists()
        assert "v202606.1 is intact" in cli("release", "verify", far.home / "releases/by-hand").out


def test_the_same_path_on_another_machine_is_not_called_erased(far, cli, monkeypatch):
    monkeypatch.setenv("LIVEMEDBENCH_HOME", str(far.home))
    cli("release", "cut", "v202606", "--out", far.home / "releases/by-hand")
    copies = cli("withdraw", "invented-0", "--json").json["copies"]
    assert {(one["machine"], one["erased"]) for one in copies if "by-hand" in one["location"]} == {
        (None, True),
        ("far", False),
    }


def test_copies_recorded_with_no_machine_and_a_killed_report_are_swept(far, cli, database):
    database.call(lambda connection: connection.execute(text("UPDATE copies SET machine = ''")))
    assert f"Could not reach the report {far.root}/www\n" in cli("withdraw", "invented-0").out
    with far.machine():
        (far.root / "www").rename(far.root / ".www.livemedbench-unfinished-report")
        cli("status")
        assert far.marked() == {"kept"}


def test_a_release_without_the_case_stays(far, cli, database):
    store_cases(database, [invent_case(2)])
    cli("withdraw", "invented-2")
    with far.machine():
        cli("status")
        assert len(far.marked()) == 4


def test_a_folder_that_cannot_be_written_stops_no_command_and_is_tried_again(far, cli, database):
    def refuse(*_, **__):
        raise OSError("Read-only file system")

    cli("withdraw", "invented-0")
    with far.machine():
        with pytest.MonkeyPatch.context() as patch, release_lock(database):
            patch.setattr(sweep, "remove_text_of", refuse)
            assert f"Withdrawn text is still in {far.root}/www: Read-only" in cli("status").err
        assert far.marked() == {"home/report/text", "www/text", "kept"}
        cli("status")
        assert far.marked() == {"kept"} and (far.home / "withdrawals.jsonl").exists()


def test_serve_follows_a_withdrawal_unasked(far, cli, home, monkeypatch):
    monkeypatch.setenv("LIVEMEDBENCH_SCHEDULE__POLL_SECONDS", "0.1")
    with far.machine(), Serve(far.home, ["site"], sys.executable, {}) as serve:
        wait_for(lambda: serve.is_healthy())
        # Out of the withdrawal's own reach.
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LIVEMEDBENCH_HOME", str(home))
            patch.setattr(sweep, "remove_text_of", lambda *_, **__: False)
            cli("withdraw", "invented-0")
        wait_for(lambda: (far.home / "withdrawals.jsonl").exists(), 60)
        assert far.marked() == {"kept"}
