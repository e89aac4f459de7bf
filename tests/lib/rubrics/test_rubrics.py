"""The tests of the tests: every rubric accepts right answers, and catches and names wrong ones."""

from dataclasses import replace
from pathlib import Path

import pytest

from labkit.checking import storage
from labkit.checking.answer import Answer
from labkit.checking.assess import assess
from labkit.checking.verdict import decide
from labkit.reports import Report
from lib import rubrics
from lib.rubrics.kit.specimens import define

SOURCE = Path(__file__).parents[3] / "source"
EXERCISES = [(lab, exercise) for lab in rubrics.labs() for exercise in rubrics.exercises(lab)]
EACH_EXERCISE = [pytest.param(e, id=f"{lab}-{e.name}") for lab, e in EXERCISES]


def each(specimens, label):
    return [
        pytest.param(e, specimen, id=f"{lab}-{e.name}-{getattr(specimen, label)}")
        for lab, e in EXERCISES
        for specimen in getattr(e, specimens)
    ]


def self_check(exercise, function):
    return Report(exercise.name, assess(function, exercise.public))


def marks_lost(exercise, function):
    lost = set()
    for name in exercise.marks:
        try:
            exercise.require(function, name)
        except AssertionError:
            lost.add(name)
    return lost


@pytest.mark.parametrize("exercise", EACH_EXERCISE)
def test_an_exercise_has_partial_credit_answers_and_mistakes(exercise):
    assert len(exercise.marks) >= 2
    assert len(exercise.answers) >= 2
    assert len({mistake.name for mistake in exercise.mistakes}) == len(exercise.mistakes) >= 3


@pytest.mark.parametrize(("exercise", "answer"), each("answers", "__name__"))
def test_a_right_answer_passes_and_gets_full_marks(exercise, answer):
    function = define(exercise.source(answer), exercise.name)
    assert self_check(exercise, function).passed
    assert marks_lost(exercise, function) == set()


@pytest.mark.parametrize(("exercise", "mistake"), each("mistakes", "name"))
def test_a_mistake_is_named_and_loses_the_marks_that_the_self_check_foretold(
    exercise, mistake, capsys
):
    function = define(exercise.source(mistake), exercise.name)
    report = self_check(exercise, function)
    assert {finding.code for finding in report.findings} == {mistake.code}
    if mistake.message:
        assert [finding.message for finding in report.findings] == [mistake.message]
    foretold = {name for name, outcome in report.outcomes.items() if not outcome.met}
    assert marks_lost(exercise, function) == foretold != set()
    assert f"FEEDBACK [{mistake.code}]" in capsys.readouterr().out


@pytest.mark.parametrize("exercise", EACH_EXERCISE)
def test_a_verdict_does_not_hang_on_the_choice_of_inputs(exercise):
    for seed in (2, 3):
        sheet = replace(exercise.sheet(seed), banned=())
        for answer in exercise.answers:
            function = define(exercise.source(answer), exercise.name)
            for name, requirement in sheet.requirements.items():
                assert decide(Answer(function, sheet), requirement).met, (seed, answer, name)


@pytest.mark.parametrize("exercise", EACH_EXERCISE)
@pytest.mark.parametrize(
    "body",
    ["pass", "return 'text'", "return [[1], [2, 3]]", "return {}, ()", "return 1e308", "1 / 0"],
)
def test_nonsense_scores_nothing_and_breaks_nothing(exercise, body):
    function = define(f"def {exercise.name}(*arguments):\n    {body}", exercise.name)
    assert marks_lost(exercise, function) == set(exercise.marks)
    assert self_check(exercise, function).findings


@pytest.mark.parametrize("exercise", EACH_EXERCISE)
def test_the_hidden_inputs_are_not_the_public_ones(exercise):
    for name, hidden in exercise.hidden.requirements.items():
        public = exercise.public.requirements[name]
        assert [repr(c.inputs) for c in hidden.cases] != [repr(c.inputs) for c in public.cases]


@pytest.mark.parametrize("lab", rubrics.labs())
def test_the_published_numbers_are_current(lab, tmp_path):
    published = (SOURCE / lab / storage.FILE_NAME).read_bytes()
    copy = tmp_path / lab / storage.FILE_NAME
    copy.parent.mkdir()
    copy.write_bytes(published)
    rubrics.publish(copy.parent)
    assert copy.read_bytes() == published, "run `make release`"
