"""Recognise whose download an archive is, and sort its files into one upload a student."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

import yaml
from dateutil.parser import parse

from grader.lms.archives import MAX_UPLOAD_BYTES, Member, Refused, check_size
from grader.lms.people import Person, participant_kind

_CANVAS = re.compile(
    r"(?:(?P<early_flag>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]+)"
    r"|(?P<name>.*?)_(?P<flag>LATE_)?(?P<user>\d+))"
    r"_(?:(?P<serial>\d{1,18})_(?P<file>.+)|(?:text|link)\.html)"
)
_MOODLE = re.compile(
    r"(?P<name>[^/]+?)_(?P<number>\d+)_assignsubmission_(?P<plugin>[a-z]+)(?:_?/|_)(?P<file>.+)"
)
_GRADESCOPE = "submission_metadata.yml"
_REPEAT = re.compile(r"(-\d+|[ _]?\(\d+\))+(?=\.[^.]+$)")


@dataclass
class Upload:
    """One student's files, by their path in the submission. `label` is how the download has it."""

    label: str
    person: Person
    files: dict[PurePosixPath, Member] = field(default_factory=dict)
    time: datetime | None = None
    serial: int | None = None
    flagged_late: bool = False
    return_prefix: str = ""


@dataclass
class Download:
    system: str
    uploads: list[Upload] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)


def recognise(files: list[Member], lab: str, released: set[str]) -> Download:
    """Sort an archive's files. `released` names the files that the lab was handed out with."""
    inner = files
    while inner:
        tops = {member.path.parts[0] for member in inner}
        loose = [member.path.name for member in inner if len(member.path.parts) == 1]
        if _GRADESCOPE in loose:
            return _gradescope(inner)
        if any(_MOODLE.fullmatch(str(member.path)) for member in inner):
            return _moodle(inner, lab)
        if 2 * sum(bool(_CANVAS.fullmatch(name)) for name in loose) >= len(tops):
            return _canvas(inner, released)
        if loose or len(tops) > 1:
            break
        # A browser may unpack the download, and zipping it again adds a folder around it.
        inner = _below_top(inner)
    return _plain(files, lab)


def _below_top(files: list[Member]) -> list[Member]:
    return [replace(member, path=PurePosixPath(*member.path.parts[1:])) for member in files]


def _canvas(files: list[Member], released: set[str]) -> Download:
    download = Download("Canvas")
    attachments = defaultdict(list)
    for member in files:
        found = _CANVAS.fullmatch(str(member.path)) if len(member.path.parts) == 1 else None
        if not found or found["file"] in (".", ".."):
            download.unplaced.append(f"{member.path}: Canvas does not name files like this")
        elif not found["file"]:
            download.unplaced.append(f"{member.path}: a text or link entry, not a file")
        else:
            attachments[found["user"] or found["anonymous"]].append((found, member))

    for user, sent in attachments.items():
        attempts: list[Upload] = []
        latest: dict[str, tuple[PurePosixPath, Member]] = {}
        for found, member in sorted(sent, key=lambda pair: int(pair[0]["serial"])):
            name = found["file"]
            original = name if name in released else _REPEAT.sub("", name)
            # A file sent again, as lab-1.ipynb, begins a new attempt. Any other joins the last.
            if attempts and original not in latest:
                attempts.pop()
            latest[original] = PurePosixPath(original if original in released else name), member
            upload = Upload(
                member.path.name,
                Person(last_name=found["name"] or "", keys={"canvas": user}),
                dict(latest.values()),
                serial=int(found["serial"]),
                flagged_late=bool(found["flag"] or found["early_flag"]),
                return_prefix=member.path.name.removesuffix(name),
            )
            attempts.append(upload)
        download.uploads += attempts
    return download


def _moodle(files: list[Member], lab: str) -> Download:
    download = Download("Moodle")
    uploads: dict[tuple[str, str], Upload] = {}
    for member in files:
        found = _MOODLE.fullmatch(str(member.path))
        if not found or found["file"] == "." or ".." in found["file"].split("/"):
            download.unplaced.append(f"{member.path}: Moodle does not name files like this")
        elif found["plugin"] != "file":
            download.unplaced.append(f"{member.path}: a text entry, not a file")
        else:
            name, number = found["name"], found["number"]
            label = f"{name}_{number}_assignsubmission_file"
            anonymous = name in ("Participant", f"Participant {number}")
            person = Person.named("" if anonymous else name, {participant_kind(lab): number})
            upload = Upload(label, person)
            uploads.setdefault((name, number), upload).files[PurePosixPath(found["file"])] = member
    download.uploads = list(uploads.values())
    return download


def _gradescope(files: list[Member]) -> Download:
    listing = next(member for member in files if str(member.path) == _GRADESCOPE)
    check_size([listing.info.file_size], MAX_UPLOAD_BYTES, 1)
    folders, unplaced = _by_folder([member for member in files if member is not listing])
    download = Download("Gradescope", unplaced=unplaced)
    try:
        # The base loader keeps every value as text, so a student number keeps its leading zeros.
        entries = yaml.load(listing.read(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for folder in sorted(folders.keys() | entries.keys()):
            entry = entries.get(folder, {})
            if not entry.get(":submitters") or folder not in folders:
                missing = "submitter in " + _GRADESCOPE if folder in folders else "files"
                download.unplaced.append(f"{folder}: it has no {missing}")
                continue
            time = parse(entry[":created_at"]) if entry.get(":created_at") else None
            time = time and time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
            for who in entry[":submitters"]:
                keys = {kind: who.get(f":{kind}", "").strip() for kind in ("email", "sid")}
                person = Person.named(who.get(":name", ""), keys)
                download.uploads.append(Upload(folder, person, folders[folder], time))
    except (yaml.YAMLError, AttributeError, TypeError, ValueError, OverflowError) as error:
        raise Refused(f"its {_GRADESCOPE} cannot be read ({error})") from error
    return download


def _plain(files: list[Member], lab: str) -> Download:
    while _is_wrapped(files, lab):
        files = _below_top(files)
    folders, unplaced = _by_folder(files)
    uploads = [
        Upload(name, Person.named(name.replace("_", " "), {"folder": name}), content)
        for name, content in folders.items()
    ]
    return Download("one folder a student", uploads, unplaced)


def _is_wrapped(files: list[Member], lab: str) -> bool:
    """Whether the archive's only folder holds students' folders, and is not a student's own."""
    tops = {member.path.parts[0] for member in files}
    work = [m.path.parts for m in files if m.path.suffix.lower() in (".ipynb", ".zip")]
    if len(tops) != 1 or not work or any(len(parts) < 3 for parts in work):
        return False
    below = {parts[1] for parts in work}
    return tops <= {"submitted", "submissions", lab} or (len(below) > 1 and lab not in below)


def _by_folder(files: list[Member]) -> tuple[dict[str, dict[PurePosixPath, Member]], list[str]]:
    folders: dict[str, dict[PurePosixPath, Member]] = defaultdict(dict)
    loose = []
    for member in files:
        top, *rest = member.path.parts
        if rest:
            folders[top][PurePosixPath(*rest)] = member
        else:
            loose.append(f"{top}: it is in no student's folder")
    return folders, loose
