"""A real scheduler and real workers, on loopback."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest

from grader.errors import UserError
from grader.running import Job, Pool, run_jobs
from tests.grader.running.notebooks import code, hidden, scores
from tests.grader.running.pools.test_local import wait_until

distributed = pytest.importorskip("distributed")

ANSWERS = ["x * x", "x + x", "int(open('nine').read())", "__import__('answers').square(x)"]


def synthetic_class(course):
    tests = [hidden("import answers; answers.require(f)"), hidden("assert not sees_the_course")]
    for number in range(12):
        student = f"""
            import glob, time
            time.sleep(0.05)
            sees_the_course = bool(glob.glob('{course}/*.db'))
            def f(x): return {ANSWERS[number % 4]}
        """
        yield Job(str(number), [code(student), *tests], {"nine": b"9"})


@pytest.fixture(autouse=True)
def _no_course_is_open(monkeypatch):
    monkeypatch.delenv("GRADER_COURSE", raising=False)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, course):
    folder = tmp_path_factory.mktemp("cluster")
    for package in ("answers", "kit"):
        shutil.copytree(course / package, folder / "installed" / package)
    environment = os.environ | {"PYTHONPATH": str(folder / "installed"), "TMPDIR": str(folder)}
    with ExitStack() as cleanup:

        def start(*arguments):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stderr=subprocess.DEVNULL
            )
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        record = folder / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", record)
        worker = ["worker", "--scheduler-file", record, "--nthreads", "1", "--no-nanny"]
        workers = [start(*worker), start(*worker)]
        wait_until(lambda: record.exists() and record.read_text().endswith("}"))
        address = json.loads(record.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers


def test_marks_equal_the_local_ones_though_a_worker_is_killed(cluster, tight, course):
    address, workers = cluster
    local = {result.key: result for result in run_jobs(synthetic_class(course), tight)}
    remote = {}
    for result in run_jobs(synthetic_class(course), tight, scheduler=address):
        remote[result.key] = result
        if len(remote) == 3:
            workers[0].kill()
    assert remote == local
    assert [scores(remote[key]) for key in "0123"] == [[1, 1], [0, 1], [1, 1], [0, 1]]


def test_workers_judge_by_the_rubrics_in_the_course_as_they_are_now(
    cluster, tight, tmp_path, monkeypatch
):
    monkeypatch.setenv("GRADER_COURSE", str(tmp_path))
    (tmp_path / "answers").mkdir()
    student = code("import os; told = 'GRADER_COURSE' in os.environ")
    test = hidden(f"""
        import answers, os
        assert not told and os.environ['GRADER_COURSE'] != '{tmp_path}'
        float(open(os.environ['GRADER_COURSE'] + '/answers/rubric').read())
    """)
    for mark in (0.25, 0.5):
        (tmp_path / "answers/rubric").write_text(str(mark))
        (result,) = run_jobs([Job("any", [student, test])], tight, scheduler=cluster[0])
        assert scores(result) == [mark]


def test_workers_refuse_another_version(cluster, tight, tmp_path):
    (tmp_path / "answers.py").write_text("changed = True")
    changed = replace(tight, hidden_paths=(str(tmp_path),))
    with pytest.raises(UserError, match="another version"):
        list(run_jobs([Job("any", [])], changed, scheduler=cluster[0]))


def test_an_address_that_is_no_scheduler_gets_a_message(tight):
    with pytest.raises(UserError, match="No Dask scheduler"):
        Pool(tight, scheduler="nonsense://127.0.0.1")
