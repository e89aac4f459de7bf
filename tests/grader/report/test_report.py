from datetime import date
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup

from grader.report import write_report
from grader.report.results import mark_bars
from tests.grader.tiny import ANSWERS, WRONG_TOTAL

MARKUP = "<img src=x> #1"


def report(tiny):
    return BeautifulSoup(write_report(tiny.course, "sums").read_text(), "html.parser")


def section(page, heading):
    return page.find("h2", string=heading).find_next_sibling()


def rows(table):
    return [" ".join(row.get_text(" ").split()) for row in table.find_all("tr")]


@pytest.fixture(scope="module")
def graded(new_tiny):
    tiny = new_tiny()
    remark = 'print("FEEDBACK: See above.")\n        print("EXAMPLE'
    tiny.write("answers/__init__.py", ANSWERS.replace('print("EXAMPLE', remark))
    tiny.submit("all-right")
    tiny.submit("wrong-total", total=WRONG_TOTAL)
    tiny.submit(MARKUP, total=WRONG_TOTAL, mean="def mean(:")
    tiny.submit("marked-by-hand", mean=None)
    tiny.submit("a-day-late", timestamp="2030-01-02 08:00:00 UTC")
    tiny.submit("within-grace", timestamp="2030-01-01 09:10:00 UTC")
    tiny.configure(
        'c.AssignLatePenalties.plugin_class = "grader.late.DailyPenalty"',
        "c.DailyPenalty.percent_per_day = 50",
        "c.DailyPenalty.grace_minutes = 15",
    )
    with tiny.course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("sums", duedate="2030-01-01 09:00:00 UTC")
        gradebook.add_student("sends-nothing", first_name="Sends", last_name="Nothing")
    tiny.write("submitted/cut-short/sums/sums.ipynb", "{")
    tiny.grade()
    tiny.mark("marked-by-hand", "mean-right", 2)
    tiny.submit("came-after-grading")
    return tiny


@pytest.fixture(scope="module")
def page(graded):
    return report(graded)


def test_the_figures_are_those_of_the_exported_marks(page):
    assert [tile.text for tile in page.find_all("dd")] == ["3.75", "3.25", "6", "2", "1", "1"]
    assert rows(section(page, "Exercises")) == [
        "total : 67% passed every test right 67%, empty 67% Speed-up: median 12.5; highest 12.5,"
        " by within-grace",
        "mean : 83% passed every test right 83%",
    ]
    assert str(date.today().year) in page.time.text


def test_what_needs_the_instructor_is_named_with_the_reason(page):
    lines = [item.get_text("|") for item in section(page, "What needs you").find_all("aside")]
    assert [line.replace("\n", "").partition(":")[0] for line in lines] == [
        "came-after-grading|pending",
        "cut-short|not graded",
    ]


def test_every_student_is_listed_from_the_lowest_mark_with_marks_by_exercise(page):
    assert rows(section(page, "Students, lowest mark first")) == [
        "Student Mark total 3 mean 2",
        f"{MARKUP} 0 0 0",
        "wrong-total 2 0 2",
        "a-day-late 23 hours late: −2.5 2.5 3 2",
        "all-right 5 3 2",
        "marked-by-hand 5 3 2",
        "within-grace 5 3 2",
        "came-after-grading pending",
        "cut-short not graded",
        "sends-nothing Sends Nothing no submission",
    ]


def test_the_commonest_mistake_comes_first_and_opens_into_all_who_made_it(graded, page):
    mistakes = section(page, "Mistakes, commonest first")
    assert mistakes.summary.text.startswith("2 (33%) in total: Your total is not the sum.")
    assert "See above" not in mistakes.text
    links = mistakes.details.find_all("a")
    assert [link.text for link in links] == [MARKUP, "wrong-total"]
    for link in links:
        path, _, anchor = link["href"].partition("#")
        feedback = (graded.root / "reports" / unquote(path)).read_text()
        assert f'id="{anchor}"' in feedback
        assert "is not the sum" in feedback


def test_the_page_loads_nothing_and_names_stay_text(page):
    assert not page.select("[src], link, script")
    assert MARKUP in page.text


def test_a_lab_with_nothing_graded_has_a_report(tiny):
    tiny.submit("came-after-grading")
    assert "came-after-grading" in section(report(tiny), "What needs you").text


def test_every_value_falls_in_the_bar_that_its_label_names():
    marks = {label: n for label, n in mark_bars([0, 0.3, 2.99, 3, 4], 3).items() if n}
    assert marks == {"0–9": 1, "10–19": 1, "90–99": 1, "100": 2}


@pytest.mark.usefixtures("page")
def test_the_pages_that_it_links_to_have_the_same_marks(graded):
    assert '"total-mark">5 / 5' in graded.page("marked-by-hand")
