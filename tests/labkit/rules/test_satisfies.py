"""`Satisfies` passes every result that meets its conditions, and says which one another fails."""

import itertools

import numpy as np
import pytest

from labkit.checking import storage
from labkit.checking.assess import assess
from labkit.rules import Satisfies
from labkit.rules.satisfies import in_any_order, never_falls
from lib.rubrics.kit import Call, Exercise


def test_rows_match_in_any_order_exactly_when_some_permutation_makes_them_close():
    rng = np.random.default_rng(0)
    verdicts = set()
    for _ in range(100):
        got, wanted = rng.uniform(1, 2, (2, 4, 2))
        slack = 0.2 * wanted.max()
        orders = map(list, itertools.permutations(range(4)))
        expected = any(np.abs(got[order] - wanted).max() <= slack for order in orders)
        assert in_any_order(got, wanted, 0.2) == expected
        verdicts.add(expected)
    assert verdicts == {True, False}


def test_the_parts_of_a_component_stay_together():
    weights, means = np.array([0.3, 0.7]), np.array([[0.0, 1], [2, 3]])
    assert in_any_order((weights[::-1], means[::-1]), (weights, means))
    assert not in_any_order((weights, means[::-1]), (weights, means))


def test_a_likelihood_may_stall_but_not_fall():
    assert never_falls([-np.inf, -9, -5, -5 - 1e-9])
    assert not never_falls([-9, -5, -5.01])


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda x: np.sort(x), []),
        (lambda x: x, ["It falls."]),
        (lambda x: np.sort(x)[1:], ["It has other numbers."]),
        (lambda x: x[None], ["Your result has shape (1, 3), where it needs (any,)."]),
    ],
)
def test_the_rule_reaches_the_self_check(answer, said, tmp_path):
    conditions = {
        "never_falls(result)": "It falls.",
        "in_any_order(result, x)": "It has other numbers.",
    }
    call = Call({"x": np.array([2.0, 3, 1])}, Satisfies(conditions, {"result": (None,)}))
    storage.save({"f": Exercise("f", inputs=lambda rng: [call]).public}, tmp_path)
    outcome = assess(answer, storage.load(tmp_path)["f"])["right"]
    assert (outcome.met, [finding.message for finding in outcome.findings]) == (not said, said)
