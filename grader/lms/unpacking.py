"""From an upload to the files of a submission."""

import io
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from grader.files import Files
from grader.lms import archives
from grader.lms.archives import Member, Refused
from grader.submissions.folder import TIMESTAMP


def unpack(
    sent: Mapping[PurePosixPath, Member], other_labs: Collection[str]
) -> tuple[Files, list[str]]:
    """An upload's files, and a line for each one left out. Raises Refused if it is too large.

    Unless a notebook was sent as it is, the zips in the upload are opened, one level deep.
    """
    _check_size(sent)
    files, left_out = dict(sent), []
    if not has_notebook(files):
        zips = [path for path in files if path.suffix.lower() == ".zip"]
        for path in zips:
            try:
                archive = archives.open_archive(io.BytesIO(files.pop(path).read()))
            except Refused as error:
                raise Refused(f"{path}: {error}") from error
            inner, refused = archives.members(archive)
            folder = path.with_suffix("") if len(zips) > 1 else path.parent
            files |= {folder / member.path: member for member in inner}
            left_out += [f"{path}: {line}" for line in refused]
            _check_size(files)

    # A zip of the whole handout holds every lab.
    this_lab = {p: m for p, m in files.items() if not any(d in other_labs for d in p.parts[:-1])}
    files = this_lab if has_notebook(this_lab) else files
    # The time of a submission is the LMS's to say, not the student's.
    files = {p: m for p, m in files.items() if TIMESTAMP not in str(p).casefold().split("/")}
    if any(".." in path.parts for path in files):
        raise Refused("a path in it leaves the folder")
    while len({p.parts[0] for p in files}) == 1 and all(len(p.parts) > 1 for p in files):
        files = {PurePosixPath(*path.parts[1:]): member for path, member in files.items()}
    return {str(path): member.read() for path, member in files.items()}, left_out


def has_notebook(paths: Collection[PurePosixPath] | Files) -> bool:
    return any(str(path).lower().endswith(".ipynb") for path in paths)


def _check_size(files: Mapping[PurePosixPath, Member]) -> None:
    sizes = [member.info.file_size for member in files.values()]
    archives.check_size(sizes, archives.MAX_UPLOAD_BYTES, archives.MAX_UPLOAD_FILES)
