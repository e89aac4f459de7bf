"""`imported/` as the first release wrote it."""

import json
from zipfile import ZipFile

from grader.cli import main
from grader.files import digest
from tests.grader.lms.downloads import run_import


def test_the_first_releases_records_keep_their_meaning(tiny, monkeypatch, capsys):
    monkeypatch.chdir(tiny.root)
    work = tiny.submit("kept-id").read_bytes()
    person = {"first_name": "All", "last_name": "Right", "keys": {"canvas": "101"}}
    receipt = {
        "digest": digest({"sums.ipynb": work}),
        "flagged_late": True,
        "packed": "2027-01-10 12:00:00",
        "participant": "",
        "return_prefix": "rightall_LATE_101_9001_",
        "serial": 9001,
    }
    history = {
        "receipts": {"kept-id": receipt},
        "seen": {"kept-id": [f"{receipt['digest']} 9001"]},
        "system": "Canvas",
        "unplaced": ["crowded_102_9002_all.zip: it has 2,501 files, and the limit is 2,000"],
    }
    tiny.write("imported/students.json", {"version": 1, "students": {"kept-id": person}})
    tiny.write("imported/labs/sums.json", {"version": 1} | history)
    tiny.grade()
    capsys.readouterr()

    assert main(["export", "sums", "-o", "marks.csv"]) == 1
    said = capsys.readouterr().out
    assert "crowded_102_9002_all.zip" in said
    assert "no penalty: kept-id" in said
    with ZipFile("marks-feedback.zip") as packed:
        assert json.loads(packed.read("rightall_LATE_101_9001_sums-feedback.ipynb"))["cells"]

    assert run_import(tiny.course, {"rightall_LATE_101_9001_sums.ipynb": work}, "sums") == 0
    assert "0 new, 0 replaced, 1 unchanged" in capsys.readouterr().out
    assert main(["export", "sums", "-o", "marks.csv"]) == 0
