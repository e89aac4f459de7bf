"""Write a failing case as Python that a student can paste into a cell."""

import ast
import textwrap
from typing import Any

import numpy as np

from labkit.checking.answer import Attempt
from labkit.checking.sheet import Case, Sheet

MOST_NUMBERS = 90
_GRADIENT = "torch.autograd.functional.jacobian"


def example(sheet: Sheet, attempt: Attempt, part: str = "") -> str:
    """The call with its inputs written out, and in a comment what is wrong with its result.

    It assigns nothing, so pasting it leaves the notebook's own variables alone.
    """
    case = attempt.case
    lines = _call(sheet, case)
    if any("np." in line for line in lines) and sheet.tensors:
        lines.insert(0, "import numpy as np")
    if attempt.reading is not None and attempt.wrong_parts:
        contrast = case.rule.contrast(part or attempt.wrong_parts[0], attempt.reading)
        for clause in contrast.split("; "):
            sentence = f"{clause[:1].upper()}{clause[1:]}."
            lines += textwrap.wrap(sentence, 84, initial_indent="# ", subsequent_indent="#     ")
    return "\n".join(lines)


def _call(sheet: Sheet, case: Case) -> list[str]:
    names = ", ".join(case.inputs)
    function = sheet.name
    if case.call != f"{sheet.name}({names})":
        call = ast.unparse(ast.parse(case.call)).replace("gradient(", f"{_GRADIENT}(")
        names += ", rng=np.random.default_rng(0)" if "rng" in case.call else ""
        function = f"(lambda {names}: {call})"
    if _count(tuple(case.inputs.values())) > MOST_NUMBERS:
        places = [(name, r.cases) for name, r in sheet.requirements.items()]
        name, number = next((n, i) for n, cases in places for i, c in enumerate(cases) if c is case)
        return [f'{function}(*labkit.inputs("{sheet.name}", "{name}", {number}).values())']
    arguments = [f"    {_literal(v, sheet.tensors)},  # {k}" for k, v in case.inputs.items()]
    return [f"{function}(", *arguments, ")"]


def _count(value: Any) -> int:
    return sum(map(_count, value)) if isinstance(value, tuple | list) else int(np.size(value))


def _literal(value: Any, tensors: bool) -> str:
    if isinstance(value, np.ndarray):
        entries = repr(value.round(12).tolist() if value.dtype.kind == "f" else value.tolist())
        for special in ("nan", "inf"):
            entries = entries.replace(special, f'float("{special}")')
        return f"{'torch.tensor' if tensors else 'np.array'}({entries})"
    if isinstance(value, tuple | list):
        items = ", ".join(_literal(item, tensors) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    return repr(value.item() if isinstance(value, np.generic) else value)
