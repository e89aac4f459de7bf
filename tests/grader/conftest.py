import shutil
import sys

import pytest

from tests.grader.tiny import Tiny


@pytest.fixture(scope="session")
def new_tiny(tmp_path_factory):
    """Makes copies of the tiny course, released. For fixtures that outlive one test."""
    template = Tiny.create(tmp_path_factory.mktemp("template"))
    with pytest.MonkeyPatch.context() as patch:
        # This runs before `_forget_courses`, which would keep the template's packages in view.
        patch.setattr(sys, "path", list(sys.path))
        assert template.release() == 0

    def copy():
        root = tmp_path_factory.mktemp("course")
        return Tiny(shutil.copytree(template.root, root, dirs_exist_ok=True))

    return copy


@pytest.fixture
def tiny(new_tiny):
    return new_tiny()


@pytest.fixture(autouse=True, scope="module")
def _forget_courses():
    """Loading a course puts its folder on sys.path."""
    before = list(sys.path)
    yield
    sys.path[:] = before
