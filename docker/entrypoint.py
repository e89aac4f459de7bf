"""Run `grader` as the owner of the mounted course, so that the files it writes are theirs.

Root stays the real user, because the process that confines students' code needs to return to it.
"""

import os
import sys

from grader.cli import main

if os.geteuid() == 0:
    owner = os.stat(".")
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
sys.exit(main())
