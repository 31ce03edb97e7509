"""English with a few characters beyond ASCII, which says little about its encoding."""

import pytest

from livemedbench.core.errors import BadInputError
from livemedbench.core.text_files import open_text

PLAIN = "The patient has been taking the tablets for two weeks and would like to know when to stop.\n"
TYPED = "My father’s doctor said that it’s “nothing serious”, but he doesn’t sleep and I’m worried.\n"


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content, encoding=None):
        (tmp_path / "a.txt").write_bytes(content)
        with open_text(tmp_path / "a.txt", encoding) as file:
            return file.read()

    return saved_and_read


@pytest.mark.parametrize("lines", [0, 3000])
@pytest.mark.parametrize("encoding", ["mac_roman", "cp1252", "utf-8", "utf-16"])
def test_curly_quotes_are_read_as_typed(read, encoding, lines):
    text = PLAIN * lines + TYPED + PLAIN * lines
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text",
    [
        "I don’t know",
        "Calcium—soy-based drinks are one source of it for those who take no milk.",
        "My fiancé’s Sjögren’s—and her café-au-lait spots—worry me…",
        "Take ½–1 tablet of Tylenol® (£2), 50\xa0µg/m², at 37.5°C ±0.5°, 3×5 cm. “Naïve”? ¿Qué?",
    ],
)
def test_windows_text_is_neither_refused_nor_taken_for_a_macs(read, text):
    assert read(text.encode("cp1252")) == text


def test_a_few_chinese_words_among_english_are_read(read):
    text = "".join(f"{PLAIN * 50}{word}\n" for word in ("我最近头痛发热", "请问该吃什么药", "患者应当多休息"))
    assert read(text.encode("gbk")) == text


@pytest.mark.parametrize(
    "content", [TYPED.encode("gbk"), TYPED.encode() + TYPED.encode("cp1252")], ids=["GBK", "mixed"]
)
def test_what_would_be_garbled_is_refused_with_the_cure(read, content):
    with pytest.raises(BadInputError, match=r"a\.txt cannot be told.*GBK.*Save it as UTF-8"):
        read(PLAIN.encode() + content)


def test_a_named_encoding_is_trusted(read):
    assert read(TYPED.encode("gbk"), "gbk") == TYPED
