import io
import stat
from zipfile import ZipFile, ZipInfo

import pytest

from grader.lms import importing
from grader.lms.downloads import recognise
from grader.submissions.archives import zip_members
from tests.grader.lms.downloads import (
    contents,
    gradescope,
    moodle,
    run_import,
    submitted,
    worksheet,
    zipped,
)


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("timeon_101_9001_work.ipynb", "timeon"),
        ("time_on_LATE_101_9001_work-2.ipynb", "timeon"),
        ("submissions/tímeon_101_9001_work (1).ipynb", "timeon"),
        ("LATE_anon_101_9001_work.ipynb", "student-101"),
        ("anon_aB3xZ_9001_work.ipynb", "student-aB3xZ"),
        ("On Time_7_assignsubmission_file/work.ipynb", "on-time"),
        ("On Time_7_assignsubmission_file_/work.ipynb", "on-time"),
        ("On Time_7_assignsubmission_file_work.ipynb", "on-time"),
        ("Course-Lab 1-55/On Time_7_assignsubmission_file/work.ipynb", "on-time"),
        ("准时_7_assignsubmission_file/work.ipynb", "student-7"),
        ("Participant_7_assignsubmission_file/work.ipynb", "student-7"),
        ("on-time/work.ipynb", "on-time"),
        ("on-time\\work.ipynb", "on-time"),
        ("on-time/lab01/work.ipynb", "on-time"),
        ("submitted/on-time/lab01/work.ipynb", "on-time"),
        ("[on] +time*/work.ipynb", "on-time"),
    ],
)
def test_each_layout_gives_one_submission_under_a_safe_id(bare_course, name, student):
    clutter = {"__MACOSX/._work.ipynb": "", ".DS_Store": ""}
    assert run_import(bare_course, {name: "answers"} | clutter) == 0
    assert submitted(bare_course) == {f"{student}/lab01/work.ipynb": "answers"}


@pytest.mark.parametrize(
    ("name", "known", "user", "file"),
    [
        ("dated_101_9001_lab_1_2_final.ipynb", "", "101", "lab_1_2_final.ipynb"),
        ("dated_101_9001_20270110_work.ipynb", "", "101", "20270110_work.ipynb"),
        ("numbered_7_901_01_work.ipynb", "", "7", "01_work.ipynb"),
        ("team_1_456_789_work.ipynb", "", "456", "work.ipynb"),
        ("team_1_456_789_work.ipynb", "1 456", "456", "work.ipynb"),
        ("team_1_2_LATE_45_789_work.ipynb", "", "45", "work.ipynb"),
        ("team_101_4567_78900_work.ipynb", "4567", "4567", "work.ipynb"),
    ],
)
def test_other_numbers_in_a_name_are_not_taken_for_canvas_ids(name, known, user, file):
    members = zip_members(ZipFile(io.BytesIO(zipped({name: "answers"}))))
    (upload,) = recognise(members, "lab01", set(known.split())).uploads
    assert (upload.person.keys, [*map(str, upload.files)]) == ({"canvas": user}, [file])


def test_a_folder_around_the_students_folders_is_not_a_student(bare_course):
    run_import(bare_course, {"week 1/first/work.ipynb": "1", "week 1/second/work.ipynb": "2"})
    assert bare_course.students("lab01") == ["first", "second"]


def test_a_gradescope_group_gets_the_same_work_and_its_time_in_utc(bare_course):
    pair = [("Writes Code", "0012", "writes@example.edu"), ("Reads Code", "", "reads@example.edu")]
    files = gradescope(("submission_1", "2027-01-08 18:30:00.250000000 -08:00", pair, "answers"))
    assert run_import(bare_course, files) == 0
    assert submitted(bare_course) == {
        f"{student}/lab01/{name}": content
        for student in ("writes", "reads")
        for name, content in [
            ("work.ipynb", "answers"),
            ("timestamp.txt", "2027-01-09 02:30:00.250000 UTC"),
        ]
    }


@pytest.mark.parametrize("folders", [["Team 1_9"], ["Team 1-Writes Code_7", "Team 1-Reads Code_8"]])
def test_a_moodle_group_is_shared_out_by_the_worksheet(bare_course, folders):
    sheet = (
        "Identifier,Full name,Group,Grade,Maximum Grade\n"
        "Participant 7,Writes Code,Team 1,,10\n"
        "Participant 8,Reads Code,Team 1,,10\n"
        "Participant 9,Has The Teams Number,Team 2,,10\n"
    )
    files = {f"{folder}_assignsubmission_file/work.ipynb": "answers" for folder in folders}
    assert run_import(bare_course, files, roster=sheet) == 0
    assert bare_course.students("lab01") == ["reads-code", "writes-code"]


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ("Monday, 4 January 2027, 3:04 PM", "2027-01-04 14:04"),
        ("Sonntag, 4. Juli 2027, 15:04", "2027-07-04 13:04"),
        ("2027-01-04 00:30", "2027-01-03 23:30"),
    ],
)
def test_a_worksheets_time_is_read_in_the_courses_zone(bare_course, written, utc):
    sheet = worksheet((7, "On Time", "", written))
    run_import(bare_course, {moodle("On Time", 7): "answers"}, roster=sheet)
    assert submitted(bare_course)["on-time/lab01/timestamp.txt"] == f"{utc}:00.000000 UTC"


def test_a_date_that_could_be_read_two_ways_stops_the_import(bare_course, capsys):
    sheet = worksheet((7, "On Time", "", "01/02/2027 15:04"))
    assert run_import(bare_course, {moodle("On Time", 7): "answers"}, roster=sheet) == 2
    assert "row 2: “01/02/2027 15:04” could have the day" in capsys.readouterr().err
    assert submitted(bare_course) == {}


