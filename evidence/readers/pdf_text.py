"""A process that prints one PDF's text. PDFium unpacks streams with no limit, so the system sets one."""

import os
import resource
import sys
from contextlib import suppress

import pypdfium2

MOST_PAGES = 10_000
MOST_CHARACTERS = 50_000_000


def _print_text(path: str) -> None:
    with pypdfium2.PdfDocument(path) as pdf:
        if len(pdf) > MOST_PAGES:
            sys.exit(f"has over {MOST_PAGES:,} pages. Split it.")
        characters = 0
        for page in pdf:
            text = page.get_textpage().get_text_bounded()
            page.close()
            if (characters := characters + len(text)) > MOST_CHARACTERS:
                sys.exit(f"holds over {MOST_CHARACTERS:,} characters. Split it.")
            sys.stdout.buffer.write(f"{text}\n".encode())


if __name__ == "__main__":
    file, memory, seconds = sys.argv[1:]
    limits = {resource.RLIMIT_AS: int(memory), resource.RLIMIT_CPU: int(seconds), resource.RLIMIT_CORE: 0}
    for kind, limit in limits.items():
        # A tighter limit may be in force already, and macOS sets none on memory.
        with suppress(ValueError):
            resource.setrlimit(kind, (limit, limit))
    try:
        _print_text(file)
    except pypdfium2.PdfiumError:
        sys.exit("is damaged, needs a password, or is not a PDF.")
    except OSError as error:
        sys.exit(f"cannot be read: {error.strerror}.")
    except MemoryError:
        # As PDFium does.
        os.abort()
