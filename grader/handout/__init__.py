"""The zip that students get: the released labs, the packages that they import, and a read-me."""

import importlib.metadata
import importlib.resources
import importlib.util
import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Template
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from traitlets import List, Unicode
from traitlets.config import Configurable

from grader.course import Course
from grader.course.options import Options
from grader.errors import UserError
from grader.files import walk, write_whole
from grader.releasing.tried import has_answers


class Handout(Configurable):
    name = Unicode("labs", help="The folder that the zip unpacks to.").tag(config=True)
    requirements = List(
        Unicode(),
        ["jupyterlab"],
        help="What students install. Each is pinned to the version that grades their work.",
    ).tag(config=True)
    advice = Unicode(help="Markdown for the end of the read-me.").tag(config=True)


def build(course: Course) -> Path:
    """Write `handout.zip` in the course folder, with every lab that has been released."""
    settings = Handout(config=course.config)
    packages = Options.of(course).running.student_packages
    files = dict(_released_files(course))
    notebooks = [name for name in files if name.endswith(".ipynb")]
    for package in packages:
        files |= _package_files(package)

    requirements = [_pinned(name) for name in settings.requirements] + ["."] * bool(packages)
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

    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, data in sorted(files.items()):
            # With no dates in it, the same labs give the same zip.
            entry = ZipInfo(f"{settings.name}/{name}")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, ZIP_DEFLATED)
    write_whole(course.root / "handout.zip", packed.getvalue())
    return course.root / "handout.zip"


def _released_files(course: Course) -> Iterator[tuple[str, bytes]]:
    for lab in course.labs():
        release = course.folder("release", lab)
        for path in _files_under(release):
            # Anything else was left there by someone trying the lab, and may hold answers.
            if (course.folder("source", lab) / path).is_file():
                if path.suffix == ".ipynb" and has_answers(release / path):
                    raise UserError(
                        f"Someone has written answers in {release / path}, so no handout was made. "
                        f"`grader release {lab}` sets that copy aside and makes a blank one."
                    )
                yield f"{lab}/{path.as_posix()}", (release / path).read_bytes()


def _package_files(package: str) -> dict[str, bytes]:
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise UserError(f"The handout needs the package {package}, which is not installed.")
    folder = Path(spec.submodule_search_locations[0])
    return {f"{package}/{p.as_posix()}": (folder / p).read_bytes() for p in _files_under(folder)}


def _files_under(folder: Path) -> list[Path]:
    found = walk(folder, ["__pycache__"]) if folder.is_dir() else ()
    return [path.relative_to(folder) for path in found if path.is_file()]


def _pinned(name: str) -> str:
    try:
        # A local version, such as +cpu, is not one that students can ask pip for.
        return f"{name}=={importlib.metadata.version(name).partition('+')[0]}"
    except importlib.metadata.PackageNotFoundError as error:
        raise UserError(f"c.Handout.requirements names {name}, which is not installed.") from error


def _filled(template: str, **values: str) -> bytes:
    text = importlib.resources.files(__name__).joinpath(template).read_text(encoding="utf-8")
    return (Template(text).substitute(values).rstrip() + "\n").encode()
