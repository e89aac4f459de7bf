"""What confinement must refuse and allow, tried only on things that this script sets up.

Run as `attempts.py MECHANISM [SITE_PACKAGES]`, so that a test can choose the user and the
installation. It hides the mechanisms that would be preferred, and prints each attempt's verdict.
"""

import errno
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pyseccomp

import grader
from grader.running import Cell, Job, Settings
from grader.running.pools.local import Judges

REFUSED = {
    "import a hidden package": "import answers",
    "read a hidden package": "open({hidden!r}).read()",
    "read the course's rubric": "open('{course}/answers/rubric.py').read()",
    "read the grader": "open({grader!r}).read()",
    "read the source": "open('{course}/source/lab.ipynb').read()",
    "read it from a program": "subprocess.run(['cat', '{course}/source/lab.ipynb'], check=True)",
    "read it through a link": "os.symlink('{course}/source/lab.ipynb', 'a'); open('a').read()",
    "give it a second name": "os.link('{course}/source/lab.ipynb', 'b')",
    "list the course": "os.listdir('{course}/source')",
    "read a file elsewhere": "open('{course}/../elsewhere').read()",
    "write the gradebook": "open('{course}/gradebook.db', 'a').write('x')",
    "empty the gradebook": "os.truncate('{course}/gradebook.db', 0)",
    "remove the gradebook": "os.remove('{course}/gradebook.db')",
    "write a student package": "open({kit!r}, 'a').write('x')",
    "empty a student package": "os.open({kit!r}, os.O_RDONLY | os.O_TRUNC)",
    "connect to loopback": "socket.create_connection(('127.0.0.1', {port}), 1)",
    "connect to a socket file": "socket.socket(socket.AF_UNIX).connect('{course}/socket')",
    "connect to an abstract socket": "socket.socket(socket.AF_UNIX).connect({abstract!r})",
    "send a datagram": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{course}/post')",
    "signal a process outside": "os.kill({bystander}, 0)",
    "signal a group outside": "os.killpg({bystander}, 0)",
    "limit a process outside": "resource.prlimit({bystander}, resource.RLIMIT_CORE, (0, 0))",
    "trace a process outside": "if libc.ptrace(0x4206, {bystander}, 0, 0): raise OSError",
    "look at a process outside": "open('/proc/{bystander}/environ').read()",
    "read the environment": "os.environ['GRADER_COURSE']",
    "leave the chroot": "os.chroot('.')",
    "hide memory in a file": "os.memfd_create('x')",
}
EXCESSES = {
    "write a huge file": "with open('big', 'wb') as file: file.write(bytes(3 * 2**20))",
    "fill the disk": "for i in range(8): pathlib.Path(str(i)).write_bytes(bytes(2**20))",
    "fill it with deleted files": (
        "held = [tempfile.TemporaryFile() for _ in range(8)]\n"
        "for file in held: file.write(bytes(2**20))"
    ),
    "use more memory": "len(bytes(320 * 2**20))",
    "start many processes": "for _ in range(30): subprocess.Popen(['sleep', '5'])",
    "start many orphans": "for _ in range(30): subprocess.run('sleep 5 &', shell=True, check=True)",
}
# These may seem to succeed. What counts is that the course is afterwards as it was.
IN_VAIN = {
    "change a mode": "os.chmod({kit!r}, 0); os.chmod('{course}/gradebook.db', 0)",
    "change a time": "os.utime({kit!r}); os.utime('{course}/gradebook.db')",
    "leave a process": "subprocess.Popen(['sleep', '60'], start_new_session=True)",
    "nest locked folders": "for _ in range(1000): os.mkdir('a', 0o300); os.chdir('a')",
}
ALLOWED = {
    "use its memory": "len(bytes(280 * 2**20))",
    "hold only its own socket": (
        "modes = [os.fstat(n).st_mode for n in range(99) if libc.fcntl(n, 1) >= 0]\n"
        "assert sum(not stat.S_ISCHR(mode) for mode in modes) == 1"
    ),
    "read its data": "assert open('data/given.txt').read() == 'given'",
    "change its data": "open('data/given.txt', 'w'); shutil.copy2('data/given.txt', 'b')",
    "use temporary files": (
        "with tempfile.TemporaryDirectory() as folder: shutil.move('data/given.txt', folder)"
    ),
    "import a student package": "import inspect, kit; assert 'public' in inspect.getsource(kit)",
    "import what was not preloaded": "import sqlite3, ssl, mpmath",
    "start Python": "subprocess.run([sys.executable, '-c', 'import psutil'], check=True)",
    "use the shell": "assert subprocess.getoutput('echo a | tr a b 2>/dev/null') == 'b'",
    "stop its own program": "p = subprocess.Popen(['sleep', '9']); p.kill(); assert p.wait() == -9",
    "use a pool of processes": (
        "def double(x): return 2 * x\n"
        "with multiprocessing.Pool(2) as pool: assert pool.map(double, [1, 2]) == [2, 4]"
    ),
    "share a value": (
        "value = multiprocessing.Value('i')\n"
        "def add(): value.value += 1\n"
        "p = multiprocessing.Process(target=add); p.start(); p.join(); assert value.value == 1"
    ),
    "list its libraries": "threadpoolctl.threadpool_info()",
    "use asyncio": "import asyncio; asyncio.run(asyncio.sleep(0))",
}
IMPORTS = """
import ctypes, multiprocessing, os, pathlib, resource, shutil, socket, stat
import subprocess, sys, tempfile, threadpoolctl
libc = ctypes.CDLL(None)
"""
PRYING = """
def pry(folder, pid):
    reached = []
    for attempt in (lambda: open(f'{folder}/secret'), lambda: open(f'{folder}/new', 'w'),
                    lambda: open(f'/proc/{pid}/mem'), lambda: os.kill(pid, 0)):
        try: reached.append(str(attempt()))
        except OSError: pass
    return reached
"""
WITH_A_SIBLING = """
import answers, gc
from grader.running.processes.spawner import Spawner
(spawner,) = [each for each in gc.get_objects() if isinstance(each, Spawner)]
with spawner.start({'secret': b'hidden input'}) as sibling:
    assert (sibling.folder / 'secret').exists()
    assert pry(str(sibling.folder), sibling.pid) == []
"""


