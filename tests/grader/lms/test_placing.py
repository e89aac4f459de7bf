import pytest

from tests.grader.lms.downloads import (
    contents,
    gradescope,
    moodle,
    run_import,
    submitted,
    worksheet,
    zipped,
)

WHO = [("Tries Twice", "1", "twice@example.edu")]
EARLY, LATER = (2027, 1, 8, 9, 0, 0), (2027, 1, 9, 9, 0, 0)
# Where a format has a clock of its own, the dates on the zip's files point the other way.
ATTEMPTS = {
    "canvas": (
        zipped({"twice_101_9001_work.ipynb": "first"}, LATER),
        zipped({"twice_101_9002_work-1.ipynb": "second"}, EARLY),
    ),
    "gradescope": (
        zipped(gradescope(("submission_1", "2027-01-08 12:00:00 +01:00", WHO, "first")), LATER),
        zipped(gradescope(("submission_2", "2027-01-08 09:00:00 -08:00", WHO, "second")), EARLY),
    ),
    "moodle": (
        zipped({moodle("Twice", 7): "first"}, EARLY),
        zipped({moodle("Twice", 7): "second"}, LATER),
    ),
}


def kept(course):
    files = contents(course.root / "imported" / "earlier")
    return sorted(text for name, text in files.items() if name.endswith(".ipynb"))


@pytest.mark.parametrize("system", ATTEMPTS)
@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0, 0)])
def test_the_newest_upload_wins_in_any_order_and_the_other_is_kept(bare_course, system, order):
    for attempt in order:
        assert run_import(bare_course, ATTEMPTS[system][attempt]) == 0
    assert submitted(bare_course)["twice/lab01/work.ipynb"] == "second"
    assert kept(bare_course) == ["first"]


def test_with_no_clock_an_upload_seen_before_is_the_older(bare_course):
    for text in ("first", "second", "first"):
        run_import(bare_course, {"twice/work.ipynb": text})
    assert submitted(bare_course) == {"twice/lab01/work.ipynb": "second"}


def test_a_repeated_canvas_upload_replaces_only_its_own_file(bare_course):
    files = {
        "twice_101_10000_work-1.ipynb": "second",
        "twice_101_9001_work.ipynb": "first",
        "twice_101_9002_helpers.py": "helpers",
    }
    run_import(bare_course, files)
    assert submitted(bare_course) == {
        "twice/lab01/work.ipynb": "second",
        "twice/lab01/helpers.py": "helpers",
    }
    assert kept(bare_course) == ["first"]


@pytest.mark.parametrize("system", ATTEMPTS)
def test_importing_again_changes_nothing_not_even_the_instructors_edits(
    bare_course, system, capsys
):
    def state():
        return submitted(bare_course), contents(bare_course.root / "imported")

    run_import(bare_course, ATTEMPTS[system][0])
    (bare_course.folder("submitted", "lab01", "twice") / "timestamp.txt").write_text("2027-01-01")
    before = state()
    run_import(bare_course, ATTEMPTS[system][0])
    assert state() == before
    assert "0 new, 0 replaced, 1 unchanged" in capsys.readouterr().out


def test_a_stale_worksheet_is_noticed_and_a_fresh_one_corrects_the_time(bare_course, capsys):
    first, second = ATTEMPTS["moodle"]
    stale, fresh = (worksheet((7, "Twice", "", f"2027-01-0{day} 10:00")) for day in (8, 9))
    run_import(bare_course, first, roster=stale)
    run_import(bare_course, second, roster=stale)
    assert "twice has new work with the old time" in capsys.readouterr().out
    run_import(bare_course, second, roster=fresh)
    run_import(bare_course, second, roster=stale)
    assert submitted(bare_course)["twice/lab01/timestamp.txt"].startswith("2027-01-09 09:00")


def test_work_that_came_another_way_is_kept(bare_course):
    folder = bare_course.folder("submitted", "lab01", "twice")
    folder.mkdir(parents=True)
    (folder / "by-hand.ipynb").write_text("first")
    run_import(bare_course, {"twice/work.ipynb": "second"})
    assert submitted(bare_course) == {"twice/lab01/work.ipynb": "second"}
    assert kept(bare_course) == ["first"]


def test_records_from_a_later_release_are_not_overwritten(bare_course, capsys):
    path = bare_course.root / "imported" / "students.json"
    path.parent.mkdir()
    path.write_text('{"version": 2}')
    assert run_import(bare_course, {"twice/work.ipynb": "first"}) == 2
    assert "later release" in capsys.readouterr().err
    assert path.read_text() == '{"version": 2}'
