import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lib
from tests.lib.oracles import spd

MANUAL = (Path(__file__).parents[2] / "docs" / "lib.md").read_text(encoding="utf-8")
AFTER_A_FORK = """
import os, sys, numpy as np, lib, threadpoolctl
assert not {"torch", "scipy.stats", "labkit", "grader"} & set(sys.modules)
pools = threadpoolctl.threadpool_info()
problems = [(np.ones((10**6 // D, D)), np.zeros(D), np.eye(D) + 1) for D in (10, 64)]
def totals(): return [lib.compute_log_p(*problem).sum() for problem in problems]
expected = totals()
assert threadpoolctl.threadpool_info() == pools
if not os.fork():
    os._exit(not np.allclose(totals(), expected))
sys.exit(os.wait()[1] != 0)
"""


def test_lib_imports_lightly_leaves_the_threads_alone_and_works_after_a_fork():
    assert subprocess.run([sys.executable, "-c", AFTER_A_FORK], timeout=60).returncode == 0


def test_the_manual_lists_every_name_and_its_examples_run():
    assert [name for name in lib.__all__ if f"`{name}(" not in MANUAL] == []
    namespace = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(example, namespace)
    assert namespace["draws"].shape == (100, 2, 2, 2)


@pytest.mark.parametrize("n", [0, 1, 200])
@pytest.mark.parametrize("dim", [1, 3, 13])
def test_samplers_repeat_with_their_seed_and_never_squeeze(n, dim):
    def draw():
        rng, mean, scale = np.random.default_rng(0), np.zeros(dim), spd(dim)
        return [
            lib.sample_mvn(n, mean, scale, rng),
            *lib.sample_normal_wishart(n, lib.NormalWishart(mean, 1, 20, scale), rng),
            lib.sample_wishart(n, 20, scale, rng),
            lib.sample_inverse_wishart(n, 20, scale, rng),
            lib.sample_lkj_cholesky(n, dim, 1, rng),
        ]

    assert [draws.shape for draws in draw()] == [(n, dim)] * 2 + [(n, dim, dim)] * 4
    assert all(map(np.array_equal, draw(), draw()))