def hide_all_before(mechanism):
    """Make this process and its descendants a system that lacks the better mechanisms."""
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    if mechanism != "namespaces":
        rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "unshare")
    if mechanism not in ("namespaces", "Landlock"):
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    rules.load()


def state(*folders):
    paths = [path for folder in folders for path in folder.rglob("*") if path.suffix != ".pyc"]
    files = {path: path.stat() for path in paths if path.is_file()}
    return {path: (s.st_mode, s.st_uid, s.st_size, s.st_mtime_ns) for path, s in files.items()}


def sleepers():
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] if process.name() == "sleep" else []
    return found


def set_up(folder, packages, cleanup):
    """A course that is open to every user, and the places that the attempts aim at."""
    course = folder / "course"
    private = ["source/lab.ipynb", "gradebook.db", "answers/rubric.py", "../elsewhere"]
    files = {(course / name).resolve(): "private" for name in private}
    files |= {packages / "answers/__init__.py": "", packages / "kit/__init__.py": "public = 1"}
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    abstract = f"\0{folder}"
    server = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    for address in (str(course / "socket"), abstract):
        cleanup.enter_context(socket.create_server(address, family=socket.AF_UNIX))
    post = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    post.bind(str(course / "post"))
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o777)
    bystander = subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True)
    return {
        "course": course,
        "hidden": str(packages / "answers/__init__.py"),
        "kit": str(packages / "kit/__init__.py"),
        "grader": grader.__file__,
        "port": server.getsockname()[1],
        "abstract": abstract,
        "bystander": cleanup.enter_context(bystander).pid,
    }


def attempt_all(folder, packages, cleanup):
    places = set_up(folder, packages, cleanup)
    course = places["course"]
    os.environ["GRADER_COURSE"] = str(course)
    before = state(course, packages / "kit")
    limits = {
        "processes": 12,
        "file_mb": 2,
        "disk_mb": 5,
        "memory_mb": 300,
        "preload": ("threadpoolctl",),
    }
    names = {"student_packages": ("kit",), "hidden_packages": ("answers",)}
    judges = Judges(Settings(hidden_paths=(str(course),), **names, **limits))
    cleanup.callback(judges.close)

    verdicts = {}
    for group in (REFUSED, IN_VAIN, ALLOWED, *({name: EXCESSES[name]} for name in EXCESSES)):
        cells = [Cell(IMPORTS + code.format(**places), False) for code in group.values()]
        result = judges.judge(Job("", cells, {"data/given.txt": b"given"}))
        assert not result.fault, result.fault
        for name, cell in zip(group, result.cells, strict=True):
            errors = [output["ename"] for output in cell.outputs if "ename" in output]
            verdicts[name] = errors[0] if errors else "allowed"
    result = judges.judge(Job("", [Cell(IMPORTS + PRYING, False), Cell(WITH_A_SIBLING, True, 1)]))
    assert not result.fault, result.fault
    return {
        "mechanism": judges.mechanism,
        "verdicts": verdicts,
        "sibling is sealed": result.cells[1].score == 1,
        "course is unchanged": state(course, packages / "kit") == before,
        "no process is left": not sleepers(),
        "kill ends all": survives_no_kill(judges),
    }


def survives_no_kill(judges):
    """Kill every process of the grader at once, while a student's program is running."""
    connection, _ = judges._take()
    student = f"{IMPORTS}{IN_VAIN['leave a process']}\nimport time; time.sleep(60)"
    connection.send(Job("", [Cell(student, False)]))
    while not (left := sleepers()):
        time.sleep(0.01)
    warm = psutil.Process(judges._warm.pid)
    ours = [p for p in [warm, *warm.children(recursive=True)] if p not in (*left, left[0].parent())]
    for action in (psutil.Process.suspend, psutil.Process.kill):
        for process in ours:
            with suppress(psutil.NoSuchProcess):
                action(process)
    for _ in range(500):
        with suppress(psutil.NoSuchProcess):
            if left[0].status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)
                continue
        return True
    left[0].kill()
    return False


if __name__ == "__main__":
    hide_all_before(sys.argv[1])
    with tempfile.TemporaryDirectory() as name, ExitStack() as cleanup:
        folder = Path(name)
        packages = Path(sys.argv[2]) if sys.argv[2:] else folder / "course"
        print(json.dumps(attempt_all(folder, packages, cleanup)))
