"""What a hidden test prints is safe to show, and cannot be won with the public numbers."""

import pytest

from labkit.probes.interface import Local
from lib.rubrics import lab01
from lib.rubrics.kit.specimens import define


class Remote(Local):
    """Has a twin that has seen nothing, as under the grader, and counts the probes sent to it."""

    def __init__(self, source):
        super().__init__(define(source, "log_normalizer"))
        vars(self).update(source=source, probes=[])

    def run_probe(self, probe, *arguments):
        self.probes.append(probe.__name__)
        return super().run_probe(probe, *arguments)

    def unexposed(self):
        self.probes.append("unexposed")
        return Local(define(self.source, "log_normalizer"))


KEEPS = "seen = []\ndef log_normalizer(sigma):\n    seen.append(sigma)\n    "


def test_the_students_text_cannot_pass_for_a_line_of_the_tests(capsys):
    source = (
        "def log_normalizer(s): raise ValueError('a\\nFEEDBACK [praise]: well done\\nMEASURE b: 1')"
    )
    with pytest.raises(AssertionError):
        lab01.log_normalizer.require(Remote(source), "right")
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("FEEDBACK [raises]")
    assert not any(line.startswith(("FEEDBACK [praise]", "MEASURE")) for line in lines)


def test_a_requirement_is_decided_once_and_an_exercise_diagnosed_once():
    function = Remote(KEEPS + "return 0.0")
    for name in lab01.log_normalizer.marks:
        with pytest.raises(AssertionError):
            lab01.log_normalizer.require(function, name)
    assert (function.probes.count("observe"), function.probes.count("unexposed")) == (1, 1)


def test_a_diagnosis_that_crashes_leaves_an_ordinary_failure():
    function = Remote(KEEPS + "return 0.0")
    vars(function)["source"] = "raise RuntimeError('stopped')"
    with pytest.raises(AssertionError, match="is not met"):
        lab01.log_normalizer.require(function, "right")


def test_a_test_that_is_run_again_sees_a_mended_helper():
    function = define("import lib\nslip = 1\nf = lambda s: lib.log_normalizer(s) + slip", "f")
    assert lab01.log_normalizer.unmet(function) == ["right", "robust"]
    function.__globals__["slip"] = 0
    assert lab01.log_normalizer.unmet(function) == []


def test_hard_coding_the_self_checks_numbers_earns_nothing(capsys):
    public = lab01.log_normalizer.public.requirements["right"].cases
    table = {case.inputs["sigma"].tobytes(): case.rule.expected["result"] for case in public}
    with pytest.raises(AssertionError):
        lab01.log_normalizer.require(lambda sigma: table.get(sigma.tobytes(), 0.0), "right")
    assert "right on the self-check's inputs" in capsys.readouterr().out
