import shutil

import pytest

from labkit.notebook.kernel import join_kernel
from tests.labkit.notebook.conftest import RELEASE

ANSWER = "def assign(log_p):\n    return log_p.argmax(axis=1)"
CALLS = ["labkit.check(assign)", "labkit.hint(assign)", "labkit.check_all()"]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("folder", [".", "lab02"])
def test_a_misplaced_notebook_is_told_its_own_folder(notebook, monkeypatch, call, folder):
    monkeypatch.chdir(RELEASE / folder)
    notebook.run(ANSWER)
    assert notebook.run(call).count("Move it back into the folder `lab01`") == 1


@pytest.mark.parametrize("call", CALLS)
def test_a_notebook_far_from_its_lab_is_told_to_go_back(notebook, monkeypatch, tmp_path, call):
    (tmp_path / "far").mkdir()
    monkeypatch.chdir(tmp_path / "far")
    notebook.run(ANSWER)
    assert "Move it back into the folder that it came in" in notebook.run(call)
    shutil.copy(RELEASE / "lab02/checks.json", ".")
    assert "If this notebook is not from `far`, move it" in notebook.run(call)


@pytest.mark.parametrize(
    ("text", "advice"), [('{"format": 1, "she', "damaged"), ('{"format": 99}', "newer")]
)
def test_an_unusable_checks_file_is_explained(notebook, monkeypatch, tmp_path, text, advice):
    (tmp_path / "checks.json").write_text(text)
    monkeypatch.chdir(tmp_path)
    assert advice in notebook.run("labkit.check_all()")


def test_only_the_missing_data_of_a_lab_get_advice_in_place_of_a_traceback(notebook):
    join_kernel()
    notebook.outputs("np.loadtxt('penguins.csv')")
    assert "Move it back into the folder lab03" in notebook.captured.stdout
    assert "Traceback" not in notebook.captured.stdout
    notebook.outputs("open('mine.csv')")
    assert "Traceback" in notebook.captured.stdout
    assert "Move it" not in notebook.captured.stdout
