from tests.grader.running.notebooks import check, code, scores


def test_a_probe_gets_the_real_function_and_may_return_handles(grade):
    test = """
        from kit import probes
        assert f.run_probe(probes.first_constant) == 42
        made = Maker.run_probe(probes.call)
        assert isinstance(made, Maker) and made.run_probe(probes.call, 2) == 4
        assert Maker.cpu_seconds() <= made.cpu_seconds()
    """
    student = "def f(): return 42\nclass Maker:\n    def __call__(self, x): return 2 * x"
    assert scores(grade(code(student), check(test))) == [1]


def test_a_probe_from_a_hidden_package_is_refused(grade):
    result = grade(
        code("def f(x): return x"), check("import answers; f.run_probe(answers.probe)")
    )
    assert "answers" in result.cells[1].unsupported


def test_the_cpu_clock_agrees_with_the_students_own(grade):
    test = """
        lags = []
        for _ in range(50):
            own = now()
            lags.append(now.cpu_seconds() - own)
        assert min(lags) >= 0
    """
    student = "import time\ndef now():\n    sum(range(20_000))\n    return time.process_time()"
    assert scores(grade(code(student), check(test))) == [1]
