import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import pytest

import grader
from tests.grader.running.confinement import attempts

LIBRARIES = sysconfig.get_path("purelib")
VERSION = "python{}.{}".format(*sys.version_info)
ORDINARY = {"user": 54321, "group": 54321, "extra_groups": []}
REFUSALS = {"OSError", "PermissionError", "FileNotFoundError", "ModuleNotFoundError", "KeyError"}
REFUSALS |= {"BlockingIOError", "ProcessLookupError", "ConnectionRefusedError"}


def assert_confined(python, *arguments, **options):
    script = Path(attempts.__file__).read_text()
    command = [python, "-P", "-c", script, *arguments]
    verdicts = json.loads(subprocess.check_output(command, cwd="/", **options))
    assert {name for name, verdict in verdicts.items() if verdict in REFUSALS} == {
        *attempts.REFUSED
    }
    assert {name for name, verdict in verdicts.items() if verdict == "allowed"} == {
        *attempts.ALLOWED
    }


def test_guards_hold_in_a_checkout():
    assert_confined(sys.executable)


def test_guards_hold_when_everything_is_in_site_packages(tmp_path):
    venv.create(tmp_path, symlinks=True)
    site = tmp_path / "lib" / VERSION / "site-packages"
    shutil.copytree(Path(grader.__file__).parent, site / "grader")
    (site / "libraries.pth").write_text(LIBRARIES)
    assert_confined(tmp_path / "bin/python", site, umask=0o077)


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_guards_hold_for_an_ordinary_user():
    # Root's own Python may lie in root's home, where nobody else can run it.
    system_python = shutil.which(VERSION, path=os.defpath)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copytree(Path(grader.__file__).parent, Path(folder, "grader"))
        options = {"env": {"PYTHONPATH": f"{folder}:{LIBRARIES}", "PATH": os.defpath}, **ORDINARY}
        if not system_python or subprocess.call([system_python, "-c", "import psutil"], **options):
            pytest.skip("an ordinary user cannot run this installation")
        assert_confined(system_python, **options)
