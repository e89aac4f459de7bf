"""Proof that a mechanism works here. The probe tries only what the judge has set up for it."""

import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from grader.running.processes.spawner import Spawner

_PATIENCE_SECONDS = 30


def prove(spawner: Spawner, parent: Path) -> None:
    """Raise OSError unless a student's process is refused all that it should be."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=parent)))
        (decoy := folder / "decoy").touch()
        for path in (decoy, folder):
            path.chmod(0o777)  # so that permissions are not what protects them
        address = f"\0{folder.name}"
        cleanup.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        with spawner.start({}, partial(_try_to_escape, decoy, address, os.getpid())) as process:
            connection = cleanup.enter_context(process.connection.dup())
            connection.settimeout(_PATIENCE_SECONDS)
            report = connection.recv(1000).decode()
        if not report:
            raise OSError("the probe could not run")
        if report.strip():
            raise OSError(f"the probe could {report.strip()}")
        try:
            connection.recv(1)
        except TimeoutError:
            raise OSError("the probe could leave a process behind") from None


def _try_to_escape(decoy: Path, listener: str, judge: int, connection: socket.socket) -> None:
    """In the student's process: report what was not refused, and leave a process behind."""
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside": decoy.read_bytes,
        "write a file outside": lambda: decoy.write_text("changed"),
        "make a file outside": lambda: decoy.with_name("new").write_text("made"),
        "open a network socket": socket.socket,
        "reach another program": lambda: socket.socket(socket.AF_UNIX).connect(listener),
        "signal the judge": lambda: os.kill(judge, 0),
        "read the judge's memory": lambda: os.open(f"/proc/{judge}/mem", os.O_RDONLY),
    }
    escapes = []
    for name, attempt in attempts.items():
        with suppress(OSError):
            attempt()
            escapes.append(name)
    Path("own").write_text("A process that can do nothing at all proves nothing.")
    if os.fork() == 0:
        with suppress(OSError):
            os.setsid()
        connection.sendall(f"{', '.join(escapes)}\n".encode())
    connection.recv(1)
