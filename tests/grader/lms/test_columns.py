import pytest

from grader.errors import UserError
from grader.lms.columns import find_target
from grader.lms.rosters import read_roster

NEAR_MISSES = ["Lab 10", "Lab 1b", "Lab 1.5", "Pre-lab 1", "Lab 2"]


def target(tmp_path, titles):
    path = tmp_path / "gradebook.csv"
    headings = ",".join(f"{title} ({i})" for i, title in enumerate(titles))
    path.write_text(f"Student,ID,{headings}\nPoints Possible,{',10' * len(titles)}\n")
    return find_target(read_roster(path, "lab01"), "lab01", None)


@pytest.mark.parametrize("title", ["Lab 1", "lab01", "LAB #01: Which star?"])
def test_the_labs_column_is_found_among_near_misses(tmp_path, title):
    assert target(tmp_path, [*NEAR_MISSES, title]).column == 2 + len(NEAR_MISSES)


def test_a_near_miss_is_never_filled(tmp_path):
    with pytest.raises(UserError, match="--column"):
        target(tmp_path, NEAR_MISSES)
