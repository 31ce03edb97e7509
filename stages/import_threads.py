"""Importing a file of threads."""

import re
from itertools import batched, islice
from pathlib import Path

from ..core.errors import BadInputError
from ..core.progress import SILENT, Progress
from ..core.records import Record
from ..core.settings import Settings
from ..harvest.thread_files import ThreadFile
from ..harvest.thread_rows import ImportOptions
from ..storage.database import Database
from ..storage.threads import count_rejections
from .intake import BATCH_SIZE, Intake


class ImportSummary(Record):
    """`read` is `kept` plus all of `rejected`. `new` counts the threads not stored before, kept or not."""

    read: int
    new: int
    kept: int
    rejected: dict[str, int]


def import_threads(
    settings: Settings, database: Database, path: Path, options: ImportOptions, progress: Progress = SILENT
) -> ImportSummary:
    """A file with a bad row stores nothing. An interrupted import finishes when it is run again."""
    if not re.fullmatch(r"\w[\w .-]{0,63}", options.source):
        raise BadInputError("A source's name is up to 64 letters, digits, spaces, dots and dashes.")
    intake = Intake(settings)
    progress.start("Checking the file")
    file = ThreadFile(path, options)
    progress.finish("Checking the file")
    # Ids that are only row numbers would let a second file overwrite the first. One such thread is an edit.
    if (replaced := database.call(intake.count_replaced, list(islice(file, BATCH_SIZE)))) > 1:
        raise BadInputError(
            f"At least {replaced} ids in {path.name} belong to other questions in the source "
            f"{options.source!r}. Use another --source, or pass --column id= to have ids made."
        )
    if not file.replies:
        progress.note("No answers were found. If a column holds them, name it with --column answer=NAME.")
    elif not file.physician_replies:
        progress.note(
            "No answer is marked as a physician's. If verified ones wrote them, add --answers-verified."
        )

    progress.start("Importing threads", file.count)
    ids: set[int] = set()
    read = new = 0
    for batch in batched(file, BATCH_SIZE, strict=False):
        admitted = database.call(intake.admit, batch)
        ids.update(result.thread_id for result in admitted)
        read += len(admitted)
        new += sum(result.is_new for result in admitted)
        progress.advance("Importing threads", len(batch))
    # Counted last, since a later row can show that an earlier one repeats an old thread.
    rejected = database.call(count_rejections, ids)
    rejected.update(["duplicate"] * (read - len(ids)))
    return ImportSummary(
        read=read, new=new, kept=read - rejected.total(), rejected=dict(rejected.most_common())
    )
