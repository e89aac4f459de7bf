"""What a student reads, and what formgrader shows the instructor."""

import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbgrader.server_extensions.formgrader.handlers import template_path

from grader.feedback.markup import prose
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
    tiny.grade()
    tiny.submit("explains", "essay", explain=f"Since $2/2 < 3$. {MARKDOWN}")
    tiny.grade("essay")
    return tiny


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
    rows = [" ".join(row.text.split()) for row in page.select(".marks tbody tr, .marks tfoot tr")]
    assert rows == [
        "total ✗ right ✗ empty Your total is not the sum. 0 / 3",
        "mean ✓ right 2 / 2",
        "Total 2 / 5",
    ]
    exercise = page.select_one(page.select_one(".marks a")["href"]).text
    assert 0 < exercise.index("sum(numbers) + 1") < exercise.index("Your total is not the sum.")
    assert "total([1, 2]) should be 3." in exercise


def test_a_saved_figure_is_shown_and_labelled(graded):
    (figure,) = soup(graded.page("adds-one")).select("figure")
    assert figure.img["src"] == f"data:image/png;base64,{t.PNG}"
    assert "As saved in your notebook" in figure.text


def test_the_student_sees_their_own_traceback(graded):
    verdicts = soup(graded.page("divides-by-zero")).select_one("#mean .verdicts").text
    assert "ZeroDivisionError" in verdicts
    assert "return sum(numbers) / 0" in verdicts


def test_nothing_hidden_reaches_a_page(graded):
    pages = [path.read_text() for path in graded.root.glob("feedback/*/*/*") if path.is_file()]
    assert len(pages) == 5
    for secret in (t.HIDDEN_INPUT, "hidden message", "require_total", "secret scheme", "twos"):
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

    exporter = HTMLExporter(template_name="formgrade", extra_template_basedirs=[template_path])
    path = graded.root / "autograded" / student / lab / f"{lab}.ipynb"
    html, _ = exporter.from_filename(str(path), resources={"index": 0, "total": 1})
    shown = soup(html).select_one("#notebook-container")
    assert_inert(shown)
    assert "\\href" not in shown.text
    assert shown.select("input.score")
    assert bool(shown.select(f'img[alt=e][src$="{t.PNG}"]')) == (student == "hostile")


def test_formgrader_is_given_no_file_that_a_browser_would_run(graded):
    served = {path.name for path in (graded.root / "autograded/hostile/sums").iterdir()}
    assert served == {"sums.ipynb", "data.txt", "helper.py"}


@pytest.mark.parametrize("latex", [r"\frac{1}", r"\def\a{\a\a}\a", "{" * 5000, r"x^^2"])
def test_latex_that_cannot_be_typeset_does_not_stop_the_page(latex):
    assert "before" in prose(f"before ${latex}$")
