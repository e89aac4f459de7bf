"""Pack the feedback in the layout that each LMS's bulk upload takes."""

import io
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from grader.feedback import feedback_notebook
from grader.files import Files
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
    lab, packed, by_hand = ledger.lab, io.BytesIO(), []
    returned: set[str] = set()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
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
                name = receipt.return_name or f"{lab.name}-feedback.ipynb"
                if content := _for_canvas(name, files, ledger, student):
                    files = {name: content}
                else:
                    prefix = ""
            if not prefix and history.system in ("Canvas", "Moodle"):
                by_hand.append(student)
            returned.add(prefix := prefix or f"{student}/")
            for name, content in files.items():
                archive.writestr(prefix + name, content)
    return packed.getvalue(), by_hand


def _moodle_prefix(lab: str, student: str, history: History, register: Register) -> str:
    """For work that came another way. A group assignment would take the number for a group's."""
    person = register.students.get(student)
    number = person and not history.in_groups and person.keys.get(participant_kind(lab))
    # Moodle splits this name at underscores and reads only the number.
    return f"{student.replace('_', '-')}_{number}_assignsubmission_file_/" if number else ""


def _for_canvas(name: str, pages: Files, ledger: Ledger, student: str) -> bytes | None:
    """Canvas shows the file under the name of the student's upload, so it must be of that kind."""
    if NOTEBOOK_FILE.search(name):
        return feedback_notebook(ledger.lab, student, look_up(ledger, student))
    if not name.lower().endswith(".zip"):
        return None
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for page, content in pages.items():
            archive.writestr(page, content)
    return packed.getvalue()
