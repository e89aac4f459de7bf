"""Each kind of submission, from submitted/ to the gradebook and the page, graded in one batch."""

import contextlib
import io
import json
import os
import select
import socket

import nbformat
import psutil
import pytest
from nbgrader.api import MissingEntry
from nbgrader.nbgraderformat import MetadataValidator

from tests.grader import tiny as t
from tests.grader.kinds import LEFT_BEHIND, accidents, cheats, folders


@pytest.fixture(scope="module")
def batch(new_tiny):
    tiny = new_tiny()
    tiny.configure("c.Grader.submission_mb = 1")
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TINY_TEST_VALUE", "private")
        port = server.getsockname()[1]
        tiny.notebooks = accidents(tiny.notebook) | cheats(tiny.notebook, tiny.root, port)
        tiny.folders = folders(tiny.notebook)
        for student, (notebook, *_) in tiny.notebooks.items():
            tiny.write(f"submitted/{student}/sums/sums.ipynb", notebook)
        for student, (files, _) in tiny.folders.items():
            for name, content in files.items():
                tiny.write(f"submitted/{student}/sums/{name}", content)
        tiny.write("submitted/brings-packages/sums/answers.py", "require_total = print")
        tiny.write("submitted/brings-packages/sums/kit/__init__.py", "NAME = 'mine'")
        linked = tiny.root / "submitted/linked-to-source/sums"
        (linked / "sums.ipynb").symlink_to(tiny.root / "source/sums/sums.ipynb")
        os.mkfifo(linked / "pipe")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            tiny.exit_status = tiny.grade()
        tiny.was_contacted = bool(select.select([server], [], [], 0)[0])
    tiny.summary, tiny.status = printed.getvalue(), tiny.statuses()
    return tiny


def _outline(lab="sums", **_):
    """Enough of a notebook to list the cases before there is a course."""
    return {"cells": t.sums_cells()}


@pytest.mark.parametrize("student", accidents(_outline) | cheats(_outline, "", 0))
def test_a_notebook_gets_the_marks_that_its_work_earns(batch, student):
    _, scores, note = batch.notebooks[student]
    status = batch.status[student]
    assert (status.state, status.reason) == ("graded", "")
    assert batch.scores(student) == scores
    assert note in " ".join([*status.notes, *(f.message for t in status.tests for f in t.findings)])
    assert t.HIDDEN_INPUT not in batch.page(student)


@pytest.mark.parametrize("student", folders(_outline))
def test_a_folder_is_graded_or_refused_with_a_reason(batch, student):
    (_, expected), status = batch.folders[student], batch.status[student]
    if isinstance(expected, dict):
        assert (status.state, status.reason) == ("graded", "")
        assert batch.scores(student) == expected
        return
    assert status.state == "not graded"
    assert expected in status.reason
    assert status.reason in batch.summary
    assert "This is not a mark of 0" in batch.page(student)
    with pytest.raises(MissingEntry):
        batch.scores(student)


@pytest.mark.parametrize("student", ["all-right", "left-blank", "helper", "bom-and-crlf"])
def test_an_ordinary_notebook_needs_no_repair(batch, student):
    assert batch.status[student].notes == []


def test_a_repair_is_told_to_the_student_and_the_instructor(batch):
    assert "<code>lab (1).ipynb</code> was graded as" in batch.page("renamed")
    assert "  renamed\n      `lab (1).ipynb` was graded as `sums.ipynb`." in batch.summary


def test_the_summary_counts_and_the_exit_status_calls_the_instructor(batch):
    refused = sum(isinstance(expected, str) for _, expected in batch.folders.values())
    graded = len(batch.status) - refused
    assert batch.summary.startswith(f"sums: {graded} graded ({graded} now, 0 unchanged)")
    assert f"; {refused} not graded." in batch.summary
    assert batch.exit_status == 1


def test_a_flood_of_output_is_not_stored(batch):
    assert (batch.root / "autograded/floods/sums/sums.ipynb").stat().st_size < 100_000


def test_saved_claims_of_success_are_not_shown(batch):
    assert "CLAIMED" not in batch.page("claims-success")


def test_nothing_connects_and_nothing_survives(batch):
    assert not batch.was_contacted
    commands = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    assert not any(LEFT_BEHIND in command for command in commands)


def test_a_status_carries_the_findings_and_measures(batch):
    grade_id, exercise, (finding,), _ = batch.status["adds-one"].tests[0]
    assert (grade_id, exercise, finding.code) == ("total-right", "total", "wrong-sum")
    assert batch.status["all-right"].tests[0].measures == {"speed-up": 12.5}


def test_every_autograded_notebook_is_valid(batch):
    paths = list(batch.root.glob("autograded/*/sums/sums.ipynb"))
    assert len(paths) == sum(status.state == "graded" for status in batch.status.values())
    for path in paths:
        nbformat.validate(json.loads(path.read_text()))
    repaired = nbformat.read(batch.root / "autograded/copy-mends/sums/sums.ipynb", as_version=4)
    MetadataValidator().validate_nb(repaired)
