"""The zip: two scripts, the project's code, and as much of the course as one lab needs."""

import io
import re
import shlex
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import grader
from grader.course import CONFIG_FILE
from grader.files import Files
from grader.labs import Lab
from grader.running.packages import course_code, course_packages, read_package

DISTRIBUTION = "gaussian-labs"

# Wherever the course keeps things at home, its copy keeps them in its own folder.
_OVERRIDES = """
# For Gradescope.
import pathlib

c.CourseDirectory.root = str(pathlib.Path(__file__).parent)
c.CourseDirectory.db_url = f"sqlite:///{c.CourseDirectory.root}/gradebook.db"
c.CourseDirectory.directory_structure = "{nbgrader_step}/{student_id}/{assignment_id}"
for step in ("source", "release", "submitted", "autograded", "feedback"):
    c.CourseDirectory[f"{step}_directory"] = step
c.Autograde.create_student = True
c.Grader.confine = True
c.Grader.all_cells = False
"""


def build(lab: Lab) -> bytes:
    packages = [Path(grader.__file__).parent, *course_packages(lab.options.running).values()]
    code = {name: text for package in packages for name, text in read_package(package).items()}
    files = {f"packages/{n}": code[n] for n in code if not n.startswith("grader/template/")}
    files |= {f"course/{name}": content for name, content in _course(lab).items()}
    files |= _requirements(lab)
    for script in ("setup.sh", "run_autograder"):
        text = Path(__file__).with_name(script).read_text("utf-8")
        files[script] = text.replace("@LAB@", shlex.quote(lab.name)).encode()

    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in sorted(files.items()):
            entry = ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode counts
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def _course(lab: Lab) -> Files:
    course = lab.course
    shared = [course.config.IncludeHeaderFooter.get(part) for part in ("header", "footer")]
    paths = [*course.root.glob("*.py"), *course.root.glob("autotests.yml")]  # such as plugins
    files = {path.name: path.read_bytes() for path in paths}
    # These may have been set in Jupyter's own configuration, which does not travel.
    settings = [f"c.Grader.{name} = {value!r}" for name, value in course.config.Grader.items()]
    for part, name in zip(("header", "footer"), shared, strict=True):
        if name:
            files[f"{part}.ipynb"] = (course.root / name).read_bytes()
            settings.append(f"c.IncludeHeaderFooter.{part} = '{part}.ipynb'")
    added = "\n".join(["", *settings, _OVERRIDES])
    files[CONFIG_FILE] = files.get(CONFIG_FILE, b"") + added.encode()

    files |= course_code(lab.options.running)
    files |= {f"source/{lab.name}/{name}": content for name, content in lab.files.items()}
    # The other labs' notebooks let the grader tell a student who has sent one of them.
    for name in course.labs():
        for path in course.folder("source", name).glob("[!.]*.ipynb"):
            files[f"source/{name}/{path.name}"] = path.read_bytes()
    return files


def _requirements(lab: Lab) -> Files:
    """What the grader and the students need, and the versions of it that are installed here."""
    needed = [line for line in metadata.requires(DISTRIBUTION) or [] if "extra ==" not in line]
    needed += lab.course.config.Handout.get("requirements", [])
    versions = set()
    for name in re.findall(r"(?m)^[\w.-]+", "\n".join(needed)):
        with suppress(metadata.PackageNotFoundError):
            versions.add(f"{name}=={metadata.version(name).partition('+')[0]}")
    lists = {"requirements.txt": needed, "versions.txt": sorted(versions)}
    return {name: "".join(f"{line}\n" for line in lines).encode() for name, lines in lists.items()}
