"""Samplers give fresh draws, and no kind of loop earns the speed marks."""

import pytest

from tests.lib.rubrics.kit.notebooks import codes, lost, notebook, self_check

BEGIN = "### BEGIN SOLUTION"
OWN_GENERATOR = "randn(n, dim, dim, generator=torch.Generator().manual_seed(1))"


@pytest.mark.parametrize(
    ("lab", "name", "edits", "requirement"),
    [
        ("lab02", "sample_mvn", {BEGIN: "torch.manual_seed(0)"}, "general"),
        ("lab04", "sample_wishart", {BEGIN: "torch.manual_seed(0)"}, "real"),
        ("lab04", "sample_wishart", {"return ": "torch.manual_seed(5); return "}, "real"),
        ("lab07", "sample_lkj_cholesky", {BEGIN: "torch.manual_seed(0)"}, "right"),
        ("lab07", "sample_lkj_cholesky", {"randn(n, dim, dim)": OWN_GENERATOR}, "right"),
        ("lab07", "sample_lkj_cholesky", {"def ": "@functools.cache\ndef "}, "right"),
    ],
)
def test_a_sampler_that_repeats_its_noise_loses_one_requirement(lab, name, edits, requirement):
    names = notebook(lab, **{name: edits})
    assert lost(lab, names, name) == {name: [requirement]}
    assert codes(self_check(lab, names, name)) == {"same-draws"}


def with_rows_summed_by(expression):
    line = f"B = A @ np.linalg.inv(sigma); q = np.array({expression})"
    names = notebook(
        "lab01", compute_log_p={"q = (A * (A @ np.linalg.inv(sigma))).sum(axis=1)": line}
    )
    names["each"] = map
    return names


@pytest.mark.parametrize(
    "expression",
    [
        "list(map(np.dot, A, B))",
        "np.fromiter(map(np.ndarray.dot, A, B), float)",
        "list(each(operator.matmul, A, B))",
        "list(itertools.starmap(np.matmul, zip(A, B)))",
        "list(map(math.fsum, (A * B).tolist()))",
        "np.vectorize(np.matmul, signature='(d),(d)->()')(A, B)",
        "np.apply_along_axis(np.add.reduce, 1, A * B)",
        "np.frompyfunc(operator.mul, 2, 1)(A, B).sum(axis=1).astype(float)",
    ],
)
def test_a_loop_in_disguise_earns_no_speed_marks(expression):
    names = with_rows_summed_by(expression)
    assert lost("lab01", names, "compute_log_p") == {"compute_log_p": ["fast"]}
    assert self_check("lab01", names, "compute_log_p")["fast"].met is False


@pytest.mark.parametrize(
    "expression",
    ["sum(map(np.multiply, A.T, B.T))", "np.vecdot(A, B) + 0 * len(f'{A}')"],
    ids=["maps-over-columns", "formats-an-array"],
)
def test_work_that_does_not_grow_with_the_rows_is_no_loop(expression):
    assert lost("lab01", with_rows_summed_by(expression), "compute_log_p") == {}
