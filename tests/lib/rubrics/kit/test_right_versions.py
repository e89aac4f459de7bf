"""One slip costs once, however the earlier exercise is reached. A job passed on earns nothing."""

import numpy as np
import pytest
import torch

from labkit.checking.answer import Answer
from labkit.checking.verdict import decide
from labkit.probes.stand_ins import standing_in
from lib.rubrics import lab06
from lib.rubrics.kit import Exercise
from lib.rubrics.kit.right_versions import RightVersions
from lib.rubrics.kit.specimens import define
from lib.rubrics.kit.whole_job import handed_to
from tests.lib.rubrics.kit.notebooks import BLANK, codes, lost, notebook, self_check

WRONG_NORMALIZER = "def log_normalizer(sigma): return np.log(np.linalg.det(sigma))"
WRONG_DIAG = "def compute_log_p_diag(X, mean, variances): return (X - mean) @ variances"
DENSITY = """
{}
def compute_log_p(X, mean, sigma{}):
    A = X - mean
    return {} - (A * (A @ np.linalg.inv(sigma))).sum(axis=1) / 2
"""
ROUTES = {
    "name": ("", "", "log_normalizer(sigma)"),
    "keyword": ("", "", "log_normalizer(sigma=sigma)"),
    "other-arguments": ("", "", "log_normalizer(4 * sigma) + len(sigma) * np.log(2)"),
    "alias": ("c = log_normalizer", "", "c(sigma)"),
    "default": ("", ", c=log_normalizer", "c(sigma)"),
    "closure": ("c = (lambda f: lambda s: f(s))(log_normalizer)", "", "c(sigma)"),
    "partial": ("c = functools.partial(log_normalizer)", "", "c(sigma)"),
    "table": ("tools = {'c': log_normalizer}", "", "tools['c'](sigma)"),
    "class": (
        "class A:\n    c = staticmethod(log_normalizer)\nclass B(A): pass\nhelper = B()",
        "",
        "helper.c(sigma)",
    ),
    "decorated": (
        "c = log_normalizer = np.vectorize(log_normalizer, signature='(d,d)->()')",
        "",
        "c(sigma)",
    ),
    "another-exercise": ("", "", "compute_log_p_loop(mean[None], mean, sigma)[0]"),
}


def assert_only_the_slip_costs(lab, names, slip, later):
    assert set(lost(lab, names, slip, later)) == {slip}
    outcomes = self_check(lab, names, later)
    assert codes(outcomes) == {"earlier-exercise"}
    assert False not in [outcome.met for outcome in outcomes.values()]
    assert all(f"`{slip}`" in f.message for o in outcomes.values() for f in o.findings)


@pytest.mark.parametrize("route", ROUTES)
def test_a_wrong_function_costs_nothing_where_it_is_called(route):
    later = DENSITY.format(*ROUTES[route])
    names = notebook("lab01", log_normalizer=WRONG_NORMALIZER, compute_log_p=later)
    assert_only_the_slip_costs("lab01", names, "log_normalizer", "compute_log_p")


@pytest.mark.parametrize(
    "cell",
    [
        BLANK.format("log_normalizer"),
        "def log_normalizer(sigma): raise SystemExit",
        "def log_normalizer(sigma): sigma *= 2; return 0",
        "log_normalizer = (lambda k: lambda sigma: k)(3)",
        "log_normalizer = functools.partial(np.linalg.det)",
    ],
)
def test_any_kind_of_fault_costs_once(cell):
    assert set(lost("lab01", notebook("lab01", log_normalizer=cell))) == {"log_normalizer"}


def test_an_earlier_exercise_that_is_not_defined_costs_once():
    names = notebook("lab01", log_normalizer="")
    assert lost("lab01", names) == {}
    assert codes(self_check("lab01", names, "compute_log_p")) == {"earlier-exercise"}
    assert "log_normalizer" not in names


def test_a_doubted_exercise_that_might_hang_is_never_called():
    names = notebook("lab01", log_normalizer="calls = []\ndef log_normalizer(s): calls.append(s)")
    assert lost("lab01", names, "compute_log_p") == {}
    assert names["calls"] == []


