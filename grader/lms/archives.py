"""Zip files from strangers: safe names, and limits on what is unpacked."""

import re
import stat
import unicodedata
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from bs4 import UnicodeDammit

MAX_DOWNLOAD_BYTES = 10 * 2**30
MAX_DOWNLOAD_FILES = 200_000
MAX_UPLOAD_BYTES = 100 * 2**20
MAX_UPLOAD_FILES = 2_000

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
_CLUTTER |= {".ipynb_checkpoints", "__pycache__", ".git", ".venv"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class Refused(Exception):
    """An archive, or one student's part of it, that is not unpacked. The message says why."""


@dataclass(frozen=True)
class Member:
    """A file in an open archive, under a relative path that cannot leave its folder."""

    path: PurePosixPath
    archive: ZipFile
    info: ZipInfo

    def read(self) -> bytes:
        try:
            with self.archive.open(self.info) as file:
                # Asking for the declared size bounds the work when that size is a lie.
                return file.read(self.info.file_size + 1)
        except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
            raise Refused(f"{self.path} is damaged ({error})") from error


def open_archive(file: Path | IO[bytes]) -> ZipFile:
    try:
        return ZipFile(file)
    except (BadZipFile, NotImplementedError, ValueError) as error:
        raise Refused("it is not a zip file, or it is incomplete") from error


def members(archive: ZipFile) -> tuple[list[Member], list[str]]:
    """The files that are safe to unpack, without clutter, and a line for each that is not."""
    safe, refused = [], []
    for info in archive.infolist():
        name = _name(info)
        path = PurePosixPath(name)
        if name.endswith("/") or _CLUTTER & {*path.parts} or path.name.startswith("._"):
            continue
        if not path.parts or ".." in path.parts or re.match(r"/|[A-Za-z]:", name):
            refused.append(f"{name}: its path leaves the folder")
        elif stat.S_ISLNK(info.external_attr >> 16):
            refused.append(f"{name}: it is a symbolic link")
        elif info.flag_bits & _ENCRYPTED:
            refused.append(f"{name}: it needs a password")
        elif info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            refused.append(f"{name}: it is not compressed in the standard way")
        else:
            safe.append(Member(path, archive, info))
    return safe, refused


def check_size(sizes: list[int], max_bytes: int, max_files: int) -> None:
    if len(sizes) > max_files:
        raise Refused(f"it has {len(sizes):,} files, and the limit is {max_files:,}")
    if sum(sizes) > max_bytes:
        size, limit = sum(sizes) / 2**20, max_bytes / 2**20
        raise Refused(f"it unpacks to {size:,.0f} MB, and the limit is {limit:,.0f} MB")


def _name(info: ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        # macOS and Info-ZIP write UTF-8 without saying so.
        raw = name.encode("cp437", "replace")
        name = UnicodeDammit(raw, ["utf-8", "cp437"]).unicode_markup or name
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "_", name)
