"""Logs as JSON lines on standard error. A withdrawal cannot reach a log, so none may hold a case's text."""

import json
import logging
import os
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

from .errors import BadInputError, LiveMedBenchError, first_error

_OURS = "livemedbench"
# These are never handed a case. Other libraries quote requests, rows and exceptions in their messages.
_QUOTABLE = (_OURS, "uvicorn", "prefect.server", "prefect.runner", "prefect.worker")
_SECRET_NAME = re.compile("KEY|TOKEN|PASSWORD|SECRET|AUTH|WEBHOOK")
_SHORTEST_SECRET = 8
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/\s]*@")
_FRAMES = 20
_DISK_FULL = "53100"

_events = logging.getLogger(f"{_OURS}.events")
# Silent in a command that keeps no log, where Python would print warnings with their tracebacks.
_events.addHandler(logging.NullHandler())


def start_logging(part: str) -> None:
    """Send this process's logs, warnings and uncaught errors through one handler."""
    for logger in [logging.root, *logging.root.manager.loggerDict.values()]:
        if isinstance(logger, logging.Logger):
            for printing in [one for one in logger.handlers if isinstance(one, logging.StreamHandler)]:
                logger.removeHandler(printing)
                logger.propagate = True
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(part))
    handler.addFilter(lambda record: record.levelno >= logging.WARNING or record.name.startswith(_OURS))
    logging.root.addHandler(handler)
    logging.getLogger(_OURS).setLevel(logging.INFO)
    logging.captureWarnings(True)
    # Otherwise a handler that fails, as on a full disk, prints a traceback and the record.
    logging.raiseExceptions = False
    sys.excepthook = lambda _, error, __: log_event("crashed", logging.CRITICAL, error)
    threading.excepthook = lambda raised: log_event("thread_crashed", logging.ERROR, raised.exc_value)


def log_event(
    event: str, level: int = logging.INFO, error: BaseException | None = None, **fields: Any
) -> None:
    """The fields are names, ids and counts."""
    _events.log(level, event, exc_info=error, extra={"fields": fields})


def describe_error(error: BaseException) -> str:
    """One line that may be logged, stored or sent: of a foreign error, only its kind."""
    error = first_error(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{type(error).__name__}: {error.strerror}"
    if getattr(getattr(error, "orig", error), "sqlstate", None) == _DISK_FULL:
        return "The database's disk is full."
    if not isinstance(error, LiveMedBenchError):
        return type(error).__name__
    return _without_secrets(str(error)) if isinstance(error, BadInputError) else first_sentence(str(error))


def first_sentence(message: str) -> str:
    """Our messages quote what an endpoint or a model said only after it."""
    return _without_secrets(re.split(r"(?<=\.) |\n", message)[0])


def _without_secrets(text: str) -> str:
    for name, value in list(os.environ.items()):
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, "***")
    return _CREDENTIALS_IN_URL.sub("***@", text)


def _place(file: str, line: int | None) -> str:
    return f"{'/'.join(PurePath(file).parts[-2:])}:{line}"


class _JsonLines(logging.Formatter):
    def __init__(self, part: str) -> None:
        super().__init__()
        self._part = part

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "part": self._part,
            "pid": record.process,
        }
        if record.name == _events.name:
            line |= {"event": record.msg, **getattr(record, "fields", {})}
        else:
            line |= {"event": "message", "logger": record.name, "at": _place(record.pathname, record.lineno)}
            # A message with arguments is a constant, and is given with its blanks unfilled.
            if (quotable := record.name.startswith(_QUOTABLE)) or record.args:
                said = record.getMessage() if quotable else str(record.msg)
                line["message"] = said.strip().partition("\n")[0]
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = describe_error(error)
            if not isinstance(error := first_error(error), LiveMedBenchError):
                frames = traceback.extract_tb(error.__traceback__, -_FRAMES)
                line["stack"] = [f"{_place(frame.filename, frame.lineno)} {frame.name}" for frame in frames]
        safe = {name: _without_secrets(one) if isinstance(one, str) else one for name, one in line.items()}
        return json.dumps(safe, default=str)
