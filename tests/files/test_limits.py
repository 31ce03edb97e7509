import pytest

from livemedbench.core.errors import BadInputError
from livemedbench.evidence.readers import guidelines
from support.oversized import OVERSIZED, WORD, evidence, pdf, refuse_under_caps


@pytest.mark.parametrize("label", OVERSIZED)
def test_a_file_past_a_limit_is_refused_by_name_under_the_caps(label, tmp_path):
    message = refuse_under_caps(label, tmp_path).message
    assert OVERSIZED[label].cause in message and OVERSIZED[label].name.removesuffix(".gz") in message


def test_a_pdf_that_unpacks_one_stream_for_every_page_runs_out_of_time(tmp_path, monkeypatch):
    monkeypatch.setattr(guidelines, "PDF_SECONDS", (1, 0))
    pdf([WORD, b" " * 20_000_000], pages=9000)(tmp_path / "a.pdf")
    with pytest.raises(BadInputError, match=r"a\.pdf .* or 1 s to unpack"):
        evidence(tmp_path / "a.pdf")


def test_redact_refuses_a_huge_line(cli):
    assert "line 1 is over 10,000,000" in cli("redact", stdin=b"a" * 10_000_001, succeeds=False).err
