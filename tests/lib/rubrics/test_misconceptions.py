"""A listed message is true: an answer that does what it describes gets it, and gets no other."""

from dataclasses import replace

import pytest

from labkit.checking.assess import assess
from labkit.diagnosis.known import known_mistakes
from lib.rubrics.kit.specimens import define
from tests.lib.rubrics.misconceptions import MISCONCEPTIONS, SETUP
from tests.lib.rubrics.test_rubrics import EXERCISES

BY_NAME = {exercise.name: exercise for _, exercise in EXERCISES}


def listed_only(verdict, requirement):
    matches = known_mistakes(verdict.attempts, requirement.signatures)
    return [finding for signature, _ in matches for finding in signature.findings]


def messages(exercise, body):
    """The listed messages that an answer gets."""
    sheet = exercise.public
    first_case = next(iter(sheet.requirements.values())).cases[0]
    heading = "" if "class " in body else f"def {exercise.name}({', '.join(first_case.inputs)}): "
    function = define(f"{SETUP}\n{heading}{body}", exercise.name)
    outcomes = assess(function, replace(sheet, banned=()), explain=listed_only)
    said = {finding.message for outcome in outcomes.values() for finding in outcome.findings}
    return said & {mistake.message for mistake in exercise.mistakes}


@pytest.mark.parametrize(
    ("name", "words"), [(name, words) for name in MISCONCEPTIONS for words in MISCONCEPTIONS[name]]
)
def test_an_answer_gets_the_message_that_describes_it(name, words):
    [message] = messages(BY_NAME[name], MISCONCEPTIONS[name][words])
    assert words in message


@pytest.mark.parametrize("name", MISCONCEPTIONS)
def test_every_listed_message_has_such_an_answer(name):
    for mistake in BY_NAME[name].mistakes:
        assert not mistake.message or any(w in mistake.message for w in MISCONCEPTIONS[name])


def test_two_mistakes_with_swapped_edits_are_caught():
    first, second, *_ = BY_NAME["assign"].mistakes
    swapped = replace(first, edits=second.edits), replace(second, edits=first.edits)
    exercise = replace(BY_NAME["assign"], mistakes=swapped)
    [message] = messages(exercise, MISCONCEPTIONS["assign"]["least probable"])
    assert "least probable" not in message
