"""Synthetic wrong answers, model-written from the released labs and model-labelled.

Those marked `quick` run here. `python -m benchmarks.diagnosis` runs them all.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks.diagnosis import check
from labkit.probes.setting import default_dtype, seeded

FILES = sorted((Path(__file__).parent / "slips").glob("*.json"))
SLIPS = [slip for file in FILES for slip in json.loads(file.read_bytes()) if slip["quick"]]
# Answers where an edit of right code passes some cases, or the slip lies behind the marked line.
MISLEADING = json.loads((Path(__file__).parent / "misleading.json").read_bytes())


@pytest.fixture(autouse=True)
def torch_left_as_it_was():
    """A lab's first cell changes torch's settings."""
    threads = torch.get_num_threads()
    with seeded(tensors=True), default_dtype(np.float64, tensors=True):
        yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("slip", SLIPS, ids=[slip["id"] for slip in SLIPS])
def test_a_slip_is_pointed_at_or_named(slip):
    result = check(slip)
    assert result.sort in ("placed", "named"), result.findings
    assert all(finding.where in finding.line for finding in result.findings)


@pytest.mark.parametrize("slip", MISLEADING, ids=[slip["id"] for slip in MISLEADING])
def test_a_misleading_answer_gets_one_finding_that_claims_no_more_than_is_known(slip):
    [finding] = check(slip, listed=False).findings
    assert slip["says"] in finding.message
