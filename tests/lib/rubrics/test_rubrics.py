"""The tests of the tests: every rubric accepts right answers, and catches and names wrong ones."""

from dataclasses import replace

import pytest

from labkit.checking.answer import Answer
from labkit.checking.assess import UNEXPLAINED, assess
from labkit.checking.verdict import decide
from labkit.reports import Report
from lib import rubrics
from lib.rubrics.kit.marking import judge
from lib.rubrics.kit.specimens import define

NONSENSE = [
    "pass",
    "return 'text'",
    "return [[1], [2, 3]]",
    "return {}, ()",
    "return 1e308",
    "1 / 0",
]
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
    return {name for name in exercise.marks if not judge(exercise, function, name).met}


@pytest.mark.parametrize("exercise", EACH_EXERCISE)
def test_an_exercise_has_partial_credit_and_a_right_answer(exercise):
    assert len(exercise.marks) >= 2
    assert exercise.answers
    assert len({mistake.name for mistake in exercise.mistakes}) == len(exercise.mistakes)


@pytest.mark.parametrize(("exercise", "answer"), each("answers", "__name__"))
def test_a_right_answer_passes_and_gets_full_marks(exercise, answer):
    function = exercise.function(answer)
    assert self_check(exercise, function).passed
    assert marks_lost(exercise, function) == set()


@pytest.mark.parametrize(("exercise", "mistake"), each("mistakes", "name"))
def test_a_mistake_is_named_and_loses_the_marks_that_the_self_check_foretold(exercise, mistake):
    function = exercise.function(mistake)
    report = self_check(exercise, function)
    assert {finding.code for finding in report.findings} == {mistake.code}
    if mistake.message:
        assert {finding.message for finding in report.findings} == {mistake.message}
    foretold = {name for name, outcome in report.outcomes.items() if not outcome.met}
    assert marks_lost(exercise, function) == foretold != set()


@pytest.mark.parametrize("exercise", EACH_EXERCISE)
def test_a_verdict_does_not_hang_on_the_choice_of_inputs(exercise):
    sheet = replace(exercise.sheet(2), banned=())
    for answer in exercise.answers:
        function = exercise.function(answer)
        for name, requirement in sheet.requirements.items():
            assert decide(Answer(function, sheet), requirement).met, (answer, name)


@pytest.mark.parametrize("exercise", EACH_EXERCISE)
def test_nonsense_scores_nothing(exercise):
    for body in NONSENSE:
        function = define(f"def {exercise.name}(*arguments):\n    {body}", exercise.name)
        assert marks_lost(exercise, function) == set(exercise.marks), body


@pytest.mark.parametrize("body", NONSENSE)
@pytest.mark.parametrize("name", ["compute_log_p", "sample_mvn", "condition", "InverseWishart"])
def test_nonsense_breaks_no_diagnosis(name, body):
    [exercise] = [exercise for _, exercise in EXERCISES if exercise.name == name]
    findings = self_check(exercise, define(f"def {name}(*arguments):\n    {body}", name)).findings
    assert findings
    assert UNEXPLAINED not in findings


@pytest.mark.parametrize("exercise", EACH_EXERCISE)
def test_the_hidden_inputs_are_not_the_public_ones(exercise):
    for name, hidden in exercise.hidden.requirements.items():
        public = exercise.public.requirements[name]
        assert [repr(c.inputs) for c in hidden.cases] != [repr(c.inputs) for c in public.cases]
