"""An example reproduces its failure when pasted, and leaves the notebook's variables alone."""

import numpy as np
import pytest
import torch

from labkit.checking.answer import Answer
from labkit.diagnosis.examples import example
from labkit.probes.setting import default_dtype
from labkit.probes.values import plain
from lib import rubrics
from tests.labkit.diagnosis.notebook import answer, findings

CALLED_IN_OTHER_WAYS = [
    ("lab03", "condition"),
    ("lab05", "log_evidence"),
    ("lab06", "InverseWishart"),
]


@pytest.mark.parametrize(("lab", "name"), CALLED_IN_OTHER_WAYS)
def test_a_pasted_example_gives_what_the_check_saw(lab, name):
    [exercise] = [each for each in rubrics.exercises(lab) if each.name == name]
    function, sheet = exercise.function(exercise.answers[0]), exercise.public
    for requirement in sheet.requirements.values():
        [attempt] = Answer(function, sheet).attempt(requirement.cases[:1])
        with default_dtype(np.float64, tensors=True):
            output = eval(example(sheet, attempt), {"np": np, "torch": torch, name: function})
        assert not attempt.case.rule.wrong_parts(attempt.case.rule.read(plain(output)))


def test_the_example_of_a_crash_crashes():
    body = "return log_p.argmax(axis=2)"
    [finding] = findings("assign", body)
    with pytest.raises(np.exceptions.AxisError):
        exec(finding.example, {"np": np, "assign": answer("assign", body)})


def test_an_input_too_large_to_print_is_fetched_from_the_checks():
    [finding] = findings("log_normalizer", "return -np.log(np.linalg.det(2 * np.pi * sigma)) / 2")
    assert finding.example.startswith(
        'log_normalizer(*labkit.inputs("log_normalizer", "robust", 0)'
    )
