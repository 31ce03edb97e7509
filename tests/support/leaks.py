"""Invented identifiers and keys, planted in an installation, and the search for them wherever it writes."""

import json
import select
import socket
import zipfile
import zlib
from contextlib import ExitStack
from datetime import timedelta

import httpx
import pyarrow.parquet
from aiosmtpd.smtp import AuthResult

from livemedbench.storage.database import Database
from livemedbench.storage.private_server import PrivateServer

from .endpoint import Fault
from .forums import Forum, Reply
from .hub import Hub
from .ncbi import serve_ncbi
from .receivers import MailServer, Webhook
from .releases import every_row
from .serving import ADVICE, LAST_MONTH

PEOPLE = (
    *("Quackenbush", "555-0142", "z.qbush@", "night_heron77", "DrMarlowe_gi"),
    *("王振鹏", "13800138000", "wzp1984@", "快乐的海獭", "海棠依旧在"),
)
ADDRESS = "question-v1.2."
CASE_TEXT = ("heartburn", "omeprazole", "烧心", "奥美拉唑")
KEYS = {name: f"planted-{name}-0123456789" for name in ("api", "wrong", "smtp", "metrics", "pubmed", "hub")}

_SIGNED = "My name is Zebulon Quackenbush, my phone is (415) 555-0142 and my e-mail is z.qbush@example.org."
_ENGLISH = ("night_heron77", "DrMarlowe_gi", f"Hi night_heron77. {ADVICE}")
_THREADS = {
    101: (f"{_SIGNED} I have had heartburn and nausea after meals for 2 years. What should I do?", *_ENGLISH),
    102: (
        "我叫王振鹏，电话13800138000，邮箱wzp1984@example.org。饭后反酸烧心2个月，还有恶心。请问怎么办？",
        *("快乐的海獭", "海棠依旧在", "快乐的海獭您好。考虑是胃食管反流病。早餐前服用奥美拉唑。"),
    ),
    # The endpoint refuses the first of these, and the second's page cannot be read.
    103: (f"Hiccups, a cough and heartburn wake me nightly, despite antacids. Why? {_SIGNED}", *_ENGLISH),
    104: (f"I have asthma and heartburn. What helps? {_SIGNED}", *_ENGLISH),
}


