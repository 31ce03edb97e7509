"""Results go to standard output; progress and messages go to standard error."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..core.progress import Progress

if TYPE_CHECKING:
    import rich.progress

JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def print_json(result: Any) -> None:
    typer.echo(json.dumps(result, ensure_ascii=False, indent=2, default=str))


def tell(message: str) -> None:
    typer.echo(message, err=True)


class _Bars(Progress):
    def __init__(self, bars: rich.progress.Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def start(self, task: str, total: int | None = None, done: int | None = None) -> None:
        if task not in self._tasks:
            self._tasks[task] = self._bars.add_task(task, total=total)
        self._bars.update(self._tasks[task], total=total, completed=done)

    def finish(self, task: str) -> None:
        if task in self._tasks:
            self._bars.remove_task(self._tasks.pop(task))

    def advance(self, task: str, steps: int = 1) -> None:
        if task not in self._tasks:
            self.start(task)
        self._bars.advance(self._tasks[task], steps)

    def note(self, message: str) -> None:
        self._bars.console.print(message, markup=False, highlight=False, soft_wrap=True)


class _Notes(Progress):
    def note(self, message: str) -> None:
        tell(message)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Bars on a terminal; elsewhere only the notes."""
    if not sys.stderr.isatty():
        yield _Notes()
        return
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bars:
        yield _Bars(bars)
