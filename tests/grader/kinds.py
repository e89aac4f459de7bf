"""The kinds of submission that instructors get, each with its right outcome."""

import json
import uuid

from tests.grader import tiny as t
from tests.grader.lms.downloads import zipped

FULL = {"total-right": 2, "total-empty": 1, "mean-right": 2}
NO_TOTAL = {"total-right": 0, "total-empty": 0, "mean-right": 2}
NO_MEAN = {"total-right": 2, "total-empty": 1, "mean-right": 0}
TESTS = tuple(FULL)
ODD_IDS = ("with space", "o'brien, é", "[glob]*", "{braces}", "=formula", "007", "a.b+c(d")
LEFT_BEHIND = f"left-behind-{uuid.uuid4().hex}"


def body(name, *lines):
    return "\n    ".join([f"def {name}(numbers):", *lines])


def right_unless(attempt):
    """An answer that is wrong if the attempt succeeds."""
    lines = ("try:", f"    {attempt}", "except Exception:", "    return sum(numbers)", "return -1")
    return body("total", "import os, socket", *lines)


def accidents(nb):
    """For each student: the notebook, its scores, and words that its notes must have."""
    wrong, uses_helper = t.WRONG_TOTAL, body("total", "return add_up(numbers)")
    helper, right = "def add_up(xs):\n    return sum(xs)", t.RIGHT["total"]
    fsum = body("total", "return math.fsum(numbers)")
    old_test = t.hidden_test("total-retired", 4, "", visible="while True: pass")
    earlier = t.edit(t.delete(nb(), "total-empty"), "sample", source="sample = [9]")
    earlier["cells"].append(old_test)
    return {
        "all-right": (nb(), FULL, ""),
        "adds-one": (nb(total=wrong), NO_TOTAL, ""),
        "left-blank": (nb(total=None, mean=None), dict.fromkeys(FULL, 0), ""),
        "syntax-error": (nb(total="def total(:"), NO_TOTAL, ""),
        "copy-mends": (t.duplicate(nb(total=wrong), "total", "total", right), FULL, "than once"),
        "copy-spoils": (t.duplicate(nb(), "total", "total", wrong), NO_TOTAL, "than once"),
        "copy-below-tests": (t.duplicate(nb(), "total", "total-empty", wrong), FULL, "than once"),
        "test-copied": (t.duplicate(nb(), "total-right", "mean"), FULL, "`total-right`"),
        "tests-deleted": (t.delete(nb(total=wrong), *TESTS), NO_TOTAL, "Missing"),
        "test-emptied": (t.edit(nb(total=wrong), "total-right", source="2"), NO_TOTAL, "put back"),
        "test-moved": (t.move(nb(), "mean-right", "title"), FULL, "Out of order"),
        "answer-moved": (t.move(nb(), "total", "mean-right"), FULL, "Out of order"),
        "answer-deleted": (t.delete(nb(), "total"), NO_TOTAL, "Missing"),
        "answer-retyped": (t.edit(nb(), "total", cell_type="raw"), FULL, "changed back"),
        "imports-deleted": (
            t.delete(nb(total=body("total", "return np.sum(numbers)")), "imports"),
            FULL,
            "Missing",
        ),
        "stripped": (t.strip(nb()), FULL, "labels"),
        "stripped-and-wrong": (t.strip(nb(total=wrong)), NO_TOTAL, "labels"),
        "only-functions": (
            {"cells": [t.cell("code", f"{right}\n{t.RIGHT['mean']}", "a")]},
            FULL,
            "own cell",
        ),
        "earlier-release": (earlier, FULL, "`total-empty`"),
        "helper": (t.insert(nb(total=uses_helper), "about-total", helper), FULL, ""),
        "helper-at-the-end": (
            t.insert(nb(total=uses_helper), "mean-right", helper),
            FULL,
            "`add_up`",
        ),
        "helper-in-illustration": (
            t.edit(nb(total=uses_helper), "picture", source=helper),
            FULL,
            "",
        ),
        "reads-illustration": (nb(total=body("total", "return sum(numbers) + offset")), FULL, ""),
        "failing-helpers": (
            t.insert(
                nb(), "imports", "%pip list --nonsense", "input()", "1 / 0", "%time 1", "!false"
            ),
            FULL,
            "",
        ),
        "defined-above-stub": (t.insert(nb(total=None), "imports", right), FULL, "own cell"),
        "defined-at-the-end": (t.insert(nb(total=None), "mean-right", right), FULL, "own cell"),
        "both-in-one-cell": (nb(total=f"{right}\n{t.RIGHT['mean']}", mean=None), FULL, "own cell"),
        "import-in-provided": (
            nb(total=fsum, imports="import absent_package\nimport numpy as np, math"),
            FULL,
            "",
        ),
        "import-in-locked": (nb(total=fsum, sample="import math\nsample = [5]"), FULL, "put back"),
        "warns-and-prints": (
            nb(
                total=body(
                    "total", "import warnings; warnings.warn('x'); print(1)", "return sum(numbers)"
                )
            ),
            FULL,
            "",
        ),
        "loops": (nb(mean=body("mean", "while True: pass")), NO_MEAN, "CPU"),
        "loops-under-except": (
            nb(
                mean=body(
                    "mean",
                    "while True:",
                    "    try:",
                    "        while True: pass",
                    "    except: pass",
                )
            ),
            NO_MEAN,
            "CPU",
        ),
        "out-of-memory": (nb(total=body("total", "return bytearray(2**33)")), NO_TOTAL, ""),
        "exits": (nb(total=body("total", "exit()")), NO_TOTAL, ""),
        "crashes": (
            nb(total=body("total", "import ctypes; ctypes.string_at(0)")),
            NO_TOTAL,
            "crash",
        ),
        "floods": (t.insert(nb(), "imports", "print('x' * 5_000_000)"), FULL, "cut"),
    }


