"""A team's own documents: text, Markdown, HTML and PDF."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from ...core.errors import BadInputError
from ...core.limits import MEGABYTE
from ...core.passages import Document
from ...core.text_files import open_text, storable
from ..cutting import ITEM, cut_passages, one_line
from .markup import Element, cut_markup, parse_html, text_of

SOURCE = "Guidelines"
# What reading a PDF may take: this much, and this much more for each megabyte of the file.
PDF_MEGABYTES = 400, 3
PDF_SECONDS = 2, 20
_LONGEST_HEADLINE = 100
_FRONT_MATTER = re.compile(r"\A---\n(\w+:.*\n(?:.+\n)*?)---\n")
_BULLET = re.compile(r"^[ \t]*(?:[-*–][ \t]+|[•·●▪][ \t]*|(?=\d{1,2}[.)][ \t]|\d{1,2}、))", re.MULTILINE)


def read_text(path: Path, origin: str) -> Iterator[Document]:
    yield _plain(_decoded(path), path, origin)


def read_markdown(path: Path, origin: str) -> Iterator[Document]:
    text, title = _decoded(path), ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = "".join(re.findall(r"^title:(.*)", front[1], re.MULTILINE)).strip(" \"'")
    rendered = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").render(text)
    yield _marked_up(parse_html(rendered, path.name), title, path, origin)


def read_html(path: Path, origin: str) -> Iterator[Document]:
    page = parse_html(_decoded(path), path.name)
    url = page.xpath("string(head/link[@rel='canonical']/@href)")
    main = page.find(".//main")
    yield _marked_up(page if main is None else main, page.findtext("head/title", ""), path, origin, url)


def read_pdf(path: Path, origin: str) -> Iterator[Document]:
    text = _pdf_text(path)
    if not text.strip():
        raise BadInputError(f"{path.name} holds no text. If it is a scan, run OCR on it first.")
    # PDFium marks a word that was hyphenated at a line's end.
    yield _plain(re.sub("[\x02\ufffe]", "", text), path, origin)


def _pdf_text(path: Path) -> str:
    size = path.stat().st_size / MEGABYTE
    megabytes, seconds = (round(least + more * size) for least, more in (PDF_MEGABYTES, PDF_SECONDS))
    module = [f"{__package__}.pdf_text", path, str(megabytes * MEGABYTE), str(seconds)]
    read = subprocess.run([sys.executable, "-P", "-m", *module], capture_output=True)
    if read.returncode < 0:
        raise BadInputError(
            f"{path.name} is damaged, or takes over {megabytes:,} MB or {seconds:,} s to unpack, "
            "the limit for a PDF of its size. Save its text, and add that."
        )
    if read.returncode:
        raise BadInputError(f"{path.name} {read.stderr.decode().splitlines()[-1]}")
    return read.stdout.decode().replace("\r", "")


def _decoded(path: Path) -> str:
    with open_text(path) as file:
        return "\n".join(storable(file.read()).splitlines()) + "\n"


def _plain(text: str, path: Path, origin: str) -> Document:
    """A short first line with no full stop is the title, unless its sentence runs on."""
    first, _, rest = text.strip().partition("\n")
    first = one_line(first)
    runs_on = not rest or rest[0].islower() or first.endswith(tuple(".。!！,，;；:："))
    title = _file_title(path) if runs_on or len(first) > _LONGEST_HEADLINE else first
    paragraphs = re.split(r"\n[^\S\n]*\n", _BULLET.sub(f"\n\n{ITEM}", text))
    return Document(key=origin, source=SOURCE, passages=tuple(cut_passages(SOURCE, [title], paragraphs)))


def _marked_up(root: Element, title: str, path: Path, origin: str, url: str | None = None) -> Document:
    tops = root.findall(".//h1")
    # Several top headings are several topics, each its own title.
    title = text_of(tops[0]) if len(tops) == 1 else title or ("" if tops else _file_title(path))
    return Document(key=origin, source=SOURCE, passages=tuple(cut_markup(SOURCE, title, root, url)))


def _file_title(path: Path) -> str:
    return re.sub(r"[-_]+", " ", path.stem)
