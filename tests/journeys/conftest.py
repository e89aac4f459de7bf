"""The project as a wheel, installed outside the checkout."""

import shutil
import sys
import sysconfig

import pytest

from tests.journeys.environments import CHECKOUT, install, new_environment, run

PROJECT = ["grader", "labkit", "lib", "source", "starter"]
PROJECT_FILES = ["pyproject.toml", "hatch_build.py", "nbgrader_config.py", ".gitignore"]
STUDENT_DATA = [
    *(f"{step}/private/lab01/work.ipynb" for step in ("submitted", "autograded", "feedback")),
    *("imported/private.json", "reports/private.html", "private.db", "private.csv", "private.txt"),
    *("source/lab01/.ipynb_checkpoints/private.ipynb", "source/private.zip"),
]


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A repository of the project as it stands, in the middle of a term."""
    root = tmp_path_factory.mktemp("clone")
    for name in PROJECT:
        shutil.copytree(CHECKOUT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in [*PROJECT_FILES, "README.md", "LICENSE"]:
        shutil.copy(CHECKOUT / name, root)
    run("git", "init", cwd=root)
    run("git", "add", ".", cwd=root)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    run("git", *author, "-c", "commit.gpgsign=false", "commit", "-m", "The project", cwd=root)
    for name in STUDENT_DATA:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def build(kind, clone, folder):
    code = f"import hatchling.build as b; print(b.build_{kind}({str(folder)!r}))"
    return folder / run(sys.executable, "-c", code, cwd=clone).strip()


@pytest.fixture(scope="session")
def wheel(clone, tmp_path_factory):
    return build("wheel", clone, tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """The `grader` program of a new environment."""
    programs = new_environment(tmp_path_factory.mktemp("environment"), [])
    install(programs, wheel)
    # Confined code cannot follow links out of an environment. A path file lends it the packages,
    # and not the checkout, because the path files in the folder that it names are not read.
    (site,) = programs.parent.glob("lib/*/site-packages")
    (site / "third-party.pth").write_text(sysconfig.get_path("purelib"))
    return programs / "grader"
