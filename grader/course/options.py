"""The `c.Grader` section of nbgrader_config.py."""

import difflib
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

from nbgrader.preprocessors import ClearHiddenTests

from grader.course import CONFIG_FILE, Course
from grader.course.database import gradebook_url
from grader.errors import UserError
from grader.running import Settings


@dataclass(frozen=True)
class Options:
    running: Settings
    before_release: str = ""
    all_cells: bool = False
    submission_mb: int = 100
    submission_files: int = 2000
    notebook_cells: int = 2000
    code_characters: int = 2_000_000

    @property
    def marking(self) -> dict[str, Any]:
        """The settings that can change a mark."""
        running = replace(self.running, hidden_paths=())
        return asdict(replace(self, running=running, all_cells=False))

    @classmethod
    def of(cls, course: Course) -> Self:
        ours = {f.name: f.default for f in fields(cls) if f.name != "running"}
        running = {f.name: f.default for f in fields(Settings)}
        hidden_tests = ClearHiddenTests(config=course.config)
        running["hidden_markers"] = (
            hidden_tests.begin_test_delimeter,
            hidden_tests.end_test_delimeter,
        )
        for name, value in course.config.Grader.items():
            section = ours if name in ours else running
            if name not in section:
                (nearest,) = difflib.get_close_matches(name, ours | running, n=1, cutoff=0)
                raise UserError(f"{CONFIG_FILE}: c.Grader has no {name}. Do you mean {nearest}?")
            section[name] = _checked(name, value, like=section[name])
        running["hidden_paths"] = (*_private_paths(course), *running["hidden_paths"])  # type: ignore[misc]
        return cls(Settings(**running), **ours)  # type: ignore[arg-type]


def _checked(name: str, value: Any, like: object) -> Any:
    if isinstance(like, bool):
        wanted, valid = "True or False", isinstance(value, bool)
    elif isinstance(like, int | float):
        wanted, valid = "a positive number", isinstance(value, int | float) and value > 0
    elif isinstance(like, tuple):
        wanted = "a list of strings"
        valid = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    else:
        wanted, valid = "a string", isinstance(value, str)
    if not valid:
        raise UserError(f"{CONFIG_FILE}: c.Grader.{name} must be {wanted}, not {value!r}.")
    return tuple(value) if isinstance(like, tuple) else value


def _private_paths(course: Course) -> list[str]:
    """The course folder, and the parts of the course that may be configured to lie outside it."""
    steps = ("source", "submitted", "autograded", "feedback")
    paths = [getattr(course.coursedir, f"{step}_directory") for step in steps]
    paths += [gradebook_url(course.coursedir).database, course.config.Exchange.get("root")]
    resolved = [(course.root / path).resolve() for path in paths if path]
    outside = [path for path in resolved if not path.is_relative_to(course.root)]
    return [str(path) for path in (course.root, *outside)]
