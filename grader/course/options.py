"""The `c.Grader` section of nbgrader_config.py. docs/grading.md explains each setting."""

import difflib
import re
from dataclasses import fields
from functools import cached_property
from typing import Any, Self

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions, Execute
from traitlets import Bool, CInt, Float, List, TraitError, Unicode
from traitlets.config import Configurable

from grader.course import CONFIG_FILE, Course
from grader.course.database import gradebook_url
from grader.errors import UserError
from grader.running import Settings


class Options(Configurable):
    confine = Bool(Settings.confine).tag(config=True)
    student_packages = List(Unicode(), [*Settings.student_packages]).tag(config=True)
    hidden_packages = List(Unicode(), [*Settings.hidden_packages]).tag(config=True)
    hidden_paths = List(Unicode()).tag(config=True)
    preload = List(Unicode(), [*Settings.preload]).tag(config=True)
    before_release = Unicode().tag(config=True)
    all_cells = Bool(False).tag(config=True)

    cpu_seconds = Float(Execute.timeout.default_value, min=0.01).tag(config=True)
    wall_seconds = Float(Settings.wall_seconds, min=0.01).tag(config=True)
    total_seconds = Float(Settings.total_seconds, min=0.01).tag(config=True)
    memory_mb = CInt(Settings.memory_mb, min=1).tag(config=True)
    processes = CInt(Settings.processes, min=1).tag(config=True)
    file_mb = CInt(Settings.file_mb, min=1).tag(config=True)
    disk_mb = CInt(Settings.disk_mb, min=1).tag(config=True)
    output_characters = CInt(Settings.output_characters, min=1).tag(config=True)
    figures_mb = Float(Settings.figures_mb, min=0.01).tag(config=True)
    submission_mb = Float(100, min=0.01).tag(config=True)
    submission_files = CInt(2000, min=1).tag(config=True)
    notebook_cells = CInt(2000, min=1).tag(config=True)
    code_characters = CInt(2_000_000, min=1).tag(config=True)

    course: Course

    @classmethod
    def section_names(cls) -> list[str]:
        return ["Grader"]

    @classmethod
    def of(cls, course: Course) -> Self:
        # traitlets would only warn, and a misspelt limit would be ignored.
        names = cls.class_trait_names(config=True)
        for name in course.config.Grader.keys() - names:
            (nearest,) = difflib.get_close_matches(name, names, n=1, cutoff=0)
            raise UserError(f"{CONFIG_FILE}: c.Grader has no {name}. Do you mean {nearest}?")
        try:
            options = cls(config=course.config)
        except TraitError as error:
            trait = r"The (?:value of the )?'(\w+)' trait of an Options instance"
            message = re.sub(trait, r"c.Grader.\1", str(error))
            raise UserError(f"{CONFIG_FILE}: {message}") from error
        options.course = course
        options._allow_the_timeout()
        return options

    def _allow_the_timeout(self) -> None:
        """A timeout that the course gives nbgrader is a promise that a cell may take so long."""
        if not any("timeout" in self.config.get(name, {}) for name in Execute.section_names()):
            return
        timeout = Execute(config=self.config).timeout or -1
        if timeout > 0:
            self.total_seconds = max(self.total_seconds, 10 * timeout)
        else:  # None and -1 stand for no limit on a cell.
            timeout = self.total_seconds
        self.cpu_seconds = max(self.cpu_seconds, timeout)
        self.wall_seconds = max(self.wall_seconds, timeout)

    @cached_property
    def markers(self) -> list[tuple[str, str]]:
        """What begins and ends a solution, hidden tests and a mark scheme."""
        solution, tests = ClearSolutions(config=self.config), ClearHiddenTests(config=self.config)
        scheme = ClearMarkScheme(config=self.config)
        return [
            (solution.begin_solution_delimeter, solution.end_solution_delimeter),
            (tests.begin_test_delimeter, tests.end_test_delimeter),
            (scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter),
        ]

    @cached_property
    def running(self) -> Settings:
        values = self.trait_values(config=True)
        values["hidden_markers"] = self.markers[1]
        values["hidden_paths"] = _private_paths(self.course) + self.hidden_paths
        values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        return Settings(**{f.name: values[f.name] for f in fields(Settings) if f.name in values})

    @property
    def marking(self) -> dict[str, Any]:
        """The settings that can change a mark, as moving the course or drawing figures cannot."""
        return self.trait_values(config=True) | {"hidden_paths": [], "all_cells": False}


def _private_paths(course: Course) -> list[str]:
    """The course folder, and the parts of the course that may be configured to lie outside it."""
    steps = ("source", "submitted", "autograded", "feedback")
    paths = [getattr(course.coursedir, f"{step}_directory") for step in steps]
    paths += [gradebook_url(course.coursedir).database, course.config.Exchange.get("root")]
    resolved = [(course.root / path).resolve() for path in paths if path]
    outside = [path for path in resolved if not path.is_relative_to(course.root)]
    return [str(path) for path in (course.root, *outside)]
