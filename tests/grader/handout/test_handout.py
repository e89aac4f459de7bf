from zipfile import ZipFile

import pytest

from grader import handout
from grader.errors import UserError
from tests.grader.tiny import HIDDEN_INPUT, RIGHT


def built(tiny):
    with ZipFile(handout.build(tiny.course)) as archive:
        return {n.removeprefix("labs/"): archive.read(n).decode() for n in archive.namelist()}


def test_it_holds_the_release_and_the_students_package_and_nothing_else(tiny):
    tiny.write("release/sums/.ipynb_checkpoints/sums-checkpoint.ipynb", tiny.notebook())
    tiny.write("release/sums/sums-Copy1.ipynb", tiny.notebook())
    files = built(tiny)
    assert sorted(files) == [
        *("README.md", "essay/essay.ipynb", "kit/__init__.py", "pyproject.toml"),
        *("requirements.txt", "sums/data.txt", "sums/sums.ipynb"),
    ]
    for secret in (HIDDEN_INPUT, "secret scheme", RIGHT["total"].partition("\n")[2]):
        assert secret not in "".join(files.values())


def test_a_requirement_is_kept_as_written_and_a_bare_name_becomes_a_range(tiny):
    tiny.configure('c.Handout.requirements = ["unheard-of>=2,<3", "torch"]')
    assert built(tiny)["requirements.txt"] == "unheard-of>=2,<3\ntorch>=2.13\n.\n"


def test_a_released_notebook_that_someone_has_solved_is_not_handed_out(tiny):
    tiny.write("release/sums/sums.ipynb", tiny.notebook())
    with pytest.raises(UserError, match="written answers in"):
        handout.build(tiny.course)
