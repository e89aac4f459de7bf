import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import grader
from grader.running.confinement import MECHANISMS
from tests.grader.running.confinement import attempts

LIBRARIES = str(Path(pytest.__file__).parents[1])
VERSION = "python{}.{}".format(*sys.version_info)
ORDINARY = {"user": 54321, "group": 54321, "extra_groups": []}
REFUSALS = {"OSError", "PermissionError", "FileNotFoundError", "ModuleNotFoundError", "KeyError"}
REFUSALS |= {"ProcessLookupError", "ConnectionRefusedError", "CalledProcessError"}


def offered(mechanism, **user):
    """Whether this system has it, by a test that owes nothing to the grader."""
    if mechanism == "namespaces":
        return not subprocess.run(
            ["unshare", "-Urm", "true"], capture_output=True, **user
        ).returncode
    if mechanism == "Landlock":
        return ctypes.CDLL(None).syscall(444, None, ctypes.c_long(0), 1) > 0
    return not user and os.geteuid() == 0


def install(python, folder):
    """An environment with the grader in its site-packages, as from a wheel."""
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    site = folder / "lib" / VERSION / "site-packages"
    shutil.rmtree(site / "grader", ignore_errors=True)
    shutil.copytree(Path(grader.__file__).parent, site / "grader")
    (site / "libraries.pth").write_text(LIBRARIES)
    return site


def attempt(python, *arguments, **options):
    command = [python, "-P", "-c", Path(attempts.__file__).read_text(), *arguments]
    return subprocess.run(command, cwd="/", capture_output=True, text=True, timeout=300, **options)


def assert_confined(python, mechanism, *arguments, **options):
    run = attempt(python, mechanism, *arguments, **options)
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    assert report.pop("mechanism") == mechanism
    verdicts = report.pop("verdicts")
    for name in attempts.REFUSED:
        assert verdicts[name] in REFUSALS, name
    for name in attempts.EXCESSES:
        assert verdicts[name] in ("OSError", "BlockingIOError", "CalledProcessError", "Stopped"), (
            name
        )
    for name in attempts.ALLOWED:
        assert verdicts[name] == "allowed", name
    assert report == dict.fromkeys(report, True)


@pytest.fixture(scope="module")
def ordinary_python():
    """For root: an installation that another user owns. Root's own Python may be in root's home."""
    if os.geteuid():
        pytest.skip("the other tests already run as an ordinary user")
    if not (python := shutil.which(VERSION, path=os.defpath)):
        pytest.skip("the system has no Python of this version")
    with tempfile.TemporaryDirectory() as name:
        site = install(python, Path(name))
        for path in (name, *Path(name).rglob("*")):
            os.chown(path, ORDINARY["user"], ORDINARY["group"], follow_symlinks=False)
        if subprocess.call([f"{name}/bin/python", "-c", "import psutil"], cwd="/", **ORDINARY):
            pytest.skip("an ordinary user cannot read this installation")
        yield f"{name}/bin/python", site


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_guards_hold_in_a_checkout(mechanism):
    if not offered(mechanism):
        pytest.skip(f"this system or user lacks {mechanism}")
    assert_confined(sys.executable, mechanism, umask=0o077)


def test_guards_hold_when_everything_is_in_site_packages(cache):
    mechanism = next(filter(offered, reversed(MECHANISMS)))
    # The same place each time, so that one mirror of it serves every run of the tests.
    folder = cache.mkdir(f"installation-{os.geteuid()}")
    assert_confined(folder / "bin/python", mechanism, install(sys.executable, folder))


@pytest.mark.parametrize("mechanism", MECHANISMS[:2])
def test_guards_hold_for_an_ordinary_user(mechanism, ordinary_python):
    if not offered(mechanism, **ORDINARY):
        pytest.skip(f"this system lacks {mechanism}")
    python, site = ordinary_python
    assert_confined(python, mechanism, site, env={"PATH": os.defpath}, **ORDINARY)


def test_a_system_that_cannot_confine_says_why_and_what_to_do(request):
    python, options = sys.executable, {}
    if os.geteuid() == 0:
        python, options = request.getfixturevalue("ordinary_python")[0], ORDINARY
    message = attempt(python, "none", **options).stderr
    assert all(f"  {mechanism}: " in message for mechanism in MECHANISMS)
    assert "Docker" in message
    assert "c.Grader.confine = False" in message
