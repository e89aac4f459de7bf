"""The templates of the feedback and the report, in which every value is escaped."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import jinja2
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from grader.submissions import prose


@cache
def template(name: str, formula: prose.Formula = prose.as_mathml) -> jinja2.Template:
    @lru_cache(maxsize=256)
    def markdown(text: str, typed: bool = False) -> Markup:
        return Markup(prose.render(text, {}, formula, typed))

    def written(ours: Mapping[str, Any]) -> Markup:
        return Markup(prose.render(ours["written"], ours.get("pictures", {}), formula))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("grader", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (markdown, written, number, duration, code_lines, sentence, output_text, picture)
    environment.filters |= {function.__name__: function for function in filters}
    environment.globals |= {"code_style": code_style, "around": around}
    return environment.get_template(name)


def number(value: float) -> str:
    return f"{round(value, 2) + 0:g}"


def duration(seconds: float) -> str:
    """The two largest units, rounded up to a minute: "1 day 3 hours"."""
    hours, minutes = divmod(int(-(-seconds // 60)), 60)
    counts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
    return " ".join([f"{n} {unit}{'s' * (n > 1)}" for n, unit in counts if n][:2])


@cache
def code_style(name: str) -> Markup:
    return Markup("\n".join(HtmlFormatter(style=name).get_token_style_defs(".code")))


@lru_cache(maxsize=256)
def code_lines(source: str) -> list[Markup]:
    """Highlighted, unless that would hold up the class."""
    if len(source) > prose.MOST_CHARACTERS:
        return [escape(source)]
    html = highlight(source.rstrip(), PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.removesuffix("\n").split("\n")]


def around(line: str, part: str) -> tuple[str, str, str]:
    """A line in three, with `part` in the middle: the `n` of `return n` is its last."""
    line = line.strip()
    found = part and re.search(rf"(?<!\w){re.escape(part)}(?!\w)", line)
    start = found.start() if found else line.find(part)
    return (line[:start], part, line[start + len(part) :]) if start >= 0 else (line, "", "")


def sentence(text: str) -> Markup:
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
