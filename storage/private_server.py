"""The Postgres cluster that runs in the data folder when no database URL is set."""

import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psycopg
from filelock import FileLock
from psycopg import sql
from sqlalchemy import URL

from ..core.drafts import lack_of_room
from ..core.errors import UnavailableError
from .postgres_binaries import find_binaries

_ROLE = "livemedbench"
_PORT = 5432
_START_SECONDS = 120
_LEAVING_SECONDS = 2


class PrivateServer:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._folder = home / "postgres"
        self._data = self._folder / "data"
        self._password_file = self._folder / "password"
        self._socket_record = self._folder / "socket-folder"

    def start(self, database: str) -> URL:
        """Return the database's URL, creating the cluster, starting it and adding the database as needed."""
        if not self._answers(database):
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._home / "postgres.lock"):
                self._prepare_folder()
                if not self._data.exists():
                    self._create_cluster()
                self._launch()
                self._create_database(database)
        return self._url(database)

    def stop(self) -> bool:
        """Stop the server, and say whether it was running."""
        if not self._data.exists():
            return False
        with FileLock(self._home / "postgres.lock"):
            running = self._running()
            if running:
                self._run("pg_ctl", "stop", "--pgdata={folder}/data", "--mode=fast")
            if socket_folder := self._socket_folder():
                shutil.rmtree(socket_folder)
        return running

    def stop_if_unused(self) -> bool:
        """Stop the server unless a client is connected, and say whether it is now stopped."""
        others = (
            "SELECT 1 FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        # The connections of a process that has just ended take a moment to go.
        deadline = time.monotonic() + _LEAVING_SECONDS
        with suppress(psycopg.OperationalError, FileNotFoundError), self._connect("postgres") as connection:
            while connection.execute(others).fetchone():
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.05)
        self.stop()
        return True

    def _url(self, database: str) -> URL:
        return URL.create(
            "postgresql",
            _ROLE,
            self._password_file.read_text(),
            database=database,
            query={"host": self._socket_record.read_text(), "port": str(_PORT)},
        )

    def _connect(self, database: str) -> psycopg.Connection:
        return psycopg.connect(self._url(database).render_as_string(hide_password=False), autocommit=True)

    def _answers(self, database: str) -> bool:
        if not self._socket_folder():
            return False
        try:
            self._connect(database).close()
        except psycopg.OperationalError:
            return False
        return True

    def _running(self) -> bool:
        return self._run("pg_ctl", "status", "--pgdata={folder}/data", check=False).returncode == 0

    @cached_property
    def _account(self) -> pwd.struct_passwd | None:
        """Whom the server runs as when we are root, which Postgres refuses."""
        if os.geteuid() != 0:
            return None
        accounts = pwd.getpwall()
        owner = self._folder.stat().st_uid
        return next(
            account
            for account in [a for a in accounts if a.pw_uid == owner != 0]
            + [a for name in ("postgres", "nobody") for a in accounts if a.pw_name == name]
        )

    def _hand_over(self, *paths: Path) -> None:
        if self._account:
            for path in paths:
                os.chown(path, self._account.pw_uid, self._account.pw_gid, follow_symlinks=False)

    def _prepare_folder(self) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        # A copy made by root belongs to root.
        if self._account and self._folder.stat().st_uid != self._account.pw_uid:
            self._hand_over(*self._folder.rglob("*"), self._folder)

    def _create_cluster(self) -> None:
        for abandoned in self._folder.glob("unfinished-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        self._password_file.touch(mode=0o600)
        self._password_file.write_text(secrets.token_hex(24))
        self._hand_over(self._password_file)
        unfinished = f"unfinished-{secrets.token_hex(4)}"
        self._run(
            "initdb",
            f"--pgdata={{folder}}/{unfinished}",
            f"--username={_ROLE}",
            "--pwfile={folder}/password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
        )
        (self._folder / unfinished).rename(self._data)

    def _socket_folder(self) -> Path | None:
        """The recorded folder, if it still exists and nobody else has taken its name."""
        try:
            folder = Path(self._socket_record.read_text())
            status = folder.lstat()
        except FileNotFoundError:
            return None
        ours = status.st_uid == self._folder.stat().st_uid and status.st_mode & 0o077 == 0
        # A copied data folder must not reach the original's server.
        try:
            return (
                folder if ours and (folder / "cluster").read_text() == str(self._folder.resolve()) else None
            )
        except FileNotFoundError:
            return None

    def _make_socket_folder(self) -> Path:
        # A socket's path holds 107 bytes at most, which the data folder or TMPDIR may exceed.
        folder = Path(tempfile.mkdtemp(prefix="livemedbench-", dir="/tmp"))
        (folder / "cluster").write_text(str(self._folder.resolve()))
        self._socket_record.write_text(str(folder))
        self._hand_over(folder, folder / "cluster", self._socket_record)
        return folder

    def _launch(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers("postgres"):
            if not self._running():
                folder = self._socket_folder() or self._make_socket_folder()
                # Statements and their values stay out of the log, where a withdrawal could not reach them.
                options = (
                    f"-k {folder} -p {_PORT} -c listen_addresses= -c unix_socket_permissions=0700 "
                    "-c log_min_error_statement=panic -c log_error_verbosity=terse"
                )
                started = self._run(
                    "pg_ctl",
                    "start",
                    "--pgdata={folder}/data",
                    "--log={folder}/log",
                    "-o",
                    options,
                    check=False,
                )
                # A killed server's children hold its memory for a moment; other failures are final.
                if started.returncode and "still in use" not in (log := self._log_tail()):
                    # The log cannot say so when it has no room either.
                    cause = lack_of_room(self._home) or log or started.stderr
                    raise UnavailableError(f"The private Postgres did not start: {cause}")
            else:
                self._reclaim_cluster()
            if time.monotonic() > deadline:
                raise UnavailableError(f"The private Postgres does not answer: {self._log_tail()}")
            time.sleep(0.05)

    def _reclaim_cluster(self) -> None:
        """The recorded process lives but does not answer: it is another's, or its socket is gone."""
        pid_file = self._data / "postmaster.pid"
        pid = pid_file.read_text().split()[0]
        working_folder = Path(f"/proc/{pid}/cwd")
        if working_folder.exists() and not working_folder.samefile(self._data):
            pid_file.unlink()
        elif not self._socket_folder():
            self._run("pg_ctl", "stop", "--pgdata={folder}/data", "--mode=fast")

    def _log_tail(self) -> str:
        log = self._folder / "log"
        return " ".join(log.read_text(errors="replace").splitlines()[-3:]) if log.exists() else ""

    def _create_database(self, database: str) -> None:
        with self._connect("postgres") as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [database]).fetchone():
                connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(database)))

    @cached_property
    def _binaries(self) -> Path:
        version_file = self._data / "PG_VERSION"
        return find_binaries(int(version_file.read_text()) if version_file.exists() else None)

    def _run(self, program: str, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Run one of Postgres's programs; `{folder}` in an argument stands for the cluster's folder."""
        account = self._account
        descriptor = os.open(self._folder, os.O_RDONLY)
        # An inherited descriptor lets the server's user into its own folder under root's private home.
        folder = f"/proc/self/fd/{descriptor}" if account else self._folder
        try:
            finished = subprocess.run(
                [self._binaries / program, *(argument.format(folder=folder) for argument in arguments)],
                user=account and account.pw_uid,
                group=account and account.pw_gid,
                extra_groups=[] if account else None,
                pass_fds=[descriptor],
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
        finally:
            os.close(descriptor)
        if check and finished.returncode:
            raise UnavailableError(f"The private Postgres failed in {program}: {finished.stderr.strip()}")
        return finished
