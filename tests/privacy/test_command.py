"""The `redact` command."""

import pytest


def test_each_line_gives_one_line_with_its_own_ending(cli, home):
    given = "\ufeffI saw Dr. Patel.\r\n\n电话13800138000\u2028请联系\nRegards,\n\nChidi\nWells score 4"

    finished = cli("redact", stdin=given)

    assert finished.out == "I saw Dr. [NAME].\r\n\n电话[PHONE]\u2028请联系\nRegards,\n\n[NAME]\nWells score 4"
    assert finished.err == "De-identified 7 lines.\n"
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    "code",
    ["\x1b[01;31m\x1b[K", "\x1b(B\x1b[m", "\x1b[38:5:196m", "\x1b[?25h"],
    ids=["grep", "tput", "256", "cursor"],
)
def test_a_terminals_codes_from_a_pipe_hide_nothing(cli, code):
    given = f"\x1b[32mMy name is {code}Asha\x1b[m\x1b[K.\n"
    assert cli("redact", stdin=given).out == "My name is [NAME].\n"


def test_no_input_gives_no_output(cli):
    assert cli("redact").out == ""


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(cli, encoding):
    given = "我叫王小明\n".encode(encoding)

    refused = cli("redact", stdin=given, succeeds=False)

    assert refused.out == ""
    assert "--encoding" in refused.err
    assert cli("redact", "--encoding", encoding, stdin=given).out == "我叫[NAME]\n"


def test_utf16_that_could_pass_for_utf8_is_refused(cli):
    assert cli("redact", stdin="Dr. Patel".encode("utf-16-le"), succeeds=False).out == ""


def test_an_unknown_encoding_is_named(cli):
    assert "'klingon'" in cli("redact", "--encoding", "klingon", succeeds=False).err
