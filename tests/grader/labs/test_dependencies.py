import pytest

from grader.labs import Lab

PACKAGE = {
    "__init__.py": "",
    "maths.py": "",
    "rubrics/__init__.py": "",
    "rubrics/table.csv": "",
    "rubrics/sums/total.py": "from answers.rubrics.shared import helper",
    "rubrics/shared.py": "from . import deeper",
    "rubrics/deeper.py": "",
    "rubrics/essay/double.py": "",
    "rubrics/retired.py": "",
}
UNUSED = {"rubrics/essay/double.py", "rubrics/retired.py", "rubrics/added/exercise.py"}


@pytest.mark.parametrize("edited", sorted(PACKAGE.keys() | UNUSED))
def test_a_lab_depends_on_its_own_rubric_and_what_that_imports(tiny, edited):
    for name, text in PACKAGE.items():
        tiny.write(f"answers/{name}", text)
    before = Lab(tiny.course, "sums").version
    tiny.write(f"answers/{edited}", PACKAGE.get(edited, "") + "\n# edited")
    assert (Lab(tiny.course, "sums").version == before) == (edited in UNUSED)
