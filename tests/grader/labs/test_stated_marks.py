from nbformat import v4

from grader.labs.stated_marks import restate_marks
from tests.grader import tiny as t


def restated(*cells):
    cells = [v4.new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    notebook = v4.new_notebook(cells=cells)
    restate_marks(notebook)
    return [cell.source for cell in notebook.cells]


def marked(name, points, source="pass"):
    return t.cell("code", source, name, grade=True, points=points)


def test_the_total_the_headings_and_the_tests_follow_the_points():
    assert restated(
        "# Sums\n\n*About an hour; 20 marks.*",
        "## Part one (9 marks)\n\n### Exercise 1 (3 marks)\n\n```\n# a comment\n```",
        marked("a", 1, "# Marked later (2 marks): right.\nassert '(2 marks)'"),
        "### Exercise 2 (1 mark)",
        marked("b", 2),
        marked("c", 0.5),
        "## Part two (2 marks)",
        t.cell("markdown", "Because.", "why", solution=True, grade=True, points=4),
    ) == [
        "# Sums\n\n*About an hour; 7.5 marks.*",
        "## Part one (3.5 marks)\n\n### Exercise 1 (1 mark)\n\n```\n# a comment\n```",
        "# Marked later (1 mark): right.\nassert '(2 marks)'",
        "### Exercise 2 (2.5 marks)",
        "pass",
        "pass",
        "## Part two (4 marks)",
        "Because.",
    ]


def test_other_talk_of_marks_is_left_alone():
    prose = [
        "# Rules\n\nLate work loses 2 marks (5 marks) a day.",
        "## On paper (4 marks)\n## Code",
    ]
    assert restated(*prose, marked("a", 1))[:2] == prose