@pytest.mark.parametrize(
    "body",
    [
        "L = np.linalg.cholesky(sigma); Z = (X - mean) @ np.linalg.inv(L).T; "
        "return compute_log_p_diag(Z, 0 * mean, np.ones(len(L))) - np.log(L.diagonal()).sum()",
        "v, U = np.linalg.eigh(sigma); return compute_log_p_diag(X @ U, mean @ U, v)",
    ],
    ids=["whitens", "rotates"],
)
def test_reducing_the_job_to_an_earlier_one_is_work(body):
    later = f"def compute_log_p(X, mean, sigma): {body}"
    names = notebook("lab01", compute_log_p_diag=WRONG_DIAG, compute_log_p=later)
    assert_only_the_slip_costs("lab01", names, "compute_log_p_diag", "compute_log_p")


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("compute_log_p", "compute_log_p_loop"),
        ("compute_log_p", "lambda X, m, s: 1.0 * compute_log_p_loop(X, m, s) + 0"),
        ("compute_log_p", "lambda X, m, s: compute_log_p_loop(X, m, s).round(5)"),
        ("compute_log_p", "lambda X, m, s: compute_log_p_loop(X - m, 0 * m, s)"),
        ("compute_log_p", "lambda X, m, s: [compute_log_p_loop(x[None], m, s)[0] for x in X]"),
        ("compute_log_p_diag", "lambda X, m, v: compute_log_p_loop(X, m, np.diag(v))"),
        ("compute_log_p_diag", "lambda X, m, v: compute_log_p_loop(X - m, 0 * m, np.diag(v))"),
    ],
)
def test_handing_the_whole_job_to_a_blank_exercise_earns_nothing(name, cell):
    cells = {"compute_log_p_loop": BLANK.format("compute_log_p_loop"), name: f"{name} = {cell}"}
    names = notebook("lab01", **cells)
    assert lost("lab01", names, name) == {name: ["right", "robust", "fast"]}


def test_handing_the_job_to_a_loop_that_is_right_itself_loses_only_the_speed_marks():
    later = "def compute_log_p(X, mean, sigma): return compute_log_p_loop(X, mean, sigma)"
    names = notebook("lab01", log_normalizer=WRONG_NORMALIZER, compute_log_p=later)
    assert lost("lab01", names, "compute_log_p") == {"compute_log_p": ["fast"]}
    assert lost("lab01", names)["compute_log_p"] == ["fast"]


def test_a_right_version_that_loops_is_no_way_to_the_speed_marks():
    later = "def compute_log_p(X, m, s): return compute_log_p_loop(2 * X, 2 * m, 4 * s) + "
    later += "len(s) * np.log(2)"
    names = notebook("lab01", compute_log_p_loop="", compute_log_p=later)
    assert lost("lab01", names, "compute_log_p") == {"compute_log_p": ["fast"]}


def test_a_later_exercise_is_not_stood_in():
    earlier = "def log_normalizer(s): return compute_log_p(s[:1], s[0], 2 * s)[0] + "
    earlier += "len(s) * np.log(2) / 2"
    names = notebook("lab01", log_normalizer=earlier, compute_log_p=BLANK.format("compute_log_p"))
    assert lost("lab01", names, "log_normalizer") == {"log_normalizer": ["right", "robust"]}


def test_the_self_check_names_a_fault_when_the_earlier_exercise_passes():
    outcomes = self_check("lab01", notebook("lab01", compute_log_p={"q / 2": "q"}), "compute_log_p")
    assert outcomes["right"].met is False


JACOBIAN, WAY_BACK = "-(dim + 1) * torch.logdet(precision)", "torch.linalg.inv(y)"
THROUGH_THE_TRANSFORM = {"precision_matrix=scale": "MatrixInverseTransform().inv(scale)"}


@pytest.mark.parametrize(
    ("slip", "cell"),
    [
        ("inverse_log_jacobian", {JACOBIAN: f"({JACOBIAN}).item()"}),
        ("inverse_log_jacobian", BLANK.format("inverse_log_jacobian")),
        ("MatrixInverseTransform", {WAY_BACK: "1 / y"}),
        ("MatrixInverseTransform", {WAY_BACK: "torch.linalg.inv(y.detach())"}),
        ("MatrixInverseTransform", {"def _inverse": "def inverse"}),
        ("MatrixInverseTransform", {"inverse_log_jacobian(x)": "inverse_log_jacobian(y)"}),
    ],
)
def test_a_fault_that_a_class_inherits_costs_once_gradients_included(slip, cell):
    names = notebook("lab06", InverseWishart=THROUGH_THE_TRANSFORM, **{slip: cell})
    before = dict(vars(names["MatrixInverseTransform"]))
    assert set(lost("lab06", names)) == {slip}
    assert codes(self_check("lab06", names, "InverseWishart")) == {"earlier-exercise"}
    assert dict(vars(names["MatrixInverseTransform"])) == before


def test_a_class_that_is_not_defined_costs_once():
    assert lost("lab06", notebook("lab06", MatrixInverseTransform="")) == {}


def test_a_gradient_cut_before_a_wrong_transform_still_costs_its_mark():
    cut = {"precision_matrix=scale": "MatrixInverseTransform().inv(scale.detach())"}
    names = notebook("lab06", MatrixInverseTransform={WAY_BACK: "y"}, InverseWishart=cut)
    assert lost("lab06", names, "InverseWishart") == {"InverseWishart": ["gradients"]}


