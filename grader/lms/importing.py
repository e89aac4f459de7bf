"""Import one download: whose each upload is, when it came, and whether it is the newest."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.lms import archives
from grader.lms.archives import Refused
from grader.lms.downloads import Download, Upload, recognise
from grader.lms.history import History
from grader.lms.people import participant_kind
from grader.lms.placing import Outcome, place, withdraw
from grader.lms.register import Register
from grader.lms.rosters import Entry, Roster
from grader.lms.sheets import label
from grader.lms.times import WorksheetClock, course_zone, read_timestamp
from grader.lms.unpacking import has_notebook, unpack


@dataclass
class ImportSummary:
    system: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)


def import_download(course: Course, lab: str, path: Path, roster: Roster | None) -> ImportSummary:
    if not path.is_file():
        raise UserError(f"There is no zip file {path}.")
    try:
        with archives.open_archive(path) as archive:
            sizes = [info.file_size for info in archive.infolist()]
            archives.check_size(sizes, archives.MAX_DOWNLOAD_BYTES, archives.MAX_DOWNLOAD_FILES)
            files, refused = archives.members(archive)
            released = {file.name for file in course.folder("source", lab).iterdir()}
            download = recognise(files, lab, released)
            summary = ImportSummary(download.system, unplaced=refused + download.unplaced)
            if not download.uploads:
                raise Refused("\n  ".join(["it holds no student's files.", *summary.unplaced[:10]]))
            entries = _apply_worksheet(course, lab, download, roster, summary) if roster else []
            if download.system == "Moodle" and not any(u.time for u in download.uploads):
                summary.notes.append(
                    "No times were imported, and only names say who is who. "
                    "To mend both, give the grading worksheet as --roster."
                )
            with course.lock():
                uploads = _identify(course, download, entries, summary)
                _place_all(course, lab, uploads, summary)
    except Refused as error:
        raise UserError(f"Nothing was imported from {path}: {error}") from error
    return summary


def _apply_worksheet(
    course: Course, lab: str, download: Download, roster: Roster, summary: ImportSummary
) -> list[Entry]:
    """Give Moodle's uploads their times, and a group's upload to each of its members."""
    kind = participant_kind(lab)
    numbered = {e.person.keys[kind]: e for e in roster.entries if kind in e.person.keys}
    if not numbered:
        return roster.entries
    groups = defaultdict(list)
    for entry in roster.entries:
        if entry.group:
            groups[label(entry.group)].append(entry)

    clock, uploads, matched = WorksheetClock(course_zone(course)), [], False
    for upload in download.uploads:
        own = numbered.get(upload.person.keys.get(kind, ""))
        senders = groups.get(label(upload.person.name), [])
        if not senders and own and own.person.could_be_called(upload.person):
            senders = [own]
        if not senders:
            uploads.append(upload)
        for entry in senders:
            matched = True
            try:
                time = clock.read(entry.submitted)
            except ValueError as error:
                raise UserError(
                    f"{roster.sheet.path}, row {entry.row + 1}: {error}. Use the worksheet as "
                    "Moodle wrote it, or write the time like 2027-01-31 17:00."
                ) from error
            uploads.append(replace(upload, person=entry.person, time=time))
    if not matched:
        summary.notes.append(
            f"{roster.sheet.path} is not this download's worksheet: its times were not used."
        )
        return [replace(entry, person=entry.person.without(kind)) for entry in roster.entries]
    download.uploads = uploads
    if any(upload.time for upload in uploads):
        summary.notes.append(
            f"The worksheet's times were read in the zone {clock.zone} (c.NbGraderAPI.timezone)."
        )
    return roster.entries


def _identify(
    course: Course, download: Download, entries: list[Entry], summary: ImportSummary
) -> dict[str, list[Upload]]:
    """Each student's uploads. Those whose owner is in doubt are listed instead."""
    with course.gradebook() as gradebook:
        register = Register.load(course, gradebook)
        listed = {match.student for match in register.enrol([e.person for e in entries])}
        known = set(register.students)
        matches = register.enrol([upload.person for upload in download.uploads])
        register.save(course)
        register.copy_to(gradebook, filter(None, listed | {match.student for match in matches}))

    uploads = defaultdict(list)
    for upload, match in zip(download.uploads, matches, strict=True):
        if match.student:
            uploads[match.student].append(upload)
        else:
            summary.unplaced.append(
                f"{upload.label}: I cannot tell whether this is {' or '.join(match.candidates)}. "
                "Give the LMS's own sheet as --roster, here and when importing their earlier lab."
            )
    namesakes = defaultdict(list)
    for student, person in register.students.items():
        if person.words:
            namesakes[tuple(person.words)].append(student)
    for students in namesakes.values():
        if len(students) > 1 and uploads.keys() & set(students) - known:
            summary.notes.append(f"{' and '.join(students)} share a name, and were kept apart.")
    if entries and (strangers := sorted(uploads.keys() - listed)):
        summary.notes.append(f"Imported, but not found on the roster: {', '.join(strangers)}.")
    return uploads


def _place_all(
    course: Course, lab: str, uploads: dict[str, list[Upload]], summary: ImportSummary
) -> None:
    history = History.load(course, lab)
    other_labs = set(course.labs()) - {lab}
    kind = participant_kind(lab)
    owners = {u.person.keys.get(kind): student for student, sent in uploads.items() for u in sent}
    try:
        for student, receipt in list(history.receipts.items()):
            if (owner := owners.get(receipt.participant, student)) != student:
                withdraw(course, lab, student, history)
                summary.notes.append(f"The upload that {student} had is {owner}'s, and was moved.")
        for student, sent in uploads.items():
            # Newest first, so that an earlier attempt is never the submission, even for a moment.
            sent.sort(key=lambda u: u.time.timestamp() if u.time else u.serial or 0, reverse=True)
            earlier_time = read_timestamp(course.folder("submitted", lab, student))
            for upload in sent:
                try:
                    files, left_out = unpack(upload.files, other_labs)
                    outcome = place(course, lab, student, upload, files, history)
                except Refused as error:
                    summary.unplaced.append(f"{upload.label}: {error}")
                    continue
                summary.unplaced += [f"{upload.label}: {line}" for line in left_out]
                if student not in summary.outcomes:
                    summary.outcomes[student] = outcome
                    if not has_notebook(files):
                        summary.notes.append(f"{student} sent no notebook.")
                    if outcome == "replaced" and upload.time and upload.time == earlier_time:
                        summary.notes.append(
                            f"{student} has new work with the old time. If the worksheet is "
                            "older than the zip, download it afresh and import again."
                        )
    finally:
        history.system, history.unplaced = summary.system, summary.unplaced
        history.save(course, lab)
    if late := history.flagged_late(summary.outcomes):
        summary.notes.append(
            f"Late, says Canvas, which gives no times to base a penalty on: {', '.join(late)}."
        )
