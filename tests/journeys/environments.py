"""New Python environments for the journeys, with third-party packages linked in, not downloaded."""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[2]


def run(*command, cwd, **variables):
    """The output of a command that must succeed, away from this user's Jupyter settings."""
    done = subprocess.run(
        command, cwd=cwd, env=isolated(**variables), text=True, capture_output=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def isolated(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "JUPYTER"))}
    return (
        inherited | {"JUPYTER_CONFIG_DIR": os.devnull} | {k: str(v) for k, v in variables.items()}
    )


def new_environment(folder, requirements):
    """A venv with these installed distributions and what they need. Returns its `bin` folder."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for name in _with_dependencies(requirements):
        found = distribution(name)
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(found.locate_file(top))
    for data in ("lab", "kernels", "labextensions/@jupyter-widgets"):
        link = folder / "share/jupyter" / data
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(Path(sys.prefix, "share/jupyter", data))
    return folder / "bin"


def pip_wheel(project, folder):
    """Build with this environment's hatchling, so that no index is needed."""
    options = ("--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir")
    run(sys.executable, "-m", "pip", "wheel", *options, "-w", folder, project, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(bin_folder, wheel):
    pip = (sys.executable, "-m", "pip", "--python", bin_folder / "python")
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel, cwd=bin_folder)


def _with_dependencies(requirements):
    waiting, seen = [(Requirement(line), "") for line in requirements], set()
    while waiting:
        needed, context = waiting.pop()
        if needed.marker and not needed.marker.evaluate({"extra": context}):
            continue
        name = canonicalize_name(needed.name)
        for extra in {"", *needed.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                waiting += [(Requirement(r), extra) for r in distribution(name).requires or []]
    return {name for name, _ in seen}
