"""Running a lab in a Jupyter kernel before its release: with the model answer, and blank.

This is the instructor's own code, so it needs no confinement and runs on any system.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jupyter_client import BlockingKernelClient, KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode, v4
from nbgrader.utils import determine_grade

from grader.errors import UserError
from grader.files import write_folder
from grader.labs import Lab, LabNotebook
from grader.submissions.work import model_work

# The libraries stay loaded from one run to the next, and nothing of the lab's does.
_START_AFRESH = """
import os, sys
os.chdir({folder!r})
os.environ["NBGRADER_EXECUTION"] = {execution!r}
for name, module in list(sys.modules.items()):
    if str(getattr(module, "__dict__", {{}}).get("__file__")).startswith({scratch!r}):
        del sys.modules[name]
sys.path[:] = {path!r}
sys.path_importer_cache.clear()
get_ipython().reset()
"""
_OUTPUTS = ("stream", "display_data", "execute_result", "error")


class Rehearsal:
    def __init__(self, kernel: BlockingKernelClient, scratch: Path) -> None:
        self._kernel, self._scratch = kernel, scratch

    def require_model_passes(self, lab: Lab) -> None:
        # Where students hand in files of their own, source/ has only the starters.
        for notebook in [] if lab.own_files else lab.notebooks:
            self._start(lab, "autograde")
            trouble = ""
            for step in model_work(lab, notebook).running:
                outputs = self._run(lab, notebook, step.source)
                if step.cell is None or step.role != "test":
                    trouble = trouble or _failure(outputs)
                    continue
                score, points = determine_grade(NotebookNode(step.cell.node | {"outputs": outputs}))
                if score != points:
                    printed = "".join(output.get("text", "") for output in outputs).strip()
                    reasons = [trouble and f"An earlier cell stops with {trouble}", printed]
                    raise UserError(
                        f"{_path(lab, notebook)}: the model answer scores {score:g} of {points:g} "
                        f"in the test {step.cell.grade_id}.\n"
                        + "\n".join(filter(None, [*reasons, _failure(outputs)]))
                    )

    def require_blank_runs(self, lab: Lab) -> None:
        """A notebook with a self-check must reach it. In others, blank answers may stop a run."""
        packages = lab.options.running.student_packages
        for notebook in lab.notebooks:
            cells = [cell for cell in notebook.cells if cell.kind == "code"]
            if not any(f"{name}." in cell.released for cell in cells for name in packages):
                continue
            self._start(lab, "")
            for cell in cells:
                failure = _failure(self._run(lab, notebook, cell.released))
                if failure and cell.role == "provided":
                    raise UserError(
                        f"{_path(lab, notebook)}: before any answer is written, the cell that "
                        f"starts {_opening(cell.released)} stops with {failure}"
                    )

    def _start(self, lab: Lab, execution: str) -> None:
        folder = tempfile.mkdtemp(dir=self._scratch)
        write_folder(Path(folder), lab.files, 0o600)
        Path(folder).mkdir(exist_ok=True)
        code = _START_AFRESH.format(
            folder=folder, execution=execution, scratch=str(self._scratch), path=[folder, *sys.path]
        )
        self._kernel.execute_interactive(code, store_history=False)

    def _run(self, lab: Lab, notebook: LabNotebook, source: str) -> list[NotebookNode]:
        """The cell's outputs, without the warnings, which cost nothing."""
        outputs = []

        def keep(message: dict[str, Any]) -> None:
            if message["msg_type"] in _OUTPUTS and message["content"].get("name") != "stderr":
                outputs.append(v4.output_from_msg(message))

        seconds = lab.options.running.cpu_seconds + lab.options.running.wall_seconds
        try:
            self._kernel.execute_interactive(
                source, output_hook=keep, timeout=seconds, allow_stdin=False, stop_on_error=False
            )
        except TimeoutError:
            raise UserError(
                f"{_path(lab, notebook)}: the cell that starts {_opening(source)} crashed Python, "
                f"or ran for more than {seconds:g} seconds."
            ) from None
        return outputs


@contextmanager
def rehearsal(labs: list[Lab]) -> Iterator[Rehearsal]:
    """The kernel imports the labs' libraries while the caller does something else."""
    text = repr([lab.sources for lab in labs])
    libraries = [name for name in labs[0].options.running.preload if f"import {name}" in text]
    # With no folders to search, the kernel is this Python, whatever others are registered.
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        manager.start_kernel(
            extra_arguments=["--HistoryManager.hist_file=:memory:"],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        kernel = manager.blocking_client()
        try:
            kernel.start_channels()
            kernel.wait_for_ready()
            for name in libraries:
                kernel.execute(f"import {name}", stop_on_error=False)
            yield Rehearsal(kernel, Path(scratch).resolve())
        finally:
            kernel.stop_channels()
            manager.shutdown_kernel(now=True)


def _failure(outputs: list[NotebookNode]) -> str:
    """The cell's error. One that it caught and showed calmly is in an output's metadata."""
    errors = (
        f"{o.ename}: {o.evalue}"
        if o.output_type == "error"
        else o.get("metadata", {}).get("failed")
        for o in outputs
    )
    return next(filter(None, errors), "")


def _opening(source: str) -> str:
    return f"“{source.strip().splitlines()[0]}”"


def _path(lab: Lab, notebook: LabNotebook) -> Path:
    return lab.folder / f"{notebook.name}.ipynb"
