from datetime import datetime

import pytest

from grader.cli import main


@pytest.fixture(scope="module")
def london(new_tiny):
    tiny = new_tiny()
    tiny.configure('c.NbGraderAPI.timezone = "Europe/London"')
    return tiny


@pytest.fixture(autouse=True)
def _in_the_course(london, monkeypatch):
    monkeypatch.chdir(london.root)


def stored(tiny):
    with tiny.course.gradebook() as gradebook:
        return gradebook.find_assignment("sums").duedate


@pytest.mark.parametrize(
    ("when", "utc"),
    [
        ("2027-04-30 17:00", datetime(2027, 4, 30, 16)),
        ("2027-01-29T17:00", datetime(2027, 1, 29, 17)),
        ("30 April 2027 5:00 pm", datetime(2027, 4, 30, 16)),
        ("2027-04-30 17:00 America/New_York", datetime(2027, 4, 30, 21)),
        ("2027-04-30 17:00:00 UTC", datetime(2027, 4, 30, 17)),
        ("2027-10-31 01:30 +01:00", datetime(2027, 10, 31, 0, 30)),
        ("none", None),
    ],
)
def test_a_due_date_has_the_offset_of_its_own_season(london, when, utc):
    assert main(["due", "sums", when]) == 0
    assert stored(london) == utc


def test_looking_at_a_due_date_changes_nothing(london, capsys):
    main(["due", "sums", "2027-04-30 17:00"])
    assert main(["due", "sums"]) == 0
    assert capsys.readouterr().out.count("due at 2027-04-30 17:00 BST") == 2


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        *((when, "not clear") for when in ("2027-04-30", "3/4/2027 17:00", "30 April 17:00", "")),
        ("April 2027 17:00", "not clear"),
        ("2027-04-30 17:00 CST", "unknown zone"),
        ("2027-04-31 17:00", "not a time"),
        ("2027-04-30 17:00 Europe/Lundon", "unknown zone"),
        ("2027-03-28 01:30", "does not come"),
        ("2027-10-31 01:30", "comes twice"),
    ],
)
def test_a_time_in_doubt_is_refused(london, capsys, when, cause):
    before = stored(london)
    assert main(["due", "sums", when]) == 2
    assert cause in capsys.readouterr().err
    assert stored(london) == before


def test_an_extension_keeps_the_time_of_day_when_the_clocks_change(london, capsys):
    with london.course.gradebook() as gradebook:
        gradebook.add_student("asks-for-time")
    main(["due", "sums", "2027-03-26 17:00"])
    assert main(["extend", "sums", "asks-for-time", "3"]) == 0
    assert "2027-03-29 17:00 BST" in capsys.readouterr().out
