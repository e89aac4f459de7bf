"""What `import labkit` adds to a Jupyter kernel."""

import os
import sys
from pathlib import Path
from types import TracebackType
from typing import Any

from labkit.notebook.folder import has_checks, home_of_file, lab_folder, move_back
from labkit.notebook.validation import Validation


def join_kernel() -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    execution = os.environ.get("NBGRADER_EXECUTION")
    if shell is None or execution == "autograde":
        return
    if not shell.custom_exceptions:
        shell.set_custom_exc((FileNotFoundError,), _explain_missing_file)
    if execution == "validate":
        shell.events.register("post_run_cell", Validation(shell.user_ns).after_cell)


def _explain_missing_file(
    shell: Any, kind: type, error: FileNotFoundError, steps: TracebackType, **options: Any
) -> None:
    """A lab's data are missing when its notebook has been moved. That needs no traceback."""
    # numpy names the file only in its text.
    name = Path(str(error.filename or str(error).removesuffix(" not found."))).name
    home = home_of_file(name)
    if (home or not has_checks(lab_folder())) and not Path(name).exists():
        advice = FileNotFoundError(f"There is no {name} here. {move_back(home)}".replace("`", ""))
        shell.showtraceback((kind, advice, None), exception_only=True)
    else:
        shell.showtraceback((kind, error, steps), **options)
