"""The labs' notebooks get the right marks, from `grader` and from stock nbgrader alike."""

import contextlib
import json
import random
import shutil
import subprocess
import sys

import matplotlib
import pytest
import torch

from grader.course import CONFIG_FILE, Course
from grader.demo.synthetic import answered, model_answers, submit
from grader.labs import Lab
from grader.running import Pool
from grader.submissions.choose import Chooser
from grader.submissions.folder import Folder
from grader.submissions.work import students_work
from labkit.checking.assess import assess
from labkit.reports import Report, summary
from lib import rubrics
from lib.rubrics.kit.specimens import define
from tests.course import disorder
from tests.course.labs import LABS, ROOT, notebook, notebook_path, points


@pytest.fixture(scope="module")
def mark(tmp_path_factory):
    """Gives the score of each test of a saved notebook, and the notes on it."""
    root = tmp_path_factory.mktemp("course")
    shutil.copytree(ROOT / "source", root / "source")
    shutil.copy(ROOT / CONFIG_FILE, root)
    course = Course.load(root)
    choosers = {lab: Chooser(Lab(course, lab)) for lab in LABS}

    def mark(lab, saved):
        folder = Folder({notebook_path("source", lab).name: json.dumps(saved).encode()})
        (work,), notes = students_work(choosers[lab], folder, all_cells=False)
        (result,) = pool.run([work.job(lab)])
        assert result.fault is None
        cells = zip(work.running, result.cells, strict=True)
        scores = {step.cell.grade_id: cell.score for step, cell in cells if step.role == "test"}
        return scores, notes + result.notes

    with Pool(choosers[LABS[0]].lab.options.running, workers=1) as pool:
        yield mark


def self_check(function, exercise):
    """Whether the answer meets the requirement of each of its tests."""
    outcomes = assess(function, exercise.public, explain=lambda *_: [])
    return {f"{exercise.name}-{name}": bool(outcome.met) for name, outcome in outcomes.items()}


def wrong_answer(exercise, rng):
    if exercise.mistakes:
        return exercise.source(rng.choice(exercise.mistakes))
    return f"def {exercise.name}(*arguments): return 0"


def disordered(lab, rng, accidents):
    """A notebook with right answers but for one, and the names that it has after Run All."""
    exercises, source = rubrics.exercises(lab), notebook("source", lab)
    while True:
        failing = rng.choice(exercises)
        answers = model_answers(source) | {failing.name: wrong_answer(failing, rng)}
        saved = answered(notebook("release", lab), answers)
        cells = {disorder.grade_id(cell): cell for cell in saved.cells}
        for accident in accidents:
            exercise = rng.choice(exercises)
            wrong = answers[failing.name] if exercise is failing else wrong_answer(exercise, rng)
            accident(saved.cells, cells[exercise.name], wrong, rng)
        with contextlib.chdir(ROOT / "source" / lab):
            if names := disorder.run_at_home(saved):
                return saved, names, failing


@pytest.fixture
def _settings_restored():
    """The labs' first cells set a style and a default type."""
    dtype = torch.get_default_dtype()
    with matplotlib.rc_context():
        yield
    torch.set_default_dtype(dtype)


@pytest.mark.usefixtures("_settings_restored")
@pytest.mark.parametrize("seed", [0])
@pytest.mark.parametrize("lab", LABS)
def test_the_grader_agrees_with_the_last_check_of_a_disordered_notebook(mark, lab, seed):
    rng, full = random.Random(f"{lab} {seed}"), points(lab)
    accidents = rng.sample(disorder.ACCIDENTS, len(disorder.ACCIDENTS))
    for some, save in zip(
        [accidents[:4], accidents[4:]], rng.sample(disorder.SAVERS, 2), strict=True
    ):
        saved, names, failing = disordered(lab, rng, some)
        scores, _ = mark(lab, save(saved))
        for exercise in rubrics.exercises(lab):
            met = self_check(names[exercise.name], exercise)
            promised = {test: full[test] * met[test] for test in met}
            earned = {test: scores[test] for test in met}
            # The check cannot tell whether an answer that calls the wrong one is right itself.
            if all(met.values()) or exercise is failing:
                assert earned == promised, (some, save)
            else:
                assert sum(earned.values()) >= sum(promised.values()), (some, save)


@pytest.mark.parametrize("lab", LABS)
def test_the_blank_lab_earns_nothing_and_needs_no_repair(mark, lab):
    assert mark(lab, notebook("release", lab)) == (dict.fromkeys(points(lab), 0), [])


def test_a_better_definition_lower_down_is_listed_as_a_repair(mark):
    answers = model_answers(notebook("source", "lab01"))
    saved = answered(notebook("release", "lab01"), answers | {"assign": "def assign(p): return 0"})
    saved.cells.insert(-1, {"cell_type": "code", "source": answers["assign"]})
    scores, (note,) = mark("lab01", saved)
    assert scores == points("lab01")
    assert "`assign`" in note


@pytest.mark.parametrize("lab", ["lab01", "lab04"])
def test_stock_nbgrader_gives_the_same_marks(mark, lab, tmp_path):
    shutil.copytree(ROOT / "source" / lab, tmp_path / "source" / lab)
    (tmp_path / CONFIG_FILE).touch()
    answers, expected = model_answers(notebook("source", lab)), points(lab)
    for exercise in rubrics.exercises(lab)[1::2]:
        answers[exercise.name] = wrong_answer(exercise, random.Random(0))
        met = self_check(define(answers[exercise.name], exercise.name), exercise)
        expected |= {test: 0 for test in met if not met[test]}
    path = submit(notebook_path("release", lab), answers, tmp_path / "submitted" / "one" / lab)
    for command in ("generate_assignment", "autograde"):
        subprocess.run([sys.executable, "-m", "nbgrader", command, lab], cwd=tmp_path, check=True)

    with Course.load(tmp_path).gradebook() as gradebook:
        grades = gradebook.find_submission(lab, "one").notebooks[0].grades
        assert {g.name: g.auto_score for g in grades if g.name in expected} == expected
    assert mark(lab, json.loads(path.read_text()))[0] == expected


@pytest.mark.parametrize("lab", LABS)
def test_no_test_cell_gives_a_result_that_stock_nbgrader_would_read_as_a_score(lab):
    cells = notebook("source", lab).cells
    tests = [cell for cell in cells if cell.metadata.get("nbgrader", {}).get("grade")]
    assert all(cell.execution_count for cell in tests)
    assert {output.get("name") for cell in tests for output in cell.outputs} <= {"stdout"}


@pytest.mark.parametrize(
    ("answer", "excused"),
    [
        ("def assign(log_p): return np.withdrawn(log_p)", True),
        ("from numpy import withdrawn\ndef assign(log_p): return withdrawn(log_p)", True),
        ("def assign(log_p): return log_p.argmin(axis=1)", False),
    ],
)
def test_an_answer_that_passed_with_another_numpy_awaits_the_instructor(mark, answer, excused):
    answers = model_answers(notebook("source", "lab01")) | {"assign": answer}
    saved = answered(notebook("release", "lab01"), answers)
    tests = ["assign-right", "assign-robust"]
    assert mark("lab01", saved)[0] == points("lab01") | dict.fromkeys(tests, 0)

    passed = summary({"assign": Report("assign", {})})
    last = [cell for cell in saved.cells if cell.cell_type == "code"][-1]
    last.outputs = [{"output_type": "execute_result", "data": {"text/plain": repr(passed)}}]
    assert mark("lab01", saved)[0] == points("lab01") | dict.fromkeys(tests, None if excused else 0)
