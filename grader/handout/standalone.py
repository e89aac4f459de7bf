"""A lab as one notebook, whose first cell unpacks everything else that it needs."""

import base64
import contextlib
import importlib.resources
import io
import logging
import lzma
from pathlib import Path
from string import Template
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import nbformat

from grader.course import Course
from grader.files import Files, digest, unused_folder, write_whole
from grader.labs import Lab
from grader.submissions.repair import UNPACKING_MARK

# A browser labours over a cell that is much larger.
MOST_BYTES = 10_000_000

log = logging.getLogger(__name__)


def write(course: Course, lab: str, released: Files, code: Files, private: list[str]) -> None:
    """Write standalone/LAB.ipynb, or LAB-NOTEBOOK.ipynb for each of several."""
    notebooks = [name for name in released if name.endswith(".ipynb") and "/" not in name]
    data = {name: content for name, content in released.items() if name not in notebooks}
    if Lab(course, lab).own_files or sum(map(len, data.values())) > MOST_BYTES:
        log.warning("%s has no standalone notebook: its files are large, or are handed in.", lab)
        return
    folder = f".{lab}-{digest(released, code, private, _template())[:10]}"
    for name in notebooks:
        stem = lab if len(notebooks) == 1 else f"{lab}-{Path(name).stem}"
        path = course.root / "standalone" / f"{stem}.ipynb"
        written = _as_written(path)
        if written and folder in written.cells[0].source:
            continue
        if path.exists() and not written:
            aside = unused_folder(course.root / "set-aside" / lab)
            aside.mkdir()
            log.warning("%s has been used, so it is now %s.", path, path.rename(aside / path.name))
        notebook = nbformat.reads(released[name].decode(), as_version=4)
        beside = sorted(data.keys() - private)
        notebook.cells.insert(0, _unpacking_cell(folder, data | code, beside))
        if notebook.nbformat_minor < 5:
            del notebook.cells[0]["id"]
        notebook.metadata["standalone"] = digest(notebook.cells)
        write_whole(path, nbformat.writes(notebook).encode())


def zipped(files: Files, compression: int) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, data in sorted(files.items()):
            # With no dates in it, the same files give the same zip.
            entry = ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, compression)
    return packed.getvalue()


def _as_written(path: Path) -> nbformat.NotebookNode | None:
    """The notebook, if its cells are just as a release left them."""
    with contextlib.suppress(OSError, ValueError, AttributeError, nbformat.ValidationError):
        notebook = nbformat.read(path, as_version=4)
        if notebook.metadata.get("standalone") == digest(notebook.cells):
            return notebook
    return None


def _unpacking_cell(folder: str, files: Files, beside: list[str]) -> nbformat.NotebookNode:
    # Files are much smaller when they are compressed together.
    packed = base64.b64encode(lzma.compress(zipped(files, ZIP_STORED))).decode()
    source = Template(_template()).substitute(
        mark=UNPACKING_MARK, folder=repr(folder), beside=beside, packed=packed
    )
    collapsed = {"cellView": "form", "jupyter": {"source_hidden": True}}
    return nbformat.v4.new_code_cell(source.rstrip(), id="unpack-the-lab", metadata=collapsed)


def _template() -> str:
    return importlib.resources.files(__package__).joinpath("unpack.py.in").read_text("utf-8")
