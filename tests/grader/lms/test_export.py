import csv
import errno
import io
import json
import logging
import os
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from nbgrader.apps import ExportApp

from grader.cli import main
from tests.grader.lms.downloads import extended, moodle, run_import, worksheet
from tests.grader.tiny import WRONG_TOTAL, Tiny

pytestmark = pytest.mark.usefixtures("one_pool")

ON_TIME, TWO_DAYS_LATE = "8 January 2027, 5:10 PM", "9 January 2027, 6:00 PM"
NAMES = {1: "All Right", 2: "Wrong Total", 3: "Late Upload", 4: "Cut Short", 5: "Sends Nothing"}
WORKSHEET = worksheet(
    *((n, name, "", {3: TWO_DAYS_LATE, 5: "-"}.get(n, ON_TIME)) for n, name in NAMES.items())
)
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Essay (8),Sums (9),Current Score\n"
    ",,,,,,Manual Posting,\n"
    "    Points Possible,,,,,10.00,12.50,(read only)\n"
    '"Right, All",101,001,right,"A",7.5,{},75.00\n'
    '"Total, Wrong",102,002,wrong,=A,EX,{},\n'
    '"Upload, Late",103,003,late,A,,{},\n'
    '"Short, Cut",104,004,cut,A,,{},\n'
    '"Nothing, Sénds",105,005,nothing,A,,{},'
)


@pytest.fixture(scope="module")
def graded(new_tiny):
    """`sums` as imported from Moodle and graded, with 5, 2, 5 less 20% and no marks."""
    tiny = new_tiny()
    tiny.configure(
        'c.NbGraderAPI.timezone = "Europe/Berlin"',
        'c.AssignLatePenalties.plugin_class = "grader.late.DailyPenalty"',
        "c.DailyPenalty.percent_per_day = 10",
        "c.DailyPenalty.grace_minutes = 15",
        'c.ExportApp.plugin_class = "grader.lms.plain_sheet.PlainSheetExport"',
    )
    with tiny.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("sums", duedate="2027-01-08 17:00 Europe/Berlin")
    right, wrong = (json.dumps(tiny.notebook(**a)) for a in ({}, {"total": WRONG_TOTAL}))
    uploads = {1: right, 2: wrong, 3: right, 4: right[:100]}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tiny.root)
        files = {moodle(NAMES[n], n, "sums (1).ipynb"): text for n, text in uploads.items()}
        assert run_import(tiny.course, files, "sums", WORKSHEET) == 0
    assert tiny.grade() == 1
    return tiny


@pytest.fixture
def course(graded, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(graded.root, tmp_path / "course"))
    return Tiny(tmp_path / "course")


def export(course, sheet=None, *options, lab="sums"):
    """The exit status, and the bytes written if there are any."""
    if sheet is not None:
        options = ("--into", str(course.write("sheet.csv", sheet)), *options)
    output = course.root / "marks.csv"
    output.unlink(missing_ok=True)
    status = main(["export", lab, "-o", str(output), *options])
    return status, output.read_bytes() if output.exists() else None


def nbgrader_export(*arguments):
    app = ExportApp(log=logging.getLogger(__name__))
    app.initialize(list(arguments))
    app.start()
    return Path("grades.csv").read_bytes()


def column(data, key, value):
    return {row[key]: row[value] for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))}


def scores(course, lab="sums"):
    return column(export(course, lab=lab)[1], "student_id", "score")


def test_the_plain_sheet_has_net_marks_and_lists_the_blanks(course, capsys):
    status, sheet = export(course)
    assert status == 1
    assert column(sheet, "student_id", "score") == {
        "all-right": "5",
        "wrong-total": "2",
        "late-upload": "4",
        "cut-short": "",
        "sends-nothing": "",
    }
    assert column(sheet, "student_id", "status")["cut-short"].startswith("not graded: ")
    listed = capsys.readouterr().out.partition("No mark is written for:")[2]
    assert "(1): cut-short" in listed
    assert "no submission (1): sends-nothing" in listed


def test_names_stay_text_in_one_cell_under_nbgraders_own_command_too(course):
    with course.course.gradebook() as gradebook:
        gradebook.update_or_create_student("all-right", first_name="=1+1", last_name='A, "Jr"')
    _, sheet = export(course)
    assert column(sheet, "last_name", "first_name")['A, "Jr"'] == "'=1+1"
    assert nbgrader_export("--assignment=sums") == sheet


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", ";").replace("; ", ", ").replace(".", ",").encode("cp1252"),
        lambda text: ("\ufeffA title\n\n" + text).encode("utf-16-le"),
    ],
    ids=["clean", "bom-crlf", "semicolons-decimal-commas", "utf-16-title"],
)
def test_a_canvas_gradebook_gets_scaled_marks_and_keeps_every_other_byte(course, saved):
    _, sheet = export(course, saved(CANVAS.format(*[""] * 5)))
    assert sheet == saved(CANVAS.format("12.50", "5.00", "10.00", "", ""))


