"""Users' files and web pages as text, whatever they were saved in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .errors import BadInputError

# What English and Chinese text is saved in. A longer list makes the library mistake one for another.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"]
# Excel for Mac writes the second. No site does.
_WESTERN_FILES = ["cp1252", "mac-roman"]
_FILE_OPENING_BYTES = 16_000_000
_FILE_SAMPLE_BYTES = 200_000
# A page's title and menu are enough, and teasers further down are often cut mid-character.
_PAGE_SAMPLE_BYTES = 4096
# All but the ends of a long run, in blocks of an even length, which keeps UTF-16 whole.
_LONG_ASCII = re.compile(rb"([\0-\x7f]{40})(?:[\0-\x7f]{40}(?=[\0-\x7f]{40}))++")
# No English text needs these. They are what is left of a misread dash, degree sign, space or accent.
_NEVER_ENGLISH = re.compile("[¨¡¢ÊÐÒÕŽŠšŸŒ›‹˚∞ƒ]|[a-z][À-ÖØ-Þ]|[A-Za-z][†‡„ˆ‰˜•™ž][a-z]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Drop NUL and lone surrogates, which Postgres and UTF-8 refuse."""
    return _UNSTORABLE.sub("", text)


def decode_page(body: bytes, western: str = "cp1252") -> str:
    return body.decode(_encoding_of(_sample(body, _PAGE_SAMPLE_BYTES), [western]), "replace")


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
        raise BadInputError(
            f"{path.name} is damaged, is not text, or has an unusual encoding. Save it as UTF-8."
        ) from None


def _file_encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = _sample(file.read(_FILE_OPENING_BYTES), _FILE_SAMPLE_BYTES)
    encoding = _encoding_of(sample, _WESTERN_FILES)
    # These two take any bytes, so the library also gives them for English in GBK and for damaged UTF-8.
    if encoding in ("Windows-1252", "MacRoman"):
        from ftfy.badness import is_bad

        text = sample.decode(encoding, "ignore")
        if is_bad(sample.decode("cp1252", "ignore")) or _NEVER_ENGLISH.search(text):
            raise BadInputError(
                f"The encoding of {path.name} cannot be told, so its quotes, symbols or accents would be "
                "misread. It may be English saved as GBK, or a mixture. "
                "Save it as UTF-8 (in Excel, as CSV UTF-8)."
            )
    return encoding


def _sample(data: bytes, size: int) -> bytes:
    """The library weighs only the start of what it is given, and long runs of ASCII drown the rest."""
    first = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
    if not first:
        return b""
    start = max(0, first.start() - 100)
    return _LONG_ASCII.sub(rb"\1", data[start : start + size])


def _encoding_of(sample: bytes, western: list[str]) -> str:
    # Every command loads this module, and few of them read a file.
    import chardet

    ranked = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_ENCODINGS + western, no_match_encoding="utf-8"
    )
    # The library cannot be given languages, and Windows's dashes pass for Spanish letters in Mac Roman.
    wanted = (one["encoding"] for one in ranked if one["encoding"] != "MacRoman" or one["language"] == "en")
    # Python's Big5 differs from Windows's in a few signs, such as the ～ of a range.
    return (next(wanted, None) or "utf-8").replace("Big5", "cp950")