def test_a_class_with_attributes_is_stood_in_for():
    through = "df + len(X), InverseWishart(df, scale).mode * (df + len(scale) + 1) + A.T @ A"
    names = notebook(
        "lab06",
        InverseWishart={"self.df, self.scale = torch.as_tensor(df), scale": "1 / 0"},
        covariance_posterior={"df + len(X), scale + A.T @ A": through},
    )
    assert_only_the_slip_costs("lab06", names, "InverseWishart", "covariance_posterior")


def stand_in_for(exercise, names):
    right = RightVersions([exercise])
    trial = {"names": {}, "tensors": True, "stand_ins": right.descriptions, "ask": right.ask}
    return standing_in(names, trial)


def test_first_and_second_derivatives_agree_with_finite_differences():
    names, matrix = {}, torch.tensor([[2.0, 0.5], [0.5, 1.0]], dtype=torch.float64)
    with stand_in_for(lab06.inverse_log_jacobian, names):
        assert torch.autograd.gradcheck(names["inverse_log_jacobian"], matrix.requires_grad_())
        assert torch.autograd.gradgradcheck(names["inverse_log_jacobian"], matrix)


ONE = np.ones(1)


def weighted_sum(x, weights):
    return x @ weights


@pytest.mark.parametrize(
    ("weights", "is_work"), [("1.0 * (x > 0)", True), ("(x > 0) * 1", True), ("mask", False)]
)
def test_labels_that_an_answer_computes_are_its_own_work(weights, is_work):
    inputs = {"x": np.array([1.0, -2, 3])} | ({} if is_work else {"mask": np.array([1, 0, 1])})
    total = Exercise("total", reference=weighted_sum, inputs=lambda rng: [{"x": ONE, "w": ONE}])
    sheet = Exercise("f", reference=lambda *_: 4, inputs=lambda rng: [inputs]).hidden
    right, requirement = RightVersions([total]), sheet.requirements["right"]
    function = define(f"def f(x, mask=None): return total(x, {weights})", "f")
    verdict = decide(Answer(function, sheet, right.descriptions, right.ask), requirement)
    assert verdict.met
    assert handed_to(verdict, requirement, right) is (None if is_work else total)


def noise(n):
    return torch.randn(n)


def test_a_sampler_that_stands_in_follows_the_students_seed():
    names = {}
    with stand_in_for(Exercise("noise", inputs=list, answers=(noise,)), names):
        torch.manual_seed(0)
        first, second = names["noise"](3), names["noise"](3)
        torch.manual_seed(0)
        assert torch.equal(names["noise"](3), first)
        assert not torch.equal(first, second)


def test_a_gap_that_only_the_students_version_handles_is_left_to_it():
    update = """
def update(fix, mean, cov, H, R):
    return (mean, cov) if np.isnan(fix).any() else (fix, R)
"""
    later = """
def kalman_filter(fixes, mean, cov, F, Q, H, R):
    beliefs = [(mean, cov)]
    for fix in fixes:
        beliefs.append(update(fix, *predict(*beliefs[-1], F, Q), H, R))
    return tuple(map(np.array, zip(*beliefs[1:])))
"""
    names = notebook("lab10", update=update, kalman_filter=later)
    assert set(lost("lab10", names, "predict", "update", "kalman_filter")) == {"update"}


@pytest.mark.parametrize(
    ("parameters", "call"),
    [
        ("sigma, check=True", "log_normalizer(sigma, False)"),
        ("sigma, *, jitter=1e-9", "log_normalizer(sigma, jitter=0.0)"),
        ("sigma=np.eye(1)", "len(sigma) * log_normalizer() - np.linalg.slogdet(sigma)[1] / 2"),
    ],
)
def test_options_added_to_a_wrong_function_cost_nothing_more(parameters, call):
    slip, later = f"def log_normalizer({parameters}): return 0", DENSITY.format("", "", call)
    names = notebook("lab01", log_normalizer=slip, compute_log_p=later)
    assert set(lost("lab01", names, "log_normalizer", "compute_log_p")) == {"log_normalizer"}


def test_a_right_version_answers_with_the_students_named_tuple():
    slip = """
import collections
Belief = collections.namedtuple("Belief", "mean cov")
def predict(mean, cov, F, Q): return Belief(mean, cov)
"""
    later = """
def update(fix, mean, cov, H, R):
    expected = predict(mean, cov, H, R)
    W = cov @ H.T @ np.linalg.inv(expected.cov)
    kept = np.eye(len(mean)) - W @ H
    return mean + W @ (fix - expected.mean), kept @ cov @ kept.T + W @ R @ W.T
"""
    names = notebook("lab10", predict=slip, update=later)
    assert set(lost("lab10", names, "predict", "update")) == {"predict"}
