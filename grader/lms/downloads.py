"""Recognise whose download an archive is, and sort its files into one upload a student."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

import yaml
from dateutil.parser import parse

from grader.lms.people import Person, participant_kind
from grader.submissions.archives import LEAVES, Member
from grader.submissions.saved import NOTEBOOK_FILE, NotGradable
from grader.submissions.unpacking import may_be_work

Sent = dict[PurePosixPath, Member]  # files, by their path in a submission

_CANVAS = re.compile(
    r"(?:(?P<early_flag>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]+)"
    r"|(?P<name>.*?)_(?P<flag>LATE_)?(?P<user>\d{1,18}))"
    r"_(?:(?P<serial>\d{1,18})_(?P<file>.+)|(?P<entry>text|link)\.html)"
)
# The group of those who are in no group has no number.
_MOODLE = re.compile(
    r"(?P<name>[^/]+?)(?:_(?P<number>\d+))?_assignsubmission_(?P<plugin>[a-z]+)(?:_?/|_)(?P<file>.+)"
)
_GRADESCOPE = "submission_metadata.yml"
_MOST_METADATA_BYTES = 100 * 2**20


@dataclass
class Upload:
    """One student's files. `label` is how the download has it, and `sender` its name for them."""

    label: str
    person: Person
    files: Sent = field(default_factory=dict)
    time: datetime | None = None
    sender: str = ""
    serial: int | None = None
    flagged_late: bool = False
    return_prefix: str = ""
    return_name: str = ""
    draft: bool | None = None  # None where nothing says
    group: bool = False


@dataclass
class Stray:
    """Files that cannot be given to one student, though they may be one of the `candidates`'."""

    label: str
    reason: str
    files: Sent = field(default_factory=dict)
    candidates: tuple[str, ...] = ()

    @classmethod
    def of(cls, member: Member, reason: str) -> "Stray":
        return cls(str(member.path), reason, {PurePosixPath(member.path.name): member})


@dataclass
class Download:
    system: str
    uploads: list[Upload] = field(default_factory=list)
    strays: list[Stray] = field(default_factory=list)


def recognise(files: list[Member], lab: str, users: set[str]) -> Download:
    """Sort an archive's files, given the numbers of the Canvas `users` who are known."""
    inner = safe = [member for member in files if member.flaw != LEAVES]
    download = None
    while inner and not download:
        tops = {member.path.parts[0] for member in inner}
        loose = [member.path.name for member in inner if len(member.path.parts) == 1]
        if _GRADESCOPE in loose:
            download = _gradescope(inner)
        elif any(_MOODLE.fullmatch(str(member.path)) for member in inner):
            download = _moodle(inner, lab)
        elif 2 * sum(bool(_CANVAS.fullmatch(name)) for name in loose) >= len(tops):
            download = _canvas(inner, users)
        # A browser may unpack the download, and zipping it again adds a folder around it.
        inner = [] if loose or len(tops) > 1 else _below_top(inner)
    download = download or _plain(safe, lab)
    download.strays += [Stray.of(m, f"it {LEAVES}") for m in files if m.flaw == LEAVES]
    return download


def _below_top(files: list[Member]) -> list[Member]:
    return [replace(member, path=PurePosixPath(*member.path.parts[1:])) for member in files]


def _canvas(files: list[Member], users: set[str]) -> Download:
    download = Download("Canvas")
    attachments = defaultdict(list)
    for member in files:
        found = _read_canvas_name(str(member.path), users)
        if found and len(member.path.parts) == 1 and found["file"] not in (".", ".."):
            member = replace(member, serial=int(found["serial"] or 0))
            attachments[found["user"] or found["anonymous"]].append((found, member))
        else:
            download.strays.append(Stray.of(member, "Canvas does not name files like this"))

    for user, sent in attachments.items():
        sent.sort(key=lambda pair: pair[1].serial)
        found, last = sent[-1]
        sender = found.string[: found.end("name")] if found["name"] else ""
        upload = Upload(
            last.path.name, Person(last_name=sender, keys={"canvas": user}), sender=sender
        )
        upload.serial = last.serial or None
        upload.flagged_late = bool(found["flag"] or found["early_flag"])
        for found, member in sent:
            name = found["file"] or f"{found['entry']}.html"
            path = PurePosixPath(name)
            # Canvas itself would have numbered a second file of the same name.
            taken = path in upload.files
            upload.files[path.with_stem(f"{path.stem}-{member.serial}") if taken else path] = member
            if _suits_feedback(name) >= _suits_feedback(upload.return_name):
                upload.return_prefix, upload.return_name = member.path.name[: -len(name)], name
        download.uploads.append(upload)
    return download


def _suits_feedback(name: str) -> tuple[bool, bool]:
    """Feedback goes back as one of the student's attachments: best a notebook, and then a zip."""
    return bool(NOTEBOOK_FILE.search(name)), name.lower().endswith(".zip")


