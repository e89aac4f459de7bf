"""The project, installed outside the checkout."""

import re
import shutil
import sys
import sysconfig
import tarfile
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup
from nbgrader.api import Gradebook

from grader.demo.synthetic import submit
from tests.journeys.environments import CHECKOUT, install, new_environment, pip_wheel, run

PROJECT = ["grader", "labkit", "lib", "source"]
PROJECT_FILES = ["pyproject.toml", "hatch_build.py", "nbgrader_config.py", ".gitignore"]
STUDENT_DATA = [
    *(f"{step}/private/lab01/work.ipynb" for step in ("submitted", "autograded", "feedback")),
    *("imported/private.json", "reports/private.html", "private.db", "private.csv", "private.txt"),
    *("source/lab01/.ipynb_checkpoints/private.ipynb", "source/private.zip"),
]


@pytest.fixture(scope="module")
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


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    return build("wheel", clone, tmp_path_factory.mktemp("wheel"))


def contents(wheel):
    with ZipFile(wheel) as archive:
        return {
            entry.filename: entry.CRC
            for entry in archive.infolist()
            if "RECORD" not in entry.filename
        }


def test_no_student_data_is_packaged(clone, wheel, tmp_path):
    sdist = build("sdist", clone, tmp_path)
    with tarfile.open(sdist) as archive:
        assert not [name for name in [*archive.getnames(), *contents(wheel)] if "private" in name]
    assert contents(pip_wheel(sdist, tmp_path)) == contents(wheel)


def test_a_git_url_installs_the_same_files_as_the_wheel(clone, wheel, tmp_path):
    assert contents(pip_wheel(f"git+{clone.as_uri()}", tmp_path)) == contents(wheel)


def test_an_editable_install_keeps_no_copy_of_the_course(clone, tmp_path):
    assert not [name for name in contents(build("editable", clone, tmp_path)) if "grader/" in name]


@pytest.fixture(scope="module")
def demo(wheel, tmp_path_factory):
    """The installed `grader`, the folder where it ran its demo, and what it said."""
    programs = new_environment(tmp_path_factory.mktemp("environment"), [])
    install(programs, wheel)
    # Confined code cannot follow links out of an environment. A path file lends it the packages,
    # and not the checkout, because the path files in the folder that it names are not read.
    (site,) = programs.parent.glob("lib/*/site-packages")
    (site / "third-party.pth").write_text(sysconfig.get_path("purelib"))
    folder = tmp_path_factory.mktemp("elsewhere")
    return programs / "grader", folder, run(programs / "grader", "demo", cwd=folder)


def test_the_demo_grades_a_class_from_the_wheel(demo):
    _, folder, said = demo
    maximum = re.search(r"Mark/(\d+)", said)[1]
    assert re.search(rf"^model-answer +{maximum}$", said, re.MULTILINE)
    assert re.search(r"^left-blank +0 ", said, re.MULTILINE)
    mistakes, model, report = ((folder / p).read_text() for p in re.findall(r"\S+\.html", said))
    other = next(folder.glob("demo/feedback/left-blank/lab01/*.html")).read_text()
    figures = [page.count("data:image/png") for page in (mistakes, model, other)]
    assert min(figures[:2]) > figures[2] > 0
    assert "Error" not in BeautifulSoup(model, "html.parser").text
    assert "Commonest mistakes" in report


def test_the_wheels_copy_of_the_answers_is_hidden_from_students(demo):
    grader, folder, _ = demo
    course = folder / "demo"
    (source,) = grader.parents[1].glob("lib/*/site-packages/grader/template/source/lab01/*.ipynb")
    answer = f"""def assign(log_p):
    import os
    assert not os.access({str(source)!r}, os.R_OK)
    return log_p.argmax(axis=1)"""
    released = course / "release/lab01" / source.name
    submit(released, {"assign": answer}, course / "submitted/looks-around/lab01")
    run(grader, "grade", "lab01", "--student", "looks-around", cwd=course)
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        grade = gradebook.find_grade("assign-right", source.stem, "lab01", "looks-around")
        assert grade.score == grade.max_score
