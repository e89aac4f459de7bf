"""One lab as it stands under source/. Everything is worked out when it is first needed."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from nbformat import NotebookNode

import grader.running
from grader.course import Course
from grader.course.options import Options
from grader.files import Files, code_version, digest, walk
from grader.labs.build import build, read_source
from grader.labs.dependencies import fingerprint
from grader.labs.notebook import LabNotebook, role_of
from grader.running.packages import course_packages


class Lab:
    def __init__(self, course: Course, name: str, folder: Path | None = None) -> None:
        self.course = course
        self.name = name
        self.folder = folder or course.folder("source", name)
        self.options = Options.of(course)

    @cached_property
    def files(self) -> Files:
        """What students get beside the notebooks."""
        paths = walk(self.folder, [*self.course.coursedir.ignore, "*.ipynb"])
        files = filter(Path.is_file, paths)
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in files}

    @cached_property
    def sources(self) -> dict[str, NotebookNode]:
        paths = sorted(self.folder.glob("[!.]*.ipynb"))
        return {path.stem: read_source(path) for path in paths}

    @cached_property
    def graded_names(self) -> list[str]:
        """The notebooks that students must hand in. Others are only for reading."""
        return [
            name
            for name, notebook in self.sources.items()
            if any(role_of(cell) != "provided" for cell in notebook.cells)
        ]

    @cached_property
    def built(self) -> list[LabNotebook]:
        return [
            build(self.course, self.folder / f"{name}.ipynb", source)
            for name, source in self.sources.items()
        ]

    @property
    def notebooks(self) -> list[LabNotebook]:
        return [notebook for notebook in self.built if notebook.name in self.graded_names]

    @cached_property
    def version(self) -> str:
        """A fingerprint of all that can change a mark, which the prose cannot."""
        cells = {
            name: [
                (cell.source, cell.metadata.get("nbgrader"), cell.metadata.get("tags"))
                for cell in notebook.cells
                if cell.cell_type == "code" or role_of(cell) != "provided"
            ]
            for name, notebook in self.sources.items()
        }
        config, root = self.course.config, self.course.root
        shared = [config.IncludeHeaderFooter.get(part) for part in ("header", "footer")]
        shared = [root / name for name in (*shared, "autotests.yml") if name]
        running = self.options.running
        return digest(
            cells,
            self.files,
            [path.read_bytes() for path in shared if path.is_file()],
            self.options.marking,
            self.own_files,
            self.package_version(*running.hidden_packages),
            self.package_version(*running.student_packages),
            fingerprint({Path(grader.running.__file__).parent}, "", [], []),
            code_version("grader.submissions"),
        )

    def package_version(self, *names: str) -> str:
        """A fingerprint of what this lab uses of the packages, installed or in the course."""
        settings = replace(self.options.running, hidden_packages=names, student_packages=())
        folders = {self.course.root / name for name in names}
        roots = {path.resolve() for path in (*course_packages(settings).values(), *folders)}
        cells = [cell for notebook in self.sources.values() for cell in notebook.cells]
        code = [cell.source for cell in cells if cell.cell_type == "code"]
        return fingerprint(roots, self.name, self.course.labs(), code)

    @property
    def own_files(self) -> list[str]:
        """The lab's files that students are meant to edit and hand in."""
        return self.course.config.Autograde.get("exclude_overwriting", {}).get(self.name, [])
