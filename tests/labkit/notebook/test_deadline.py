import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import labkit
from labkit.notebook import deadline
from labkit.notebook.deadline import Deadline, Overrun

pytestmark = pytest.mark.usefixtures("impatient")

ENDLESS = {
    "a loop": ("while True:\n    pass", "while True:"),
    "a loop round a helper": ("while 1 > 0:\n    helper()", "while 1 > 0:"),
    "a loop that prints": ("while True:\n    print(end='')", "while True:"),
    "a loop that catches everything": (
        "while True:\n    try:\n        helper()\n    except:\n        pass",
        "while True:",
    ),
    "a loop that catches everything twice": (
        "while True:\n  try:\n    while 1:\n      try:\n        helper()\n      except:\n"
        "        pass\n  except:\n    pass",
        "while 1:",
    ),
    "a catch that returns": ("try:\n    while 1: pass\nexcept:\n    return 0", "while 1: pass"),
    "three loops": (
        "for i in range(999):\n  for j in range(999):\n    for k in range(999):\n"
        "      np.linalg.inv(np.eye(60))",
        "np.linalg.inv(np.eye(60))",
    ),
    "a comprehension": (
        "return sum(0 for _ in iter(int, 1))",
        "return sum(0 for _ in iter(int, 1))",
    ),
    "a sleep": ("__import__('time').sleep(60)", "__import__('time').sleep(60)"),
}


def define(notebook, body):
    notebook.run("def helper():\n    return np.linalg.inv(np.eye(60))")
    notebook.run("def answer():\n    " + body.replace("\n", "\n    "))
    return notebook.names["answer"]


def stopped(answer):
    # A stop within an `except` clause can leave Python handling an exception for good. In a kernel
    # that ends with the cell's coroutine, and here with the generator.
    with pytest.raises(Overrun) as caught, Deadline(answer.__globals__):
        list(answer() for _ in [0])  # noqa: C400
    return caught.value.finding


@pytest.mark.parametrize(("body", "line"), ENDLESS.values(), ids=ENDLESS)
def test_endless_code_is_stopped_at_its_line_and_leaves_no_hooks(notebook, body, line):
    hooks, started = (sys.gettrace(), signal.getsignal(signal.SIGINT)), time.monotonic()
    finding = stopped(define(notebook, body))
    assert finding.message.startswith("`answer` was stopped after")
    assert finding.line == line
    assert (sys.gettrace(), signal.getsignal(signal.SIGINT)) == hooks
    assert time.monotonic() - started < 50


def test_code_is_stopped_outside_the_main_thread(notebook):
    answer = define(notebook, "while True: pass")
    with ThreadPoolExecutor() as pool:
        assert pool.submit(stopped, answer).result().line == "while True: pass"


def test_code_is_stopped_where_threads_cannot_be_signalled(notebook, monkeypatch):
    monkeypatch.delattr(signal, "pthread_kill", raising=False)
    assert stopped(define(notebook, "while True: pass")).line == "while True: pass"


def test_code_that_fills_the_memory_is_stopped_before_its_time_is_up(notebook, monkeypatch):
    monkeypatch.setattr(deadline, "MOST_BYTES", 2**24)
    labkit.time_limit(60)
    answer = define(notebook, "kept = []\nfor _ in range(4000): kept.append(np.ones(2**15))")
    assert "memory" in stopped(answer).message


def test_the_students_own_interrupt_still_interrupts(notebook):
    answer = define(notebook, f"__import__('signal').raise_signal({int(signal.SIGINT)})")
    with pytest.raises(KeyboardInterrupt), Deadline(notebook.names):
        answer()


def test_a_slow_import_is_not_cut_short(notebook, tmp_path, monkeypatch):
    (tmp_path / "slow_to_load.py").write_text("import time\ntime.sleep(0.3)\nready = True")
    monkeypatch.syspath_prepend(tmp_path)
    answer = define(notebook, "import slow_to_load\nreturn slow_to_load.ready")
    with Deadline(notebook.names):
        assert answer()
