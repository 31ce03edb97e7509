"""One row of a user's file as a thread: a question and its answers, or the thread format's `messages`."""

import html
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any, get_args

from ..core.dates import DateOrder, parse_moment
from ..core.errors import BadInputError
from ..core.tables import Columns, Row, as_boolean, as_text, make_row, plain_name
from ..core.taxonomy import DateBasis
from ..core.threads import Credential, Message, Role, Thread

_DATE = (
    "posted_at posted post_time post_date posted_on date_posted question_date asked_at asked_on created_at "
    "created created_utc date_created date datetime timestamp time "
    "提问时间 发布时间 发帖时间 发布日期 时间 日期"
)
_USUAL_NAMES = {
    "id": "external_id thread_id question_id qid topic_id post_id id 编号 问题编号",
    "messages": "messages posts turns conversation",
    # `question` is the title where another column holds the body.
    "question": "question_text question_body question_content ask body selftext patient_question 问题描述 "
    "病情描述 question query patient description content text input q 问题 提问 内容 正文 描述",
    "title": "title question_title subject question description 标题 问题标题 问题",
    "answer": "answer answers answer_text answer_body doctor_answer physician_answer doctor_reply "
    "doctor_response reply replies response output doctor a 回答 回复 答案 医生回答 医生回复",
    "posted_at": _DATE,
    "published_at": "published_at published date_published",
    "date_basis": "date_basis",
    "url": "url link permalink 链接 网址",
    "tags": "tags tag category categories department specialty board forum 科室 标签 分类",
    "credential": "credential verified is_verified answer_verified doctor_verified physician_verified 认证",
    "has_media": "has_media has_image has_images has_attachment attachments images",
    "asker": "asker author username user patient_name name 提问者 用户名 姓名",
    "answerer": "answerer answer_author doctor_name physician_name doctor physician 医生 医生姓名",
}
_MESSAGE = Columns(
    {
        "text": ["text", "content", "body", "answer", "message"],
        "role": ["role", "speaker"],
        "posted_at": _DATE.split(),
        "credential": _USUAL_NAMES["credential"].split(),
        "has_media": _USUAL_NAMES["has_media"].split(),
        "author": ["author", "username", "name"],
    }
)
_message_columns = lru_cache(maxsize=64)(_MESSAGE.match)
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("asker", "patient", "user", "患者"), "asker"),
    **dict.fromkeys(("physician", "doctor", "医生"), "physician"),
    "other": "other",
}
_CREDENTIALS: dict[str, Credential] = {plain_name(name): name for name in get_args(Credential)}
_BASES: dict[str, DateBasis] = {name: name for name in get_args(DateBasis)}
_NOTHING = {"n/a", "na", "#n/a", "nan", "null", "none", "nat", "-", "无", ""}
_FURTHER_ANSWER = re.compile(r"(?:answer|reply|回答|回复)\d+")
_HTML_BREAK = re.compile(r"</?(?:p|br|div|li|ul|ol|tr|h[1-6])(?: [^<>]{0,500})?/?>", re.IGNORECASE)
_HTML_TAG = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|font|img|td|table)(?: +[\w-]+=[^<>]{0,2000})? ?/?>", re.I
)
_HTML_ENTITY = re.compile(r"&#?\w{2,8};")


@dataclass(frozen=True)
class ImportOptions:
    source: str
    # For rows that have no date of their own.
    posted: datetime | None = None
    answers_verified: bool = False
    # Field to column, where the usual names do not serve.
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    zone: tzinfo = UTC
    encoding: str | None = None


def thread_columns(chosen: Mapping[str, str]) -> Columns:
    """The usual columns, after those that the user chose. Choosing "" leaves a field without one."""
    if unknown := chosen.keys() - _USUAL_NAMES.keys():
        raise BadInputError(f"{min(unknown)!r} is not a field. The fields: {', '.join(_USUAL_NAMES)}.")
    named = {name: [column] for name, column in chosen.items() if column}
    usual = {name: columns.split() for name, columns in _USUAL_NAMES.items() if name not in chosen}
    return Columns(named | usual, required=[*named, ("question", "messages", "title")])


def date_cell(row: Row) -> Any:
    return _given(row.values.get("posted_at")) or _given(row.values.get("published_at"))


