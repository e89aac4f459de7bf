"""Awkward uploads, through import, grade and export: each gets its mark, or none and a mention."""

import contextlib
import csv
import io
import json
import os
import shutil
from types import SimpleNamespace
from zipfile import ZipFile

import nbformat
import pytest

from grader.cli import main
from tests.grader.lms.downloads import extended, moodle, run_import, tarred, worksheet, zipped
from tests.grader.tiny import WRONG_TOTAL, Tiny

pytestmark = pytest.mark.usefixtures("one_pool")

FULL, WRONG, BLANK = "5", "2", "0"
LATER = (2027, 1, 20, 12, 0, 0)


def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        status = main(arguments)
    return SimpleNamespace(status=status, printed=printed.getvalue())


def exported(*options):
    result = run("export", "sums", "-o", "marks.csv", *options)
    with open("marks.csv", encoding="utf-8-sig") as file:
        result.scores = {row.get("student_id"): row.get("score") for row in csv.DictReader(file)}
    with ZipFile("marks-feedback.zip") as packed:
        result.feedback = {name: packed.read(name) for name in packed.namelist()}
    return result


def uploads(right="", wrong="", blank="", source=""):
    """For each student: their files in the order of upload, and a mark or words of the reason."""
    work = zipped({"sums.ipynb": right})
    crowd = {f"lib/file{n}.py": "" for n in range(30)}
    conda = {f"tools/{name}": "" for name in (*crowd, "conda-meta/history")}
    locked = bytearray(work)
    locked[locked.index(b"PK\x01\x02") + 8] |= 1  # the flag for a password
    return {
        "blankandzip": ({"sums.ipynb": blank, "mywork.zip": work}, FULL),
        "zipandblank": ({"mywork.zip": work, "sums.ipynb": blank}, FULL),
        "workandhandout": ({"sums.ipynb": right, "all.zip": zipped({"sums.ipynb": blank})}, FULL),
        "thenfinalzip": ({"sums.ipynb": wrong, "final.zip": work}, FULL),
        "thennotebook": ({"first.zip": work, "sums.ipynb": wrong}, WRONG),
        "thenblank": ({"sums.ipynb": right, "sums (1).ipynb": blank}, FULL),
        "resent": ({"sums.ipynb": right[:500], "sums-1.ipynb": right}, FULL),
        "zipinzip": ({"a.zip": zipped({"sums.ipynb": blank, "b/c.zip": work})}, FULL),
        "tarball": ({"work.tar.gz": tarred({"./sums/sums.ipynb": right})}, FULL),
        "withdata": ({"sums.ipynb": right, "extra.zip": zipped(crowd)}, FULL),
        "venv": ({"a.zip": zipped({"sums.ipynb": right} | {f"venv/{n}": "" for n in crowd})}, FULL),
        "conda": ({"a.zip": zipped({"sums.ipynb": right} | conda)}, FULL),
        "astext": ({"sums.ipynb.txt": right}, FULL),
        "strayed": ({"a.zip": zipped({"sums/sums.ipynb": blank, "essay/a.ipynb": right})}, FULL),
        "onlyblank": ({"sums.ipynb": blank, "data.txt": "5 6 7"}, BLANK),
        "standalone": ({"sums-sums.ipynb": right}, FULL),
        "copiedsource": ({"sums.ipynb": source}, FULL),
        "sevenzip": ({"sums.ipynb": wrong, "final.7z": "7z"}, "`final.7z` cannot be opened"),
        "password": ({"sums.ipynb": blank, "work.zip": bytes(locked)}, "needs a password"),
        "crowded": ({"a.zip": zipped({"sums.ipynb": right} | crowd)}, "the limit is 20"),
        "oversized": ({"sums.ipynb": right + " " * 2**21}, "the limit is 1 MB"),
        "blankandpdf": ({"sums.ipynb": blank, "answers.pdf": "%PDF"}, "`answers.pdf`"),
        "blankandphoto": ({"sums.ipynb": blank, "answers.heic": "photo"}, "`answers.heic`"),
        "zippedscript": ({"sums.ipynb": blank, "py.zip": zipped({"a.py": "1"})}, "`py.zip`"),
        "sendslink": ({}, "no notebook"),
    }