def test_excused_and_ungraded_cells_stay_and_a_changed_mark_is_listed(course, capsys):
    _, sheet = export(course, CANVAS.format("EX", "1", "10", "3.5", "EX"))
    assert sheet.decode() == CANVAS.format("EX", "5.00", "10", "3.5", "EX")
    assert "wrong-total: 1 is changed to 5.00" in capsys.readouterr().out


def test_columns_in_doubt_are_listed_and_one_can_be_chosen(course, capsys):
    doubtful = CANVAS.replace("Essay", "Sums again")
    assert export(course, doubtful.format(*[""] * 5)) == (2, None)
    assert "Sums again (8)\n  Sums (9)" in capsys.readouterr().err
    for choice in ("Sums (9)", "sums", "9"):
        _, sheet = export(course, doubtful.format(*[""] * 5), "--column", choice)
        assert sheet.decode() == doubtful.format("12.50", "5.00", "10.00", "", "")


def test_a_moodle_worksheet_is_filled_and_feedback_is_packed_for_its_upload(course):
    course.comment("wrong-total", "total", "Count again.")
    _, sheet = export(course, WORKSHEET)
    assert [*column(sheet, "Identifier", "Grade").values()] == ["100.00", "40.00", "80.00", "", ""]
    with ZipFile(course.root / "marks-feedback.zip") as packed:
        pages = {name.split("_", 1)[1]: packed.read(name) for name in packed.namelist()}
    assert sorted(pages) == [f"{n}_assignsubmission_file_/sums-sums-feedback.html" for n in "1234"]
    assert b"cut short" in pages["4_assignsubmission_file_/sums-sums-feedback.html"]
    assert b"Count again." in pages["2_assignsubmission_file_/sums-sums-feedback.html"]


def test_a_german_worksheet_gets_decimal_commas_and_no_mark_above_its_maximum(course):
    course.mark("all-right", "total-right", 4)
    german = (
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Änderbar,Abgabe,Bewertet\n"
        'Teilnehmer/in1,All Right,Abgegeben,{},"20,00",Ja,-,-\n'
        'Teilnehmer/in2,Wrong Total,Abgegeben,{},"20,00",Ja,-,-\n'
    )
    _, sheet = export(course, german.format("", ""))
    assert sheet.decode() == german.format('"20,00"', '"8,00"')


def test_a_student_with_no_row_is_listed(course, capsys):
    export(course, worksheet((1, "All Right", "", "-")))
    assert "no row in the sheet (3): cut-short, late-upload, wrong" in capsys.readouterr().out


def test_a_row_with_a_students_number_and_another_name_gets_no_mark(course):
    _, sheet = export(course, worksheet((1, "Someone Else", "", "-")))
    assert column(sheet, "Full name", "Grade") == {"Someone Else": ""}


def test_a_student_does_not_get_the_mark_of_a_namesakes_upload(course, capsys):
    work = json.dumps(course.notebook())
    run_import(
        course.course,
        {"known/essay.ipynb": "{}"},
        "essay",
        "id,name,email\nknown,Same Name,known@example.edu\n",
    )
    run_import(course.course, {moodle("Same Name", 11, "sums.ipynb"): work}, "sums")
    course.grade(student="known")
    rows = [(1, "All Right", "", "-"), (12, "Same Name", "known@example.edu", "-")]
    _, sheet = export(course, worksheet(*rows))
    assert [*column(sheet, "Identifier", "Grade").values()] == ["100.00", ""]
    assert "holds a namesake's upload" in capsys.readouterr().out

    _, sheet = export(course, worksheet(*rows, (11, "Same Name", "other@example.edu", "-")))
    assert column(sheet, "Identifier", "Grade")["Participant 12"] == ""


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (worksheet((77, "All Right", "", "-")), "another assignment's worksheet"),
        (worksheet((1, "All Right", "", "-"), maximum="1,000"), "cannot tell what “Grade” is out"),
        (CANVAS.replace("12.50", ""), "cannot tell what “Sums (9)” is out of"),
        ("id,name\nall-right,All Right\n", "neither a Canvas gradebook nor a Moodle"),
    ],
    ids=["other-worksheet", "doubtful-maximum", "no-points", "roster"],
)
def test_a_sheet_that_cannot_be_filled_is_not_overwritten(course, capsys, sheet, cause):
    path = course.write("sheet.csv", sheet)
    assert main(["export", "sums", "--into", str(path), "-o", str(path)]) == 2
    assert cause in capsys.readouterr().err
    assert path.read_text() == sheet


