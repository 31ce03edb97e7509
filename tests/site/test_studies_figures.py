"""The sample and the statistics, on invented ratings."""

from collections import Counter
from statistics import fmean

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pycm import ConfusionMatrix
from scipy.stats import pearsonr
from statsmodels.api import OLS
from statsmodels.stats.proportion import proportion_confint

from livemedbench.core.blinding import without_model_names
from livemedbench.core.sampling import draw_sample
from livemedbench.core.scoring import case_score
from livemedbench.core.studies import BlindItem, RatedItem, Rating, Ruling
from livemedbench.core.study_figures import gwet_ac1, measure_study
from livemedbench.core.study_table import AnswerTable
from support.cases import invent_case, invent_cases
from support.results import simulate_verdicts
from support.studies import invent_ratings


def triple(estimate):
    return pytest.approx((estimate.value, estimate.low, estimate.high), abs=1e-5)


def measured(rated):
    """From each case as it was shown, with its ratings, rulings, verdicts and jury's mark."""
    items = [
        RatedItem(one.position, one.case.key, one.case.points, one.questions, *rest) for one, *rest in rated
    ]
    return measure_study(AnswerTable(items))


def counts_of(rows, categories):
    return np.array([np.bincount(row, minlength=categories) for row in rows], float)


@given(st.lists(st.sampled_from("abcde"), min_size=1, max_size=60), st.integers(0, 99), st.data())
def test_each_stratum_gets_its_share(labels, seed, data):
    strata = {f"case {number}": label for number, label in enumerate(labels)}
    size = data.draw(st.integers(1, len(labels)))
    sample = draw_sample(strata, size, seed)
    assert len(set(sample)) == size
    assert sample == draw_sample(dict(reversed(strata.items())), size, seed)
    drawn = Counter(strata[key] for key in sample)
    assert all(abs(drawn[label] - size * n / len(labels)) < 1 for label, n in Counter(labels).items())


def test_a_rare_stratum_has_the_same_chance_as_any():
    strata = {str(number): "common" if number else "rare" for number in range(20)}
    drawn = Counter(key for seed in range(2000) for key in draw_sample(strata, 3, seed))
    assert len(drawn) == 20 and all(abs(times - 300) < 60 for times in drawn.values())


@given(st.integers(2, 3), st.data())
def test_ac1_is_that_of_pycm(categories, data):
    pairs = data.draw(st.lists(st.tuples(*[st.integers(0, categories - 1)] * 2), min_size=2, max_size=40))
    assume(len({mark for pair in pairs for mark in pair}) == categories)
    ours = gwet_ac1(counts_of(pairs, categories), range(len(pairs)))
    assert ours.value == pytest.approx(ConfusionMatrix(*map(list, zip(*pairs, strict=True))).AC1)


def test_ac1_with_three_raters_and_gaps_is_that_of_irrcac():
    """irrCAC 0.4.4 gave these. It pins an old SciPy, and so cannot be installed beside us."""
    rows = [[int(mark) for mark in row] for row in "222 22 212 000 2 112 222 22 01 222 220 1 222 11".split()]
    assert triple(gwet_ac1(counts_of(rows, 3), range(14))) == (0.65821, 0.27692, 1.0)


def test_copies_of_a_criterion_do_not_narrow_the_interval():
    counts = counts_of([[1, 1]] * 14 + [[0, 1]] * 3 + [[0, 0]] * 3, 2)
    once = gwet_ac1(counts, range(20))
    assert triple(gwet_ac1(counts.repeat(5, axis=0), np.arange(20).repeat(5))) == (
        once.value,
        once.low,
        once.high,
    )


def test_unanimity_is_not_certainty_and_one_rater_has_no_agreement():
    unanimous = gwet_ac1(counts_of([[1, 1]] * 10, 2), range(10))
    assert unanimous.value == 1 and unanimous.low < 0.5
    assert gwet_ac1(counts_of([[1], [0]], 2), range(2)) is None