@pytest.fixture(scope="module")
def canvas(new_tiny):
    """Everyone first hands in a wrong answer, and then their awkward upload."""
    tiny = new_tiny()
    tiny.configure("c.Grader.submission_mb = 1", "c.Grader.submission_files = 20")
    changes = ({}, {"total": WRONG_TOTAL}, {"total": None, "mean": None})
    texts = [json.dumps(tiny.notebook(**answers)) for answers in changes]
    tiny.uploads = uploads(*texts, (tiny.root / "source/sums/sums.ipynb").read_text())
    first, second = {}, {"lost.ipynb": texts[0]}
    for user, (student, (files, _)) in enumerate(tiny.uploads.items(), 100):
        first[f"{student}_{user}_{user}0_sums.ipynb"] = texts[1]
        for n, (name, content) in enumerate(files.items(), 1):
            second[f"{student}_{user}_{user}{n}_{name}"] = content
        second |= {} if files else {f"{student}_{user}_link.html": "<a>my Drive</a>"}
    with contextlib.chdir(tiny.root):
        assert run_import(tiny.course, first, "sums") == 0
        assert run_import(tiny.course, second, "sums", when=LATER) == 1
        tiny.write("submitted/by-hand/sums.zip", zipped({"sums.ipynb": texts[0]}))
        tiny.write("submitted/by-hand/Sums /sums.ipynb", texts[0])
        tiny.write("submitted/essayist/sums.ipynb", texts[0])
        tiny.graded, tiny.exported = run("grade", "sums"), exported()
    tiny.report = (tiny.root / "reports/sums.html").read_text()
    return tiny


@pytest.fixture
def copied(canvas, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(canvas.root, tmp_path / "course"))
    return Tiny(tmp_path / "course")


@pytest.mark.parametrize("student", uploads())
def test_an_upload_gets_its_mark_or_is_listed_with_none(canvas, student):
    _, expected = canvas.uploads[student]
    if expected.isdigit():
        assert canvas.exported.scores[student] == expected
        return
    assert canvas.exported.scores[student] == ""
    for printed in (canvas.graded.printed, canvas.exported.printed):
        assert expected in printed
    assert student in canvas.graded.printed.partition("Not graded:")[2]
    assert any(name.startswith(student) for name in canvas.exported.feedback)


def test_a_standalone_notebooks_name_is_no_repair(canvas):
    assert "standalone" not in canvas.graded.printed


def test_a_superseded_notebook_is_kept(canvas):
    kept = canvas.root.glob("imported/earlier/thenfinalzip/sums/*/sums.ipynb")
    assert any("+ 1" in path.read_text() for path in kept)


@pytest.mark.parametrize(
    "words",
    ["lost.ipynb", "by-hand/sums.zip", "by-hand/Sums ", "essayist/", "only the source notebook"],
)
def test_grade_export_and_the_report_all_list_what_needs_the_instructor(canvas, words):
    for text in (canvas.graded.printed, canvas.exported.printed, canvas.report):
        assert words in text
    assert words not in canvas.page("copiedsource")


def test_canvas_feedback_is_of_the_kind_that_its_name_says(canvas):
    feedback = {name.split("_")[0]: (name, data) for name, data in canvas.exported.feedback.items()}
    for student, ending in [("blankandzip", "_sums.ipynb"), ("astext", "_sums.ipynb.txt")]:
        name, content = feedback[student]
        assert name.endswith(ending)
        nbformat.validate(json.loads(content))
    name, content = feedback["zipinzip"]
    assert name.endswith("_a.zip")
    assert ZipFile(io.BytesIO(content)).namelist() == ["sums-sums-feedback.html"]
    assert "tarball/sums-sums-feedback.html" in canvas.exported.feedback
    assert "will not take the feedback of tarball, sendslink" in canvas.exported.printed


def test_what_is_listed_stays_listed_until_it_is_settled(canvas, copied):
    assert run_import(copied.course, {"someone_7_70_sums.ipynb": "{}"}, "sums") == 0
    assert "lost.ipynb" in exported().printed
    assert exported("--student", "copiedsource").status == 1

    copied.comment("copiedsource", "total", "We have spoken.")
    copied.submit("oversized")
    shutil.rmtree("imported/unplaced/sums/1")
    for student, (_, expected) in canvas.uploads.items():
        if not (expected.isdigit() or student == "oversized"):
            shutil.rmtree(f"submitted/{student}")
    for student in ("someone", "by-hand", "essayist"):
        shutil.rmtree(f"submitted/{student}")
    assert run("grade", "sums").status == 0
    result = exported()
    assert (result.status, result.scores["oversized"]) == (0, FULL)

    # The comment is about the earlier upload.
    copied.write("submitted/copiedsource/sums/notes.txt", "Sent again.")
    assert run("grade", "sums").status == exported().status == 1


def test_an_upload_that_could_be_either_namesakes_holds_back_both_marks(copied):
    roster = "id,name\nvenv,Same Name\nconda,Same Name\n"
    run_import(copied.course, {"nobody/a.ipynb": "{}"}, "essay", roster)
    assert run_import(copied.course, {moodle("Same Name", 5): "{}"}, "sums") == 1
    assert exported().scores.items() >= {"venv": "", "conda": ""}.items()
    run_import(copied.course, {moodle("Same Name", 5): "{}"}, "sums", "id,participant\nvenv,5\n")
    assert exported().scores["conda"] == FULL


