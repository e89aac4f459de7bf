"""The self-check names each wrong term of a log-density, and no right one."""

import itertools

import pytest

START = "D = len(mean); A = X - mean; P = inv(sigma)\n"
Q = "(A * (A @ P)).sum(1)"
C = "-np.linalg.slogdet(2 * pi * sigma)[1] / 2"

TWO_PI = {"(2 * pi) ** (D / 2)": None, "2 * pi": "two-pi-term", "(3 * pi) ** D": "two-pi-term"}
DETERMINANT = {
    "det(sigma) ** 0.5": None,
    "det(sigma) ** -0.5": "determinant-term",
    "det(sigma) ** (D / 3)": "determinant-term",
    "np.linalg.norm(sigma) ** 0.5": "determinant-term",
}
QUADRATIC = {
    f"-{Q} / 2": None,
    f"-{Q} / 7": "quadratic-term",
    "-(A * (A @ sigma)).sum(1) / 2": "quadratic-term",
}
LINK = {"np.log({})": None, "{}": "not-log"}


def codes(report):
    return {finding.code for finding in report.findings}


@pytest.mark.parametrize("link", LINK)
@pytest.mark.parametrize("quadratic", QUADRATIC)
def test_every_combination_of_slips_gets_exactly_its_own_codes(check, link, quadratic):
    for two_pi, determinant in itertools.product(TWO_PI, DETERMINANT):
        density = f"np.exp({quadratic}) / ({two_pi} * {determinant})"
        made = {LINK[link], QUADRATIC[quadratic], TWO_PI[two_pi], DETERMINANT[determinant]}
        report = check(f"{START}return {link.format(density)}")
        assert codes(report) == (made - {None} or {"unstable"}), density


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (f"{C} - A @ P @ A.T / 2", {"shape"}),
        (
            "np.exp(-A @ P @ A.T / 2) / (2 * pi * det(sigma) ** 0.5)",
            {"shape", "not-log", "two-pi-term"},
        ),
        (f"({C} - {Q} / 2)[:, None]", {"shape"}),
        (f"({C} - {Q} / 2).sum()", {"shape"}),
        (f"[{C} - a * P * a / 2 for a in A]", {"shape", "python-loop"}),
        (f"{C} - A * P * A / 2", {"raises"}),
        (f"{C} - (A * (A @ (1 / sigma))).sum(1) / 2", {"quadratic-term"}),
        (f"{C} * -{Q} / 2", {"terms-combined"}),
        (f"np.exp({C}) - {Q} / 2", {"terms-combined"}),
        (f"{C} * np.exp(-{Q} / 2)", {"not-log"}),
        (f"-{Q} / 2", {"two-pi-term", "determinant-term"}),
        (f"{C} - np.abs(A @ P).sum(1) / 2", {"quadratic-term"}),
        (f"np.exp({C} - np.abs(A @ P).sum(1))", {"quadratic-term", "not-log"}),
        (f"np.log(np.exp({C} - {Q} / 2) + 1e-300)", {"unstable"}),
        (f"np.apply_along_axis(lambda a: {C} - a @ P @ a / 2, 1, A)", {"python-loop"}),
        (f"np.full(len(X), {C})", {"mismatch"}),
        (f"(-2 * pi) ** (D / 2 + 0.1) - {Q} / 2", {"mismatch"}),
        (f"np.exp({C}) ** (-{Q} / 2)", {"terms-combined"}),
        (f"{C} - undefined / 2", {"raises"}),
        ("np.cos(X[:, 0] * sigma[0, 0])", {"mismatch"}),
    ],
)
def test_other_slips_are_named_or_honestly_left_unnamed(check, result, expected):
    assert codes(check(f"{START}return {result}")) == expected


