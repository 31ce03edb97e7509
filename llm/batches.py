"""OpenAI's Batch API: requests gather into a file, and their replies come within a day at half price."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from ..core.progress import Progress
from .calls import EndpointError, OutageError
from .journal import Entry, Journal
from .model import Model
from .replies import HttpReply, read_error

MOST_REQUESTS = 50_000
_MOST_BYTES = 190_000_000
# A file is sent once no request has joined it for this long.
QUIET_SECONDS = 1.0
_LONGEST_POLL = 60
_TRANSFER_SECONDS = 1800
_DELETE_SECONDS = 10
_ENDED = ("completed", "expired", "cancelled", "failed")
# An account may have only so many prompt tokens queued for a model, and no call says how many.
_QUEUE_FULL = "token_limit_exceeded"


class _Waiting(NamedTuple):
    key: str
    line: bytes
    note: dict[str, Any]
    # Gives the id of the file that the request went in.
    sent: asyncio.Future[str]


class _Result(NamedTuple):
    replies: dict[str, HttpReply]
    # The provider's files that hold them.
    files: tuple[str, ...] = ()
    # Why the batch as a whole was not run.
    failure: HttpReply | None = None


def note_name(key: str) -> str:
    return f"batch {key}"


class Batches:
    """One model's batches. Each request has a note in the ledger until its reply is recorded."""

    def __init__(self, model: Model, journal: Journal, progress: Progress) -> None:
        self._model, self._journal, self._progress = model, journal, progress
        self._gathering: list[_Waiting] = []
        # By input file.
        self._results: dict[str, asyncio.Future[_Result]] = {}
        # Set once the provider's queue has been full. Batches then go one at a time, and no larger than this.
        self._largest: int | None = None
        self._turn = asyncio.Lock()
        self._tasks: list[asyncio.Task[Any]] = []

    async def send(self, key: str, body: bytes, note: dict[str, Any]) -> HttpReply:
        line = b'{"custom_id":"%s","method":"POST","url":"/v1/chat/completions","body":%s}\n'
        waiting = _Waiting(key, line % (key.encode(), body), note, asyncio.get_running_loop().create_future())
        self._gathering.append(waiting)
        if len(self._gathering) == 1:
            self._start(self._gather())
        return await self.collect(key, await waiting.sent)

    async def collect(self, key: str, file_id: str) -> HttpReply:
        """Wait for the reply to a request that is in this file, whichever process sent it."""
        if file_id not in self._results:
            self._results[file_id] = self._start(self._resume(file_id))
        result = await asyncio.shield(self._results[file_id])
        return result.replies.pop(key, HttpReply(0, "its batch ended without it"))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def delete_recorded(self) -> None:
        """Answers retell cases, so they leave the provider once no process has any left to record."""
        ended = {
            file_id: task.result().files
            for file_id, task in self._results.items()
            if not (task.cancelled() or task.exception())
        }
        if ended:
            notes = (await self._journal.current_notes()).values()
            for file_id in ended.keys() - {note.get("file") for note in notes if isinstance(note, dict)}:
                await self._delete(*ended[file_id])
                await self._journal.write(Entry(notes={f"batch of {file_id}": None}))

    def _start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._tasks.append(asyncio.create_task(work))
        return self._tasks[-1]

    async def _gather(self) -> None:
        seen = 0
        while seen < (seen := len(self._gathering)):
            await asyncio.sleep(QUIET_SECONDS)
        gathered, self._gathering = self._gathering, []
        groups: list[list[_Waiting]] = [[]]
        size = 0
        for waiting in gathered:
            size += len(waiting.line)
            if len(groups[-1]) == MOST_REQUESTS or size > _MOST_BYTES:
                groups.append([])
                size = len(waiting.line)
            groups[-1].append(waiting)
        for group in groups:
            self._start(self._place(group))

    async def _place(self, group: list[_Waiting]) -> None:
        try:
            if self._largest or await self._run(group):
                await self._run_in_parts(group)
        except Exception as error:
            for waiting in group:
                if not waiting.sent.done():
                    waiting.sent.set_exception(error)

    async def _run_in_parts(self, group: list[_Waiting]) -> None:
        self._largest = self._largest or MOST_REQUESTS
        async with self._turn:
            # A batch that is refused with none of ours ahead of it is too large.
            await asyncio.wait(self._results.values())
            while part := group[: self._largest]:
                if not (refusal := await self._run(part)):
                    group = group[len(part) :]
                elif len(part) > 1:
                    self._largest = (len(part) + 1) // 2
                else:
                    self._require_success(refusal)

    async def _run(self, group: list[_Waiting]) -> HttpReply | None:
        """Take one batch to its end. Gives the provider's refusal if its queue had no room."""
        file_id = await self._upload(group)
        self._results[file_id] = self._start(self._create(file_id, len(group)))
        if failure := (await self._results[file_id]).failure:
            if _QUEUE_FULL in failure.text:
                return failure
            name = self._model.route.name
            self._model.stopped = EndpointError(f"A batch for {name} failed. ({read_error(failure).message})")
        for waiting in group:
            if not waiting.sent.done():
                waiting.sent.set_result(file_id)
        return None

    async def _upload(self, group: list[_Waiting]) -> str:
        file = ("requests.jsonl", b"".join(waiting.line for waiting in group), "application/jsonl")
        form = {"headers": {"Content-Type": "multipart/form-data"}}
        uploaded = await self._ask(
            "post", "/files", body={"purpose": "batch"}, files=[("file", file)], options=form
        )
        file_id = uploaded["id"]
        # Noted before the batch exists: whenever the process dies, the file's id leads to its batch.
        notes = {note_name(waiting.key): waiting.note | {"file": file_id} for waiting in group}
        await self._journal.write(Entry(notes=notes))
        return file_id

    async def _create(self, file_id: str, size: int) -> _Result:
        order = {"input_file_id": file_id, "endpoint": "/v1/chat/completions", "completion_window": "24h"}
        # Never repeated, since a lost reply would mean paying for two batches.
        reply = await self._call("post", "/batches", tries=1, body=order)
        if reply.status == 400:
            await self._delete(file_id)
            return _Result({}, failure=reply)
        batch_id = self._read(reply)["id"]
        await self._journal.write(Entry(notes={f"batch of {file_id}": batch_id}))
        self._progress.note(f"Sent {size:,} requests for {self._model.route.name} as {batch_id}.")
        return await self._follow(batch_id)

    async def _resume(self, file_id: str) -> _Result:
        batch_id = self._journal.notes.get(f"batch of {file_id}")
        query: dict[str, Any] = {"limit": 100}
        while not batch_id:
            page = await self._ask("get", "/batches", options={"params": query})
            batch_id = next((b["id"] for b in page["data"] if b["input_file_id"] == file_id), None)
            if not batch_id and not page.get("has_more"):
                await self._delete(file_id)
                return _Result({})
            query["after"] = page["data"][-1]["id"]
        self._progress.note(f"Waiting again for {batch_id}, which an earlier run sent.")
        return await self._follow(batch_id)

    async def _follow(self, batch_id: str) -> _Result:
        wait = QUIET_SECONDS / 2
        while True:
            reply = await self._call("get", f"/batches/{batch_id}")
            if reply.status == 404:
                return _Result({})
            if (batch := self._read(reply))["status"] in _ENDED:
                break
            await asyncio.sleep(wait)
            wait = min(1.5 * wait, _LONGEST_POLL)
        replies: dict[str, HttpReply] = {}
        files = tuple(filter(None, [batch.get("error_file_id"), batch.get("output_file_id")]))
        for file_id in files:
            reply = await self._call("get", f"/files/{file_id}/content")
            # The provider keeps results for a limited time; what is gone is asked again.
            if reply.status != 404:
                self._require_success(reply)
                replies |= dict(_read_line(line) for line in reply.text.split("\n") if line.strip())
        await self._delete(batch["input_file_id"])
        if batch["status"] != "failed":
            return _Result(replies, files)
        errors = (batch.get("errors") or {}).get("data") or [{}]
        return _Result(replies, files, HttpReply(400, json.dumps({"error": errors[0]})))

    async def _delete(self, *files: str) -> None:
        """Cases should not lie at the provider for longer than they must. Failing that, its files expire."""
        with suppress(TimeoutError):
            for file_id in files:
                async with asyncio.timeout(_DELETE_SECONDS):
                    await self._call("delete", f"/files/{file_id}", tries=1)

    async def _ask(self, method: str, path: str, **arguments: Any) -> dict[str, Any]:
        return self._read(await self._call(method, path, **arguments))

    async def _call(self, method: str, path: str, tries: int = 0, **arguments: Any) -> HttpReply:
        transport, settings = await self._model.endpoint.connect(), self._model.route.endpoint
        wait, tries = settings.retry_seconds, tries or settings.retries + 1
        while True:
            try:
                async with asyncio.timeout(_TRANSFER_SECONDS):
                    reply = await transport.send(method, path, **arguments)
            except TimeoutError:
                reply = HttpReply(0, "no reply")
            tries -= 1
            passing = reply.status != 200 and read_error(reply).kind in ("throttled", "overloaded", "broken")
            if not (passing and tries):
                return reply
            await asyncio.sleep(max(wait, min(reply.retry_after or 0, _LONGEST_POLL)))
            wait *= 2

    def _read(self, reply: HttpReply) -> dict[str, Any]:
        self._require_success(reply)
        try:
            return json.loads(reply.text)
        except ValueError:
            raise EndpointError(f"{self._model.route.address} does not speak OpenAI's Batch API.") from None

    def _require_success(self, reply: HttpReply) -> None:
        if reply.status != 200:
            trouble = read_error(reply)
            raise self._model.endpoint.fatal(trouble) or OutageError(
                f"The Batch API of {self._model.route.address} cannot be used. ({trouble.message}) "
                "Batches already sent are picked up by the next run."
            )


def _read_line(line: str) -> tuple[str, HttpReply]:
    result = json.loads(line)
    if response := result.get("response"):
        # The reason for a failure may stand beside a response that has no body.
        body = response.get("body") or {"error": result.get("error")}
        return result["custom_id"], HttpReply(response["status_code"], json.dumps(body))
    return result["custom_id"], HttpReply(0, str((result.get("error") or {}).get("message")))
