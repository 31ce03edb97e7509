"""Files past each stated limit, and reading one in a process whose memory and time are capped."""

import asyncio
import gzip
import io
import json
import multiprocessing
import resource
import sys
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import openpyxl
import psutil

from livemedbench.core.case_files import read_cases
from livemedbench.core.errors import BadInputError
from livemedbench.core.label_files import read_labels
from livemedbench.core.result_files import read_responses
from livemedbench.core.settings import load_settings
from livemedbench.evidence.readers.files import Reading
from livemedbench.harvest.keywords import load_vocabulary
from livemedbench.harvest.saved import read_saved_page
from livemedbench.publish.release.layout import file_names
from livemedbench.publish.release.manifest import verify_folder
from livemedbench.storage.backup import open_backup

CAP_MEGABYTES, CAP_SECONDS = 600, 20
MB = 1_000_000
SHEET = "xl/worksheets/sheet1.xml"
HEADER = "question,response,criterion,label\n"
NAMES = file_names("v202606")
WORD = b"BT /F1 12 Tf 50 700 Td (Rest.) Tj ET "
_LEVELS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
ENTITIES = f'<!DOCTYPE a [<!ENTITY e0 "ha">{_LEVELS}]>'


def evidence(path):
    reading = Reading()
    assert not list(reading.documents(path))
    raise BadInputError(*reading.problems)


def settings(path):
    load_settings(path.parent)


def page(path):
    asyncio.run(read_saved_page(load_settings(path.parent), "xenforo", path))


def keywords(path):
    load_vocabulary([path])


def backup(path):
    with ExitStack() as opened:
        opened.enter_context(open_backup(path))


def release(path):
    verify_folder(path.parent)


def text(start, repeated="", times=0, end=""):
    return lambda path: path.write_text(start + repeated * times + end)


def endless(start):
    """Two gigabytes with no line end, which take no room on the disk."""

    def write(path):
        with path.open("w") as file:
            file.write(start)
            file.truncate(2000 * MB)

    return write


def swelling_zip(member, megabytes):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open(member, "w") as file:
            file.writelines([b" " * MB] * megabytes)

    return write


def swelling_gzip(path, start=b""):
    path.write_bytes(gzip.compress(start) + gzip.compress(b" " * 10 * MB) * 500)


def swelling_tar(path):
    member = tarfile.TarInfo("a.txt")
    member.size = 5000 * MB
    swelling_gzip(path, member.tobuf())


def nested_zips(path):
    content, name = b"Rest.", "a.txt"
    for _ in range(50):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(name, content)
        content, name = packed.getvalue(), "a.zip"
    path.write_bytes(content)


def workbook(change):
    def write(path):
        plain = openpyxl.Workbook()
        plain.active.append(HEADER.strip().split(","))
        plain.active.append(["q", "r", "c", "met"])
        plain.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                new.writestr(name, change(old.read(name).decode()) if name == SHEET else old.read(name))

    return write


def pdf(content, pages=1):
    """Every page shows the same content, which is given in pieces."""

    def write(path):
        packer = zlib.compressobj(1)
        packed = zlib.compress(b"".join(map(packer.compress, content)) + packer.flush())
        font = b"/Resources << /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
        objects = [
            b"<< /Type /Catalog /Pages 2 0 R >>",
            b"<< /Type /Pages /Kids [%b] /Count %d >>" % (b"3 0 R " * pages, pages),
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R %b >>" % font,
            b"<< /Length %d /Filter [/FlateDecode /FlateDecode] >>\nstream\n%b\nendstream"
            % (len(packed), packed),
        ]
        body = b"".join(b"%d 0 obj\n%b\nendobj\n" % numbered for numbered in enumerate(objects, 1))
        path.write_bytes(b"%PDF-1.4\n" + body + b"trailer\n<< /Root 1 0 R >>\n%%EOF")

    return write


def huge_release_file(size, listed):
    """Beside a manifest that lists each file with a size of its own choosing."""

    def write(path):
        files = {name: {"bytes": listed, "sha256": ""} for name in NAMES if name != NAMES.manifest}
        manifest = {"format": 1, "release": "v202606", "part": "whole", "cases": 1, "files": files}
        manifest |= dict.fromkeys(["last_day", "terms", "canary", "pyarrow"], "")
        path.with_name(NAMES.manifest).write_text(json.dumps(manifest | {"held_back": {}, "errata": []}))
        with path.open("w") as file:
            file.truncate(size)

    return write


class Oversized(NamedTuple):
    name: str
    write: Callable[[Path], object]
    read: Callable[[Path], object]
    # Part of the refusal.
    cause: str


