"""Import, once, all that submissions would otherwise each pay for. Never a hidden package."""

import os
import pkgutil
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from grader.running.processes.launch import Launch
from grader.running.student.shell import Shell

# Libraries that put off much of their loading until they are first used.
_FIRST_USES = {
    "numpy": """
import numpy.testing, numpy.random
numpy.linalg.slogdet(numpy.eye(2) @ numpy.eye(2)), str(numpy.eye(2))
""",
    "torch": """
import pickle, torch
torch.broadcast_shapes((1,), (2,))
torch.distributions.MultivariateNormal(torch.zeros(2), torch.eye(2)).log_prob(torch.ones(2))
pickle.loads(pickle.dumps(torch.ones(2)))
""",
    "matplotlib.pyplot": """
import matplotlib.pyplot as plt
plt.plot([0, 1], label="$x^2$")
plt.legend()
""",
}


class CourseFinder:
    """Finds the course's packages where the pool found them, and only those it is given."""

    def __init__(self, launch: Launch) -> None:
        self.locations = dict(launch.student_packages)
        self._hidden = launch.settings.hidden_packages

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self.locations:
            return PathFinder.find_spec(name, [str(self.locations[name].parent)])
        if name not in self._hidden:
            return None
        # A student may have a module of their own by that name.
        if "" in sys.path and (own := PathFinder.find_spec(name, [os.getcwd()])):
            return own
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def preload(launch: Launch, shell: Shell) -> None:
    for name in launch.settings.preload:
        if find_spec(name.partition(".")[0]):
            import_module(name)
    for name, location in launch.student_packages.items():
        _import_all(name, location, shell)
    for name, source in _FIRST_USES.items():
        if name in sys.modules:
            exec(source, {})
            shell.events.trigger("post_execute")  # which draws the figure


def _import_all(name: str, location: Path, shell: Shell) -> None:
    shell.originals.keep(import_module(name))
    for module in pkgutil.iter_modules([str(location)]):
        if not module.name.startswith("__"):
            _import_all(f"{name}.{module.name}", location / module.name, shell)
