"""How a rater is shown a model's response."""

import pytest

from support.cases import invent_cases
from support.site import soup
from support.studies import MODEL, draw, evaluated


@pytest.fixture
def shown(site, database):
    def show(answer):
        evaluated(database, invent_cases(1), answer=answer)
        page = site.client("curator", "Ana").get(f"/studies/rate?id={draw(site, 1)}")
        return soup(page).select_one(".response")

    return show


def test_markdown_is_laid_out_under_a_masked_name(shown):
    response = shown(
        f"# Plan\nI am **{MODEL}**.\n\n2. Rest\n4. *Drink*\n\n**注意：**这是**“重点”**内容\n\n"
        "| Drug | Dose |\n|:--|--:|\n| A | 5 mg |"
    )

    def texts(selector):
        return [one.text for one in response.select(selector)]

    assert texts("h3") == ["Plan"] and texts("em") == ["Drink"] and texts("td") == ["A", "5 mg"]
    assert texts("strong") == ["[MODEL]", "注意：", "“重点”"]
    assert [one["value"] for one in response.select("li")] == ["2", "4"]
    assert not response.select("[style]")


def test_markup_addresses_and_figures_stay_text(shown):
    lines = [
        "<script>alert(1)</script> <b onclick=x>bold</b>",
        "[a link](https://example.invalid) ![](https://example.invalid/a.png) <https://example.invalid>",
        "[MODEL]: https://example.invalid",
        "Chat&#71;PT",
        ">38 °C",
        "15 mg*kg*day",
        "白细胞5*10^9/L，中性粒细胞3*10^9/L; HLA-B*5701 and HLA-B*1502; 3~5 or 7~~9 days",
    ]
    response = shown("\n\n".join(lines))
    assert [(one.name, one.text) for one in response.find_all()] == [("p", line) for line in lines]


@pytest.mark.parametrize(
    "answer",
    [
        "| A |\n|--|\n| 5 mg | <b>never more</b> |",
        "- " * 30 + "never more",
        "| A |\n|--|\n| protein | +++ |",
        "```Do not exceed 4 g\nrest\n```",
    ],
)
def test_a_response_that_would_lose_words_is_shown_as_typed(shown, answer):
    assert shown(answer).select_one(".text").text == answer