OVERSIZED = {
    "CSV, a 2 GB line": Oversized("a.csv", endless(HEADER), read_labels, "line 2 is over 10,000,000"),
    "CSV, a quote never closed": Oversized(
        "a.csv", text(HEADER + '"', "word " * 99 + "\n", 30_000), read_labels, "a cell is over 10,000,000"
    ),
    "JSON, a 2 GB text": Oversized("a.json", endless('{"a": "'), read_responses, "over 128,000,000"),
    "JSON, ten million items in a value": Oversized(
        "a.json", text('{"a": [', "{},", 10 * MB, "{}]}"), read_responses, "5,000,000 commas"
    ),
    "JSON, a million deep": Oversized("a.json", text("", "[", MB), read_cases, "nested more than 64"),
    "JSON, a million digits": Oversized("a.json", text("[", "1", MB, "]"), read_cases, "too long"),
    "xlsx bomb": Oversized(
        "a.xlsx",
        workbook(lambda xml: xml.replace("</row>", "<c/>" * 3 * MB + "</row>")),
        read_labels,
        "unpacks to over 20 MB",
    ),
    "xlsx, entity expansion": Oversized(
        "a.xlsx",
        workbook(lambda xml: ENTITIES + xml.replace("</row>", "&e10;</row>")),
        read_labels,
        "damaged",
    ),
    "xlsx, row ten billion": Oversized(
        "a.xlsx",
        workbook(lambda xml: xml.replace('<row r="2"', '<row r="10000000000"')),
        read_labels,
        "over 1,048,576 rows",
    ),
    "Zip bomb": Oversized("a.zip", swelling_zip("a.txt", 101), evidence, "unpacks to over 100 MB"),
    "Gzip bomb, 5 GB": Oversized("a.txt.gz", swelling_gzip, evidence, "over 50 MB"),
    "Tar bomb, 5 GB": Oversized("a.tar.gz", swelling_tar, evidence, "unpacks to over"),
    "Zips 50 deep": Oversized("a.zip", nested_zips, evidence, "more than 3 deep"),
    "XML, entity expansion": Oversized(
        "a.xml", text(f"{ENTITIES}<article>&e10;</article>"), evidence, "entit"
    ),
    "XML, a million deep": Oversized("a.xml", text("<article>", "<sec>", MB), evidence, "depth"),
    "XML of another kind, 40 MB": Oversized(
        "a.xml", text("<rows>", "<a/>", 10 * MB, "</rows>"), evidence, "not MedlinePlus"
    ),
    "HTML, a million deep": Oversized("a.html", text("", "<div>", MB), evidence, "depth"),
    "Markdown, 2 GB": Oversized("a.md", endless("# A"), evidence, "over 20 MB"),
    "PDF, a 500 MB stream": Oversized("a.pdf", pdf([WORD, *[b" " * MB] * 500]), evidence, "over 400 MB"),
    "PDF, two million words on a page": Oversized("a.pdf", pdf([WORD * MB] * 2), evidence, "over 400 MB"),
    "PDF, 20 MB of spaces on each of 2,000 pages": Oversized(
        "a.pdf", pdf([WORD, b" " * 20 * MB], 2000), evidence, "or 2 s to unpack"
    ),
    "PDF, a million pages": Oversized("a.pdf", pdf([WORD], MB), evidence, "over 10,000 pages"),
    "Keywords, entity expansion": Oversized("a.xml", text(f"{ENTITIES}<a>&e10;</a>"), keywords, "entit"),
    "Keywords, 2 GB": Oversized("a.txt", endless("Gout"), keywords, "over 50 MB"),
    "Settings, 2 GB": Oversized("livemedbench.toml", endless("#"), settings, "over 1 MB"),
    "Settings, deep lists": Oversized("livemedbench.toml", text("a = ", "[", 400_000), settings, "nested"),
    "Settings, a deep key": Oversized(
        "livemedbench.toml", text("", "a.", 400_000, "a = 1"), settings, "nested"
    ),
    "Saved page, 2 GB": Oversized("a.html", endless("<html>"), page, "larger than 5 MB"),
    "Saved page, deep": Oversized("a.html", text("", "<div>", 900_000), page, "200 deep"),
    "Manifest, 2 GB": Oversized(NAMES.manifest, endless("{"), release, "over 5 MB"),
    "Manifest, a million deep": Oversized(NAMES.manifest, text("", "[", MB), release, "nested more than 64"),
    "Manifest, a million faults": Oversized(
        NAMES.manifest, text('{"errata": [', "{},", MB, "{}]}"), release, "cannot be read"
    ),
    "Release file, 100 GB": Oversized(
        NAMES.jsonl, huge_release_file(100_000 * MB, listed=100_000 * MB), release, "over 10,000 MB"
    ),
    "Release file, 9 GB more than listed": Oversized(
        NAMES.jsonl, huge_release_file(9000 * MB, listed=1), release, "jsonl has changed"
    ),
    "Backup bomb": Oversized("a.zip", swelling_zip("cases.tsv", 101), backup, "unpacks to over 100 MB"),
}


class Refusal(NamedTuple):
    message: str
    cpu_seconds: float
    # Beyond what the process held before.
    megabytes: float


def refuse_under_caps(label, folder):
    """Raises if the file is accepted, or if reading it passes a cap."""
    path = Path(folder, OVERSIZED[label].name)
    OVERSIZED[label].write(path)
    # A plain fork would inherit thread pools without their threads. Preloading keeps each start quick.
    context = multiprocessing.get_context("forkserver")
    readers = (
        read_cases,
        read_labels,
        read_responses,
        Reading,
        load_vocabulary,
        read_saved_page,
        open_backup,
        verify_folder,
    )
    context.set_forkserver_preload(["openpyxl", *(reader.__module__ for reader in readers)])
    try:
        with ProcessPoolExecutor(1, context) as child:
            return child.submit(_refuse, label, path).result()
    finally:
        path.unlink()


def _refuse(label, path):
    before, started = psutil.Process().memory_info(), time.process_time()
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    # macOS does not let this limit be set.
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (before.vms + CAP_MEGABYTES * MB,) * 2)
    try:
        OVERSIZED[label].read(path)
    except BadInputError as error:
        # A PDF is read in a further process.
        own, child = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        unit = 1024 if sys.platform == "linux" else 1
        added = max(0, max(own.ru_maxrss, child.ru_maxrss) * unit - before.rss)
        seconds = time.process_time() - started + child.ru_utime + child.ru_stime
        return Refusal(str(error), seconds, added / MB)
    raise AssertionError(f"{label} was accepted")
