"""Reading a notebook as a student saved it.

nbformat is not used: it refuses notebooks that Jupyter and other editors open, and validating
one costs more than grading it. Only the few fields that we need are taken, each with its type.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

# Browsers add the second ending when they save a notebook.
NOTEBOOK_FILE = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)


class NotGradable(Exception):
    """The submission cannot be graded. The student and the instructor both read the reason."""


@dataclass(frozen=True, eq=False)
class SavedCell:
    kind: str  # "code" or "markdown", which stands for any text
    source: str
    id: str = ""
    grade_id: str = ""
    was_test: bool = False
    raw: bool = False
    outputs: list[Any] = field(default_factory=list)
    attachments: dict[str, Any] = field(default_factory=dict)


def is_notebook(name: str, content: bytes) -> bool:
    """By its name or by its look: Google Drive, for one, lets a notebook lose its ending."""
    looks_so = b"{" in content[:8] and b'"nbformat"' in content and b'"cell_type"' in content
    return looks_so or bool(NOTEBOOK_FILE.search(name))


def read_cells(name: str, content: bytes) -> list[SavedCell]:
    if not content.strip():
        raise NotGradable(f"`{name}` is empty.")
    try:
        notebook = json.loads(content)
    except UnicodeDecodeError:
        raise NotGradable(f"`{name}` is not a notebook: it is not UTF-8 text.") from None
    except (ValueError, RecursionError) as error:
        raise NotGradable(f"`{name}` is cut short or is not a notebook ({error}).") from None
    cells = get(notebook, "cells", list)
    if not cells:
        raise NotGradable(f"`{name}` is not a version 4 notebook with cells in it.")
    return [_cell(cell) for cell in cells if isinstance(cell, dict)]


def get(parent: object, key: str, kind: type) -> Any:
    """`parent[key]` if that is a `kind`, and an empty `kind` if it is anything else."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, kind) else kind()


def get_text(parent: object, key: str) -> str:
    """A field that nbformat allows to be a string or a list of lines."""
    lines = get(parent, key, list) or [get(parent, key, str)]
    text = "".join(line for line in lines if isinstance(line, str))
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    return text.encode(errors="replace").decode().replace("\r\n", "\n")


def _cell(cell: dict[str, Any]) -> SavedCell:
    nbgrader = get(get(cell, "metadata", dict), "nbgrader", dict)
    return SavedCell(
        kind="code" if cell.get("cell_type") == "code" else "markdown",
        source=get_text(cell, "source").removeprefix("\ufeff"),
        # Colab moves the id into the metadata.
        id=get(cell, "id", str) or get(get(cell, "metadata", dict), "id", str),
        grade_id=get(nbgrader, "grade_id", str),
        was_test=get(nbgrader, "grade", bool) and not get(nbgrader, "solution", bool),
        raw=cell.get("cell_type") == "raw",
        outputs=get(cell, "outputs", list),
        attachments=get(cell, "attachments", dict),
    )
