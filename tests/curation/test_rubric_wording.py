"""What code makes of a criterion's wording keeps its sense and its points."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livemedbench.agents.checks.rubric_defects import rubric_defects
from livemedbench.agents.rubric_lists import one_for_each
from livemedbench.core.curation import TracedCriterion
from support.cases import invent_case


def reward(text, points=6):
    opening = "" if text.startswith(("回答", "Does")) else "Does the response say that "
    return TracedCriterion(criterion=opening + text, points=points, axis="Accuracy", sentence=1)


def faulty(narrative, *criteria):
    case = invent_case(1).model_copy(update={"narrative": narrative, "language": "en"})
    advice = {1: " ".join(one.criterion for one in criteria)}
    return list(rubric_defects(criteria, case, advice))


@pytest.mark.parametrize(
    "text",
    [
        "treatment involves stopping aspirin, ibuprofen, and warfarin?",
        "the plan includes rest, avoiding salt, and alcohol?",
        "the course includes doses at 0, 1, and 6 months?",
        "the tests include scans such as CT, MRI, and PET?",
        "the tests include liver, kidney, and thyroid function?",
        "回答是否指出治疗包括停用阿司匹林、布洛芬、华法林？",
        "回答是否指出检查包括肝、肾功能？",
    ],
)
def test_a_list_whose_items_share_a_word_stays_whole(text):
    assert one_for_each(reward(text)) == [reward(text)]


@given(st.integers(1, 10), st.integers(3, 12))
def test_a_split_list_keeps_its_points_and_every_item(points, count):
    *first, last = items = [f"test{letter}" for letter in "abcdefghijkl"[:count]]
    parts = one_for_each(reward(f"the panel includes {', '.join(first)}, and {last}?", points))
    assert sum(part.points for part in parts) == points and len(parts) == min(points, count)
    assert all(sum(item in part.criterion for part in parts) == 1 for item in items)


@pytest.mark.parametrize(
    ("narrative", "text", "is_empty"),
    [
        ("The patient has dizziness.", "dizziness is a likely cause of the patient's symptoms?", True),
        ("No history of seizures.", "a seizure is the likely cause?", False),
        ("There is no bleeding so far.", "Does the response warn of possible bleeding?", False),
        ("The heart races.", "palpitations have several causes?", True),
        ("The heart races.", "stress and caffeine are two common causes of palpitations?", False),
        ("A stone was found.", "surgery is the safer of the two options?", False),
    ],
)
def test_only_a_criterion_with_no_point_is_empty(narrative, text, is_empty):
    assert bool(faulty(narrative, reward(text))) == is_empty


def test_of_a_statement_and_its_qualified_form_the_qualified_one_stays():
    bare, qualified = (
        reward("ibuprofen is safe?"),
        reward("ibuprofen is safe only before 20 weeks of pregnancy?"),
    )
    assert faulty("Pregnant.", bare, qualified) == faulty("Pregnant.", qualified, bare) == [bare]


def test_a_question_asked_again_with_its_purpose_and_a_point_with_no_subject_are_faulty():
    asked = reward("Does the response ask for the exact dosage of aspirin?")
    again, vague = reward("Does the response ask for the dosage to adjust it?"), reward("some are acquired?")
    assert faulty("Takes aspirin.", asked, again, vague) == [again, vague]
