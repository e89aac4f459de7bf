"""Making release/ from source/, and checking that it is current."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from grader.course import Course
from grader.files import Files, digest, holds, walk, write_folder, write_whole
from grader.labs import Lab
from grader.records.cells import save_cells
from grader.releasing.generated import generate
from grader.releasing.leaks import refuse_leaks
from grader.releasing.rehearsal import rehearsal
from grader.releasing.tried import set_aside


def release(course: Course, names: Sequence[str]) -> None:
    """Release the labs, or none if one is faulty."""
    with course.lock():
        labs = [Lab(course, name) for name in names]
        if changed := [lab for lab in labs if not holds(*_stamp(lab))]:
            checked = _checked(changed)
            labs = [checked.get(lab.name, lab) for lab in labs]
        files = {lab: _released_files(lab) for lab in labs}
        with course.gradebook() as gradebook:
            for lab in labs:
                save_cells(gradebook, lab)
                set_aside(lab, files[lab])
                course.write("release", lab.name, ".", files[lab])
                write_whole(*_stamp(lab))


def out_of_date(course: Course, names: Sequence[str]) -> list[Path]:
    """The files in source/ and release/ that a release would write or remove."""
    stale = []
    with tempfile.TemporaryDirectory() as scratch:
        copies = {Lab(course, name): Path(scratch, name) for name in names}
        for lab, copy in copies.items():
            notebooks = {path.name: path.read_bytes() for path in lab.folder.glob("*.ipynb")}
            write_folder(copy, lab.files | notebooks, 0o600)
        generate(course, list(copies.values()))
        for lab, copy in copies.items():
            generated = Lab(course, lab.name, copy).files
            stale += [lab.folder / n for n, _ in generated.items() ^ lab.files.items()]
            folder, files = course.folder("release", lab.name), _released_files(lab) | generated
            stale += [folder / n for n, content in files.items() if not holds(folder / n, content)]
            if folder.is_dir():
                present = walk(folder, course.coursedir.ignore)
                stale += [p for p in present if p.relative_to(folder).as_posix() not in files]
    return sorted(set(stale))


def _released_files(lab: Lab) -> Files:
    refuse_leaks(lab)
    return lab.files | {f"{notebook.name}.ipynb": notebook.released for notebook in lab.built}


def _checked(labs: list[Lab]) -> dict[str, Lab]:
    """The labs with their generated files, once each has been seen to work."""
    course = labs[0].course
    for lab in labs:
        refuse_leaks(lab)
    with rehearsal(labs) as kernel:
        generate(course, [lab.folder for lab in labs])
        generated = {lab.name: Lab(course, lab.name) for lab in labs}
        for lab in generated.values():
            kernel.require_model_passes(lab)
            kernel.require_blank_runs(lab)
    return generated


def _stamp(lab: Lab) -> tuple[Path, bytes]:
    """Where a checked lab's fingerprint is kept, and that fingerprint, with the prose in it."""
    package = lab.options.before_release.partition(".")[0]
    version = digest(lab.version, lab.sources, package and lab.package_version(package))
    return lab.course.cache / f"{lab.name}.released", version.encode()
