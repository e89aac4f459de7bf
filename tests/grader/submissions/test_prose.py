import pytest
from bs4 import BeautifulSoup
from nbconvert.filters import markdown2html

from grader.submissions import prose

PICTURE = "data:image/png;base64,AAAA"


def shown(source, formula=prose.as_mathml):
    html = prose.render(source, {"attachment:a b.png": PICTURE}, formula)
    return BeautifulSoup(html, "html.parser")


@pytest.mark.parametrize(
    ("source", "selector", "text"),
    [
        (r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$", "mtr + mtr", "c=d"),
        ("\\begin{align*}\na &= b \\\\\n- c &= d\n\\end{align*}", "mtr + mtr", "−c=d"),
        (r"$$a = b \\ c = d$$", "mtr + mtr", "c=d"),
        (r"$\text{a<b}$", "mtext", "a<b"),
        (r"$\cancel{x} y$", "menclose", "x"),
        (r"$a \bullet b$", "math", "a∙b"),
        ("3. three\n4. four", "ol[start='3'] li", "three"),
        ("- [x] done", "li", "☑ done"),
        ("שלום, world", "p[dir=auto]", "שלום, world"),
        ("H<sub>2</sub>O", "sub", "2"),
        ("**Yes**, *so*", "strong", "Yes"),
        ("```python\nif a<b: A[0](x)\n```", "pre", "if a<b: A[0](x)"),
        ("[notes](https://example.invalid/a)", "p", "notes (https://example.invalid/a)"),
    ],
)
def test_markdown_and_latex_are_shown_as_jupyter_shows_them(source, selector, text):
    assert shown(source).select_one(selector).text.strip() == text


@pytest.mark.parametrize(
    "source", ["2*a*b", "x**2 + y**2", "(a+b)*c*(d)", "__init__", "det<=0", "x<y and z>w"]
)
def test_code_typed_as_prose_loses_no_sign(source):
    assert shown(source).text.strip() == source


@pytest.mark.parametrize(
    "latex",
    [
        *(r"\frac{1}", r"x^^2", r"\unknown x", r"\href{javascript:alert(1)}{x}"),
        r"\def\a#1{\a{#1#1}}\a x",
        r"\newcommand{\a}[1]{\a{#1#1}}\a x",
        pytest.param("{" * 9000 + "}" * 9000, id="deep"),
    ],
)
def test_a_formula_that_cannot_be_typeset_shows_its_source(latex):
    assert shown(f"before ${latex}$").code.text == latex


@pytest.mark.parametrize(
    "source",
    [
        "![a](attachment:a%20b.png)",
        '<img src="attachment:a b.png" width=30>',
        f"![pasted in Colab]({PICTURE})",
        "![a](attachment:a%20b.png) " * 3,
    ],
)
def test_an_attached_picture_is_shown_once(source):
    assert [image["src"] for image in shown(source).select("img[src]")] == [PICTURE]


def test_nothing_is_loaded_and_no_class_of_ours_can_be_worn():
    page = shown('<p class="verdict" style="color: red" id="a"><img src="//a.invalid/b"></p>')
    assert [tag.attrs for tag in page.find_all()] == [{"dir": "auto"}, {}]


def test_stored_prose_passes_through_markdown_unchanged():
    page = shown("# a\n\n    *b*\n\n    `c`\n\n$$x<y$$ \\$z\\$", prose.for_mathjax)
    again = BeautifulSoup(markdown2html(prose.as_markdown(str(page))), "html.parser")
    assert again.div.decode_contents() == str(page)
