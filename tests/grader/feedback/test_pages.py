"""What a student reads, and what formgrader shows the instructor."""

import base64

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbconvert.filters import markdown2html
from nbgrader.server_extensions.formgrader.handlers import template_path

from grader.feedback import feedback_notebook, outlines
from grader.feedback.markup import around
from grader.labs import Lab
from grader.records.ledger import Ledger
from grader.records.status import look_up
from tests.grader import tiny as t

MARKUP = '<script id="live">alert(1)</script><img id="live" src=x onerror=alert(1)>'
MARKDOWN = f"""{MARKUP}

[a](javascript:alert(1)) <javascript:alert(1)> ![b](//remote.invalid/b.png) [c][d] `{MARKUP}`

[d]: javascript:alert(1)

$\\text{{{MARKUP}}} \\href{{javascript:alert(1)}}{{x}}$ ![e](attachment:an%20image.png)

```mermaid
{MARKUP}
```
"""
PREDICT = "**Predict.** What is the mean?\n\n<details>Two?</details>\n\n## Mean\n\nWrite `mean`."
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" id="live">{MARKUP}</svg>'
BUNDLES = [
    {"text/html": MARKUP, "text/plain": MARKUP},
    {"application/javascript": "alert(1)"},
    {"text/markdown": MARKUP},
    {"text/latex": MARKUP},
    {"image/svg+xml": SVG},
    {"image/png": f'">{MARKUP}'},
]


def hostile(notebook):
    outputs = [{"output_type": "display_data", "data": data} for data in BUNDLES]
    t.edit(notebook, "picture", outputs=outputs, id=f'">{MARKUP}')
    t.insert(
        notebook,
        "imports",
        f"for data in {BUNDLES}: display(data, raw=True)",
        f"raise ValueError({MARKUP!r})",
    )
    t.insert(notebook, "title", MARKDOWN, kind="markdown")
    t.edit(notebook, "title-0", attachments={"an image.png": {"image/png": t.PNG}, "f": BUNDLES[4]})
    t.find(notebook, "total")["metadata"]["tags"] = [MARKUP]
    t.find(notebook, "total-right")["metadata"]["nbgrader"] |= {"grade_id": f'">{MARKUP}'}
    notebook["cells"].append({"cell_type": "raw", "source": MARKUP, "metadata": {}})
    notebook["metadata"] |= {"title": MARKUP, "widgets": {MARKUP: MARKUP}}
    return notebook


@pytest.fixture(scope="module")
def graded(new_tiny):
    tiny = new_tiny()
    cells = t.sums_cells()
    t.edit({"cells": cells}, "about-mean", source=PREDICT)
    tiny.write_source("sums", cells)
    tiny.write("release/sums/sums.ipynb", Lab(tiny.course, "sums").built[0].released)
    figure = {"output_type": "display_data", "data": {"image/png": t.PNG + "\n"}}
    notebook = t.edit(tiny.notebook(total=t.WRONG_TOTAL), "picture", outputs=[figure])
    tiny.write("submitted/adds-one/sums/sums.ipynb", notebook)
    tiny.submit(
        "tells", mean="def mean(xs):\n    print(xs)\n    assert len(xs) == 3, xs\n    return 2"
    )
    tiny.submit("divides-by-zero", mean="def mean(numbers):\n    return sum(numbers) / 0")
    tiny.write("submitted/hostile/sums/<img id=live>.ipynb", hostile(tiny.notebook()))
    for name in ("page.html", "picture.svg", "helper.py"):
        tiny.write(f"submitted/hostile/sums/{name}", SVG)
    tiny.submit("forgets-a-colon", total="\ndef total(numbers)\n    return sum(numbers)")
    tiny.submit("doubles-a-sign", total="def total(numbers):\n    return 1 + / 2")
    tiny.write("submitted/cut-short/sums/sums.ipynb", "{")
    tiny.write("submitted/writes/sums/sums.ipynb", writing(tiny.notebook()))
    tiny.write("submitted/writes/sums/sketch.png", base64.b64decode(t.PNG))
    tiny.submit("remarked", total=t.WRONG_TOTAL)
    tiny.grade()
    tiny.mark("remarked", "total-right", 2)
    tiny.mark("remarked", "mean-right", 1.5)
    tiny.comment("remarked", "total", "Try 2*a*b\nif a<b and c>d, as in $x^2$.")
    with tiny.course.gradebook() as gradebook:
        gradebook.find_grade("total-right", "sums", "sums", "remarked").extra_credit = 3
        gradebook.db.commit()
    tiny.grade()
    cells = t.essay_cells()
    cells[4].source += "\n=== BEGIN MARK SCHEME ===\nA mark a two.\n=== END MARK SCHEME ==="
    tiny.write_source("essay", cells)
    tiny.submit("explains", "essay", explain=f"Since $2/2 < 3$, `det<=0 or A[0](x)`. {MARKDOWN}")
    tiny.grade("essay")
    return tiny


