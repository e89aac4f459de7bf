"""The project, installed outside the checkout."""

import re
import tarfile
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup
from nbgrader.api import Gradebook

from grader.demo.synthetic import submit
from tests.journeys.conftest import build
from tests.journeys.environments import pip_wheel, run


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
def demo(installed, tmp_path_factory):
    """The installed `grader`, the folder where it ran its demo, and what it said."""
    folder = tmp_path_factory.mktemp("elsewhere")
    return installed, folder, run(installed, "demo", cwd=folder)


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
    assert "Mistakes, commonest first" in report


def test_the_wheels_copy_of_the_answers_is_hidden_from_students(demo):
    grader, folder, _ = demo
    course = folder / "demo"
    (source,) = grader.parents[1].glob("lib/*/site-packages/grader/template/source/lab01/*.ipynb")
    answer = f"""def assign(log_p):
    try:
        open({str(source)!r})
    except OSError:
        return log_p.argmax(axis=1)"""
    released = course / "release/lab01" / source.name
    submit(released, {"assign": answer}, course / "submitted/looks-around/lab01")
    run(grader, "grade", "lab01", "--student", "looks-around", cwd=course)
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        grade = gradebook.find_grade("assign-right", source.stem, "lab01", "looks-around")
        assert grade.score == grade.max_score