def _read_canvas_name(name: str, users: set[str]) -> re.Match[str] | None:
    """A group's name may end in a number and a file's may begin with one, so weigh each reading."""

    def plausibility(found: re.Match[str]) -> tuple[bool, ...]:
        user, serial = found["user"] or "0", found["serial"] or "0"
        ordered = not found["serial"] or (int(user) < int(serial) and serial[0] != "0")
        return bool(found["flag"] or found["anonymous"]), user in users, ordered, len(user) > 2

    readings = (_CANVAS.fullmatch(name, word.start()) for word in re.finditer(r"^|[^_]+", name))
    return max(filter(None, readings), key=plausibility, default=None)


def _moodle(files: list[Member], lab: str) -> Download:
    download = Download("Moodle")
    uploads: dict[str, Upload] = {}
    entries = []
    for member in files:
        found = _MOODLE.fullmatch(str(member.path))
        if not found or found["file"] == "." or ".." in found["file"].split("/"):
            download.strays.append(Stray.of(member, "Moodle does not name files like this"))
            continue
        name, number = found["name"], found["number"] or ""
        label = "_".join(filter(None, [name, number, "assignsubmission_file"]))
        anonymous = name in ("Participant", f"Participant {number}")
        person = Person.named("" if anonymous else name, {participant_kind(lab): number})
        # Moodle splits this name at underscores, and reads the participant's or the group's number.
        prefix = f"{name.replace('_', ' ')}_{number}_assignsubmission_file_/" if number else ""
        upload = uploads.setdefault(label, Upload(label, person, sender=name, return_prefix=prefix))
        if found["plugin"] == "file":
            upload.files[PurePosixPath(found["file"])] = member
        else:
            entries.append((upload, member))
    for upload, member in entries:
        if upload.files:
            download.strays.append(Stray(str(member.path), "a text entry beside the files"))
        else:
            upload.files[PurePosixPath("text.html")] = member
    download.uploads = list(uploads.values())
    return download


def _gradescope(files: list[Member]) -> Download:
    listing = next(member for member in files if str(member.path) == _GRADESCOPE)
    if listing.size > _MOST_METADATA_BYTES:
        raise NotGradable(f"its {_GRADESCOPE} is larger than {_MOST_METADATA_BYTES // 2**20} MB.")
    folders, strays = _by_folder([member for member in files if member is not listing])
    download = Download("Gradescope", strays=strays)
    try:
        # The base loader keeps every value as text, so a student number keeps its leading zeros.
        entries = yaml.load(listing.read(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for folder in sorted(folders.keys() | entries.keys()):
            entry = entries.get(folder, {})
            if not entry.get(":submitters") or folder not in folders:
                missing = "submitter in " + _GRADESCOPE if folder in folders else "files"
                download.strays.append(
                    Stray(folder, f"it has no {missing}", folders.get(folder, {}))
                )
                continue
            time = parse(entry[":created_at"]) if entry.get(":created_at") else None
            time = time and time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
            for who in entry[":submitters"]:
                keys = {kind: who.get(f":{kind}", "").strip() for kind in ("email", "sid")}
                person = Person.named(who.get(":name", ""), keys)
                download.uploads.append(Upload(folder, person, folders[folder], time))
    except (yaml.YAMLError, AttributeError, TypeError, ValueError, OverflowError) as error:
        raise NotGradable(f"its {_GRADESCOPE} cannot be read ({error}).") from error
    return download


def _plain(files: list[Member], lab: str) -> Download:
    while _is_wrapped(files, lab):
        files = _below_top(files)
    folders, strays = _by_folder(files)
    uploads = [
        Upload(name, Person.named(name.replace("_", " "), {"folder": name}), content, sender=name)
        for name, content in folders.items()
    ]
    return Download("one folder a student", uploads, strays)


def _is_wrapped(files: list[Member], lab: str) -> bool:
    """Whether the archive's only folder holds students' folders, and is not a student's own."""
    tops = {member.path.parts[0] for member in files}
    work = [m.path.parts for m in files if may_be_work(m.path)]
    if len(tops) != 1 or not work or any(len(parts) < 3 for parts in work):
        return False
    below = {parts[1] for parts in work}
    return tops <= {"submitted", "submissions", lab} or (len(below) > 1 and lab not in below)


def _by_folder(files: list[Member]) -> tuple[dict[str, Sent], list[Stray]]:
    folders: dict[str, Sent] = defaultdict(dict)
    loose = []
    for member in files:
        top, *rest = member.path.parts
        if rest:
            folders[top][PurePosixPath(*rest)] = member
        else:
            loose.append(Stray.of(member, "it is in no student's folder"))
    return folders, loose
