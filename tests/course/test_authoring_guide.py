"""The worked example in docs/authoring.md does what the page says."""

import re
import sys
from pathlib import Path

import pytest

import labkit
from lib import rubrics
from lib.rubrics.kit.specimens import define

GUIDE = Path(__file__).parents[2] / "docs" / "authoring.md"


@pytest.fixture
def cells(tmp_path, monkeypatch):
    """Install and publish the guide's rubric, and give its notebook's cells."""
    rubric, *cells = re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), flags=re.DOTALL)
    # Under a name of its own, so that a reader who has followed the guide can still run this.
    (tmp_path / "example.py").write_text(rubric, "utf-8")
    (folder := tmp_path / "source" / "example").mkdir(parents=True)
    monkeypatch.setattr(rubrics, "__path__", [*rubrics.__path__, str(tmp_path)])
    monkeypatch.chdir(folder)
    rubrics.publish(folder)
    yield [cell.replace("lab08", "example") for cell in cells]
    del sys.modules["lib.rubrics.example"], rubrics.example


def test_the_model_answer_passes_its_check_and_its_hidden_test(cells):
    answer, check, hidden_test = cells
    notebook = {}
    exec(answer, notebook)
    assert eval(check, notebook).passed
    exec(hidden_test, notebook)


def test_each_answer_and_mistake_gets_its_own_verdict(cells):
    [exercise] = rubrics.exercises("example")
    for answer in exercise.answers:
        assert labkit.check(define(exercise.source(answer), "entropy")).passed
    for mistake in exercise.mistakes:
        report = labkit.check(define(exercise.source(mistake), "entropy"))
        assert [finding.code for finding in report.findings] == [mistake.code]
    with pytest.raises(AssertionError):
        exec(cells[-1], {"entropy": define(exercise.source(exercise.mistakes[0]), "entropy")})
