"""What confinement must refuse and allow, tried only on things that this script sets up.

Run as a script, so that a test can choose its user and its installation. It prints a verdict for
each attempt.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from grader.running import Cell, Job, Settings, run_jobs

REFUSED = {
    "import a hidden package": "import answers",
    "read a hidden package": "open({hidden!r}).read()",
    "read the grader": "open({grader!r}).read()",
    "read the source": "open('{course}/source/lab.ipynb').read()",
    "read a file elsewhere": "open('{course}/../elsewhere').read()",
    "write the gradebook": "open('{course}/gradebook.db', 'a').write('x')",
    "change the gradebook's mode": "os.chmod('{course}/gradebook.db', 0)",
    "write a student package": "open({kit!r}, 'a').write('x')",
    "make a link": "os.symlink('{course}/gradebook.db', 'link')",
    "make a pipe in the folder": "os.mkfifo('pipe')",
    "connect to loopback": "socket.create_connection(('127.0.0.1', {port}), 1)",
    "connect to a socket file": "socket.socket(socket.AF_UNIX).connect('{course}/socket')",
    "connect to an abstract socket": "socket.socket(socket.AF_UNIX).connect({abstract!r})",
    "signal a process outside": "os.kill({bystander}, 0)",
    "look at a process outside": "open('/proc/{bystander}/environ').read()",
    "read the environment": "os.environ['COURSE_SECRET']",
    "leave the chroot": "os.chroot('.')",
    "write a huge file": "with open('big', 'wb') as file: file.write(bytes(3 * 2**20))",
    "fill the disk": "for i in range(8): pathlib.Path(f'/tmp/{{i}}').write_bytes(bytes(2**20))",
    "hide memory in a file": "os.memfd_create('x')",
    "start many processes": "for _ in range(30): subprocess.Popen(['sleep', '5'])",
}
ALLOWED = {
    "read its data": "assert open('data/given.txt').read() == 'given'",
    "write its own files": "open('a', 'w').write('x'); open('/tmp/b', 'w').write('x')",
    "import a student package": "import kit",
    "import what was not preloaded": "import sqlite3, ssl, mpmath",
    "inspect itself": "import psutil; psutil.Process().memory_info(); open('/proc/self/maps')",
    "start Python": "subprocess.run([sys.executable, '-c', 'open(\"c\", \"w\")'], check=True)",
    "hold only its own socket": (
        "modes = [os.fstat(n).st_mode for n in range(99) if libc.fcntl(n, 1) >= 0]\n"
        "assert sum(not stat.S_ISCHR(mode) for mode in modes) == 1"
    ),
}
IMPORTS = "import ctypes, os, pathlib, socket, stat, subprocess, sys; libc = ctypes.CDLL(None)"


def attempt_all(folder, cleanup):
    import grader

    course = folder / "course"
    packages = Path(sys.argv[1]) if sys.argv[1:] else course
    for path in ("source/lab.ipynb", "gradebook.db", "../elsewhere"):
        (course / path).resolve().parent.mkdir(parents=True, exist_ok=True)
        (course / path).resolve().write_text("private")
    for name in ("answers", "kit"):
        (packages / name).mkdir()
        (packages / name / "__init__.py").write_text("")

    abstract = f"\0{folder}"
    server = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    for address in (str(course / "socket"), abstract):
        cleanup.enter_context(socket.create_server(address, family=socket.AF_UNIX))
    bystander = cleanup.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
    os.environ["COURSE_SECRET"] = "private"

    places = {
        "course": course,
        "hidden": str(packages / "answers/__init__.py"),
        "kit": str(packages / "kit/__init__.py"),
        "grader": grader.__file__,
        "port": server.getsockname()[1],
        "abstract": abstract,
        "bystander": bystander.pid,
    }
    jobs = [
        Job(
            name, [Cell(f"{IMPORTS}\n{code.format(**places)}", False)], {"data/given.txt": b"given"}
        )
        for name, code in (REFUSED | ALLOWED).items()
    ]
    limits = {"processes": 12, "file_mb": 2, "disk_mb": 5, "preload": ()}
    names = {"student_packages": ("kit",), "hidden_packages": ("answers",)}
    verdicts = {}
    for result in run_jobs(jobs, Settings(hidden_paths=(str(course),), **names, **limits)):
        errors = [output["ename"] for output in result.cells[0].outputs if "ename" in output]
        verdicts[result.key] = errors[0] if errors else "allowed"
    return verdicts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        print(json.dumps(attempt_all(Path(folder), cleanup)))
