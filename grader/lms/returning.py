"""Pack the feedback in the layout that each LMS's bulk upload takes."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from grader.feedback import feedback_notebook
from grader.lms.history import History, Receipt
from grader.lms.people import participant_kind
from grader.lms.register import Register
from grader.records.ledger import Ledger
from grader.records.status import look_up
from grader.submissions.saved import NOTEBOOK_FILE


def pack_feedback(
    ledger: Ledger, students: Iterable[str], history: History, register: Register
) -> tuple[bytes, list[str]]:
    """The zip, and the students whose feedback in it the LMS will not take."""
    lab, by_hand = ledger.lab, []

    def named_files() -> Iterator[tuple[str, bytes]]:
        returned = set()
        for student in students:
            receipt = history.receipts.get(student, Receipt(""))
            prefix = receipt.return_prefix or _moodle_prefix(lab.name, student, history, register)
            # A group has one prefix, and the LMS shows its feedback to every member.
            if prefix in returned:
                continue
            folder = lab.course.folder("feedback", lab.name, student)
            pages = filter(Path.is_file, (folder / f"{name}.html" for name in lab.graded_names))
            files = {f"{lab.name}-{page.stem}-feedback.html": page.read_bytes() for page in pages}
            if prefix and not prefix.endswith("/"):
                # Canvas shows the file under the name of the upload, so it must be of that kind.
                name = receipt.return_name or f"{lab.name}-feedback.ipynb"
                if NOTEBOOK_FILE.search(name):
                    files = {name: feedback_notebook(lab, student, look_up(ledger, student))}
                elif name.lower().endswith(".zip"):
                    files = {name: _zipped(files.items())}
                else:
                    prefix = ""
            if not prefix and history.system in ("Canvas", "Moodle"):
                by_hand.append(student)
            returned.add(prefix := prefix or f"{student}/")
            yield from ((prefix + name, content) for name, content in files.items())

    return _zipped(named_files()), by_hand


def _moodle_prefix(lab: str, student: str, history: History, register: Register) -> str:
    """For work that came another way. A group assignment would take the number for a group's."""
    person = register.students.get(student)
    number = person and not history.in_groups and person.keys.get(participant_kind(lab))
    # Moodle splits this name at underscores and reads only the number.
    return f"{student.replace('_', '-')}_{number}_assignsubmission_file_/" if number else ""


def _zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return packed.getvalue()
