"""From an upload to the files that go in a student's folder."""

from dataclasses import replace
from itertools import permutations

from grader.files import Files
from grader.labs import Lab
from grader.lms.downloads import Sent, Upload
from grader.submissions.archives import ARCHIVE_FILE
from grader.submissions.choose import Chooser
from grader.submissions.saved import NotGradable
from grader.submissions.unpacking import REFUSAL, Unpacker, is_reserved, may_be_work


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
    """The upload, or its later and earlier parts if work was sent both loose and in an archive.

    A part is earlier only if the later one answers all that it does, so a blank never wins.
    """
    work = {path: member for path, member in upload.files.items() if may_be_work(path)}
    pairs = [
        (a, b)
        for a, b in permutations(work, 2)
        if any(ARCHIVE_FILE.search(path.name) for path in (a, b)) and work[a].came_before(work[b])
    ]
    try:
        answered = {
            path: chooser.answered(contents(chooser.lab, {path: work[path]})[0])
            for path in set().union(*pairs)
        }
    except NotGradable:
        return [upload]
    earlier = {a: work[a] for a, b in pairs if answered[a] and answered[a] <= answered[b]}
    later = {path: member for path, member in upload.files.items() if path not in earlier}
    return [replace(upload, files=files) for files in (later, earlier) if files]
