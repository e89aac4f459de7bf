"""Text to HTML that is safe whoever wrote it, and that loads nothing."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import jinja2
import mistune
import nh3
from latex2mathml.converter import convert
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

# Longer text is shown plain, because highlighting or typesetting it would hold up the class.
_MOST_CHARACTERS = 20_000
_MATHML = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd"),
}
_MATHML_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent"),
    *("linethickness", "columnalign"),
}
_PROSE = {
    *("p", "br", "hr", "em", "strong", "del", "code", "pre", "blockquote", "ul", "ol", "li"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
}
_CLEANER = nh3.Cleaner(tags=_PROSE | _MATHML, attributes=dict.fromkeys(_MATHML, _MATHML_ATTRIBUTES))
_FORMATTER = HtmlFormatter(nowrap=True)
CODE_STYLE = Markup("\n".join(_FORMATTER.get_token_style_defs(".code")))


class _Renderer(mistune.HTMLRenderer):
    def inline_math(self, text: str) -> str:
        return _formula(text, "inline")

    def block_math(self, text: str) -> str:
        return _formula(text, "block")

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return ""

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return f"{text} ({escape(url)})"


_MARKDOWN = mistune.create_markdown(
    renderer=_Renderer(escape=True), plugins=["math", "table", "strikethrough"]
)


def page_template(package: str, **filters: Callable[..., Any]) -> jinja2.Template:
    """A package's `page.html.j2`, in which every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"line": line, **filters}
    return environment.get_template("page.html.j2")


@lru_cache(maxsize=256)
def prose(text: str) -> Markup:
    """Markdown, with its LaTeX as MathML. HTML in it is shown as it was typed."""
    if len(text) <= _MOST_CHARACTERS:
        try:
            return Markup(_CLEANER.clean(str(_MARKDOWN(text))))
        except RecursionError:
            pass
    return Markup("<pre>{}</pre>").format(text)


@lru_cache(maxsize=256)
def code(source: str) -> Markup:
    if len(source) > _MOST_CHARACTERS:
        return escape(source)
    return Markup(highlight(source, PythonLexer(), _FORMATTER))


def line(text: str) -> Markup:
    """Plain text with `code` in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def output_text(output: Mapping[str, Any]) -> str:
    """What an output says, without the terminal's colours."""
    if output["output_type"] == "error":
        text = "\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}"
    else:
        text = output.get("text") or output.get("data", {}).get("text/plain", "")
    return re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text).strip("\n")


def picture(data: Mapping[str, str]) -> Markup:
    """The picture, if any, in a bundle that `grader.submissions.inert` has made."""
    for kind, content in data.items():
        if kind == "text/html":
            return Markup(content)
        if kind.startswith("image/"):
            return Markup(f'<img alt="Figure" src="data:{kind};base64,{content}">')
    return Markup()


def _formula(latex: str, display: str) -> str:
    try:
        # A macro can expand without end.
        if not re.search(r"\\(def|let|(re)?new(command|environment)|Declare)", latex):
            return convert(latex, display=display)
    except Exception:
        pass  # latex2mathml has an exception for each way in which LaTeX can be wrong.
    return f"<code>{escape(latex)}</code>"