def test_a_finding_names_the_slip_and_shows_one_point(check):
    [finding] = check(f"{START}return -np.log(2 * pi) - np.log(det(sigma)) / 2 - {Q} / 2").findings
    assert "right only when D = 2" in finding.message
    inputs = finding.example.partition(" with ")[2]
    assert inputs.startswith("X = [[")
    assert inputs.partition("]]")[0].count(",") == 0


def test_a_notebook_variable_is_blamed_and_the_mistake_behind_it_is_still_found(check):
    density = "np.exp(-A[i] @ P @ A[i] / 2) / ((2 * pi) ** d * det(sigma)) ** 0.5"
    body = f"{START}return [{density} for i in range(n)]"
    report = check(body, "n, d = 100, 2")
    assert codes(report) == {"uses-global", "not-log", "python-loop"}
    assert "`d` and `n`" in report.findings[0].message


def test_a_harmless_notebook_variable_is_not_blamed(check):
    body = f"{START}rows = len(X[:BLOCK])\nreturn -D * LOG_2PI / 2 - np.log(det(sigma)) / 2 - {Q}"
    assert codes(check(body, "BLOCK = 512; LOG_2PI = np.log(2 * pi)")) == {"quadratic-term"}


@pytest.mark.parametrize(
    "body",
    [
        f"{START}return ({C} - {Q} / 2).tolist()",
        f"{START}return list(({C} - {Q} / 2).astype(np.float32))",
        f"{START}import torch\nreturn torch.tensor({C} - {Q} / 2, requires_grad=True)",
        f"{START}import warnings\nwarnings.warn('x'); print(A / 0)\nreturn {C} - {Q} / 2",
        f"{START}import scipy.stats\nreturn {C} - {Q} / 2",
        f"{START}return {C} - (A[:, None] @ np.linalg.solve(sigma, A[..., None])).squeeze() / 2",
        f"{START}w, U = np.linalg.eig(sigma)\nreturn {C} - ((A @ U) ** 2 / w).sum(1) / 2",
        f"{START}blocks = [A[i : i + 256] for i in range(0, len(A), 256)]\n"
        f"return {C} - np.concatenate([{Q} for A in blocks]) / 2",
    ],
)
def test_every_valid_way_passes(check, body, capsys):
    assert check(body).passed
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("body", "cells"),
    [
        (
            "return other(mean, sigma).logpdf(X)",
            "from scipy.stats import multivariate_normal as other",
        ),
        (
            "return helper(X, mean, sigma)",
            "import scipy.stats\nhelper = scipy.stats.multivariate_normal.logpdf",
        ),
        (
            "X, mean, sigma = map(torch.tensor, (X, mean, sigma))\n"
            "return torch.distributions.MultivariateNormal(mean, sigma).log_prob(X)",
            "import torch",
        ),
    ],
)
def test_handing_the_job_to_a_library_fails_under_any_name(check, body, cells):
    assert codes(check(body, cells)) == {"banned-call"}


@pytest.mark.parametrize("normalizer", ["return 0.0", "raise NotImplementedError()"])
def test_a_fault_in_an_earlier_exercise_is_reported_but_costs_nothing_here(check, normalizer):
    body = f"{START}return log_normalizer(sigma) - {Q} / 2"
    report = check(body, f"def log_normalizer(sigma): {normalizer}")
    assert all(outcome.met for outcome in report.outcomes.values())
    assert report.findings[0].code == "earlier-exercise"
    assert not report.passed


def test_a_wrong_normaliser_is_not_taken_for_an_underflow(check):
    body = f"{START}return log_normalizer(sigma) - {Q} / 2"
    report = check(body, f"def log_normalizer(sigma): return 2 * {C}")
    assert "earlier-exercise" in codes(report)
    assert "unstable" not in codes(report)


def test_an_earlier_exercise_called_wrongly_gets_no_help(check):
    body = f"{START}return log_normalizer(P) - {Q} / 2"
    report = check(body, f"def log_normalizer(sigma): return {C}")
    assert codes(report) == {"determinant-term"}
    assert not report.outcomes["right"].met
