import subprocess
import sys

# A mechanism that confines nothing, in a process that may fork freely.
SCRIPT = """
import multiprocessing, pathlib, sys
from grader.running import Settings
from grader.running.confinement import probe
from grader.running.confinement.mechanism import Mechanism
from grader.running.processes.spawner import Spawner

folder = pathlib.Path(sys.argv[1])
spawner = Spawner(Mechanism(Settings(confine=False), folder), print, multiprocessing.Pipe()[0])
probe.prove(spawner, folder)
"""


def test_the_probe_names_each_guard_that_fails_and_cleans_up(tmp_path):
    run = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True)
    escapes = "read a file outside, write a file outside, make a file outside, "
    escapes += "open a network socket, reach another program, signal the judge"
    assert f"OSError: the probe could {escapes}" in run.stderr
    assert not list(tmp_path.iterdir())
