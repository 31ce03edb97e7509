import pytest

from support.oversized import OVERSIZED, refuse_under_caps


@pytest.mark.parametrize("label", OVERSIZED)
def test_a_file_past_a_limit_is_refused_by_name_under_the_caps(label, tmp_path):
    message = refuse_under_caps(label, tmp_path).message
    assert OVERSIZED[label].cause in message and OVERSIZED[label].name.removesuffix(".gz") in message


def test_redact_refuses_a_huge_line(cli):
    assert "line 1 is over 10,000,000" in cli("redact", stdin=b"a" * 10_000_001, succeeds=False).err
