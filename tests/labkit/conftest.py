import textwrap
from pathlib import Path

import numpy as np
import pytest

import labkit

LAB01 = Path(__file__).parents[2] / "source" / "lab01"


@pytest.fixture
def in_lab01(monkeypatch):
    monkeypatch.chdir(LAB01)


@pytest.fixture
def check(in_lab01):
    """Check a `compute_log_p` with the given body, in a notebook that also ran `cells`."""

    def check(body, cells=""):
        notebook = {"np": np, "inv": np.linalg.inv, "det": np.linalg.det, "pi": np.pi}
        exec(textwrap.dedent(cells), notebook)
        lines = textwrap.indent(textwrap.dedent(body), "    ")
        exec(f"def compute_log_p(X, mean, sigma):\n{lines}", notebook)
        return labkit.check(notebook["compute_log_p"])

    return check
