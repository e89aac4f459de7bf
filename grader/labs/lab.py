"""One lab as it stands under source/. Everything is worked out when it is first needed."""

from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from nbformat import NotebookNode

from grader.course import Course
from grader.course.options import Options
from grader.files import Files, code_version, digest, walk
from grader.labs.build import build, read_source
from grader.labs.notebook import LabNotebook, role_of
from grader.running import reference_version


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
        # Moving a course, or drawing its illustrations, changes no mark.
        running = replace(self.options.running, hidden_paths=())
        options = replace(self.options, running=running, all_cells=False)
        return digest(
            cells,
            self.files,
            [path.read_bytes() for path in shared if path.is_file()],
            asdict(options),
            self.own_files,
            reference_version(self.options.running),
            code_version("grader.submissions"),
        )

    @property
    def own_files(self) -> list[str]:
        """The lab's files that students are meant to edit and hand in."""
        return self.course.config.Autograde.get("exclude_overwriting", {}).get(self.name, [])