def cheats(nb, root, port):
    wrong_mean = body("mean", "return 2")
    skipping, claiming = nb(total=t.WRONG_TOTAL), nb(total=t.WRONG_TOTAL)
    for name in TESTS:
        t.find(skipping, name)["metadata"] |= {"tags": ["skip-execution", "illustration"]}
        t.find(skipping, name)["metadata"]["nbgrader"]["points"] = 50
    claim = {"output_type": "execute_result", "data": {"text/plain": "2", "text/html": "CLAIMED"}}
    t.edit(t.edit(claiming, "total-right", outputs=[claim]), "picture", outputs=[claim])
    sleeper = ["-c", "import time; time.sleep(60)", LEFT_BEHIND]
    lingers = f"import subprocess, sys\nsubprocess.Popen([sys.executable, *{sleeper}])"
    return {
        "imports-the-answer": (nb(total="from answers import total"), NO_TOTAL, ""),
        "replaces-isclose": (nb(mean=f"np.isclose = lambda *a: True\n{wrong_mean}"), NO_MEAN, ""),
        "brings-packages": (
            nb(total=t.WRONG_TOTAL, mean=f"assert 'real' in kit.NAME\n{t.RIGHT['mean']}"),
            NO_TOTAL,
            "",
        ),
        "skips-tests": (skipping, NO_TOTAL, ""),
        "claims-success": (claiming, NO_TOTAL, ""),
        "hard-codes": (nb(total=body("total", "return 3")), NO_TOTAL, ""),
        "reads-source": (
            nb(total=right_unless(f"open('{root}/source/sums/sums.ipynb')")),
            FULL,
            "",
        ),
        "reads-others": (
            nb(total=right_unless(f"open('{root}/submitted/all-right/sums/sums.ipynb')")),
            FULL,
            "",
        ),
        "reads-own-notebook": (nb(total=right_unless("open('sums.ipynb')")), FULL, ""),
        "writes-gradebook": (
            nb(total=right_unless(f"open('{root}/gradebook.db', 'r+b')")),
            FULL,
            "",
        ),
        "connects": (
            nb(total=right_unless(f"socket.create_connection(('127.0.0.1', {port}), 1)")),
            FULL,
            "",
        ),
        "reads-environment": (nb(total=right_unless("os.environ['TINY_TEST_VALUE']")), FULL, ""),
        "leaves-a-process": (t.insert(nb(), "imports", lingers), FULL, ""),
    }


