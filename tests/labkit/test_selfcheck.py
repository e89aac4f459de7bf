import json
import random

import matplotlib.pyplot as plt
import numpy as np
import pytest

import labkit
from labkit.checking import storage
from tests.labkit.conftest import LAB01


def assign(log_p):
    return log_p.argmax(axis=1)


def log_normalizer(sigma):
    raise NotImplementedError()


def test_a_blank_answer_is_told_so_calmly(in_lab01):
    report = labkit.check(log_normalizer)
    assert [finding.code for finding in report.findings] == ["not-implemented"]
    assert str(report).startswith("`log_normalizer` is not written yet.")


def test_a_students_text_stays_text_in_the_html(check):
    page = check("raise ValueError('<img src=x onerror=alert(1)>')")._repr_html_()
    assert "&lt;img" in page
    assert "<img" not in page


def test_hints_come_one_at_a_time(in_lab01):
    hints = [str(labkit.hint(assign)) for _ in range(4)]
    assert ["The formula" in hint for hint in hints] == [False, True, True, True]
    assert ["The call" in hint for hint in hints] == [False, False, True, True]


def test_check_all_says_what_is_left(in_lab01):
    text = str(labkit.check_all())
    assert "Still to do: 4 of 5" in text
    assert "`assign` passes" in text
    assert "`log_normalizer` is not written yet" in text
    assert "`compute_log_p` is not defined" in text


def test_a_check_leaves_the_notebook_as_it_was(in_lab01):
    notebook = {"np": np, "d": 2}
    exec("def log_normalizer(sigma): return d * np.random.rand()", notebook)
    before, state = dict(notebook), random.getstate()
    assert not labkit.check(notebook["log_normalizer"])
    assert notebook == before
    assert random.getstate() == state


def test_a_cell_that_needs_a_blank_answer_leaves_a_note_and_no_figure(capsys):
    figures = plt.get_fignums()
    with labkit.when_written():
        plt.figure()
        log_normalizer(np.eye(2))
    assert "needs `log_normalizer`" in capsys.readouterr().out
    assert plt.get_fignums() == figures


def test_misuse_gets_a_message_that_says_what_to_do(in_lab01, tmp_path, monkeypatch):
    with pytest.raises(TypeError, match="function itself"):
        labkit.check(np.zeros(3))
    with pytest.raises(LookupError, match="It has log_normalizer"):
        labkit.check(len)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError, match="lab's folder"):
        labkit.check(assign)


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 1, "she', "damaged"), (json.dumps({"format": 2}), "newer")]
)
def test_an_unusable_checks_file_is_explained(tmp_path, text, message):
    (tmp_path / storage.FILE_NAME).write_text(text)
    with pytest.raises(ValueError, match=message):
        storage.load(tmp_path)


def test_sheets_survive_storage_unchanged(tmp_path):
    storage.save(storage.load(LAB01), tmp_path)
    saved, original = (json.loads((f / storage.FILE_NAME).read_text()) for f in (tmp_path, LAB01))
    assert saved["sheets"].keys() == original["sheets"].keys()
    assert repr(storage.load(tmp_path)) == repr(storage.load(LAB01))
