import io
from itertools import permutations
from zipfile import ZipFile

import pytest

from grader.lms.downloads import recognise
from grader.lms.register import Register
from grader.lms.rosters import read_roster
from grader.submissions.archives import zip_members
from tests.grader.lms.downloads import gradescope, moodle, run_import, submitted, worksheet, zipped

CANVAS_GRADEBOOK = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (4757)\n"
    "    Points Possible,,,,,10.00\n"
    '"Term, Whólé",101,S1,whole,A,\n'
)
TIME = "2027-01-08 12:00:00 Z"
WAYS = {
    "canvas": ({"termwhole_101_9001_work.ipynb": "x"}, None),
    "canvas+gradebook": ({"renamed_101_9001_work.ipynb": "x"}, CANVAS_GRADEBOOK),
    "canvas+roster": ({"termwhole_101_9001_work.ipynb": "x"}, "id,name\nwhole,Whole Term\n"),
    "moodle": ({moodle("Whólé Term", 7): "x"}, None),
    "moodle+worksheet": (
        {moodle("Whole Term", 8): "x"},
        worksheet((8, "Whole Term", "Whole@example.edu", "-")),
    ),
    "gradescope": (
        gradescope(("s1", TIME, [("Whole Term", "S1", "whole@example.edu")], "x")),
        None,
    ),
    "plain": ({"Whole_Term/work.ipynb": "x"}, None),
}
TWINS = [("Same Name", "elder@example.edu"), ("Same Name", "younger@example.edu")]


def twins_worksheet(*numbers):
    return worksheet(*((n, *twin, "-") for n, twin in zip(numbers, TWINS, strict=True)))


@pytest.mark.parametrize(("first", "second"), list(permutations(WAYS, 2)))
def test_a_student_keeps_one_id_however_the_next_lab_arrives(tmp_path, first, second):
    register = Register({})
    for lab, way in [("lab01", first), ("lab02", second)]:
        files, roster = WAYS[way]
        if roster:
            (tmp_path / "roster.csv").write_text(roster, encoding="utf-8")
            register.enrol([e.person for e in read_roster(tmp_path / "roster.csv", lab).entries])
        download = recognise(zip_members(ZipFile(io.BytesIO(zipped(files)))), lab, set())
        (match,) = register.enrol([upload.person for upload in download.uploads])
        assert [match.student] == list(register.students)


def test_the_register_outlasts_an_import(bare_course):
    for lab, way in [("lab01", "canvas+gradebook"), ("lab02", "moodle+worksheet")]:
        assert run_import(bare_course, WAYS[way][0], lab, WAYS[way][1]) == 0
    with bare_course.gradebook() as gradebook:
        assert [student.id for student in gradebook.students] == ["whole"]
    assert bare_course.students("lab01") == bare_course.students("lab02") == ["whole"]


def test_a_participant_number_means_nothing_in_another_lab(bare_course):
    run_import(bare_course, {moodle("Goes First", 1): "a1", moodle("Goes Second", 2): "b1"})
    run_import(
        bare_course, {moodle("Goes First", 2): "a2", moodle("Goes Second", 1): "b2"}, "lab02"
    )
    assert submitted(bare_course)["goes-first/lab02/work.ipynb"] == "a2"


def test_namesakes_are_kept_apart_and_never_guessed(bare_course, capsys):
    first = {moodle("Same Name", 1): "elder 1", moodle("Same Name", 2): "younger 1"}
    second = {moodle("Same Name", 11): "younger 2", moodle("Same Name", 12): "elder 2"}
    assert run_import(bare_course, first) == 0
    assert "same-name and same-name-2 share a name" in capsys.readouterr().out

    assert run_import(bare_course, second, "lab02", twins_worksheet(12, 11)) == 1
    assert "cannot tell whether this is same-name or same-name-2" in capsys.readouterr().out
    assert bare_course.students("lab02") == []

    assert run_import(bare_course, first, "lab01", twins_worksheet(1, 2)) == 0
    assert run_import(bare_course, second, "lab02", twins_worksheet(12, 11)) == 0
    assert submitted(bare_course) == {
        "same-name/lab01/work.ipynb": "elder 1",
        "same-name/lab02/work.ipynb": "elder 2",
        "same-name-2/lab01/work.ipynb": "younger 1",
        "same-name-2/lab02/work.ipynb": "younger 2",
    }


