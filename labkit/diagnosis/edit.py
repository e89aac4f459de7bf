"""A small change to the student's code, and what it says about the slip if it mends the answer."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from labkit.checking.sheet import Case


@dataclass
class Scene:
    """What a changed value may be made from, while the code runs."""

    case: Case
    inputs: dict[str, Any]
    # The last value of each expression so far.
    latest: dict[ast.AST, Any] = field(default_factory=dict)
    # How often each adjusted expression has been evaluated before.
    turns: dict[ast.AST, int] = field(default_factory=dict)


Adjustment = Callable[[Any, Scene], Any]


@dataclass(frozen=True, eq=False, slots=True)
class Edit:
    """`rewritten` replaces nodes of the syntax tree, and `adjusted` changes their values.

    The message has `{}` where it quotes `node`, the place of the slip. It never holds the mend.
    The cost says how unlikely the slip is: 1 for the commonest, and about 6 for the rarest.
    """

    node: ast.AST
    code: str
    message: str
    cost: float
    rewritten: dict[ast.AST, ast.AST] = field(default_factory=dict)
    adjusted: dict[ast.AST, Adjustment] = field(default_factory=dict)
