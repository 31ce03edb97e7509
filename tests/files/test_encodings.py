"""English with a few characters beyond ASCII, which says little about its encoding."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from livemedbench.core.errors import BadInputError
from livemedbench.core.text_files import open_text

PLAIN = "The patient has been taking the tablets for two weeks and would like to know when to stop.\n"
TYPED = "My father’s doctor said that it’s “nothing serious”, but he doesn’t sleep and I’m worried.\n"
REFUSAL = r"a\.txt cannot be told.*GBK.*Save it as UTF-8"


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
        "Seen by Óscar Muñoz, Élise Lefèvre, João Conceição, Mikko Jääskeläinen and ANA ORDÓÑEZ.",
    ],
)
def test_windows_text_is_read(read, text):
    assert read(text.encode("cp1252")) == text


def test_a_few_chinese_words_among_english_are_read(read):
    text = "".join(f"{PLAIN * 50}{word}\n" for word in ("我最近头痛发热", "请问该吃什么药", "患者应当多休息"))
    assert read(text.encode("gbk")) == text


@pytest.mark.parametrize(
    ("words", "encoding"), [("高血压的药物治疗", "gbk"), ("高血壓要吃5～7天的藥嗎", "cp950")]
)
def test_one_chinese_term_among_english_is_read(read, words, encoding):
    text = f"{PLAIN * 50}{words}\n{PLAIN * 50}"
    assert read(text.encode(encoding)) == text


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_valid_utf8_is_always_utf8(read, text):
    text = f'<meta charset="big5">{text}'
    assert read(text.encode()) == text


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("gbk", words) for words in ("5–7 days", "it’s", "37°C", "5 ± 2", "≥ 65", "50 μg", "café")),
        *(("cp950", words) for words in ("5–7 days", "it’s", "37°C", "≧ 65")),
        *(("mac_roman", words) for words in ("5–7 days", "37°C", "50\xa0mg", "Sjögren", "Müller")),
        *(("mac_roman", words) for words in ("Émilie", "Hernández")),
    ],
)
@pytest.mark.parametrize("lines", [0, 50])
def test_what_would_be_misread_is_refused_with_the_cure(read, encoding, words, lines):
    content = f"{PLAIN * lines}She wrote {words} in the notes.\n{PLAIN * lines}".encode(encoding)
    with pytest.raises(BadInputError, match=REFUSAL):
        read(content)


@pytest.mark.parametrize("lines", [1, 5000])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_joined_files_of_two_encodings_are_refused(read, encodings, lines):
    first, second = encodings
    with pytest.raises(BadInputError, match="Save it as UTF-8"):
        read((TYPED * lines).encode(first) + TYPED.encode(second))


@pytest.mark.parametrize("encoding", ["gbk", "mac-roman"])
def test_a_named_encoding_is_trusted(read, encoding):
    assert read(TYPED.encode(encoding), encoding) == TYPED