def test_two_namesakes_cannot_both_be_the_one_who_is_known(bare_course):
    run_import(bare_course, {moodle("Same Name", 1): "one of them"})
    both = {moodle("Same Name", 11): "a", moodle("Same Name", 12): "b"}
    assert run_import(bare_course, both, "lab02") == 1
    assert bare_course.students("lab02") == []


@pytest.mark.parametrize("name", ["samename_{0}_900{0}_work.ipynb", moodle("Same Name", "{0}")])
def test_a_namesake_in_a_later_download_replaces_nobodys_work(bare_course, name):
    run_import(bare_course, {name.format(1): "elder"})
    run_import(bare_course, {name.format(2): "younger"})
    assert sorted(submitted(bare_course).values()) == ["elder", "younger"]


def test_a_worksheet_takes_back_an_upload_that_a_name_gave_to_the_wrong_student(bare_course):
    elder = [(number, *TWINS[0], "-") for number in (1, 12)]
    run_import(bare_course, {moodle("Same Name", 1): "elder 1"}, roster=worksheet(elder[0]))
    run_import(bare_course, {moodle("Same Name", 11): "younger 2"}, "lab02")
    both = {moodle("Same Name", 11): "younger 2", moodle("Same Name", 12): "elder 2"}
    run_import(bare_course, both, "lab02", worksheet(elder[1]), when=(2027, 1, 1, 0, 0, 0))
    assert submitted(bare_course) == {
        "elder/lab01/work.ipynb": "elder 1",
        "elder/lab02/work.ipynb": "elder 2",
        "same-name/lab02/work.ipynb": "younger 2",
    }


def test_an_upload_that_a_roster_gives_to_another_student_leaves_the_first(bare_course):
    run_import(bare_course, {moodle("Same Name", 1): "elder 1"}, roster="id\nyounger\n")
    second = {moodle("Same Name", 11): "younger 2"}
    run_import(bare_course, second, "lab02")
    run_import(bare_course, second, "lab02", "id,participant\nyounger,11\n")
    assert submitted(bare_course) == {
        "same-name/lab01/work.ipynb": "elder 1",
        "younger/lab02/work.ipynb": "younger 2",
    }


def test_a_student_number_that_two_people_typed_identifies_neither(bare_course):
    for lab, who in [("lab01", ["first", "second"]), ("lab02", ["third"])]:
        files = gradescope(*((w, TIME, [(w, "N/A", f"{w}@example.edu")], w) for w in who))
        run_import(bare_course, files, lab)
        assert bare_course.students(lab) == who


def test_a_lone_placeholder_student_number_does_not_join_two_people(bare_course):
    for who in ("first", "second"):
        run_import(bare_course, gradescope((who, TIME, [(who, "0", f"{who}@example.edu")], who)))
    assert bare_course.students("lab01") == ["first", "second"]


def test_ids_differ_even_where_the_file_system_ignores_case(bare_course):
    run_import(
        bare_course, {"Cased/work.ipynb": "1", "c*sed/work.ipynb": "2", "C?sed/work.ipynb": "3"}
    )
    assert len({student.casefold() for student in bare_course.students("lab01")}) == 3


def test_a_student_already_in_the_gradebook_is_recognised(bare_course):
    with bare_course.gradebook() as gradebook:
        gradebook.add_student("enrolled", lms_user_id="101")
    run_import(bare_course, {"anyname_101_9001_work.ipynb": "answers"})
    assert bare_course.students("lab01") == ["enrolled"]


def test_a_roster_with_ids_settles_who_is_who(bare_course, capsys):
    files = {"samename_101_9001_work.ipynb": "answers"}
    assert (
        run_import(bare_course, files, roster="id,name\nelder,Same Name\nyounger,Same Name\n") == 1
    )
    assert run_import(bare_course, files, roster="id,canvas id\nyounger,101\n") == 0
    assert bare_course.students("lab01") == ["younger"]


def test_someone_not_on_the_roster_is_imported_and_named(bare_course, capsys):
    run_import(bare_course, {"drops-in/work.ipynb": "answers"}, roster="id\nenrolled\n")
    assert "not found on the roster: drops-in" in capsys.readouterr().out
    assert bare_course.students("lab01") == ["drops-in"]


def test_markup_in_a_name_does_not_reach_formgrader(bare_course):
    roster = "id,first name,last name\nmarkup,<img src=x>,<b>Bold</b>\n"
    run_import(bare_course, {"markup/work.ipynb": "answers"}, roster=roster)
    with bare_course.gradebook() as gradebook:
        student = gradebook.find_student("markup")
        assert (student.first_name, student.last_name) == ("‹img src=x›", "‹b›Bold‹/b›")
