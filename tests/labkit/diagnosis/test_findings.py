"""Each method finds its kind of slip, and everyday slips get no false message."""

from dataclasses import replace

import pytest

from lib.rubrics.kit import Exercise, covariance
from lib.rubrics.kit.specimens import define
from tests.labkit.diagnosis.notebook import NUMPY, answer, findings, findings_of, sheet_of

START = "c, P, A = log_normalizer(sigma), inv(sigma), X - mean\n"
LOOP = f"{START}out, q = np.zeros(len(X)), 0\n"
DIAGONAL = "q = {}\nreturn log_normalizer(np.diag(variances)) - q / 2"
BARTLETT = """
D = len(scale)
B = torch.randn({}).tril(-1) + Chi2(df - torch.arange(D)).sample((n,)).sqrt().diag_embed()
M = torch.linalg.cholesky(scale) @ B
return M @ M.{}
"""


@pytest.mark.parametrize(
    ("name", "body", "where", "words"),
    [
        ("log_normalizer", "return -D - slogdet(sigma)[1] / 2", "D", "never defined"),
        (
            "compute_log_p_loop",
            f"{LOOP}for i in range(len(X) - 1):\n    out[i] = c - A[i] @ P @ A[i] / 2\nreturn out",
            "len(X) - 1",
            "does not belong",
        ),
        (
            "compute_log_p_loop",
            f"{LOOP}for i, a in enumerate(A):\n    q += a @ P @ a\n    out[i] = c - q / 2\n"
            "return out",
            "q += a @ P @ a",
            "builds on the earlier value",
        ),
        ("compute_log_p", f"{START}return (c - (A @ P * A).sum(1)) / 2", "(c - (A", "brackets"),
        (
            "compute_log_p_diag",
            DIAGONAL.format("((X - mean) ** 2).sum(1) / variances.sum()"),
            "variances.sum()",
            "does not give the value",
        ),
        (
            "inverse_log_jacobian",
            "return -(precision.size(-1) + 1) * precision.logdet().abs()",
            "precision.logdet().abs()",
            "`abs`",
        ),
        ("compute_log_p", f"{START}return c - (A * P * A).sum(1) / 2", "A * P", "entry by entry"),
        ("compute_log_p", f"{START}c - (A @ P * A).sum(1) / 2", "c - (A", "thrown away"),
        ("log_normalizer", "return -np.log(np.linalg.det(2 * np.pi * sigma)) / 2", "det(", "range"),
        ("scatter_matrix", "X -= mean\nreturn X.T @ X", "X -= mean", "the caller's `X`"),
        ("sample_wishart", BARTLETT.format("n, D, D", "T"), "M.T", "reverses all the axes"),
        ("sample_wishart", BARTLETT.format("D, D", "mT"), "torch.randn(D, D)", "noise of its own"),
    ],
)
def test_a_slip_gets_one_finding_that_points_at_it(name, body, where, words):
    [finding] = findings(name, body)
    assert where in finding.where in finding.line
    assert words in finding.message


def test_two_slips_are_both_found():
    found = findings("compute_log_p", f"{START}return c + (A @ sigma * A).sum(1) / 2")
    assert {finding.code for finding in found} == {"sign", "wrong-variable"}


def test_an_omitted_term_is_named():
    [finding] = findings(
        "compute_log_p", f"{START}return -(slogdet(sigma)[1] + (A @ P * A).sum(1)) / 2"
    )
    assert "lacks the 2π term" in finding.message


def test_a_slip_in_a_constant_beside_the_function_is_found_there():
    body = "return -(len(sigma) * LOG_2PI + slogdet(sigma)[1]) / 2"
    [finding] = findings("log_normalizer", body, above="LOG_2PI = 2 * np.log(np.pi)")
    assert finding.line == "LOG_2PI = 2 * np.log(np.pi)"


def test_a_notebook_variable_is_blamed_and_the_slip_behind_it_is_found_too():
    body = "return -(d * np.log(2 * np.pi) - slogdet(sigma)[1]) / 2"
    found = findings("log_normalizer", body, above="d = 2")
    assert [finding.code for finding in found] == ["uses-global", "sign"]


def test_the_first_occurrence_of_the_marked_text_is_the_faulty_one():
    [finding] = findings("scatter_matrix", "A = X - mean\nreturn A.T @ X")
    assert (finding.line, finding.where) == ("return A.T @ X", "X")
    [finding] = findings("marginal", "return mean[indices], cov[indices][:, indices] * cov[0, 0]")
    assert finding.line.index(finding.where) == finding.line.index("cov[0, 0]")


def test_a_crash_that_no_edit_mends_is_explained_by_its_operands():
    [finding] = findings("assign", "return np.ones((7, 5)) @ log_p")
    assert finding.where == "np.ones((7, 5)) @ log_p"
    assert "`log_p` is an array with shape (3, 2)" in finding.message
    assert "as many columns on its left" in finding.message


def test_an_error_that_merely_mentions_a_shape_gets_no_advice_on_products():
    [finding] = findings("assign", "raise MemoryError('no room for an array with this shape')")
    assert finding.message.endswith("MemoryError: no room for an array with this shape.")


def test_a_sampler_is_told_which_feature_of_its_draws_is_off():
    body = "return mean + 1.7 * torch.randn(n, len(mean)) @ torch.linalg.cholesky(cov).T"
    [finding] = findings_of(_without_source(answer("sample_mvn", body)))
    assert "column 0 spreads 1.7 times as widely" in finding.message


def test_without_the_source_a_wrong_term_is_still_named_and_nothing_is_marked():
    function = answer("compute_log_p", f"{START}return c - (A @ P * A).sum(1)")
    [finding] = findings_of(_without_source(function))
    assert "the quadratic term is twice what it should be" in finding.message
    assert finding.where == ""


def test_a_sheet_with_no_clues_still_gets_the_smallest_edit():
    function = answer("compute_log_p", f"{START}return c - (A @ P * A).sum(0) / 2")
    [finding] = findings_of(function, replace(sheet_of("compute_log_p"), clues={}))
    assert finding.where == "(A @ P * A).sum(0)"


def test_an_exercise_with_only_a_reference_and_inputs_is_diagnosed():
    exercise = Exercise(
        "entropy",
        reference=define(f"{NUMPY}def f(cov): return slogdet(2 * np.pi * np.e * cov)[1] / 2", "f"),
        inputs=lambda rng: [{"cov": covariance(rng, size)} for size in (2, 3, 5)],
    )
    source = f"{NUMPY}def entropy(cov):\n    return slogdet(2 * np.pi * np.e * cov)[0] / 2"
    [finding] = findings_of(define(source, "entropy"), exercise.public)
    assert finding.where.endswith("[0]")


def test_the_same_answer_always_gets_the_same_findings():
    body = BARTLETT.format("n, D, D", "mT").replace("df - ", "df + ")
    assert findings("sample_wishart", body) == findings("sample_wishart", body)


def _without_source(function):
    function.__code__ = function.__code__.replace(co_filename="<string>")
    return function
