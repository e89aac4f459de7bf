"""Find the checks of the notebook's lab, or say how to put the notebook back beside them."""

import contextlib
import functools
from pathlib import Path

from labkit.checking import storage
from labkit.checking.sheet import Sheet
from labkit.probes.notebook import Namespace

Sheets = dict[str, Sheet]

# A standalone notebook unpacks its checks beside this package.
UNPACKED = Path(__file__).parents[2]
# Restarting is not enough, because the new kernel would start in the old one's folder.
REOPEN = "choose Kernel > Shut Down Kernel, then close it and open it again"


class Unusable(Exception):
    """Nothing can be checked. The text is one line of advice."""


def lab_folder() -> Path:
    return UNPACKED if has_checks(UNPACKED) else Path.cwd()


def has_checks(folder: Path) -> bool:
    return (folder / storage.FILE_NAME).is_file()


def sheets_of(notebook: Namespace) -> Sheets:
    """The sheets beside the notebook, unless its answers are plainly those of another lab."""

    def answered(sheets: Sheets) -> int:
        return sum(callable(notebook.get(name)) for name in sheets)

    here = _load(lab_folder()) if has_checks(lab_folder()) else {}
    if not answered(here):
        others = {folder: answered(sheets) for folder, sheets in _labs_nearby().items()}
        if any(others.values()):
            raise Unusable(move_back(max(others, key=others.__getitem__)))
    if not here:
        raise Unusable(move_back(None))
    return here


def home_of(exercise: str) -> Path | None:
    """The folder of a lab nearby that has this exercise."""
    return next((folder for folder, sheets in _labs_nearby().items() if exercise in sheets), None)


def home_of_file(name: str) -> Path | None:
    """The folder of a lab nearby that has this file."""
    return next((folder for folder in _folders_nearby() if (folder / name).is_file()), None)


def move_back(home: Path | None) -> str:
    where = f"the folder `{home.name}`" if home else "the folder that it came in"
    return f"This notebook needs its lab's files. Move it back into {where}, {REOPEN}."


def if_misplaced() -> str:
    """Advice for a notebook that may be in another lab's folder. A standalone one cannot be."""
    if lab_folder() == UNPACKED:
        return ""
    return (
        f" If this notebook is not from `{lab_folder().name}`, move it to its own folder, {REOPEN}."
    )


def _folders_nearby() -> list[Path]:
    here = lab_folder()
    patterns = [(here, "*/"), (here.parent, ""), (here.parent, "*/")]
    found = (p for folder, start in patterns for p in folder.glob(start + storage.FILE_NAME))
    # Standalone notebooks unpack into hidden folders.
    return sorted(p.parent for p in found if p.parent != here and p.parent.name[:1] != ".")


def _labs_nearby() -> dict[Path, Sheets]:
    labs = {}
    for folder in _folders_nearby():
        with contextlib.suppress(Unusable):
            labs[folder] = _load(folder)
    return labs


def _load(folder: Path) -> Sheets:
    try:
        return _cached(folder, (folder / storage.FILE_NAME).stat().st_mtime_ns)
    except (OSError, ValueError) as error:
        raise Unusable(str(error)) from error


@functools.lru_cache(maxsize=32)
def _cached(folder: Path, modified: int) -> Sheets:
    return storage.load(folder)
