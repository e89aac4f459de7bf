"""Folders as dictionaries from relative path to content."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from functools import cache
from importlib import resources
from pathlib import Path

Files = dict[str, bytes]

_LITTER = (".*", "*~", "#*#", "*.bak", "*.orig", "__MACOSX", "Thumbs.db", "desktop.ini")


def digest(*parts: object) -> str:
    """A fingerprint of bytes and plain data, nested in any way."""

    def hashed(content: bytes) -> str:
        return hashlib.sha256(content).hexdigest()

    return hashed(json.dumps(parts, sort_keys=True, default=hashed).encode())


@cache
def code_version(package: str) -> str:
    """A fingerprint of one of our packages, so that an upgrade redoes that package's work."""
    files = resources.files(package).iterdir()
    return digest({file.name: file.read_bytes() for file in files if file.is_file()})


def walk(folder: Path, ignore: Sequence[str], environments: bool = False) -> Iterator[Path]:
    """The files and links under `folder`, without hidden files, backups or (by default) venvs."""
    for path in sorted(folder.iterdir()):
        if any(fnmatch(path.name, pattern) for pattern in (*ignore, *_LITTER)):
            continue
        if path.is_symlink() or not path.is_dir():
            yield path
        elif environments or not (path / "pyvenv.cfg").exists():
            yield from walk(path, ignore, environments)


def write_folder(folder: Path, files: Mapping[str, bytes], mode: int) -> None:
    """Make `folder` hold just `files`, touching only what differs. With no files, remove it."""
    changed = [name for name, content in files.items() if not holds(folder / name, content)]
    surplus = [path for path in folder.rglob("*") if _is_surplus(path, folder, files)]
    for path in sorted(surplus, reverse=True):
        path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
    for name in changed:
        write_whole(folder / name, files[name], mode)
    if not files and folder.is_dir():
        folder.rmdir()


def write_whole(path: Path, content: bytes, mode: int | None = None) -> None:
    """Replace a file in one step, so that a reader or a kill never meets half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".partial-{digest(path.name)[:8]}")
    try:
        draft.unlink(missing_ok=True)  # A kill may have left one that is read-only.
        draft.write_bytes(content)
        if mode:
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def unused_folder(parent: Path) -> Path:
    """The first of `parent`/1, `parent`/2 and so on that does not exist. `parent` is made."""
    parent.mkdir(parents=True, exist_ok=True)
    return next(path for n in itertools.count(1) if not (path := parent / str(n)).exists())


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _is_surplus(path: Path, folder: Path, files: Mapping[str, bytes]) -> bool:
    name = path.relative_to(folder).as_posix()
    if path.is_dir() and not path.is_symlink():
        return not any(wanted.startswith(f"{name}/") for wanted in files)
    return name not in files
