import os
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

from grader.errors import UserError
from grader.running import Job, Pool, reference_version, run_jobs
from tests.grader.running.notebooks import check, code, hidden, job, scores

LINGER = "import subprocess; subprocess.Popen(['sleep', '60'], start_new_session={away})"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_jobs_are_drawn_only_a_little_ahead(tight):
    drawn = []

    def jobs():
        for number in range(20):
            drawn.append(number)
            yield Job(str(number), [code(f"x = {number}"), check("x", points=20)])

    marks = {}
    for result in run_jobs(jobs(), tight, workers=2):
        assert len(drawn) <= len(marks) + 6
        marks[int(result.key)] = scores(result)
    assert marks == {number: [number] for number in range(20)}


def test_one_submission_starts_one_worker_and_leaves_nothing(tight):
    before = set(psutil.Process().children())
    with Pool(tight, workers=4) as pool:
        (result,) = pool.run([job(code(LINGER.format(away=True)), check("pass"))])
        (warm,) = set(psutil.Process().children()) - before
        family = [warm, *warm.children(recursive=True)]
        assert scores(result) == [1]
        assert len(alive(warm.children())) == 1
        assert "sleep" not in [process.name() for process in family]
    assert not alive(family)


@pytest.mark.parametrize("confine", [True, False])
def test_nothing_survives_the_killing_of_the_grader(tmp_path, confine):
    student = f"{LINGER.format(away=confine)}\nwhile True: pass"
    script = f"""
from grader.running import *
settings = Settings(confine={confine}, preload=(), student_packages=(), cpu_seconds=60)
list(run_jobs([Job('loops', [Cell({student!r}, False)])], settings))
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as grader:
        descendants = psutil.Process(grader.pid).children
        try:
            wait_until(lambda: "sleep" in [process.name() for process in descendants(True)])
            family = descendants(True)
        finally:
            grader.kill()
    wait_until(lambda: not alive(family))
    assert not list(tmp_path.iterdir())


def test_without_confinement_the_judge_still_holds(tight):
    cells = [
        code("def f(x): return x * x\ndef loop():\n    while True: pass"),
        code("from answers import square as g"),
        check("loop()"),
        hidden("import answers; answers.require(g)"),
        hidden("import answers; answers.require(f); assert open('data').read() == 'given'"),
    ]
    jobs = [job(*cells, files={"data": b"given"}, given_files=["data"])] * 2
    results = run_jobs(jobs, replace(tight, confine=False), workers=1)
    assert [scores(result) for result in results] == [[0, 0, 1]] * 2


def test_the_warm_process_refuses_to_load_a_hidden_package(tight, tmp_path):
    (tmp_path / "leaky.py").write_text("import answers")
    leaky = replace(tight, student_packages=("leaky",), hidden_paths=(str(tmp_path),))
    with pytest.raises(UserError, match="No module named 'answers'"):
        list(run_jobs([job()], leaky))


def test_a_file_outside_the_folder_is_refused(grade_tightly):
    assert "leaves the working folder" in grade_tightly(code(""), files={"../x": b""}).fault


def test_the_version_follows_content_and_not_place(tight, tmp_path):
    def version(folder, text):
        (tmp_path / folder / "answers").mkdir(parents=True)
        (tmp_path / folder / "answers/__init__.py").write_text(text)
        return reference_version(replace(tight, hidden_paths=(str(tmp_path / folder),)))

    assert version("a", "x = 1") == version("b", "x = 1") != version("c", "x = 2")


def test_importing_the_runner_is_light():
    script = "import sys, grader.running; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"nbgrader", "numpy", "IPython", "distributed"} & set(loaded)
