"""From an upload to the files that go in a student's folder."""

import re
from dataclasses import replace
from functools import cache
from itertools import permutations
from pathlib import PurePosixPath

from grader.files import Files
from grader.labs import Lab
from grader.lms.downloads import Sent, Upload
from grader.submissions.archives import ARCHIVE_FILE
from grader.submissions.choose import Chooser
from grader.submissions.saved import NotGradable
from grader.submissions.unpacking import REFUSAL, Unpacker, is_reserved, may_be_work

# Canvas adds -1 to the name of a file that is sent again, and browsers add (1).
_REPEAT = re.compile(r"(-\d+|[ _]?\(\d+\))+(?=\.[^.]+$)")


def contents(lab: Lab, sent: Sent) -> tuple[Files, list[str]]:
    """The files, and what went wrong. Even a refused upload takes the place of an older one.

    What cannot be unpacked is given as it came, and grading then meets the same refusal.
    """
    members = [replace(member, path=path) for path, member in sent.items()]
    members = [member for member in members if not is_reserved(member)]
    try:
        files, problems = Unpacker.of(lab).unpack(members)
    except NotGradable as error:
        try:
            files, problems = Unpacker.of(lab).read(members)[0], [str(error)]
        except NotGradable:
            return refusal(sent, error), [str(error)]
    while len({name.split("/")[0] for name in files}) == 1 and all("/" in name for name in files):
        files = {name.partition("/")[2]: content for name, content in files.items()}
    return files, problems


def refusal(sent: Sent, error: NotGradable) -> Files:
    """What stands in for an upload that cannot be stored. Its size tells it from the next one."""
    size = sum(member.size for member in sent.values())
    return {REFUSAL: f"The upload, of {size:,} bytes, was refused. {error}\n".encode()}


def attempts(upload: Upload, chooser: Chooser) -> list[Upload]:
    """The upload without the files that later ones supersede, and then those files, if any.

    A file is superseded by its repeat, and work by later work if either is in an archive, but
    only if the later answers all that the earlier does. So a blank notebook never wins.
    """
    sent, released = upload.files, Unpacker.of(chooser.lab).released

    @cache
    def answered(path: PurePosixPath) -> set[str]:
        try:
            return chooser.answered(contents(chooser.lab, {path: sent[path]})[0])
        except NotGradable:
            return set()

    def original(path: PurePosixPath) -> PurePosixPath:
        repeatable = upload.serial and path.name not in released
        return PurePosixPath(_REPEAT.sub("", path.name)) if repeatable else path

    def supersedes(new: PurePosixPath, old: PurePosixPath) -> bool:
        if not sent[old].came_before(sent[new]):
            return False
        packed = ARCHIVE_FILE.search(new.name) or ARCHIVE_FILE.search(old.name)
        rivals = original(new) == original(old) or (packed and answered(old))
        return bool(rivals) and answered(old) <= answered(new)

    paths = [path for path in sent if upload.serial or may_be_work(path)]
    earlier = {old: sent[old] for new, old in permutations(paths, 2) if supersedes(new, old)}
    later = {path: member for path, member in sent.items() if path not in earlier}
    for path in list(later):
        if original(path).name in released and original(path) not in later:
            later[original(path)] = later.pop(path)
    return [replace(upload, files=files) for files in (later, earlier) if files]