def writing(notebook):
    typed = PREDICT.replace("<details>", "I predict two. ![sketch](sketch.png)\n\n<details>")
    t.edit(notebook, "about-mean", source=typed)
    t.insert(notebook, "mean", "from IPython.display import Math\ndisplay(Math('x^2'))")
    notebook["cells"].append({"cell_type": "raw", "source": "# a*b*\n  c", "metadata": {}})
    return notebook


def given_back(tiny, form, student, lab="sums"):
    with tiny.course.gradebook() as gradebook:
        lab = Lab(tiny.course, lab)
        return form(lab, student, look_up(Ledger(gradebook, lab), student))


def in_formgrader(tiny, student, lab):
    exporter = HTMLExporter(template_name="formgrade", extra_template_basedirs=[template_path])
    path = tiny.root / "autograded" / student / lab / f"{lab}.ipynb"
    html, _ = exporter.from_filename(str(path), resources={"index": 0, "total": 1})
    return soup(html).select_one("#notebook-container")


def words(tag):
    return " ".join(tag.text.split())


def soup(html):
    return BeautifulSoup(html, "html.parser")


def assert_inert(page):
    assert not page.select("#live, script, iframe, object, svg, link")
    for tag in page.find_all():
        assert not [name for name in tag.attrs if name.startswith("on")]
        assert tag.get("href", "#").startswith("#")
        assert tag.get("src", "data:image/").startswith("data:image/")


def test_the_marks_come_first_and_link_to_the_diagnosis_under_the_answer(graded):
    page = soup(graded.page("adds-one"))
    assert words(page.body).startswith("Total 2 / 5")
    rows = [words(row) for row in page.select(".marks tr")]
    assert rows == ["total ✗ right ✗ empty 0 / 3", "mean ✓ right 2 / 2"]
    exercise = page.select_one(page.select_one(".marks a")["href"]).text
    assert 0 < exercise.index("sum(numbers) + 1") < exercise.index("Your total is not the sum.")
    assert "total([1, 2])" in exercise


def test_a_saved_figure_is_shown_and_labelled(graded):
    (figure,) = soup(graded.page("adds-one")).select("figure")
    assert figure.img["src"] == f"data:image/png;base64,{t.PNG}"
    assert "As saved in your notebook" in figure.text


def test_the_student_sees_their_own_traceback(graded):
    verdicts = soup(graded.page("divides-by-zero")).select_one("#mean .verdicts").text
    assert "ZeroDivisionError" in verdicts
    assert "return sum(numbers) / 0" in verdicts


def test_a_syntax_error_is_told_once_with_its_numbered_line(graded):
    exercise = soup(graded.page("forgets-a-colon")).select_one("#total")
    (quote,) = exercise.select(".quote")
    assert quote.text == "Line 2: def total(numbers)"
    assert words(exercise.select_one(".faulty")) == "def total(numbers)"
    assert "same cause as “right”" in exercise.select(".verdict")[1].text


def test_the_part_of_a_line_that_is_at_fault_is_marked(graded):
    assert soup(graded.page("doubles-a-sign")).select_one(".quote mark").text == "/"
    (feedback,) = given_back(graded, outlines, "doubles-a-sign")
    line, carets = feedback.exercises[0].requirements[0].text.split("\n")[-2:]
    assert line == "Line 2: return 1 + / 2"
    assert carets.index("^") == line.index("/")
    assert around("  return n + 1", "n") == ("return ", "n", " + 1")