class Plants(ExitStack):
    """Enter it before `serve` starts."""

    def __init__(self, world, monkeypatch):
        super().__init__()
        self.world, self.said = world, []
        self.webhook, self.hub = self.enter_context(Webhook()), self.enter_context(Hub())
        self.ncbi = self.enter_context(serve_ncbi())
        anyone = {"authenticator": lambda *_: AuthResult(success=True), "auth_require_tls": False}
        self.mail = self.enter_context(MailServer(**anyone))
        # Telemetry would be the only HTTPS, and would come here.
        self._proxy = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{self._proxy.getsockname()[1]}")
        monkeypatch.setenv("LIVEMEDBENCH_EVIDENCE__PUBMED_URL", f"{self.ncbi.url}/")
        world.endpoint.key = KEYS["api"]
        world.endpoint.use(monkeypatch)
        mail = {"smtp_host": "127.0.0.1", "smtp_port": self.mail.port, "email_to": "ops@example.org"}
        mail |= {"smtp_user": "ops", "smtp_password": KEYS["smtp"]}
        world.configure(
            alerts=mail | {"webhook_url": self.webhook.url, "check_seconds": 3},
            metrics={"token": KEYS["metrics"]},
        )

    def start_bad_week(self):
        """People sign their posts, a page breaks, and errors echo the request with its key."""
        world, topics, usual = self.world, Forum("xenforo"), self.world.endpoint.reply
        for number, (question, asker, physician, advice) in _THREADS.items():
            topic = topics.add(number, answered=False, at=LAST_MONTH + timedelta(hours=number))
            topic.title, topic.turns[0].text, topic.turns[0].author = asker, question, asker
            topics.answer(number, advice, author=physician)

        def reply(call):
            if "Hiccups" in call.prompt or (call.model == "pupil" and "烧心" in call.prompt):
                return Fault(400, message=f"{call.headers['Authorization']} sent: {call.prompt[-200:]}")
            return usual(call)

        broken = Reply(body=f"<html><title>{_SIGNED}</title><p>{_SIGNED}</p></html>")
        world.forum.tamper = lambda path, page: broken if path == topics.path_of(104) else page
        world.endpoint.reply = reply
        world.configure(
            evidence={"pubmed": True, "pubmed_api_key": KEYS["pubmed"]},
            releases={"embargo_days": 0, "max_shared_words": 1000},
            sources={"forum": world.chosen["sources"]["forum"] | {"redistributable": True}},
        )
        world.forum.topics = world.forum.topics | topics.topics

    def run_commands(self, cli, spawn, monkeypatch, out, release):
        """What ops, a maintainer and a researcher would type, with the failures that the bad week brings."""

        def run(*arguments, succeeds=True):
            finished = cli(*arguments, succeeds=succeeds)
            self.said.append(finished.out + finished.err)

        cases, responses = out / f"whole/LiveMedBench_{release}.json", out / "responses.json"
        run("harvest", "--json", succeeds=False)
        run("curate", "--retry", succeeds=False)
        run("doctor", succeeds=False)
        run("release", "cut", release, "--out", out / "whole")
        run("release", "publish", release, "--out", out / "public")
        hub = self.hub.environment(out / "hub-cache", KEYS["hub"])
        upload = spawn("release", "publish", release, "--hub", "lab/bench", env=hub)
        run("evaluate", "--model", "pupil", "--release", release, succeeds=False)
        run("evaluate", "--model", "curator", "--release", release, "--json")
        run("report", "--with-text", "--out", out / "report")
        run("run-model", "--data-file", cases, "--output-file", responses, "--model", "pupil", succeeds=False)
        with monkeypatch.context() as changed:
            changed.setenv("OPENAI_API_KEY", KEYS["wrong"])
            run("evaluate", "--model", "judge", "--release", release, succeeds=False)
        for command in (
            "status",
            "status --json",
            "models list",
            "models seen",
            "alerts list",
            "alerts test",
        ):
            run(*command.split())
        self.said += upload.communicate()
        assert upload.returncode == 0
        run("db", "backup", out / "backup.zip")

    def find(self, serve, out):
        """By place, what it holds and must not."""
        world, home = self.world, self.world.home
        keys = (*KEYS.values(), "invented-key", serve.password, (home / "postgres/password").read_text())
        bearer = {"Authorization": f"Bearer {KEYS['metrics']}"}
        metrics = httpx.get(f"{serve.address}/metrics", headers=bearer, trust_env=False, timeout=60)
        prefect = Database(PrivateServer(home).start("prefect"))
        ours, in_prefect = every_row(world.database), every_row(prefect)
        prefect.engine.dispose()
        pages = b"".join(zlib.decompress(b) for (b,) in world.rows("SELECT compressed_body FROM kept_pages"))
        assert all(one.encode() in pages for one in PEOPLE) and "Undecided" in str(in_prefect)

        # A withdrawal cannot reach these.
        textless = {
            "logs": [json.dumps(serve.logged(), ensure_ascii=False), _read(home / "serve.log")],
            "Postgres's log": _read(home / "postgres/log"),
            "Prefect's database": in_prefect,
            "metrics": metrics.raise_for_status().text,
            "webhook": self.webhook.posts,
            "mail": [(mail.items(), mail.get_content()) for mail in self.mail.mails],
            "runs and alerts": [ours[table] for table in ("job_runs", "alerts", "evaluation_setbacks")],
        }
        not_searched = ("livemedbench.toml", "postgres/", "prefect/password", "prefect/ui/", "backup.zip")
        nameless = {
            "commands": self.said,
            "model calls": [call.body for call in world.endpoint.calls],
            "their headers": [
                dict(call.headers.items()) | {"Authorization": ""} for call in world.endpoint.calls
            ],
            "PubMed": [(one.query | {"api_key": ""}, one.agent) for one in self.ncbi.requests],
            "the Hub": [content.decode(errors="replace") for content in self.hub.files.values()],
        } | {
            str(file): _read(file)
            for folder in (home, out)
            for file in folder.rglob("*")
            if file.is_file() and not str(file.relative_to(folder)).startswith(not_searched)
        }
        # These hold threads' addresses, by which a poster asks for a withdrawal.
        addressed = {
            "our database": ours | {"kept_pages": None},
            "backup": _read(out / "backup.zip"),
            "the forum": world.forum.requests,
        }
        assert all(textless.values()) and all(nameless[place] for place in ("PubMed", "the Hub"))
        assert all(word in str(nameless["the Hub"]) for word in CASE_TEXT)

        found = {}
        for places, barred in (
            (textless, (*keys, *PEOPLE, ADDRESS, *CASE_TEXT)),
            (nameless, (*keys, *PEOPLE, ADDRESS)),
            (addressed, (*keys, *PEOPLE)),
        ):
            for place, content in places.items():
                written = str(content).lower()
                if held := [one for one in barred if any(form in written for form in _forms(one))]:
                    found[place] = held
        while select.select([self._proxy], [], [], 0)[0]:
            with self._proxy.accept()[0] as caller:
                caller.settimeout(1)
                found.setdefault("the internet", []).append(caller.recv(200))
        return found


def _forms(text):
    """As it is, and as JSON escapes it, once or within another string."""
    escaped = json.dumps(text)[1:-1].lower()
    return text.lower(), escaped, escaped.replace("\\", "\\\\")


def _read(file):
    if file.suffix == ".parquet":
        return str(pyarrow.parquet.read_table(file).to_pylist())
    if file.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            # Kept pages name people, in a backup as in the database.
            names = set(archive.namelist()) - {"kept_pages.tsv"}
            return "".join(archive.read(name).decode() for name in names)
    return file.read_text("utf-8", "replace")
