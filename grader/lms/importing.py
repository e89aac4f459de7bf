"""Import one download: whose each upload is, when it came, and whether it is the newest."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from zipfile import ZipFile

from grader.course import Course
from grader.errors import UserError
from grader.labs import Lab
from grader.lms.downloads import Download, Stray, Upload, recognise
from grader.lms.history import History
from grader.lms.moodle import Worksheet
from grader.lms.people import participant_kind
from grader.lms.placing import Placement, Placer
from grader.lms.register import Register
from grader.lms.rosters import Roster, RosterRow
from grader.lms.sheets import label
from grader.submissions.archives import DAMAGE, Member, zip_members
from grader.submissions.folder import MOST_FILES_LISTED
from grader.submissions.saved import NotGradable

MAX_DOWNLOAD_BYTES = 10 * 2**30


@dataclass
class ImportSummary:
    system: str
    outcomes: dict[str, Placement] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def import_download(course: Course, name: str, path: Path, roster: Roster | None) -> ImportSummary:
    if not path.is_file():
        raise UserError(f"There is no zip file {path}.")
    lab = Lab(course, name)
    with path.open("rb") as file:
        try:
            members = zip_members(ZipFile(file))
        except DAMAGE as error:
            raise UserError(f"{path} is not a zip file, or it is incomplete.") from error
        try:
            download = _sort(lab, members, roster)
        except NotGradable as error:
            raise UserError(f"Nothing was imported from {path}: {error}") from error
        summary = ImportSummary(download.system)
        roster = _apply_roster(lab, download, roster, summary) if roster else None
        if download.system == "Moodle" and not any(u.time for u in download.uploads):
            summary.notes.append(
                "No times were imported, and only names say who is who. "
                "To mend both, give the grading worksheet as --roster."
            )
        with course.lock():
            history = History.load(course, name)
            uploads = _identify(lab, download, roster, summary)
            try:
                _place_all(Placer(lab, history), download, uploads, summary)
            finally:
                history.system, history.unplaced = download.system, []
                history.save(course, name)
    return summary


def _sort(lab: Lab, members: list[Member], roster: Roster | None) -> Download:
    if len(members) > MOST_FILES_LISTED or sum(m.size for m in members) > MAX_DOWNLOAD_BYTES:
        limit = f"{MOST_FILES_LISTED:,} files and {MAX_DOWNLOAD_BYTES / 2**30:g} GB"
        raise NotGradable(f"it is too large. Unpacked, the limit is {limit}.")
    people = [entry.person for entry in roster.entries] if roster else []
    people += Register.saved(lab.course).values()
    users = {person.keys["canvas"] for person in people if "canvas" in person.keys}
    download = recognise(members, lab.name, users)
    if not download.uploads:
        listed = [f"{stray.label}: {stray.reason}" for stray in download.strays[:10]]
        raise NotGradable("\n  ".join(["it holds no student's files.", *listed]))
    return download


def _apply_roster(lab: Lab, download: Download, roster: Roster, summary: ImportSummary) -> Roster:
    """Give a group's upload to each of its members, and Moodle's uploads their times."""
    kind = participant_kind(lab.name)
    numbered = any(kind in entry.person.keys for entry in roster.entries)
    worksheet = Worksheet(roster, lab) if numbered else None
    uploads, matched = [], False
    for upload in download.uploads:
        members = _members(upload, roster, download.system)
        senders = members or (worksheet.sender(upload) if worksheet else [])
        matched = matched or bool(senders)
        for entry in senders:
            sent = replace(upload, person=entry.person, group=bool(members))
            uploads.append(worksheet.described(sent, entry) if worksheet else sent)
        uploads += [] if senders else [upload]
    download.uploads = uploads
    if worksheet and not matched:
        summary.notes.append(
            f"{roster.sheet.path} is not this download's worksheet: its times were not used."
        )
        entries = [replace(e, person=e.person.without(kind), status="") for e in roster.entries]
        return replace(roster, entries=entries)
    if worksheet and any(upload.time for upload in uploads):
        summary.notes.append(
            f"The worksheet's times were read in the zone {lab.course.zone} "
            "(c.NbGraderAPI.timezone)."
        )
    return roster


def _members(upload: Upload, roster: Roster, system: str) -> list[RosterRow]:
    """The group whose name an upload has. An LMS drops some of a name's punctuation."""
    members = roster.groups.get(label(upload.sender), [])
    if system == "Canvas":
        user = upload.person.keys["canvas"]
        names = {e.group for e in members if e.person.keys.get("canvas") == user}
    else:
        names = {e.group for e in members if e.group == upload.sender} or {e.group for e in members}
    return [entry for entry in members if {entry.group} == names]


def _identify(
    lab: Lab, download: Download, roster: Roster | None, summary: ImportSummary
) -> dict[str, list[Upload]]:
    """Each student's uploads. Those whose owner is in doubt join the download's strays."""
    with lab.course.gradebook() as gradebook:
        register = Register.load(lab.course, gradebook)
        rows = register.enrol([entry.person for entry in roster.entries] if roster else [])
        listed, known = {match.student for match in rows}, set(register.students)
        matches = register.enrol([upload.person for upload in download.uploads])
        register.save(lab.course)
        register.copy_to(gradebook, filter(None, listed | {match.student for match in matches}))
        if roster and roster.system == "Moodle":
            summary.notes += Worksheet(roster, lab).grant_extensions(gradebook, rows)

    uploads = defaultdict(list)
    for upload, match in zip(download.uploads, matches, strict=True):
        if match.student:
            uploads[match.student].append(upload)
        else:
            reason = (
                f"I cannot tell whether this is {' or '.join(match.candidates)}. "
                "Give the LMS's own sheet as --roster, here and when importing their earlier lab"
            )
            download.strays.append(Stray(upload.label, reason, upload.files, match.candidates))
    namesakes = defaultdict(list)
    for student, person in register.students.items():
        if person.words:
            namesakes[tuple(person.words)].append(student)
    for students in namesakes.values():
        if len(students) > 1 and uploads.keys() & set(students) - known:
            summary.notes.append(f"{' and '.join(students)} share a name, and were kept apart.")
    if listed and (strangers := sorted(uploads.keys() - listed)):
        summary.notes.append(f"Imported, but not found on the roster: {', '.join(strangers)}.")
    return uploads


def _place_all(
    placer: Placer, download: Download, uploads: dict[str, list[Upload]], summary: ImportSummary
) -> None:
    placer.withdraw_misplaced(uploads)
    for stray in download.strays:
        placer.keep_stray(stray)
    for student, sent in uploads.items():
        try:
            summary.outcomes[student] = placer.place_all(student, sent)
        except PermissionError as error:
            reason = f"{student}'s folder cannot be changed ({error.strerror}). Import it again"
            placer.keep_stray(Stray(sent[0].label, reason, sent[0].files, (student,)))
    summary.notes += placer.notes
    summary.problems += placer.problems
    if late := placer.history.flagged_late(summary.outcomes):
        summary.notes.append(
            f"Late, says Canvas, which gives no times to base a penalty on: {', '.join(late)}."
        )
