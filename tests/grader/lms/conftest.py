import pytest

from grader.course import Course


@pytest.fixture
def bare_course(tmp_path, monkeypatch):
    """Two labs' names and a time zone, which is all that importing needs. It is the cwd."""
    root = tmp_path / "course"
    for lab in ("lab01", "lab02"):
        (root / "source" / lab).mkdir(parents=True)
        (root / "source" / lab / "work.ipynb").write_text("{}")
    (root / "nbgrader_config.py").write_text('c.NbGraderAPI.timezone = "Europe/Berlin"\n')
    monkeypatch.chdir(root)
    return Course.load(root)
