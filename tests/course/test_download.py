"""A download of awkward but honest work on the first lab, through the guide's three commands."""

import csv
import shutil

import nbformat

from grader.cli import main
from grader.course import CONFIG_FILE
from grader.demo.synthetic import answered, model_answers
from tests.course.labs import ROOT, notebook
from tests.grader.lms.downloads import zipped

WHITENS = """def compute_log_p(X, mean, sigma):
    variances, axes = np.linalg.eigh(sigma)
    return compute_log_p_diag((X - mean) @ axes, 0 * variances, variances)"""
WRONG = "def {}(X, mean, spread):\n    return np.zeros(len(X))"


def uploads():
    """For each student: their files in the order of upload, and their mark out of 20."""
    source, blank = notebook("source", "lab01"), notebook("release", "lab01")
    model = model_answers(source)

    def work(**answers):
        return nbformat.writes(answered(blank, model | answers))

    colab = "import absent\nfrom google.colab import drive\nfrom numpy.linalg import inv\n"
    lower = f"{model['assign']}\n{model['compute_log_p']}"
    wrong, wrong_diag = WRONG.format("compute_log_p"), WRONG.format("compute_log_p_diag")
    needs = "import absent\ndef assign(log_p):\n    return absent.best(log_p)"
    environment = {f"venv/lib/{n}.py": "" for n in range(2500)}
    return {
        "oncolab": (
            {
                "a.ipynb.txt": work(
                    compute_log_p=colab + model["compute_log_p"].replace("np.linalg.", "")
                )
            },
            "20.00",
        ),
        "mendslower": (
            {
                "a.ipynb": nbformat.writes(blank),
                "mywork.zip": zipped({"a.ipynb": work(compute_log_p=wrong, assign=lower)}),
            },
            "20.00",
        ),
        "team_1": (
            {
                "a.ipynb": work(compute_log_p=wrong),
                "final.zip": zipped(
                    {"a.ipynb": work(compute_log_p=WHITENS, compute_log_p_diag=wrong_diag)}
                    | environment
                ),
            },
            "16.00",
        ),
        "needspackage": ({"a.ipynb": work(assign=needs)}, ""),
    }


def test_every_mark_in_the_filled_gradebook_is_right(tmp_path, monkeypatch, capsys):
    root = tmp_path / "Which star? 100%25"
    shutil.copytree(ROOT / "source/lab01", root / "source/lab01")
    config = (
        ROOT / CONFIG_FILE
    ).read_text() + 'c.Grader.preload = ["numpy", "matplotlib.pyplot"]\n'
    (root / CONFIG_FILE).write_text(config)
    monkeypatch.chdir(root)
    sent, files = uploads(), {}
    rows = [["Student", "ID", "Lab 1: Which star? (7)"], ["Points Possible", "", "20.00"]]
    for user, (name, (attachments, _)) in enumerate(sent.items(), 400):
        rows.append([name, user, ""])
        for n, (file, content) in enumerate(attachments.items()):
            files[f"{name}_{user}_{user}{n}_{file}"] = content
    (root / "submissions.zip").write_bytes(zipped(files))
    with open("gradebook.csv", "w", newline="") as sheet:
        csv.writer(sheet).writerows(rows)

    assert main(["import", "lab01", "submissions.zip", "--roster", "gradebook.csv"]) == 0
    assert main(["grade", "lab01"]) == 1
    capsys.readouterr()
    assert main(["export", "lab01", "--into", "gradebook.csv", "-o", "marks.csv"]) == 1
    assert "needs the package `absent`" in capsys.readouterr().out
    with open("marks.csv", newline="") as sheet:
        marks = {name: mark for name, _, mark in list(csv.reader(sheet))[2:]}
    assert marks == {name: mark for name, (_, mark) in sent.items()}
