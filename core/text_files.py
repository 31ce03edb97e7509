"""Users' files and web pages as text, whatever they were saved in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from .errors import BadInputError

# One Western encoding joins these. Given two, such as Mac Roman too, the library confuses them.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"]
_FILE_OPENING_BYTES = 16_000_000
# A page's title and menu are enough, and teasers further down are often cut mid-character.
_PAGE_SAMPLE_BYTES = 4096
# All but the ends of a long run, in blocks of an even length, which keeps UTF-16 whole.
_LONG_ASCII = re.compile(rb"([\0-\x7f]{8})(?:[\0-\x7f]{8}(?=[\0-\x7f]{8}))++")
_CHINESE_WORD = re.compile("[一-鿿]{2}")
# Windows-1252 takes nearly any bytes. By line: GBK's and Big5's signs, Chinese, UTF-8, and Mac Roman twice.
_NOT_ENGLISH = re.compile(
    r"""[¨ƒ] | \w¡ | ¡(?![A-Za-z][a-z]) | [¤¦¯¸][^\s\d] | [¢£][C-JX\\-`c-j¦-ÿ]  # 5¨C7, 37¡C
    | (?<![A-Za-z]) ([À-ÖØ-öø-ÿ][¡-ÿ] | [¡-ÿ][À-ÖØ-öø-ÿ]) (?![A-Za-z])  # Í´·ç
    | [ÂÃÎ][^\0-\x7fÀ-ÿ] | â[^\0-\x7fÀ-ÿ]{2}  # itâ€™s
    | [a-z\d][À-ÖØ-ÞŽŸŠŒ] | [A-Z][ÉÊÑÕŒŽŸŠ][a-z] | (?<![A-ZÁ-Ú])([ÊÐÑÒÔÕ] | É(?![A-Za-z]))  # itÕs
    | [A-Za-z][‡ˆ‰‹§‚][a-z] | (Sj|ch|[BJKL])š | a•v | ([²³]|[ (][²³][ ])\d | ¥\s*[A-Za-z]  # Sjšgren, ³65""",
    re.VERBOSE,
)
_UNREADABLE = (
    "The encoding of {} cannot be told, so it would be misread. It may be Mac Roman, English saved as GBK, "
    "a mixture, damaged, or not text. Save it as UTF-8 (in Excel, as CSV UTF-8)."
)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Drop NUL and lone surrogates, which Postgres and UTF-8 refuse."""
    return _UNSTORABLE.sub("", text)


def decode_page(body: bytes, western: str = "cp1252") -> str:
    return body.decode(_encoding_of(_sample(body, _PAGE_SAMPLE_BYTES), western), "replace")


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """A seekable stream with every line end read as a newline."""
    if not path.is_file():
        raise BadInputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    encoding = encoding or _file_encoding(path)
    try:
        file = path.open(encoding=encoding)
    except LookupError:
        raise BadInputError(f"{encoding!r} is not an encoding. Try utf-8, gb18030 or cp1252.") from None
    try:
        with file:
            yield file
    except UnicodeError:
        raise BadInputError(_UNREADABLE.format(path.name)) from None


def _file_encoding(path: Path) -> str:
    with path.open("rb") as file:
        opening = file.read(_FILE_OPENING_BYTES)
    encoding = _encoding_of(_sample(opening, chardet.DEFAULT_MAX_BYTES), "cp1252")
    if not encoding.lower().startswith("utf"):
        text = _sample(opening, len(opening)).decode(encoding, "ignore")
        if _NOT_ENGLISH.search(text) if encoding == "Windows-1252" else not _CHINESE_WORD.search(text):
            raise BadInputError(_UNREADABLE.format(path.name))
    return encoding


def _sample(data: bytes, size: int) -> bytes:
    """The library weighs only the start of what it is given, and long runs of ASCII drown the rest."""
    first = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
    if not first:
        return b""
    start = max(0, first.start() - 100)
    return _LONG_ASCII.sub(rb"\1", data[start : start + size])


def _encoding_of(sample: bytes, western: str) -> str:
    found = chardet.detect(sample, include_encodings=[*_ENCODINGS, western], no_match_encoding="utf-8")
    # Python's Big5 differs from Windows's in a few signs, such as the ～ of a range.
    return (found["encoding"] or "utf-8").replace("Big5", "cp950")
