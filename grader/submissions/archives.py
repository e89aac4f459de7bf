"""Listing what is in a stranger's zip or tar archive, without unpacking it."""

import io
import lzma
import re
import stat
import tarfile
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from bs4 import UnicodeDammit

from grader.submissions.saved import NotGradable

ARCHIVE_FILE = re.compile(
    r"\.(zip|tar|t[gx]z|tbz2?|7z|rar|zipx|(tar|ipynb)\.(gz|bz2|xz|zst))$", re.IGNORECASE
)
DAMAGE = (
    *(BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, NotImplementedError, ValueError, OSError),
)
LEAVES, LINK = "has a path that leaves the folder", "is a link or a device"

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints", ".git"}
_CLUTTER |= {"__pycache__", ".mypy_cache", ".ruff_cache", ".venv", ".conda", ".pixi", ".tox"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@dataclass(frozen=True)
class Member:
    """A file that has not been read yet. One with a `flaw` never is."""

    path: PurePosixPath
    size: int
    reader: Callable[[], bytes]
    flaw: str = ""
    date: tuple[int, ...] = ()
    serial: int = 0  # Canvas's number for the attachment

    def read(self) -> bytes:
        if self.flaw:
            raise NotGradable(f"`{self.path}` {self.flaw}.")
        try:
            return self.reader()
        except DAMAGE as error:
            cause = getattr(error, "strerror", None) or error
            raise NotGradable(f"`{self.path}` cannot be read ({cause}).") from error

    def came_before(self, other: "Member") -> bool:
        if self.serial:
            return self.serial < other.serial
        # An LMS may stamp each file as it packs it, so dates minutes apart say nothing.
        try:
            return (datetime(*other.date) - datetime(*self.date)).total_seconds() > 3600  # type: ignore[arg-type]
        except ValueError:
            return False


def open_archive(archive: Member, max_bytes: int) -> list[Member]:
    """The files in an archive. A tar is listed by reading it, and at most `max_bytes` are read."""
    content = archive.read()
    try:
        if content.startswith(b"PK"):
            return zip_members(ZipFile(io.BytesIO(content)))
        tar = tarfile.open(fileobj=io.BytesIO(content))  # noqa: SIM115
        return [member for member in _tar_members(tar, max_bytes) if not _is_clutter(member)]
    except DAMAGE as error:
        raise NotGradable(
            f"`{archive.path}` cannot be opened: it is incomplete, or is not a zip or tar archive."
        ) from error


def zip_members(archive: ZipFile) -> list[Member]:
    members = []
    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & _UTF8_NAME:
            # macOS and Info-ZIP write UTF-8 without saying so.
            raw = name.encode("cp437", "replace")
            name = UnicodeDammit(raw, ["utf-8", "cp437"]).unicode_markup or name
        if not name.endswith(("/", "\\")):
            path, flaw = _safe_path(name)
            reader = partial(_read_zipped, archive, info)
            members.append(
                Member(path, info.file_size, reader, flaw or _flaw(info), info.date_time)
            )
    return [member for member in members if not _is_clutter(member)]


def _flaw(info: ZipInfo) -> str:
    if stat.S_ISLNK(info.external_attr >> 16):
        return LINK
    if info.flag_bits & _ENCRYPTED:
        return "needs a password"
    standard = info.compress_type in (ZIP_STORED, ZIP_DEFLATED)
    return "" if standard else "is not compressed in the standard way"


def _read_zipped(archive: ZipFile, info: ZipInfo) -> bytes:
    with archive.open(info) as file:
        # Asking for the declared size bounds the work when that size is a lie.
        return file.read(info.file_size + 1)


def _tar_members(archive: tarfile.TarFile, max_bytes: int) -> Iterator[Member]:
    def read(info: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(info)
        return file.read() if file else b""

    for info in archive:
        if info.offset_data + info.size > max_bytes:
            raise NotGradable(f"A tar archive in it holds more than {max_bytes / 2**20:,.0f} MB.")
        if not info.isdir():
            path, flaw = _safe_path(info.name.encode(errors="replace").decode())
            yield Member(path, info.size, partial(read, info), flaw if info.isfile() else LINK)


def _safe_path(name: str) -> tuple[PurePosixPath, str]:
    """A relative path that stays in its folder, and a flaw if `name` was not one."""
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    path = PurePosixPath(re.sub(r"[\x00-\x1f\x7f-\x9f]", "_", name))
    if not path.parts or ".." in path.parts or re.match(r"/|[A-Za-z]:", name):
        return PurePosixPath(path.name.strip(".") or "_"), LEAVES
    return path, ""


def _is_clutter(member: Member) -> bool:
    return not _CLUTTER.isdisjoint(member.path.parts) or member.path.name.startswith("._")
