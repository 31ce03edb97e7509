"""How many files in each encoding are read right, refused or misread.

    python benchmarks/encodings_read.py [--seed N] [--tuning] [--show]

Draws 300 files a row from the public samples in ../shared. `--tuning` draws from the text that the reader
was tuned on instead, and `--show` lists the words of each file that was not read right.
"""

import argparse
import html
import json
import random
import re
import tarfile
import tempfile
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path

from faker import Faker
from opencc import OpenCC

from livemedbench.core.errors import BadInputError
from livemedbench.core.text_files import open_text
from livemedbench.evidence.readers.files import Reading

DATA = Path(__file__).resolve().parents[2] / "shared/data"
FILES_A_ROW = 300
LENGTHS = [1, 3, 10, 40, 150]
ZIPPED = "as a name in a zip"


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def english(tuning):
    if tuning:
        for name in ("evidence/pubmedqa.json", "threads/icliniq-2017.json"):
            yield from strings(json.loads((DATA / name).read_bytes()))
        return
    for line in (DATA / "graded/kqa-physician-answers.jsonl").read_bytes().splitlines():
        yield from strings(json.loads(line))
    yield from (DATA / "identifiers/asq-phi-en.txt").read_text("utf-8").splitlines()
    markup = [(DATA / "evidence/pmc-article.nxml").read_text("utf-8")]
    with tarfile.open(DATA / "evidence/medquad.tar.gz") as tar:
        markup += [tar.extractfile(member).read().decode() for member in tar if member.isfile()]
    for one in markup:
        for _, text in re.findall(r"<(Answer|p)>(.*?)</\1>", one, re.DOTALL):
            yield from html.unescape(re.sub("<.*?>", "", text)).splitlines()


def curled(text):
    """As a word processor corrects it."""
    return re.sub(r'"(.*?)"', r"“\1”", text).replace("'", "’").replace(" - ", " – ").replace("...", "…")


class Corpus:
    def __init__(self, seed, tuning):
        self.random = random.Random(seed)
        self.people = Faker(["es_MX", "fr_FR", "de_DE", "pt_BR", "sv_SE", "en_IE"])
        self.people.seed_instance(seed)
        paragraphs = [re.sub(r"\s*\n\s*", " ", one).strip() for one in english(tuning) if one.count(" ") > 8]
        self.plain = [one for one in paragraphs if one.isascii()]
        self.marked = [one for one in paragraphs if not one.isascii()]
        self.typed = [typed for one in self.plain if not (typed := curled(one)).isascii()]
        half = slice(1 if tuning else 2, None, 2)
        self.consultations = (
            (DATA / "threads/internal-medicine-zh.csv").read_text("gb18030").split("\n")[half]
        )
        self.terms = re.findall("[一-龥]{2,}", (DATA / "codes/icd10-zh.csv").read_text("utf-8"))[half]
        self.traditional = OpenCC("s2tw").convert

    def lines(self, pool):
        return self.random.choices(pool, k=self.random.choice(LENGTHS))

    def among_plain(self, lines):
        lines = lines + self.lines(self.plain)
        return self.random.sample(lines, len(lines))

    def english(self):
        special = self.lines(self.random.choice([self.marked, self.typed, self.marked + self.typed]))
        return self.among_plain(special[: len(special) // 2 + 1])

    def names(self):
        people = [self.people[self.random.choice(self.people.locales)] for _ in range(3)]
        return self.among_plain([f"Seen by {one.name()} in {one.city()}." for one in people])

    def chinese(self):
        return self.lines(self.consultations)

    def few_terms(self):
        return self.among_plain(self.random.sample(self.terms, self.random.choice([1, 2, 5])))

    def term(self):
        return [self.random.choice(self.terms)]

    def saved(self, draw, encoding):
        """Text beyond ASCII and its bytes, less what the encoding cannot hold."""
        while True:
            text = "\n".join(draw())
            if encoding == "cp950":
                # Python can write circled numbers in it, but Windows cannot.
                text = re.sub("[①-⑽]", "", self.traditional(text))
            content = text.encode(encoding, "ignore")
            if not content.isascii():
                return content.decode(encoding), content

    def joined(self):
        parts = [self.saved(self.english, encoding) for encoding in ("utf-8", "cp1252")]
        texts, contents = zip(*self.random.sample(parts, 2), strict=True)
        return "\n".join(texts), b"\n".join(contents)

    def rows(self):
        windows, mac, gbk, big5 = ENCODINGS
        unicode = [("UTF-8", "utf-8"), ("UTF-16", "utf-16")]
        kinds = {
            "English in {}": (self.english, [*unicode, windows, mac, gbk, big5]),
            "English with three European names and towns, in {}": (self.names, [windows, mac]),
            "Chinese in {}": (self.chinese, [("GB18030", "gb18030"), big5]),
            "English with one to five Chinese terms, in {}": (self.few_terms, [gbk, big5]),
            f"One Chinese term in {{}}, {ZIPPED}": (self.term, [gbk, big5]),
        }
        makers = {
            label.format(name): partial(self.saved, draw, encoding)
            for label, (draw, encodings) in kinds.items()
            for name, encoding in encodings
        }
        makers["English in UTF-8 joined to English in Windows-1252"] = self.joined
        return {label: [make() for _ in range(FILES_A_ROW)] for label, make in makers.items()}


ENCODINGS = [("Windows-1252", "cp1252"), ("Mac Roman", "mac-roman"), ("GBK", "gbk"), ("Big5", "cp950")]


def read_file(content, folder):
    (folder / "a.txt").write_bytes(content)
    with open_text(folder / "a.txt") as file:
        return file.read()


def read_name(name, folder):
    """A text with no headline takes its file's name as its title."""
    path, stand_in = folder / "a.zip", "x" * len(name)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{stand_in}.txt", "Rest the joint.")
    path.write_bytes(path.read_bytes().replace(f"{stand_in}.txt".encode(), name + b".txt"))
    reading = Reading()
    for document in reading.documents(path):
        return document.passages[0].title
    raise BadInputError(reading.problems[0])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    print("| File | Read right | Refused with the cure | Misread |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for label, files in Corpus(options.seed, options.tuning).rows().items():
            read, counts = read_name if ZIPPED in label else read_file, Counter()
            for text, content in files:
                try:
                    outcome = "right" if read(content, Path(folder)) == text else "misread"
                except BadInputError:
                    outcome = "refused"
                counts[outcome] += 1
                if options.show and outcome != "right":
                    print(outcome, re.findall(r"\S{,9}[^\0-\x7f]\S{,9}", text)[:6])
            print(f"| {label} | {counts['right']} | {counts['refused']} | {counts['misread']} |", flush=True)


if __name__ == "__main__":
    main()
