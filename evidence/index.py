"""This machine's keyword index of the passages in Postgres. It can be deleted at any time."""

import json
import shutil
from pathlib import Path

import tantivy
from filelock import FileLock
from sqlalchemy import Connection

from ..core.errors import UnavailableError
from ..core.passages import Passage
from ..core.progress import Progress
from ..core.records import digest
from ..storage import evidence as stored
from ..storage.evidence import Change
from .terms import GLOSSARY, search_terms

# Raise the number when the schema or the making of terms changes: indexes then rebuild themselves.
_FORMAT = digest([1, GLOSSARY])
# The entry that says how far the index has got. It commits together with the passages.
_BOOKMARK = 0
_TASK = "Indexing passages"
_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_integer_field("document", indexed=True)
    .add_bytes_field("content", stored=True)
    .build()
)


def passage_terms(title: str, text: str) -> list[str]:
    """The title counts twice: it says what the whole passage is about."""
    return search_terms(title) * 2 + search_terms(text)


class Index:
    """The library as it was at one change."""

    def __init__(self, searcher: tantivy.Searcher, change: Change | None) -> None:
        self._searcher = searcher
        self.change = change
        self.size = max(searcher.num_docs - 1, 0)

    def frequency(self, term: str) -> int:
        """How many passages have the term. Removed ones count until their segment is merged."""
        return min(self._searcher.doc_freq("terms", term), self.size)

    def best(self, boosts: dict[str, float], limit: int) -> list[Passage]:
        """The passages that BM25 ranks highest."""
        clauses = [
            (tantivy.Occur.Should, tantivy.Query.boost_query(_has("terms", term), boost))
            for term, boost in boosts.items()
        ]
        # Without a count, blocks that cannot reach the top are skipped.
        hits = self._searcher.search(tantivy.Query.boolean_query(clauses), limit, count=False).hits
        return [Passage.model_validate_json(self._searcher.doc(at)["content"][0]) for _, at in hits]


def current_index(connection: Connection, folder: Path, progress: Progress) -> Index:
    """Open the index, first bringing it up to date with Postgres."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        latest = stored.latest_change(connection)
        index, reached = _open(folder)
        try:
            if index is None or reached is None or not stored.has_change(connection, reached):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                index, reached = tantivy.Index(_SCHEMA, str(folder)), None
            index.config_reader("manual")
            if latest and latest != reached:
                _catch_up(connection, index, reached.id if reached else 0, latest, progress)
                index.reload()
        # Tantivy reports a full disk or a read-only folder in this way.
        except ValueError as error:
            raise UnavailableError(
                f"The search index in {folder} cannot be written ({str(error).partition(':')[0]}). "
                "Check that its disk has room and that this user may write there. "
                "The library is safe in the database, and the index catches up on the next run."
            ) from None
        return Index(index.searcher(), latest)


def _has(field: str, value: str | int) -> tantivy.Query:
    return tantivy.Query.term_query(_SCHEMA, field, value, "freq")


def _open(folder: Path) -> tuple[tantivy.Index | None, Change | None]:
    try:
        index = tantivy.Index.open(str(folder))
        searcher = index.searcher()
        [(_, address)] = searcher.search(_has("document", _BOOKMARK), 1).hits
        made_as, *change = json.loads(searcher.doc(address)["content"][0])
    except ValueError, OSError:
        return None, None
    return (index, Change(*change)) if made_as == _FORMAT else (None, None)


def _catch_up(
    connection: Connection, index: tantivy.Index, after: int, latest: Change, progress: Progress
) -> None:
    writer = index.writer(num_threads=1)
    try:
        for document_id in [
            _BOOKMARK,
            *(stored.removed_documents(connection, after, latest.id) if after else []),
        ]:
            writer.delete_documents_by_query(_has("document", document_id))
        for count, row in enumerate(stored.added_passages(connection, after, latest.id), 1):
            document_id, id_, source, title, text, url = row
            content = {"id": id_, "source": source, "title": title, "text": text, "url": url}
            writer.add_document(_entry(document_id, content, passage_terms(title, text)))
            if count % 1000 == 0:
                progress.advance(_TASK, 1000)
        writer.add_document(_entry(_BOOKMARK, [_FORMAT, *latest], []))
        writer.commit()
    finally:
        writer.wait_merging_threads()
        progress.finish(_TASK)


def _entry(document_id: int, content: object, terms: list[str]) -> tantivy.Document:
    entry = tantivy.Document()
    entry.add_integer("document", document_id)
    entry.add_bytes("content", json.dumps(content, ensure_ascii=False).encode())
    entry.add_text("terms", " ".join(terms))
    return entry