def test_only_an_earlier_export_or_the_sheet_itself_is_overwritten(course, capsys):
    sheet = course.write("sheet.csv", WORKSHEET)
    assert main(["export", "sums", "-o", "sheet.csv"]) == 2
    assert "may not be an earlier export" in capsys.readouterr().err
    assert sheet.read_text() == WORKSHEET
    assert main(["export", "sums", "--into", "sheet.csv", "-o", str(sheet)]) == 1
    assert column(sheet.read_bytes(), "Full name", "Grade")["Wrong Total"] == "40.00"
    assert [main(["export", "sums", "-o", "marks.csv"]) for _ in range(2)] == [1, 1]


def test_a_folder_whose_name_is_not_text_is_left_blank_and_the_rest_are_exported(course):
    submitted = course.root / "submitted"
    shutil.copytree(submitted / "all-right", submitted / os.fsdecode(b"caf\xe9"))
    assert scores(course).items() >= {"all-right": "5", r"caf\udce9": ""}.items()


def test_a_resubmission_has_no_mark_until_it_is_graded(course, capsys):
    run_import(course.course, {"all-right/sums.ipynb": "{}"}, "sums", when=(2027, 2, 1, 0, 0, 0))
    assert scores(course)["all-right"] == ""
    assert "run `grader grade sums`" in capsys.readouterr().out


def test_the_penalty_follows_manual_marks_and_extensions_without_regrading(course, capsys):
    course.mark("late-upload", "mean-right", 0)
    assert scores(course)["late-upload"] == "2.4"
    assert main(["extend", "sums", "late-upload", "1"]) == 0
    assert "due from late-upload at 2027-01-09 17:00 CET" in capsys.readouterr().out
    assert scores(course)["late-upload"] == "2.7"


def test_an_extension_granted_before_the_work_arrives_holds(course):
    assert main(["extend", "sums", "sends-nothing", "2"]) == 0
    assert scores(course)["sends-nothing"] == ""
    course.submit("sends-nothing", timestamp="2027-01-10 12:00:00 UTC")
    course.grade(student="sends-nothing")
    assert scores(course)["sends-nothing"] == "5"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["essay", "all-right"], "no due date"), (["sums", "al-right"], "Did you mean all-right?")],
)
def test_an_extension_needs_a_due_date_and_a_known_student(course, capsys, arguments, cause):
    assert main(["extend", *arguments, "1"]) == 2
    assert cause in capsys.readouterr().err


def test_canvas_work_is_blank_until_marked_by_hand_and_its_lateness_is_named(course, capsys):
    upload = {
        "rightall_LATE_101_9001_essay.ipynb": json.dumps(course.notebook("essay", explain="2"))
    }
    run_import(course.course, upload, "essay")
    course.grade("essay")
    capsys.readouterr()
    assert scores(course, "essay")["all-right"] == ""
    assert "awaits a manual mark (1): all-right" in capsys.readouterr().out

    course.mark("all-right", "explain", 3, "essay")
    course.mark("all-right", "tidy", 0.5, "essay")
    assert export(course, lab="essay")[0] == 0
    assert scores(course, "essay")["all-right"] == "4.5"
    assert "with no time and so no penalty: all-right" in capsys.readouterr().out
    with ZipFile(course.root / "marks-feedback.zip") as packed:
        assert packed.namelist() == ["rightall_LATE_101_9001_essay.ipynb"]


def test_an_export_that_a_full_disk_stopped_finishes_when_run_again(course, monkeypatch):
    replace = Path.replace
    for victim in ("marks.csv", "marks-feedback.zip"):

        def full(draft, path, victim=victim):
            if path.name == victim:
                raise OSError(errno.ENOSPC, "No space left on device")
            return replace(draft, path)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", full)
            assert main(["export", "sums", "-o", f"{victim}-out/marks.csv"]) == 2
        assert main(["export", "sums", "-o", f"{victim}-out/marks.csv"]) == 1
        assert sorted(os.listdir(f"{victim}-out")) == ["marks-feedback.zip", "marks.csv"]