def test_another_labs_worksheet_lends_no_times(bare_course, capsys):
    sheet = worksheet((99, "On Time", "punctual@example.edu", "4 January 2027, 3:04 PM"))
    run_import(bare_course, {moodle("On Time", 7): "answers"}, roster=sheet)
    assert submitted(bare_course) == {"punctual/lab01/work.ipynb": "answers"}
    assert "not this download's worksheet" in capsys.readouterr().out


def test_a_students_own_timestamp_is_dropped(bare_course):
    forged = {"work.ipynb": "answers", "timestamp.txt": "2020-01-01", "a/TIMESTAMP.TXT": "2020"}
    files = {f"backdates/{name}": text for name, text in forged.items()}
    run_import(bare_course, files | {"zips-it/all.zip": zipped(forged)})
    assert set(submitted(bare_course)) == {"backdates/lab01/work.ipynb", "zips-it/lab01/work.ipynb"}


def test_a_zip_of_the_whole_handout_yields_this_lab(bare_course):
    handout = {"labs/lab01/work.ipynb": "first", "labs/lab02/work.ipynb": "second"}
    run_import(bare_course, {"zipsall_101_9001_labs.zip": zipped(handout)})
    assert submitted(bare_course) == {"zipsall/lab01/work.ipynb": "first"}


def test_utf8_names_are_read_when_the_zip_does_not_declare_them(bare_course):
    undeclared = zipped({"accXXnted/work.ipynb": "answers"}).replace(b"XX", "é".encode())
    run_import(bare_course, undeclared)
    assert bare_course.students("lab01") == ["accented"]


def test_canvas_lateness_and_whatever_cannot_be_placed_are_listed(bare_course, capsys):
    files = {
        "uploadlate_LATE_101_9001_work.ipynb": "answers",
        "typesit_102_text.html": "<p>answers</p>",
        "sendspdf_103_9003_work.pdf": "%PDF",
        "cutzip_104_9004_work.zip": "PK",
        "notes.txt": "",
    }
    assert run_import(bare_course, files) == 1
    said = capsys.readouterr().out
    assert "no times to base a penalty on: uploadlate." in said
    assert "sendspdf sent no notebook" in said
    assert "typesit sent no notebook" in said
    for name in ("cutzip_104_9004_work.zip", "notes.txt"):
        assert name in said.partition("Needs you (2)")[2]


def test_paths_that_leave_the_folder_and_links_are_refused(bare_course, capsys, tmp_path):
    link = ZipInfo("honest/link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    escapes = ["../out", "honest/../../out", "honest\\..\\..\\out", f"{tmp_path}/out", "C:/out"]
    files = dict.fromkeys(escapes, "") | {link: "../../source", "honest/work.ipynb": "answers"}
    files["nested/work.zip"] = zipped({"../../out": "", "work.ipynb": "answers"})
    assert run_import(bare_course, files) == 1
    assert capsys.readouterr().out.count("has a path that leaves the folder") == len(escapes) + 1
    assert set(submitted(bare_course)) == {"honest/lab01/work.ipynb", "nested/lab01/work.ipynb"}
    assert not list(tmp_path.rglob("out"))


def test_names_that_no_file_can_have_cost_only_that_student(bare_course):
    files = {"clash/a": "", "clash/a/work.ipynb": "", f"long/{'x' * 300}.ipynb": ""}
    assert run_import(bare_course, files | {"honest/work.ipynb": "answers"}) == 1
    placed = submitted(bare_course)
    assert placed.pop("honest/lab01/work.ipynb") == "answers"
    assert set(placed) == {"clash/lab01/not-imported.txt", "long/lab01/not-imported.txt"}


@pytest.mark.parametrize(
    ("download", "cause"),
    [
        (zipped({"a/work.ipynb": "0" * 2**22}), "it is too large"),
        (zipped({"a/work.ipynb": "answers"})[:-30], "not a zip file, or it is incomplete"),
        (zipped({}), "holds no student's files"),
        (zipped({"work.ipynb": "answers"}), "in no student's folder"),
        (zipped({"submission_metadata.yml": "[", "a/work.ipynb": ""}), "cannot be read"),
    ],
    ids=["oversized", "cut-short", "empty", "no-folders", "bad-metadata"],
)
def test_an_unusable_download_changes_nothing(bare_course, monkeypatch, capsys, download, cause):
    monkeypatch.setattr(importing, "MAX_DOWNLOAD_BYTES", 2**20)
    before = contents(bare_course.root)
    assert run_import(bare_course, download) == 2
    assert cause in capsys.readouterr().err
    assert contents(bare_course.root) == before


@pytest.mark.parametrize(
    ("extended", "draft"),
    [
        (
            "Abgegeben - Verlängert bis: Freitag, 5. Februar 2027, 17:00",
            "Entwurf (nicht abgegeben)",
        ),
        ("Remis - Prolongé jusqu'au vendredi 5 février 2027, 17:00", "Brouillon (non remis)"),
    ],
    ids=["german", "french"],
)
def test_a_status_is_read_in_another_language(bare_course, capsys, extended, draft):
    sheet = "A,B,C,D,E,F,G,H,I\n" + "".join(
        f'Nr{n},Student {name},{name}@example.edu,"{status}",,10,Ja,2027-01-04 10:00,-\n'
        for n, name, status in [(1, "later", extended), (2, "drafts", draft)]
    )
    files = {moodle("Student later", 1): "answers", moodle("Student drafts", 2): "answers"}
    assert run_import(bare_course, files, roster=sheet) == 1
    assert "Extensions from Moodle: later (2027-02-05 17:00)" in capsys.readouterr().out
    assert [n for n in submitted(bare_course) if "moodle" in n] == ["drafts/lab01/moodle-draft.txt"]
