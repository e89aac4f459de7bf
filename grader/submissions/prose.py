"""Markdown as Jupyter shows it, in HTML that runs nothing and loads nothing, whoever wrote it."""

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import Any
from urllib.parse import unquote

import nh3
from math_core import LatexError, LatexToMathML
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

# Longer text is shown as it was typed, because rendering it would hold up the class.
MOST_CHARACTERS, _MOST_OPENINGS = 20_000, 100
_OPENING = re.compile(r"\\\\[\[(]|\\begin")  # the parser searches to the end for each one's partner
# A longer formula can nest deeply enough to overflow the stack, and a macro can fill the memory.
_LONGEST_FORMULA = 2000
_MACRO = re.compile(r"(?i)\\(([gex]?def|(future)?let)(?![a-z])|\w*(command|environment|declare))")
_TYPESETTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)

_PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+")
# Markdown would take the signs of 2*a*b and __init__ for emphasis, and drop them.
_NOT_EMPHASIS = r"(?<=[\w)\]])\*+(?=[\w(\[-])|\b__[a-z]+__\b"
_TAGS = nh3.ALLOWED_TAGS - {"a", "area", "map"}
_BLOCKS = ("p", "ul", "ol", "blockquote", "table", "h1", "h2", "h3", "h4", "h5", "h6")

Formula = Callable[[str, bool, str], str]  # HTML from LaTeX, whether it is displayed, and MathML


def as_mathml(latex: str, displayed: bool, mathml: str) -> str:
    return f'<span class="formula">{mathml}</span>'


def for_mathjax(latex: str, displayed: bool, mathml: str) -> str:
    """Jupyter removes MathML, and typesets LaTeX for itself."""
    dollars = "$$" if displayed else "$"
    return f'<span class="tex2jax_process mathjax_process">{dollars}{escape(latex)}{dollars}</span>'


def render(source: str, pictures: Mapping[str, str], formula: Formula, typed: bool = False) -> str:
    """`pictures` has data URIs by address. Text `typed` into a form keeps its lines and its `<`."""
    unused = dict(pictures)

    def set_aside(picture: re.Match[str]) -> str:
        unused[name := f"pasted-{picture.start()}"] = picture[0]
        return name

    def embed(tag: str, attribute: str, value: str) -> str | None:
        # Each picture is shown once, or a short text could ask for gigabytes.
        return unused.pop(unquote(value), None) if attribute == "src" else value

    source = _PICTURE.sub(set_aside, source)
    plain = f"<pre>{escape(source)}</pre>"
    if len(source) > MOST_CHARACTERS or len(_OPENING.findall(source)) > _MOST_OPENINGS:
        return plain
    renderer = _Renderer(unused, formula, typed)
    markdown = MarkdownWithMath(renderer=renderer)
    markdown.inline.register("literal", _NOT_EMPHASIS, _literal, before="emphasis")
    try:
        html = markdown.render(source)
    except RecursionError:
        return plain
    html = nh3.clean(
        html,
        tags=_TAGS,
        attributes=nh3.ALLOWED_ATTRIBUTES | {"data": {"value"}},
        attribute_filter=embed,
        url_schemes={"attachment"},
        set_tag_attribute_values={tag: {"dir": "auto"} for tag in _BLOCKS},
    )
    return re.sub(r'<data value="(\d+)"></data>', lambda m: renderer.formulas.pop(m[1], ""), html)


def as_markdown(html: str) -> str:
    """Markdown that shows `html` as it is: one block, with nothing for a parser to act on."""
    sealed = html.translate({ord(sign): f"&#{ord(sign)};" for sign in "\n\r\\$`"})
    return f'<div class="tex2jax_ignore mathjax_ignore">{sealed}</div>'


def _literal(parser: Any, match: re.Match[str], state: Any) -> int:
    state.append_token({"type": "inline_html", "raw": match[0]})
    return match.end()


class _Renderer(IPythonRenderer):
    """Formulas wait in `formulas` until the rest is clean. What is not shown is spelt out."""

    def __init__(self, pictures: Mapping[str, str], formula: Formula, typed: bool) -> None:
        super().__init__(escape=typed, exclude_anchor_links=True)
        self.pictures, self.formula, self.typed = pictures, formula, typed
        self.formulas: dict[str, str] = {}

    def inline_math(self, body: str) -> str:
        return self._typeset(body, displayed=False)

    def block_math(self, body: str) -> str:
        if r"\\" in body and r"\begin" not in body:
            body = rf"\begin{{gathered}}{body}\end{{gathered}}"
        return self._typeset(body, displayed=True)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def _typeset(self, latex: str, displayed: bool) -> str:
        source = f"<code>{escape(latex)}</code>"
        if len(latex) > _LONGEST_FORMULA or _MACRO.search(latex):
            return source
        try:
            mathml = _TYPESETTER.convert_with_local_state(latex, displaystyle=displayed)
        except LatexError:
            return source
        self.formulas[number := str(len(self.formulas))] = self.formula(latex, displayed, mathml)
        return f'<data value="{number}"></data>'

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{escape(code)}</pre>"

    def inline_html(self, html: str) -> str:
        tag = re.match(r"</?(\w+)", html)
        return html if tag and tag[1].lower() in _TAGS and not self.typed else escape(html)

    def task_list_item(self, text: str, checked: bool = False) -> str:
        return f"<li>{'☑' if checked else '☐'} {text}</li>"

    def softbreak(self) -> str:
        return "<br>" if self.typed else "\n"

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text if text == escape(url) else f"{text} ({escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        if unquote(url) in self.pictures:
            return f'<img src="{escape(url)}" alt="{escape(nh3.clean(text, tags=set()))}">'
        return f"[Picture not shown: {self.link(text, url)}]"
