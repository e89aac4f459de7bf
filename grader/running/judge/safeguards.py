"""A test shares the student's folder, and must not run what it finds there."""

import sys
import warnings
from traceback import walk_stack
from typing import Any

from grader.running.boundary.errors import Unsupported
from grader.running.judge.testcell import TEST_PREFIX

_PROGRAM = "a test cannot start a program, which would run unconfined"
_REFUSED = {
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"], _PROGRAM),
    "pickle.find_class": "a test cannot load a pickle, which could run the student's code",
    "builtins.input": "a test cannot wait for input",
}


def install_safeguards() -> None:
    warnings.simplefilter("ignore")
    sys.addaudithook(_audit)


def _audit(event: str, _: tuple[Any, ...]) -> None:
    if event in _REFUSED:
        for frame, _line in walk_stack(sys._getframe()):
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return  # a library that is setting itself up
            if frame.f_code.co_filename.startswith(TEST_PREFIX):
                raise Unsupported(_REFUSED[event])