@pytest.mark.parametrize("shut", ["submitted/venv", "submitted/venv/sums"])
def test_a_folder_that_cannot_be_read_is_not_graded(copied, monkeypatch, shut):
    """Permissions do not stop root, so the system's refusal is imitated."""

    def refusing(function, inside):
        def call(path=".", *arguments, **options):
            if f"{path}{inside}".startswith(f"{copied.root / shut}/"):
                raise PermissionError(13, "Permission denied")
            return function(path, *arguments, **options)

        return call

    for name, inside in [("stat", ""), ("lstat", ""), ("listdir", "/"), ("scandir", "/")]:
        monkeypatch.setattr(os, name, refusing(getattr(os, name), inside))
    result = run("grade", "sums", "--student", "venv")
    assert (result.status, "Permission denied" in result.printed) == (1, True)
    assert "Permission denied (1): venv" in exported().printed


def test_moodles_extensions_and_drafts_are_honoured(tiny, monkeypatch):
    monkeypatch.chdir(tiny.root)
    tiny.configure('c.LateSubmissionPlugin.penalty_method = "zero"')
    sent = "Monday, 1 February 2027, 9:00 AM"
    rows = [
        (1, "Has Time", "", sent, extended("Friday, 5 February 2027, 5:00 PM")),
        (2, "Ran Out", "", sent, extended("Sunday, 31 January 2027, 5:00 PM")),
        (3, "Still Drafting", "", "1 January 2027, 9:00 AM", "Draft (not submitted)"),
    ]
    files = {moodle(name, n): json.dumps(tiny.notebook()) for n, name, *_ in rows}
    assert run_import(tiny.course, files, "sums", worksheet(*rows)) == 1
    with tiny.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("sums", duedate="2027-01-29 17:00 UTC")
    assert "a draft" in run("grade", "sums").printed
    assert exported().scores == {"has-time": FULL, "ran-out": "0", "still-drafting": ""}

    assert run_import(tiny.course, files, "sums", worksheet(rows[0], rows[1], rows[2][:4])) == 0
    run("grade", "sums")
    assert exported().scores["still-drafting"] == FULL


@pytest.mark.parametrize(
    ("upload", "roster", "returned"),
    [
        (
            "Team A_9_assignsubmission_file/sums.ipynb",
            "Identifier,Full name,Group,Grade,Maximum Grade\nParticipant 7,First,Team A,,10\n"
            "Participant 8,Second,Team A,,10\nParticipant 9,Third,Team B,,10\n",
            "Team A_9_assignsubmission_file_/sums-sums-feedback.html",
        ),
        (
            "team_1_456_789_sums.ipynb",
            "name,canvas_user_id,group_name\nFirst,456,Team_1\nSecond,457,Team_1\nThird,1,Team_2\n",
            "team_1_456_789_sums.ipynb",
        ),
    ],
    ids=["moodle", "canvas"],
)
def test_a_groups_marks_and_feedback_reach_its_members(tiny, monkeypatch, upload, roster, returned):
    monkeypatch.chdir(tiny.root)
    for sheet in (None, roster):
        run_import(tiny.course, {upload: json.dumps(tiny.notebook())}, "sums", sheet)
    run("grade", "sums")
    result = exported()
    assert sorted(result.scores.values()).count(FULL) == 2
    assert (result.scores["second"], result.scores["third"]) == (FULL, "")
    assert list(result.feedback) == [returned]


def test_a_groups_number_is_not_taken_for_a_participants(tiny, monkeypatch, capsys):
    monkeypatch.chdir(tiny.root)
    sheet = "Identifier,Full name,Group,Grade,Maximum Grade\nParticipant 9,Adds One,B,,10\n"
    sheet += "Participant 7,All Right,A,,10\n"
    files = {moodle("A", 9): "A's", moodle("B", 3): "B's"}
    run_import(tiny.course, files, "sums")
    assert main(["export", "sums", "--into", str(tiny.write("s.csv", sheet)), "-o", "m.csv"]) == 2
    assert "done in groups" in capsys.readouterr().err
    run_import(tiny.course, files, "sums", sheet)
    with tiny.course.gradebook() as gradebook:
        names = {student.id: student.last_name for student in gradebook.students}
    work = {names[p.parts[-3]]: p.read_text() for p in tiny.root.glob("submitted/*/sums/*")}
    assert work == {"One": "B's", "Right": "A's"}
