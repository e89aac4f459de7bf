import shutil

import pytest
from sqlalchemy import make_url

from grader.course import Course
from grader.course.database import open_gradebook


@pytest.fixture(scope="session")
def empty_gradebook(tmp_path_factory):
    path = tmp_path_factory.mktemp("gradebook") / "gradebook.db"
    with open_gradebook(make_url(f"sqlite:///{path}"), ""):
        return path


@pytest.fixture
def bare_course(tmp_path, monkeypatch, empty_gradebook):
    """Two labs' names and a time zone, which is all that importing needs. It is the cwd."""
    root = tmp_path / "course"
    for lab in ("lab01", "lab02"):
        (root / "source" / lab).mkdir(parents=True)
        (root / "source" / lab / "work.ipynb").write_text("{}")
    (root / "nbgrader_config.py").write_text('c.NbGraderAPI.timezone = "Europe/Berlin"\n')
    shutil.copy(empty_gradebook, root)
    monkeypatch.chdir(root)
    return Course.load(root)