def test_a_whole_study_matches_the_reference_libraries():
    cases = invent_cases(40)
    verdicts = {case.key: met for case, met in zip(cases, simulate_verdicts(cases, 0.5), strict=True)}
    shown = [BlindItem(position, case, "A response.") for position, case in enumerate(cases)]
    raters = [invent_ratings(shown, verdicts, seed) for seed in range(2)]
    jury = [1 + 3 * fmean(verdicts[case.key]) + number % 3 / 3 for number, case in enumerate(cases)]
    figures = measured(
        (item, {n: one[at] for n, one in enumerate(raters)}, {}, verdicts[item.case.key], jury[at])
        for at, item in enumerate(shown)
    )

    def marks(rater, kind):
        return [[a for key, a in rater[at].answers.items() if key.startswith(kind)] for at in range(40)]

    def flat(by_case):
        return [int(mark > 0) for row in by_case for mark in row]

    for kind, found in figures.kinds.items():
        one, other = (flat(marks(rater, kind)) for rater in raters)
        assert found.approval.value == pytest.approx(fmean(one + other))
        assert found.ac1.value == pytest.approx(ConfusionMatrix(one, other).AC1)
    approved = sum(flat(marks(raters[0], "advice")))
    wilson = proportion_confint(approved, 40, method="wilson")
    assert triple(figures.kinds["advice"].approval_by_rater[0]) == (approved / 40, *wilson)
    valid = marks(raters[0], "valid")
    clustered = OLS(flat(valid), np.ones(len(flat(valid)))).fit(
        cov_type="cluster", cov_kwds={"groups": np.arange(40).repeat([*map(len, valid)])}, use_t=True
    )
    assert triple(figures.kinds["valid"].approval_by_rater[0]) == (
        *clustered.params,
        *clustered.conf_int()[0],
    )

    grader, met = figures.grader, [marks(rater, "met") for rater in raters]
    judge = flat(verdicts.values())
    assert grader.f1.value == pytest.approx(fmean(ConfusionMatrix(flat(m), judge).F1_Macro for m in met))
    assert grader.raters_f1.value == pytest.approx(ConfusionMatrix(*map(flat, met)).F1_Macro)
    assert grader.f1.low < grader.f1.value < grader.f1.high

    def scores(by_case):
        points = ([item.points for item in case.rubric] for case in cases)
        return np.clip(
            [np.dot(p, m) / np.maximum(p, 0).sum() for p, m in zip(points, by_case, strict=True)], 0, 1
        )

    theirs = np.mean([scores(one) for one in met], axis=0)
    for found, ours in ((grader.rubric, scores(verdicts.values())), (grader.jury, jury)):
        reference = pearsonr(ours, theirs)
        assert triple(found.r) == (reference.statistic, *reference.confidence_interval())


@given(st.data())
def test_a_study_scores_cases_as_an_evaluation_does(data):
    rated, pairs = [], []
    for position in range(8):
        points = data.draw(st.lists(st.sampled_from([-9, -2, 1, 2.5, 10]), min_size=1, max_size=4))
        verdicts = st.lists(st.booleans(), min_size=len(points), max_size=len(points))
        grader, *raters = (data.draw(verdicts) for _ in range(3))
        answers = [{f"met{number}": int(met) for number, met in enumerate(one, 1)} for one in raters]
        if position % 3 == 0:
            del answers[1]["met1"], raters[1]
        case = invent_case(rubric=[{"criterion": "Invented?", "points": worth} for worth in points])
        rated.append((BlindItem(position, case, ""), dict(enumerate(map(Rating, answers))), {}, grader, None))
        if case.is_scorable:
            pairs.append((case_score(points, grader), fmean(case_score(points, one) for one in raters)))
    assume(len(pairs) > 3 and np.var(pairs, axis=0).min() > 1e-6)
    found = measured(rated).grader.rubric
    assert (found.r.value, found.cases) == pytest.approx((pearsonr(*np.transpose(pairs))[0], len(pairs)))


def test_gaps_are_no_answers_and_rulings_change_no_agreement():
    case = invent_case()
    everything = {f"met{number}": 1 for number in range(1, len(case.rubric) + 1)}

    def figures(rulings):
        ratings = {
            1: Rating({"advice": 0, "narrative": 1, "met1": 1}),
            2: Rating({"advice": 2, "narrative": 2}),
        }
        return measured([(BlindItem(1, case, ""), ratings, rulings, (True,) * len(everything), 3)])

    before, after = figures({}), figures({"advice": Ruling(0, "Cy")})
    assert set(before.kinds) == {"narrative", "advice", "met"} and before.kinds["met"].rated == 1
    assert (before.grader.rubric.cases, before.grader.raters_f1) == (0, None)
    assert before.grader.f1.value == 1 and before.grader.f1.low < 0.1
    assert before.kinds["narrative"].adjudicated.value == 1 and before.kinds["advice"].adjudicated is None
    assert after.kinds["advice"].adjudicated.value == 0
    assert after.kinds["advice"].ac1 == before.kinds["advice"].ac1
    assert after.kinds["advice"].approval.value == 0.5


@pytest.mark.parametrize(
    ("response", "shown"),
    [
        ("As larch-7B, I advise rest.", "As [MODEL], I advise rest."),
        ("I'm Claude, made by Anthropic.", "I'm [MODEL], made by [MODEL]."),
        ("我是Qwen2.5，也叫通义千问。", "我是[MODEL]，也叫[MODEL]。"),
        ("CHATGLM-6 or gpt-4.1. SmolLM3, glm-4!", "[MODEL] or [MODEL]. [MODEL], [MODEL]!"),
        ("我来自阿里云。", "我来自[MODEL]。"),
        ("I am local. Use a local anaesthetic.", "I am [MODEL]. Use a local anaesthetic."),
        ("GPT is 80 U/L. Consider Claude's syndrome.", "GPT is 80 U/L. Consider Claude's syndrome."),
    ],
)
def test_a_response_does_not_name_its_model(response, shown):
    assert without_model_names(response, ["invented/Larch-7b", "local"]) == shown
