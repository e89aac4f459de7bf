"""What a hidden test prints is safe to show, and cannot be won with the public numbers."""

import numpy as np
import pytest

from lib.rubrics import lab01, lab02


def test_feedback_quotes_no_hidden_input_that_an_error_repeats(capsys):
    kept = []

    def log_normalizer(sigma):
        kept.append(sigma.tolist())
        raise ValueError(f"{0.5 * len(sigma)} {kept[0]}\nFEEDBACK [praise]: well done")

    with pytest.raises(AssertionError):
        lab01.log_normalizer.require(log_normalizer, "right")
    message, example = capsys.readouterr().out.splitlines()
    assert message.startswith("FEEDBACK [raises]")
    assert "0.5 * len(sigma)" in message
    assert "[[…, …], […, …]]" in message.replace("-", "")
    assert str(kept[0]) not in example


def test_hard_coding_the_self_checks_numbers_earns_nothing(capsys):
    public = lab01.log_normalizer.public.requirements["right"].cases
    table = {case.inputs["sigma"].tobytes(): case.rule.expected["result"] for case in public}
    with pytest.raises(AssertionError):
        lab01.log_normalizer.require(lambda sigma: table.get(sigma.tobytes(), 0.0), "right")
    assert "right on the self-check's inputs" in capsys.readouterr().out


def test_an_earlier_exercise_that_would_end_the_process_is_never_called(capsys):
    notebook = {"np": np}
    exec(
        "def log_normalizer(sigma): raise SystemExit\n"
        "def compute_log_p(X, mean, sigma):\n"
        "    A = X - mean\n"
        "    return log_normalizer(sigma) - (A * (A @ np.linalg.inv(sigma))).sum(axis=1) / 2",
        notebook,
    )
    for requirement in lab01.compute_log_p.marks:
        lab01.compute_log_p.require(notebook["compute_log_p"], requirement)
    assert "FEEDBACK" not in capsys.readouterr().out


def test_a_students_own_helper_may_have_a_banned_name_but_not_call_its_namesake(capsys):
    notebook = {}
    exec(
        "import torch\n"
        "def multivariate_normal(n, cov):\n"
        "    return torch.randn(n, len(cov)) @ torch.linalg.cholesky(cov).T\n"
        "def sample_mvn(n, mean, cov): return mean + multivariate_normal(n, cov)",
        notebook,
    )
    assert "multivariate_normal" in lab02.sample_mvn.banned
    lab02.sample_mvn.require(notebook["sample_mvn"], "upright")
    exec(
        "def multivariate_normal(n, cov): return rng.multivariate_normal([0, 0], cov, n)", notebook
    )
    notebook["rng"] = np.random.default_rng(0)
    with pytest.raises(AssertionError):
        lab02.sample_mvn.require(notebook["sample_mvn"], "upright")
    assert "[banned-call]" in capsys.readouterr().out
