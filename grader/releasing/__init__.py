"""Making release/ from source/, and checking that it is current."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.course import Course
from grader.files import Files, holds, walk, write_folder
from grader.labs import Lab
from grader.labs.model import ModelCheck, check_model, passed_before
from grader.records.cells import save_cells
from grader.releasing.generated import generate, generated_before, note_generated
from grader.releasing.leaks import refuse_leaks
from grader.releasing.tried import set_aside
from grader.running import CannotConfine, Pool, Settings


def release(course: Course, names: Sequence[str]) -> dict[str, ModelCheck]:
    """Release the labs, or none if one is faulty. Returns how each model answer fared."""
    with course.lock():
        stale = [name for name in names if not generated_before(Lab(course, name))]
        generate(course, [course.folder("source", name) for name in stale])
        labs = [Lab(course, name) for name in names]
        files = {lab: _released_files(lab) for lab in labs}
        checks = dict.fromkeys(names, ModelCheck())
        if unchecked := [lab for lab in labs if not passed_before(lab)]:
            settings = unchecked[0].options.running
            try:
                checks |= _check_models(unchecked, settings)
            except CannotConfine:
                # The model answers are the instructor's own code.
                checks |= _check_models(unchecked, replace(settings, confine=False))
        with course.gradebook() as gradebook:
            for lab in labs:
                save_cells(gradebook, lab)
                set_aside(lab, files[lab])
                course.write("release", lab.name, ".", files[lab])
                note_generated(lab)
    return checks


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


def _check_models(labs: list[Lab], settings: Settings) -> dict[str, ModelCheck]:
    with Pool(settings, workers=1) as pool:
        return {lab.name: check_model(lab, pool) for lab in labs}