def thread_from_row(row: Row, options: ImportOptions) -> Thread:
    """The id is empty where the row has none."""
    if listed := _listed(row.values.get("messages")):
        messages = [_message(item, options) for item in listed]
    else:
        asked = {"role": "asker", "text": row.values.get("question"), "author": row.values.get("asker")}
        messages = [_message(asked | {"has_media": row.values.get("has_media")}, options)]
        messages += _answers(row, options)
    posted_at = _moment(date_cell(row), options) or messages[0].posted_at
    if not (posted_at or options.posted):
        raise BadInputError(
            "it has no date. Give undated threads one with --posted YYYY-MM-DD, "
            "or name the column of dates with --column posted_at=NAME."
        )
    only_published = date_cell(row) and not _given(row.values.get("posted_at"))
    basis = row.text("date_basis") or ("published" if only_published else "posted")
    return Thread(
        source=options.source,
        # pandas writes the id 12 as 12.0 when its column has a gap.
        external_id=re.sub(r"^(\d+)\.0$", r"\1", _given_text(row.values.get("id"))),
        url=_given_text(row.values.get("url")) or None,
        title=_plain_text(row.values.get("title")),
        posted_at=posted_at or options.posted,
        date_basis=_one_of(_BASES, basis, "date_basis") if posted_at else "assumed",
        tags=_tags(row.values.get("tags")),
        messages=tuple(messages),
    )


def _answers(row: Row, options: ImportOptions) -> list[Message]:
    further = [cell for name, cell in row.cells.items() if _FURTHER_ANSWER.fullmatch(plain_name(name))]
    of_row = {"credential": row.values.get("credential"), "author": row.values.get("answerer")}
    return [
        _message(answer if isinstance(answer, dict) else of_row | {"text": answer}, options, is_answer=True)
        for cell in (row.values.get("answer"), *further)
        for answer in _listed(cell)
    ]


def _message(item: Any, options: ImportOptions, *, is_answer: bool = False) -> Message:
    if not isinstance(item, dict) or "text" not in (found := _message_columns(tuple(item))):
        raise BadInputError('each message must be an object like {"role": "asker", "text": "..."}.')
    values = make_row("", item, found).values
    # What the file says of a credential stands. --answers-verified speaks where it is silent.
    credential = _credential(values.get("credential")) or ("verified" if options.answers_verified else None)
    if is_answer and not values.get("role"):
        role = "other" if credential in (None, "none") else "physician"
    else:
        role = _one_of(_ROLES, as_text(values.get("role")), "role")
    media = _given(values.get("has_media"))
    return Message(
        role=role,
        credential=(credential or "self_declared") if role == "physician" else "none",
        posted_at=_moment(values.get("posted_at"), options),
        text=_plain_text(values["text"]),
        has_media=(bool(media) and as_boolean(media) is not False) or "<img " in as_text(values["text"]),
        author=_given_text(values.get("author")) or None,
    )


def _credential(cell: Any) -> Credential | None:
    if cell is None:
        return None
    if (verified := as_boolean(cell)) is not None:
        return "verified" if verified else "self_declared"
    return _one_of(_CREDENTIALS, as_text(cell), "credential")


def _moment(cell: Any, options: ImportOptions) -> datetime | None:
    return parse_moment(cell, options.zone, options.date_order) if _given(cell) else None


def _one_of[Choice](choices: Mapping[str, Choice], typed: str, name: str) -> Choice:
    if plain_name(typed) not in choices:
        known = ", ".join(dict.fromkeys(map(str, choices.values())))
        raise BadInputError(f"{typed[:40]!r} is not a {name}. Use one of: {known}.")
    return choices[plain_name(typed)]


def _given(cell: Any) -> Any:
    """None for the words that exports write into an empty cell."""
    return None if isinstance(cell, str) and len(cell) < 5 and cell.lower() in _NOTHING else cell


def _given_text(cell: Any) -> str:
    return as_text(_given(cell))


def _listed(cell: Any) -> list[Any]:
    """A cell's items. In a CSV or a sheet, a list is JSON text."""
    if isinstance(cell, str) and re.match(r'\[\s*[]{"]', cell):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return [item for item in (cell if isinstance(cell, list) else [cell]) if _given(item)]


def _tags(cell: Any) -> tuple[str, ...]:
    names = (item.get("name") if isinstance(item, dict) else item for item in _listed(cell))
    tags = (tag.strip(" []'") for name in names for tag in re.split("[,;|，；、]", as_text(name)))
    return tuple(filter(None, tags))


def _plain_text(cell: Any) -> str:
    """Text without the HTML that exports leave in. A comparison such as "BP <90 and >60" is not a tag."""
    if isinstance(cell, dict | list):
        raise BadInputError("a title, question or answer holds a list or an object where text should be.")
    text = _HTML_TAG.sub("", _HTML_BREAK.sub("\n", _given_text(cell)))
    return _HTML_ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
