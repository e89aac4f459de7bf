"""Right and wrong answers as a student would type them.

They give the self-check its diagnoses, the tests their subjects, and the demo its class.
"""

import ast
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Mistake:
    """A small wrong function: `base` (by default the first right answer) with `edits` applied.

    `name` says what it does, and `code` is the finding that it must get. The message is shown
    to a student whose function gives the same numbers. Leave it out if the general diagnosis
    already names the mistake, as it does for loops, banned calls and blamed cases.
    """

    name: str
    code: str
    message: str = ""
    edits: dict[str, str] = field(default_factory=dict)
    base: Callable[..., Any] | None = None
    # Notebook variables that the function reads, as statements.
    preamble: str = ""


def cell_source(function: Callable[..., Any], name: str, *mistakes: Mistake) -> str:
    """An answer cell that defines `name` as the function does, with the mistakes made."""
    text = inspect.getsource(function)
    for mistake in mistakes:
        for old, new in mistake.edits.items():
            if text.count(old) != 1:
                raise ValueError(f"{mistake.name}: {old!r} must occur once in {function.__name__}")
            text = text.replace(old, new)
    text = re.sub(rf"(def|class) {function.__name__}\b", rf"\1 {name}", text, count=1)
    # A class of the rubric's own that the answer calls goes into the cell with it.
    for alias, value in vars(sys.modules[function.__module__]).items():
        if (
            f"{alias}(" in text
            and inspect.isclass(value)
            and value.__module__ == function.__module__
        ):
            text = inspect.getsource(value) + text
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    imports = [
        f"import {module.__name__}" + (f" as {alias}" if alias != module.__name__ else "")
        for alias, module in vars(sys.modules[function.__module__]).items()
        if alias in used and inspect.ismodule(module)
    ]
    preambles = [mistake.preamble for mistake in mistakes if mistake.preamble]
    return "\n".join([*imports, *preambles, "", ast.unparse(tree)]).strip()


def define(source: str, name: str) -> Any:
    """Run an answer cell in an empty notebook and return what it defines."""
    notebook: dict[str, Any] = {"__name__": "notebook"}
    exec(source, notebook)
    return notebook[name]