def test_nothing_hidden_reaches_a_page(graded):
    pages = [path.read_text() for path in graded.root.glob("feedback/*/*/*") if path.is_file()]
    assert len(pages) == 10
    for secret in (
        t.HIDDEN_INPUT,
        "hidden message",
        "require_total",
        "secret scheme",
        "twos",
        "a two",
    ):
        assert not any(secret in page for page in pages)


def test_a_written_answer_is_typeset_under_its_question(graded):
    exercise = soup(graded.page("explains", "essay")).select_one("#explain")
    assert exercise.select(".question math mfrac")
    assert exercise.select_one(".own math").text == "2/2<3"


@pytest.mark.parametrize(("student", "lab"), [("hostile", "sums"), ("explains", "essay")])
def test_a_students_markup_is_inert_in_feedback_and_formgrader(graded, student, lab):
    page = soup(graded.page(student, lab))
    assert_inert(page)
    assert MARKUP in page.text

    shown = in_formgrader(graded, student, lab)
    assert shown.select("input.score")
    assert bool(shown.select(f'img[alt=e][src$="{t.PNG}"]')) == (student == "hostile")
    notebook = nbformat.reads(given_back(graded, feedback_notebook, student, lab), as_version=4)
    nbformat.validate(notebook)
    assert {cell.cell_type for cell in notebook.cells} == {"markdown"}
    returned = soup("".join(markdown2html(cell.source) for cell in notebook.cells))
    assert words(returned).startswith(words(page.select_one(".total")))
    for each in (shown, returned):
        assert_inert(each)
        assert not any("href" in formula.text for formula in each.select(".tex2jax_process"))


def test_the_marker_sees_the_answer_unchanged_and_the_mark_schemes(graded):
    shown = in_formgrader(graded, "explains", "essay").text
    for text in ("det<=0 or A[0](x)", "$2/2 < 3$", "A mark a two.", "secret scheme"):
        assert text in shown


def test_what_a_student_wrote_is_kept_with_its_question(graded):
    page = soup(graded.page("writes"))
    prediction = page.select_one(".question + .own")
    assert words(prediction.find_previous_sibling()) == "Predict. What is the mean?"
    assert "I predict two." in prediction.text
    assert prediction.find_next_sibling().text == "Mean"
    assert prediction.img["src"].endswith(t.PNG)
    assert page.select(".output math msup")
    assert page.select(".own pre")[-1].text.strip() == "# a*b*\n  c"
    assert "I predict two." in in_formgrader(graded, "writes", "sums").text


def test_marks_changed_by_hand_are_told_in_true_words(graded):
    page = soup(graded.page("remarked"))
    assert [words(verdict) for verdict in page.select(".verdict.full, .verdict.part")] == [
        "✓ right 2 / 2 The test gave 0, and your instructor raised the mark to 2. "
        "Your instructor added 3 as extra credit.",
        "◐ right 1.5 / 2 Your answer passed the test, and your instructor lowered the mark to 1.5.",
    ]
    assert words(page.select(".marks tr")[-1]) == "Extra credit+3"
    assert page.select_one("#total-mark").text == "6.5 / 5"
    assert page.select_one("aside .prose").text.startswith("Try 2*a*bif a<b and c>d")


def test_a_file_that_cannot_be_graded_gets_a_page_that_says_what_to_send(graded):
    text = words(soup(graded.page("cut-short")).body)
    assert "is cut short" in text
    assert "Send your notebook, sums.ipynb, again." in text
    assert b"Send your notebook" in given_back(graded, feedback_notebook, "cut-short")


def test_the_outline_gives_a_reason_for_every_lost_mark(graded):
    for student in ("adds-one", "tells", "divides-by-zero", "forgets-a-colon", "remarked"):
        (feedback,) = given_back(graded, outlines, student)
        lost = [r for e in feedback.exercises for r in e.requirements if r.score < r.points]
        assert lost
        assert all(r.text and "hidden test failed" not in r.text for r in lost)


def test_formgrader_is_given_no_file_that_a_browser_would_run(graded):
    served = {path.name for path in (graded.root / "autograded/hostile/sums").iterdir()}
    assert served == {"sums.ipynb", "data.txt", "helper.py"}
