"""The rule for samplers: a right one all but never fails, and a near miss all but always does."""

from bisect import bisect_left
from functools import cache

import numpy as np
import pytest
from scipy import stats

from labkit.checking.answer import Answer
from labkit.rules import Distribution, Statistic, Unreadable
from labkit.rules.distribution import FALSE_FAILURE, LEVELS
from lib import rubrics
from lib.rubrics import lab04
from lib.rubrics.kit.specimens import define
from lib.rubrics.kit.wishart_law import tilted, wishart_law

NORMAL = Statistic("the draw", "result", stats.norm.ppf(LEVELS))


@cache
def accepted_counts(n, statistics):
    """The least and the greatest count that the rule lets through at each level."""
    rule = Distribution({})

    def fails(level, count):
        counts = np.tile([*(n * LEVELS), n], (statistics, 1))
        counts[0, level] = count
        return bool(rule.wrong_parts({"draws": counts}))

    def ends(level):
        due = round(n * LEVELS[level])
        least = bisect_left(range(due), True, key=lambda count: not fails(level, count))
        return least, bisect_left(range(n + 1), True, due, key=lambda c: fails(level, c)) - 1

    return np.transpose([ends(level) for level in range(len(LEVELS))])


def false_failure(sizes):
    """Exact binomial tails, added up over statistics that have these numbers of values."""
    total = 0.0
    for n in sizes:
        least, most = accepted_counts(n, len(sizes))
        total += (stats.binom.cdf(least - 1, n, LEVELS) + stats.binom.sf(most, n, LEVELS)).sum()
    return total


def chance_to_pass(case, expression_ends_with, law):
    """An upper bound, for a sampler under which one of the case's statistics has another law."""
    n, statistics = case.inputs["n"], case.rule.statistics
    [statistic] = [s for s in statistics if s.expression.endswith(expression_ends_with)]
    least, most = accepted_counts(n, len(statistics))
    count = stats.binom(n, law.cdf(statistic.quantiles))
    return np.minimum(count.cdf(most), count.sf(least - 1)).min()


def passes(rule, draws):
    return not rule.wrong_parts(rule.read(draws))


@pytest.mark.parametrize("n", [30, 750, 20_000])
@pytest.mark.parametrize("statistics", [1, 12])
def test_exact_binomial_tails_keep_the_bound_and_it_is_not_slack(n, statistics):
    assert FALSE_FAILURE / 1000 < false_failure([n] * statistics) <= FALSE_FAILURE


def test_right_samplers_lose_a_mark_in_the_whole_course_less_than_once_in_a_million():
    chances = []
    for exercise in (e for lab in rubrics.labs() for e in rubrics.exercises(lab)):
        for requirement in exercise.hidden.requirements.values():
            if cases := [c for c in requirement.cases if isinstance(c.rule, Distribution)]:
                sampler = define(exercise.source(exercise.answers[0]), exercise.name)
                for attempt in Answer(sampler, exercise.hidden).attempt(cases):
                    sizes = attempt.reading["draws"][:, -1].astype(int)
                    # Any case might be the one on which fresh draws are checked.
                    chances.append(false_failure(sizes) + FALSE_FAILURE)
    assert 0 < sum(chances) < 1e-6


@pytest.mark.parametrize("sheet", ["public", "hidden"])
class TestNearMissesOfTheWishart:
    @pytest.fixture
    def requirements(self, sheet):
        return getattr(lab04.sample_wishart, sheet).requirements

    def test_a_transposed_factor_passes_less_than_once_in_a_billion(self, requirements):
        case = requirements["whole"].cases[-1]
        factor = np.linalg.cholesky(case.inputs["scale"])
        law = stats.chi2(case.inputs["df"], scale=(factor.T @ factor)[0, 0])
        assert chance_to_pass(case, "[:, 0, 0]", law) < 1e-9

    @pytest.mark.parametrize(
        ("name", "slip"), [("whole", -1), ("whole", 1), ("real", -0.4), ("real", 0.6)]
    )
    def test_df_off_by_one_or_rounded_passes_less_than_once_in_a_billion(
        self, requirements, name, slip
    ):
        case = requirements[name].cases[-1]
        df, scale = case.inputs["df"] + slip, case.inputs["scale"]
        last_pivot = stats.chi2(df - len(scale) + 1, scale=1 / np.linalg.inv(scale)[-1, -1])
        assert chance_to_pass(case, ":-1, :-1])", last_pivot) < 1e-9


@pytest.mark.parametrize(("df", "size"), [(1.8, 2), (3, 3), (9.5, 4)])
def test_the_wishart_law_is_that_of_scipy_even_to_many_draws(df, size):
    rng = np.random.default_rng(0)
    scale = tilted(rng, size)
    draws = stats.wishart(df, scale).rvs(20_000, rng)
    rule = wishart_law(len(draws), df, scale)
    assert passes(rule, draws)
    assert not passes(rule, 1.1 * draws)


def test_draws_that_are_each_right_but_not_independent_fail():
    rng = np.random.default_rng(0)
    scale = tilted(rng, 2)
    draws = stats.wishart(4, scale).rvs(1000, rng)
    rule = wishart_law(1000, 4, scale)
    assert passes(rule, draws)
    assert not passes(rule, draws[:500].repeat(2, axis=0))


def test_the_worst_statistic_is_shown_beside_its_law():
    rule = Distribution({"result": (1000,)}, (NORMAL,))
    reading = rule.read(np.abs(stats.norm.ppf(np.linspace(0.001, 0.999, 1000))))
    assert rule.contrast("draws", reading) == (
        "the draw is below 0 in 0.0% of your draws; it should be in 50%"
    )


@pytest.mark.parametrize(
    ("draws", "said"), [(np.zeros((5, 1)), "shape"), (np.full(5, np.nan), "nan"), (None, "None")]
)
def test_what_is_not_a_sample_is_refused_with_a_reason(draws, said):
    with pytest.raises(Unreadable, match=said):
        Distribution({"result": (5,)}, (NORMAL,)).read(draws)