def test_one_students_regrade_goes_back_alone(course, capsys):
    status, sheet = export(course, CANVAS.format(*"11111"), "--student", "wrong-total")
    assert (status, sheet.decode()) == (0, CANVAS.format("1", "5.00", "1", "1", "1"))
    with ZipFile("marks-feedback.zip") as packed:
        assert [name.split("_")[1] for name in packed.namelist()] == ["2"]
    _, sheet = export(course, None, "--student", "wrong-total")
    assert column(sheet, "student_id", "score") == {"wrong-total": "2"}
    assert export(course, None, "--student", "wrong-totl") == (2, None)
    assert "Did you mean wrong-total?" in capsys.readouterr().err


def test_the_term_has_a_column_for_each_lab(course, capsys):
    course.submit("all-right", "essay")
    course.submit("wrong-total", "essay")
    course.grade("essay")
    course.mark("all-right", "tidy", 2, "essay")
    for _ in range(2):
        assert main(["export", "-o", "term.csv"]) == 1
        sheet = Path("term.csv").read_bytes()
        course.mark("late-upload", "total-empty", 0)
    assert sheet.decode("utf-8-sig").splitlines() == [
        "student_id,last_name,first_name,email,essay,sums",
        "all-right,Right,All,,3,5",
        "cut-short,Short,Cut,,,",
        "late-upload,Upload,Late,,,3.2",
        "sends-nothing,Nothing,Sends,,,",
        "wrong-total,Total,Wrong,,,2",
    ]
    assert "awaits a manual mark (1): wrong-total" in capsys.readouterr().out

    into = ["export", "-o", "term.csv", "--into", "sheet.csv"]
    course.write("sheet.csv", CANVAS.format(*[""] * 5))
    assert main(into) == 1
    filled = CANVAS.replace("7.5", "5.00").format("12.50", "5.00", "8.00", "", "")
    assert Path("term.csv").read_text() == filled

    course.write("sheet.csv", CANVAS.replace("Essay", "Quiz").format(*[""] * 5))
    assert main(into) == 1
    assert "essay is left out" in capsys.readouterr().out
    course.write("sheet.csv", WORKSHEET)
    assert main(into) == 2


def test_the_worksheet_being_filled_may_reveal_an_extension_a_draft_or_later_work(course, capsys):
    sheet = worksheet(
        (1, "All Right", "", ON_TIME, "Draft (not submitted)"),
        (2, "Wrong Total", "", TWO_DAYS_LATE),
        (3, "Late Upload", "", TWO_DAYS_LATE, extended("10 January 2027, 5:00 PM")),
        (5, "Sends Nothing", "", ON_TIME),
    )
    grades = column(export(course, sheet)[1], "Identifier", "Grade")
    assert [*grades.values()] == ["", "", "100.00", ""]
    listed = re.findall(r"  (.*); import a fresh .*: (.*)", capsys.readouterr().out)
    assert listed == [
        ("a draft, says the worksheet", "all-right"),
        ("Moodle has later work than was imported", "wrong-total"),
        ("Moodle has work that was not imported", "sends-nothing"),
    ]


def test_a_time_may_be_moved_back_by_hand_but_late_work_needs_one(course, capsys):
    course.write("submitted/late-upload/sums/timestamp.txt", "2027-01-08 12:00")
    run_import(course.course, {"sends-nothing/sums.ipynb": json.dumps(course.notebook())}, "sums")
    course.grade()
    sheet = worksheet(*((n, NAMES[n], "", TWO_DAYS_LATE) for n in (3, 5)))
    assert [*column(export(course, sheet)[1], "Identifier", "Grade").values()] == ["100.00", ""]
    assert "late, says the worksheet, but imported with no time" in capsys.readouterr().out


def test_the_term_lists_loose_work_for_a_lab_that_has_none_in_place(course, capsys):
    course.write("submitted/essay.ipynb", "{}")
    assert main(["export", "-o", "term.csv"]) == 1
    said = capsys.readouterr().out
    assert (said.count("essay.ipynb is not read"), "marks for essay" in said) == (1, False)


def test_a_lab_that_has_left_the_course_is_named_and_stops_no_export(course, capsys, caplog):
    shutil.move("source/sums", "retired")
    assert main(["export", "-o", "term.csv"]) == 2
    assert "sums has marks but is not in source/" in capsys.readouterr().err
    assert column(nbgrader_export(), "assignment", "score").keys() == {"essay"}
    assert "sums has marks but is not in source/" in caplog.text
