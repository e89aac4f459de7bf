"""Synthetic downloads and sheets, laid out as each LMS writes them."""

import csv
import io
import json
import tarfile
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from grader.cli import main

MOODLE_HEADER = [
    *("Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"),
    *("Grade can be changed", "Last modified (submission)", "Last modified (grade)"),
    "Feedback comments",
]


def zipped(files, when=(2027, 1, 10, 12, 0, 0)):
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = name if isinstance(name, ZipInfo) else ZipInfo(name, when)
            archive.writestr(entry, content, ZIP_DEFLATED)
    return packed.getvalue()


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def run_import(course, files, lab="lab01", roster=None, **options):
    """`grader import` on a zip of `files`, and on the text of a roster. Returns the exit status."""
    download, sheet = course.root.parent / "download.zip", course.root.parent / "roster.csv"
    download.write_bytes(files if isinstance(files, bytes) else zipped(files, **options))
    if roster:
        sheet.write_bytes(roster.encode())
    return main(["import", lab, str(download), *(["--roster", str(sheet)] if roster else [])])


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".db")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def submitted(course):
    return contents(course.root / "submitted")


def moodle(name, participant, file="work.ipynb"):
    return f"{name}_{participant}_assignsubmission_file/{file}"


def extended(until):
    return f"Submitted for grading - 2 days 1 hour late - Extension granted until: {until}"


def worksheet(*rows, maximum="100.00"):
    """Each row is (participant, name, email, time of submission), and perhaps a status."""

    def cells(number, name, email, time, status="Submitted for grading"):
        return [f"Participant {number}", name, email, status, "", maximum, "Yes", time, "-", ""]

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([MOODLE_HEADER, *(cells(*r) for r in rows)])
    return text.getvalue()


def gradescope(*submissions):
    """Each submission is (folder, time, [(name, sid, email), ...], the notebook's content)."""
    files, lines = {}, ["---"]
    for folder, time, submitters, content in submissions:
        files[f"assignment_7_export/{folder}/work.ipynb"] = content
        lines += [f"{folder}:", "  :submitters:"]
        for name, sid, email in submitters:
            lines += [f"  - :name: {json.dumps(name)}", f"    :sid: {sid}", f"    :email: {email}"]
        lines += [f"  :created_at: {time}", "  :score: 0.0"]
    return files | {"assignment_7_export/submission_metadata.yml": "\n".join(lines)}
