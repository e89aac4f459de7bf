"""What students get: a zip of the released labs with all that they need, and each as one file."""

import importlib.metadata
import importlib.resources
import importlib.util
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Template
from zipfile import ZIP_DEFLATED

from traitlets import List, Unicode
from traitlets.config import Configurable

from grader.course import Course
from grader.course.options import Options
from grader.errors import UserError
from grader.files import Files, walk, write_whole
from grader.handout import standalone
from grader.releasing.tried import has_answers


class Handout(Configurable):
    name = Unicode("labs", help="The folder that the zip unpacks to.").tag(config=True)
    requirements = List(
        Unicode(),
        ["jupyterlab"],
        help="What students install. A bare name asks for at least the version installed here.",
    ).tag(config=True)
    package_data = List(
        Unicode(),
        ["checks.json"],
        help="A lab's files that a standalone notebook unpacks only beside the student packages.",
    ).tag(config=True)
    advice = Unicode(help="Markdown for the end of the read-me.").tag(config=True)


def build(course: Course) -> Path:
    """Write `handout.zip` and `standalone/` in the course folder, for every released lab."""
    settings = Handout(config=course.config)
    packages = Options.of(course).running.student_packages
    labs = {lab: dict(_released_files(course, lab)) for lab in course.labs()}
    code = {name: data for package in packages for name, data in _package_files(package).items()}
    files = {f"{lab}/{name}": data for lab in labs for name, data in labs[lab].items()}
    notebooks = [name for name in files if name.endswith(".ipynb")]

    requirements = [_ranged(line) for line in settings.requirements] + ["."] * bool(packages)
    files["requirements.txt"] = "".join(f"{line}\n" for line in requirements).encode()
    files["README.md"] = _filled(
        "README.md.in",
        python="{}.{}".format(*sys.version_info),
        notebooks="\n".join(f"- `{name}`" for name in notebooks),
        advice=settings.advice.strip(),
    )
    if packages:
        files["pyproject.toml"] = _filled(
            "pyproject.toml.in", name=packages[0], packages=json.dumps(packages)
        )

    files = {f"{settings.name}/{name}": data for name, data in (files | code).items()}
    write_whole(course.root / "handout.zip", standalone.zipped(files, ZIP_DEFLATED))
    for lab, released in labs.items():
        standalone.write(course, lab, released, code, settings.package_data)
    return course.root / "handout.zip"


def _released_files(course: Course, lab: str) -> Iterator[tuple[str, bytes]]:
    release = course.folder("release", lab)
    for path in _files_under(release):
        # Anything else was left there by someone trying the lab, and may hold answers.
        if (course.folder("source", lab) / path).is_file():
            if path.suffix == ".ipynb" and has_answers(release / path):
                raise UserError(
                    f"Someone has written answers in {release / path}, so no handout was made. "
                    f"`grader release {lab}` sets that copy aside and makes a blank one."
                )
            yield path.as_posix(), (release / path).read_bytes()


def _package_files(package: str) -> Files:
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise UserError(f"The handout needs the package {package}, which is not installed.")
    folder = Path(spec.submodule_search_locations[0])
    return {f"{package}/{p.as_posix()}": (folder / p).read_bytes() for p in _files_under(folder)}


def _files_under(folder: Path) -> list[Path]:
    found = walk(folder, ["__pycache__"]) if folder.is_dir() else ()
    return [path.relative_to(folder) for path in found if path.is_file()]


def _ranged(line: str) -> str:
    if not re.fullmatch(r"[\w.-]+", line):
        return line
    try:
        return f"{line}>={'.'.join(importlib.metadata.version(line).split('.')[:2])}"
    except importlib.metadata.PackageNotFoundError as error:
        raise UserError(f"c.Handout.requirements names {line}, which is not installed.") from error


def _filled(template: str, **values: str) -> bytes:
    text = importlib.resources.files(__name__).joinpath(template).read_text(encoding="utf-8")
    return (Template(text).substitute(values).rstrip() + "\n").encode()
