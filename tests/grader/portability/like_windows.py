"""Run `grader` commands with the project's own code denied what Windows lacks.

Libraries keep the real system, because they choose their own way by the platform. Each argument
is a command, as a JSON list that begins with its working folder. The statuses are printed last.
"""

import builtins
import json
import os
import re
import stat
import sys
from types import ModuleType

PROJECT = r"(grader|labkit|lib)(\.|$)"
MISSING_MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "pyseccomp", "resource", "termios"}
MISSING_NAMES = {
    "os": r"fork|get[e]?[ug]id|.*chown|killpg|setsid|[gs]etpgid|uname|mkfifo|statvfs|sched_.*"
    r"|register_at_fork|O_(NOFOLLOW|NONBLOCK|DIRECTORY|PATH)",
    "signal": r"SIG(KILL|ALRM|HUP|PROF|CHLD|USR.)|setitimer|alarm|pthread_.*",
    "socket": r"AF_UNIX|send_fds|recv_fds",
    "time": r"clock_gettime|tzset",
}
real_import = builtins.__import__


class Reduced(ModuleType):
    def __getattr__(self, name):
        if re.fullmatch(MISSING_NAMES[self.__name__], name):
            raise AttributeError(f"Windows has no {self.__name__}.{name}")
        return getattr(sys.modules[self.__name__], name)


def reduced_import(name, scope=None, *rest, **options):
    if re.match(PROJECT, (scope or {}).get("__name__", "")):
        if name in MISSING_MODULES:
            raise ModuleNotFoundError(f"Windows has no {name}", name=name)
        if name in MISSING_NAMES:
            return Reduced(name)
    return real_import(name, scope, *rest, **options)


def refuse_as_windows_does(event, arguments):
    if event in ("os.remove", "os.rename"):
        victim = arguments[event == "os.rename"]
        if os.path.isfile(victim) and not os.stat(victim).st_mode & stat.S_IWUSR:
            raise PermissionError(f"Windows keeps a read-only file: {victim}")
    if event == "os.symlink":
        raise PermissionError("Windows lets only an administrator make links")
    making = event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT)
    if making and re.search(r'[<>:"|?*]', str(arguments[0])):
        raise OSError(f"Windows refuses the name {arguments[0]}")


if __name__ == "__main__":
    builtins.__import__ = reduced_import
    sys.addaudithook(refuse_as_windows_does)
    from grader.cli import main

    statuses = []
    for folder, *command in map(json.loads, sys.argv[1:]):
        os.chdir(folder)
        statuses.append(main(command))
    print(json.dumps(statuses))