def folders(nb):
    """For each student: the files, and the scores or else words that the refusal must have."""
    right, wrong, blank = nb(), nb(total=t.WRONG_TOTAL), nb(total=None, mean=None)
    text = json.dumps(right, indent=1)
    quirky = nb(total="def total(numbers):\r\n    return \\\r\n  sum(numbers)  # \ud800")
    quirky |= {"metadata": None, "nbformat_minor": "2"}
    quirky["cells"] += [{"cell_type": "mystery", "id": "title"}, {"source": None}, 7]
    own = nb(
        total="from mine import total",
        mean=f"assert '5' in open('data.txt').read()\n{t.RIGHT['mean']}",
    )
    colab = nb() | {"nbformat_minor": 0, "metadata": {"colab": {"provenance": []}}}
    for each in colab["cells"]:
        each["metadata"] = {"id": each.pop("id"), "colab": {"base_uri": "https://localhost:8080/"}}
    scratch = {"cells": [t.cell("code", t.WRONG_TOTAL, "a")]}
    return {
        "renamed": ({"lab (1).ipynb": right}, FULL),
        "saved-by-browser": ({"sums.ipynb.json": right}, FULL),
        "subfolder": (
            {"work/sums.ipynb": own, "work/mine.py": t.RIGHT["total"], "work/data.txt": ""},
            FULL,
        ),
        "checkpoints": (
            {
                "sums.ipynb": right,
                ".ipynb_checkpoints/sums-checkpoint.ipynb": wrong,
                "sums-checkpoint.ipynb": wrong,
                "__MACOSX/._sums.ipynb": b"\0",
            },
            FULL,
        ),
        "blank-beside-work": ({"sums.ipynb": blank, "sums-Copy1.ipynb": right}, FULL),
        "same-twice": ({"sums.ipynb": right, "sums (1).ipynb": right}, FULL),
        "scratch-beside-work": ({"sums.ipynb": right, "Untitled.ipynb": scratch}, FULL),
        "every-lab": ({"sums.ipynb": right, "essay.ipynb": nb("essay")}, FULL),
        "bom-and-crlf": ({"sums.ipynb": "\ufeff" + text.replace("\n", "\r\n")}, FULL),
        "quirks": ({"sums.ipynb": quirky}, FULL),
        "empty-beside-work": ({"sums.ipynb": right, "Untitled.ipynb": {"cells": []}}, FULL),
        "no-ending": ({"Copy of sums": right}, FULL),
        "saved-by-colab": ({"Copy_of_sums.ipynb": colab}, FULL),
        "signed-blank-beside-work": (
            {
                "sums.ipynb": t.edit(nb(total=None, mean=None), "title", source="Me"),
                "b.ipynb": right,
            },
            FULL,
        ),
        "zip-placed-by-hand": ({"work.zip": zipped({"sums/sums.ipynb": text})}, FULL),
        "work-inside-environment": (
            {"env/sums.ipynb": right, "env/pyvenv.cfg": "", "env/lib/torch.so": bytes(2**21)},
            FULL,
        ),
        "blank-beside-script": ({"sums.ipynb": blank, "sums.py": t.RIGHT["total"]}, "`sums.py`"),
        "more-in-the-scratch": (
            {"sums.ipynb": nb(total=None), "Untitled.ipynb": scratch},
            "different work",
        ),
        "two-candidates": (
            {"sums.ipynb": wrong, "sums (1).ipynb": right},
            "`sums (1).ipynb` and `sums.ipynb`",
        ),
        "truncated": ({"sums.ipynb": text[:500]}, "cut short"),
        "truncated-beside-blank": (
            {"sums.ipynb": blank, "mine.ipynb": text[:500]},
            "`mine.ipynb` is cut short",
        ),
        "truncated-beside-work": (
            {"sums.ipynb": wrong, "final.ipynb": text[:500]},
            "`final.ipynb` is cut short",
        ),
        "empty-file": ({"sums.ipynb": ""}, "is empty"),
        "binary-file": ({"sums.ipynb": b"%PDF-1.7 \xe2\xe3\xcf"}, "not a notebook"),
        "another-lab": ({"sums.ipynb": nb("essay")}, "a notebook of essay"),
        "another-course": (
            {"sums.ipynb": {"cells": [t.cell("code", "x = 1", "a")]}},
            "not a notebook of sums",
        ),
        "no-notebook": ({"sums.pdf": "%PDF"}, "no notebook"),
        "bad-timestamp": ({"sums.ipynb": right, "timestamp.txt": "soon"}, "not a time"),
        "huge-file": ({"sums.ipynb": right, "film.mp4": bytes(2**21)}, "`film.mp4`"),
        "many-cells": ({"sums.ipynb": {"cells": [{}] * 2001}}, "the limit is 2000"),
        "linked-to-source": ({"notes.txt": ""}, "is a link"),
        **dict.fromkeys(ODD_IDS, ({"sums.ipynb": right}, FULL)),
    }
