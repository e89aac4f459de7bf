"""Across the grader's boundary, the marks are those of one process, and no hidden input shows."""

import re

import pytest

from grader.running import Cell, Job, Settings, run_jobs
from lib import rubrics
from lib.rubrics import lab01
from tests.lib.rubrics.kit.notebooks import BLANK, lost, notebook, text

TESTS = [(e.name, name) for e in rubrics.exercises("lab01") for name in e.marks]
KEEPS = "seen = []\ndef log_normalizer(sigma):\n    seen.append(sigma)\n    "
NOTEBOOKS = {
    "raises-what-it-kept": {
        "log_normalizer": KEEPS + "raise ValueError((10 * seen[0]).round().astype(int).tolist())",
        "compute_log_p_diag": {"- q / 2": "- q[:, None] / 2"},
    },
    "returns-what-it-kept": {"log_normalizer": KEEPS + "return (10 * seen[0]).round()"},
    "hands-over-the-job": {
        "compute_log_p_loop": BLANK.format("compute_log_p_loop"),
        "compute_log_p": "compute_log_p = compute_log_p_loop",
    },
}


@pytest.fixture(scope="module")
def results():
    tests = [
        Cell(f"from lib.rubrics import lab01\nlab01.{e}.require({e}, {n!r})", test=True, points=1)
        for e, n in TESTS
    ]
    jobs = [
        Job(key, [Cell(text("lab01", **cells), test=False), *tests])
        for key, cells in NOTEBOOKS.items()
    ]
    settings = Settings(student_packages=("labkit",), hidden_packages=("lib",), preload=("numpy",))
    return {r.key: dict(zip(TESTS, r.cells[1:], strict=True)) for r in run_jobs(jobs, settings)}


@pytest.mark.parametrize("key", NOTEBOOKS)
def test_the_marks_are_those_of_one_process(results, key):
    alone = lost("lab01", notebook("lab01", **NOTEBOOKS[key]))
    failed = [test for test, result in results[key].items() if result.score != 1]
    assert failed == [(exercise, name) for exercise in alone for name in alone[exercise]]


def shows_first_input(sheet, result):
    said = " ".join(finding.message + finding.example for finding in result.findings)
    tenths = (10 * sheet.requirements["right"].cases[0].inputs["sigma"]).round().astype(int)
    return bool(re.search(r"\D+".join(f"{n}(\\.0)?" for n in abs(tenths).flat), said))


@pytest.mark.parametrize("key", ["raises-what-it-kept", "returns-what-it-kept"])
def test_feedback_quotes_the_public_input_and_not_the_hidden_one(results, key):
    result = results[key]["log_normalizer", "right"]
    assert shows_first_input(lab01.log_normalizer.public, result)
    assert not shows_first_input(lab01.log_normalizer.hidden, result)


def test_a_fault_of_its_own_is_named_behind_a_faulty_earlier_exercise(results):
    result = results["raises-what-it-kept"]["compute_log_p_diag", "right"]
    assert "shape" in [finding.code for finding in result.findings]


def test_a_job_that_is_handed_over_is_explained(results):
    [finding] = results["hands-over-the-job"]["compute_log_p", "right"].findings
    assert "whole job to your `compute_log_p_loop`" in finding.message
