"""These tests need only what a student installs, and pytest, so that they run on any system."""

import linecache
import sys
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import labkit
from labkit.notebook import deadline, selfcheck

RELEASE = Path(__file__).parents[3] / "release"


class Notebook:
    """Cells that run in this process, in lab01's folder."""

    def __init__(self, shell):
        self.shell, self.names = shell, shell.user_ns

    def outputs(self, cell):
        with capture_output() as self.captured:
            self.result = self.shell.run_cell(textwrap.dedent(cell), store_history=True)
        return self.captured.outputs

    def run(self, cell):
        """All the text that a cell shows, on one line. The cell must not end in an error."""
        shown = [output.data.get("text/plain", "") for output in self.outputs(cell)]
        self.result.raise_error()
        return " ".join(" ".join([self.captured.stdout, *shown, self.captured.stderr]).split())


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    plt.switch_backend("agg")
    with pytest.MonkeyPatch.context() as patch:
        # Starting a shell replaces both of these.
        patch.setitem(sys.modules, "__main__", sys.modules["__main__"])
        patch.setattr(linecache, "checkcache", linecache.checkcache)
        config = Config({"HistoryManager": {"enabled": False}})
        folder = str(tmp_path_factory.mktemp("ipython"))
        yield InteractiveShell.instance(config=config, ipython_dir=folder)
        InteractiveShell.clear_instance()


@pytest.fixture
def notebook(shell, monkeypatch):
    monkeypatch.chdir(RELEASE / "lab01")
    selfcheck._hints_seen.clear()
    selfcheck.unfinished.clear()
    shell.user_ns.clear()
    shell.init_user_ns()
    shell.user_ns["__name__"] = "__main__"
    notebook = Notebook(shell)
    notebook.run("import labkit, matplotlib.pyplot as plt, numpy as np")
    return notebook


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(deadline, "TICK", 0.004)
    usual = deadline._limit
    labkit.time_limit(0.1)
    yield
    labkit.time_limit(usual)
