from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup

from grader.report import write_report
from grader.report.figures import mark_bars, ratio_bars
from tests.grader.tiny import ANSWERS, WRONG_TOTAL

MARKUP = "<img src=x> #1"


def report(tiny):
    return BeautifulSoup(write_report(tiny.course, "sums").read_text(), "html.parser")


def section(page, heading):
    return page.find("h2", string=heading).find_next_sibling()


def rows(table):
    return [row.get_text(" ", strip=True) for row in table.find_all("tr")[1:]]


@pytest.fixture(scope="module")
def graded(new_tiny):
    tiny = new_tiny()
    remark = 'print("FEEDBACK: See above.")\n        print("EXAMPLE'
    tiny.write("answers/__init__.py", ANSWERS.replace('print("EXAMPLE', remark))
    tiny.submit("all-right")
    tiny.submit("wrong-total", total=WRONG_TOTAL)
    tiny.submit(MARKUP, total=WRONG_TOTAL, mean=None)
    tiny.submit("marked-by-hand", mean=None)
    tiny.write("submitted/cut-short/sums/sums.ipynb", "{")
    tiny.grade()
    tiny.mark("marked-by-hand", "mean-right", 2)
    tiny.submit("came-after-grading")
    return tiny


@pytest.fixture(scope="module")
def page(graded):
    return report(graded)


def test_the_figures_count_graded_work_only_and_include_manual_marks(page):
    assert [tile.text for tile in page.find_all("dd")] == ["4", "3.5", "3", "2", "0"]
    assert rows(section(page, "Exercises")) == [
        "total 50% right 50% empty 50%",
        "mean 75% right 75%",
    ]
    assert "Median 12.5" in section(page, "What the class reached").text


def test_what_needs_the_instructor_is_named_with_the_reason(page):
    lines = [item.get_text("|") for item in section(page, "What needs you").find_all("li")]
    assert [line.replace("\n", "").partition(":")[0] for line in lines] == [
        "came-after-grading|pending",
        "cut-short|not graded",
    ]


def test_the_commonest_mistake_comes_first_with_links_that_lead_to_it(graded, page):
    table = section(page, "Commonest mistakes")
    assert rows(table)[0].startswith("2 50% total wrong-sum Your total is not the sum.")
    assert "See above" not in table.text
    for link in table.find_all("a")[:2]:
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
    marks = {label: n for label, n in mark_bars([0, 0.3, 2.99, 3, 4], 3) if n}
    assert marks == {"0–9": 1, "10–19": 1, "90–99": 1, "100": 2}
    ratios = {label: n for label, n in ratio_bars([0.5, 1, 29.9, 30, 1e9]) if n}
    assert ratios == {"<1": 1, "1–3": 1, "10–30": 1, "30–100": 1, "more": 1}
