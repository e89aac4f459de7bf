import os
import shutil
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from grader import grading
from grader.course.options import Options
from grader.running import Pool
from tests.grader.tiny import ANSWERS, Tiny


@pytest.fixture(scope="session")
def new_tiny(tmp_path_factory):
    """Makes copies of the tiny course, released. For fixtures that outlive one test."""
    template = Tiny.create(tmp_path_factory.mktemp("template"))
    # This runs before `_forget_courses`, which would keep the template's packages in view.
    with mock.patch.object(sys, "path", list(sys.path)), mock.patch.dict(os.environ):
        assert template.release() == 0

    def copy():
        root = tmp_path_factory.mktemp("course")
        return Tiny(shutil.copytree(template.root, root, dirs_exist_ok=True))

    return copy


@pytest.fixture
def tiny(new_tiny):
    return new_tiny()


@pytest.fixture(scope="module")
def one_pool(new_tiny):
    """Starting a pool is most of the cost of grading, so a module's tiny courses may share one.

    A course with other limits or other answers still gets its own.
    """
    settings = Options.of(new_tiny().course).running

    def pool(wanted, **options):
        answers = Path(os.environ["GRADER_COURSE"], "answers/__init__.py").read_text()
        same = (
            answers == ANSWERS and replace(wanted, hidden_paths=settings.hidden_paths) == settings
        )
        return nullcontext(shared) if same else Pool(wanted, **options)

    with Pool(settings) as shared, mock.patch.object(grading, "Pool", pool):
        yield


@pytest.fixture(autouse=True, scope="module")
def _forget_courses():
    """Loading a course puts its folder on sys.path and in the environment."""
    with mock.patch.object(sys, "path", list(sys.path)), mock.patch.dict(os.environ):
        yield


@pytest.fixture(autouse=True, scope="session")
def _no_jupyter_settings(tmp_path_factory):
    """The developer's own nbgrader settings could name a real gradebook."""
    with mock.patch.dict(os.environ, JUPYTER_CONFIG_DIR=str(tmp_path_factory.mktemp("jupyter"))):
        yield
