from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from livemedbench.core.settings import load_settings
from livemedbench.core.threads import Message, Thread
from livemedbench.stages.intake import Intake
from livemedbench.storage.cases import current_version_ids, load_versions
from livemedbench.storage.curation import load_curation
from livemedbench.storage.tables.threads import threads
from support.agents import ScriptedAgents
from support.endpoint import ScriptedEndpoint

GUIDELINE = """# Reflux

Gastroesophageal reflux disease causes heartburn. Omeprazole is the usual treatment. Avoid late meals.

# 胃食管反流

胃食管反流病引起烧心，常用奥美拉唑治疗，睡前不要进食。
"""
# Sentence 1 is the title, 2 to 4 the facts, 5 the question and 6 to 8 the advice.
POSTS = {
    "en": (
        "What is this burning?",
        "I am 42 and have had heartburn for 3 weeks. I have no weight loss. I take aspirin 75 mg daily. "
        "What should I do?",
        "This is gastroesophageal reflux disease. Take omeprazole 20 mg before breakfast. Avoid late meals.",
    ),
    "zh": (
        "烧心怎么办？",
        "我今年42岁，烧心已经三周。体重没有下降。每天吃阿司匹林75毫克。请问该怎么办？",
        "考虑是胃食管反流病。早餐前服用奥美拉唑20毫克。睡前不要进食。",
    ),
}


class Bench:
    """A database with evidence, and scripted agents behind a loopback endpoint."""

    def __init__(self, database, agents, endpoint):
        self.database, self.agents, self.endpoint = database, agents, endpoint

    def add(
        self, language="en", *, id="1", day=14, title=None, question=None, credential="verified", replies=None
    ):
        usual_title, asked, advice = POSTS[language]
        replies = replies or [("physician", advice)]
        messages = [
            Message(role=role, text=text, credential=credential if role == "physician" else "none")
            for role, text in [("asker", question or asked), *replies]
        ]
        posted_at = datetime(2025, 3, day, tzinfo=UTC)
        thread = Thread(
            source="forum", external_id=id, title=title or usual_title, posted_at=posted_at, messages=messages
        )
        (admitted,) = self.database.call(Intake(load_settings()).admit, [thread])
        assert admitted.state == "pending", admitted
        return admitted.thread_id

    def alter(self, role, change):
        self.agents.alter[role] = lambda reply, call: change(reply)

    def reword(self, part, number, text):
        self.alter("controller", lambda reply: reply[part].update({str(number): text}))

    def cases(self, status="accepted"):
        return self.database.call(load_versions, current_version_ids(status))

    def curation(self, thread_id=1):
        return self.database.call(load_curation, thread_id)

    def states(self):
        with self.database.transaction() as connection:
            return connection.scalars(select(threads.c.state).order_by(threads.c.id)).all()

    @property
    def roles(self):
        return [call.role for call in self.endpoint.calls]


@pytest.fixture
def bench(database, cli, tmp_path, monkeypatch):
    (tmp_path / "reflux.md").write_text(GUIDELINE, "utf-8")
    cli("evidence", "add", tmp_path / "reflux.md")
    monkeypatch.setenv("LIVEMEDBENCH_MODEL", "curator")
    monkeypatch.setenv("LIVEMEDBENCH_ENDPOINTS__DEFAULT__RETRY_SECONDS", "0.001")
    agents = ScriptedAgents()
    with ScriptedEndpoint(agents) as endpoint:
        endpoint.use(monkeypatch)
        yield Bench(database, agents, endpoint)


@pytest.fixture
def small(bench, monkeypatch):
    monkeypatch.setenv("LIVEMEDBENCH_CURATION__SMALL_MODELS", '["curator"]')
    return bench
