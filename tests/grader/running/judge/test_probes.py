from tests.grader.running.notebooks import check, code, scores


def test_a_probe_gets_the_real_function_and_may_return_handles(grade):
    test = """
        from kit import probes
        assert f._run_beside(probes.first_constant) == 42
        made = Maker._run_beside(probes.call)
        assert isinstance(made, Maker) and made._run_beside(probes.call, 2) == 4
        assert Maker._cpu_seconds() <= made._cpu_seconds()
    """
    student = "def f(): return 42\nclass Maker:\n    def __call__(self, x): return 2 * x"
    assert scores(grade(code(student), check(test))) == [1]


def test_a_probe_from_a_hidden_package_is_refused(grade):
    result = grade(
        code("def f(x): return x"), check("import answers; f._run_beside(answers.probe)")
    )
    assert "answers" in result.cells[1].unsupported


def test_the_cpu_clock_agrees_with_the_students_own(grade):
    test = """
        lags = []
        for _ in range(50):
            own = now()
            lags.append(now._cpu_seconds() - own)
        assert min(lags) >= 0
    """
    student = "import time\ndef now():\n    sum(range(20_000))\n    return time.process_time()"
    assert scores(grade(code(student), check(test))) == [1]
