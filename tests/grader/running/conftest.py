import pytest

from grader.running import Pool, Settings
from tests.grader.running.notebooks import job

ANSWERS = """
def square(x):
    return x * x

def require(f):
    assert f(3) == 9, "hidden-message"

def broken(f):
    return {}["no such case"]

def probe(f):
    return f(1)
"""
PROBES = """
def first_constant(f):
    return f.__code__.co_consts[-1]

def call(f, *args):
    try:
        return f(*args)
    except Exception:
        return "caught"
"""


@pytest.fixture(scope="package")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    files = {
        "answers/__init__.py": ANSWERS,
        "kit/__init__.py": "",
        "kit/probes.py": PROBES,
        "source/lab.ipynb": "the model answer",
        "gradebook.db": "marks",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.fixture(scope="package")
def settings(course):
    return Settings(
        cpu_seconds=3,
        memory_mb=400,
        student_packages=("kit",),
        hidden_packages=("answers",),
        hidden_paths=(str(course),),
    )


@pytest.fixture(scope="package")
def grade(settings):
    with Pool(settings, workers=1) as pool:
        yield lambda *cells, **folder: next(pool.run([job(*cells, **folder)]))


@pytest.fixture(scope="package")
def tight(settings):
    """Limits that are quick to reach, and no libraries to load."""
    limits = {"cpu_seconds": 0.3, "wall_seconds": 0.5, "total_seconds": 4, "memory_mb": 200}
    limits |= {"processes": 12, "file_mb": 2, "disk_mb": 5, "preload": ()}
    return Settings(**vars(settings) | limits)


@pytest.fixture(scope="package")
def grade_tightly(tight):
    with Pool(tight, workers=1) as pool:
        yield lambda *cells, **folder: next(pool.run([job(*cells, **folder)]))
