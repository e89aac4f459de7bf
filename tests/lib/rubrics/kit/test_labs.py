"""A rubric is small: a file an exercise, with nothing in it but what the author needs."""

import importlib
import sys
import textwrap

import numpy as np
import pytest

from labkit.checking import storage
from labkit.checking.assess import assess
from labkit.rules import Values
from lib import rubrics
from lib.rubrics.kit import Call, Exercise, Marks, exercises_of
from lib.rubrics.kit.specimens import define

FILES = {
    "__init__": "from lib.rubrics.kit import gather\ngather(__name__)",
    "shared": """
        from scipy.special import gammaln as log_gamma
        HALF = 0.5
        def log_half_factorial(x): return log_gamma(HALF * x + 1)
    """,
    "total": """
        from lib.rubrics.kit import Exercise, numbers
        total = Exercise(
            "total", number=1, reference=sum, inputs=lambda rng: [{"x": numbers(rng, 3)}]
        )
    """,
    "log_ball": """
        from math import log, pi
        from lib.rubrics.kit import Exercise, Mistake
        from .shared import log_half_factorial as divisor
        def power(d): return d / 2 * log(pi)
        def volume(d): return power(d) - divisor(d)
        log_ball = Exercise(
            "log_ball",
            number=2,
            reference=volume,
            inputs=lambda rng: [{"d": int(d)} for d in rng.integers(3, 50, 3)],
            mistakes=(Mistake("multiplies", "sign", "Divide by it.", {"- divisor": "+ divisor"}),),
            hints=("One.", "Two."),
        )
    """,
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rubrics") / "small"
    folder.mkdir()
    for name, text in FILES.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(text), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rubrics, "__path__", [*rubrics.__path__, str(folder.parent)])
        yield importlib.import_module("lib.rubrics.small")
    for name in [name for name in sys.modules if name.startswith("lib.rubrics.small")]:
        del sys.modules[name]
    del rubrics.small


def test_a_package_finds_its_exercises_and_orders_them_by_number(lab):
    assert exercises_of(lab) == [lab.total, lab.log_ball]
    assert (lab.total.earlier, lab.log_ball.earlier) == ([], [lab.total])


def test_a_reference_and_inputs_are_enough(lab):
    lab.total.require(np.sum, "right")
    with pytest.raises(AssertionError):
        lab.total.require(np.max, "right")


def test_a_mistake_may_use_helpers_and_imports_from_any_file(lab, tmp_path):
    source = lab.log_ball.source(lab.log_ball.mistakes[0])
    assert "lib" not in source
    storage.save({"log_ball": lab.log_ball.public}, tmp_path)
    outcome = assess(define(source, "log_ball"), storage.load(tmp_path)["log_ball"])["right"]
    assert [finding.message for finding in outcome.findings] == ["Divide by it."]


def centred_in_place(x):
    mean = x.mean()
    x -= mean
    return mean, x


def test_a_reference_may_work_in_place_and_return_several_values_unnamed():
    exercise = Exercise(
        "f", reference=centred_in_place, inputs=lambda rng: [{"x": rng.random(3)}], banned="scipy"
    )
    assert exercise.unmet(lambda x: (x.mean(), x - x.mean())) == []
    assert exercise.unmet(lambda x: (x.mean(), x)) == ["right"]
    assert exercise.public.banned == ("scipy",)


class Lenient(Values):
    def wrong_parts(self, reading):
        return []


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (Call({"x": 1}, Lenient({"result": np.ones(1)})), "`Lenient` cannot reach the self-check"),
        (Call({"x": {1, 2}}), "`set` cannot go into checks.json"),
    ],
)
def test_what_the_self_check_could_not_load_is_refused_with_the_reason(call, reason, tmp_path):
    exercise = Exercise("f", reference=len, inputs=lambda rng: [call])
    with pytest.raises(ValueError, match=reason):
        storage.save({"f": exercise.public}, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "marks", [{}, {"a": Marks("a", list, needs=("b",))}, {"a": Marks("a", list, speed_up=3)}]
)
def test_an_exercise_that_cannot_be_marked_is_refused(marks):
    with pytest.raises(ValueError, match="needs"):
        Exercise("f", marks)
