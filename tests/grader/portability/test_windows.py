import json
import os
import subprocess
import sys
from zipfile import ZipFile

from tests.grader.portability import like_windows


def test_every_command_but_grade_works_on_windows(tiny, tmp_path):
    tiny.submit("zoë")
    tiny.grade()
    with ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("zoë/sums.ipynb", json.dumps(tiny.notebook(total=None)))
    commands = [
        [tmp_path, "init", "course"],
        [tmp_path / "course", "new", "week1"],
        [tmp_path / "course", "release", "week1"],
        [tiny.root, "export", "sums", "-o", "marks.csv"],
        [tiny.root, "report", "sums"],
        [tiny.root, "gradescope", "sums", "-o", "sums.zip"],
        [tiny.root, "import", "sums", tmp_path / "download.zip"],
        [tiny.root, "grade", "sums"],
    ]
    arguments = [json.dumps(command, default=str) for command in commands]
    run = subprocess.run(
        [sys.executable, like_windows.__file__, *arguments],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout.splitlines()[-1]) == [0] * 7 + [2], run.stderr
    assert "Docker image" in run.stderr
    assert "zoë" in (tiny.root / "marks.csv").read_text("utf-8")
