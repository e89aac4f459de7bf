import matplotlib.pyplot as plt
import pytest

FIGURE = """
def draw():
    plt.plot([1, 2, 3], assign(np.eye(3)))

with labkit.when_written():
    plt.figure()
    draw()
"""


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise NotImplementedError()", "This cell needs `assign`, which is not written yet."),
        ("return np.zeros(2)", "ValueError: x and y must have same first dimension"),
        ("log_p.argmax(axis=1)", "It stopped in `draw` with ValueError"),
        ("return log_p[5]", "It stopped in `assign` with IndexError"),
        ("return assign(log_p)", "RecursionError"),
        ("exit()", "SystemExit"),
        ("raise ValueError('long ' * 9999)", "ValueError: long long"),
    ],
)
def test_a_wrong_answer_leaves_a_short_note_and_no_figure(notebook, body, said):
    figures = plt.get_fignums()
    notebook.run(f"def assign(log_p):\n    {body}")
    text = notebook.run(FIGURE)
    assert said in text
    assert len(text) < 450
    assert plt.get_fignums() == figures
    assert ("failed" in notebook.captured.outputs[0].metadata) != ("NotImplemented" in body)


def test_the_note_names_the_answer_whose_check_fails(notebook):
    notebook.run("def assign(log_p):\n    return np.zeros(2)\nlabkit.check(assign)")
    assert "This cell needs `assign`, which does not pass its check yet." in notebook.run(FIGURE)


def test_a_blank_method_is_named(notebook):
    notebook.run(
        "class Belief:\n    @property\n    def mode(self):\n        raise NotImplementedError"
    )
    assert "needs `Belief.mode`" in notebook.run("with labkit.when_written(): Belief().mode")


def test_an_endless_printing_loop_is_stopped_and_cut_short(notebook, impatient):
    notebook.run("def assign(log_p):\n    while True:\n        print('again')")
    text = notebook.run(FIGURE)
    assert "`assign` was stopped" in text
    assert len(text) < 6000
    assert notebook.run("print('still heard')") == "still heard"


def test_a_timing_keeps_the_sizes_that_were_reached_before_a_stop(notebook, impatient):
    notebook.run("""
        from labkit import timing

        def version(size):
            while size > 10:
                pass

        with labkit.when_written():
            timings = timing.compare({"stuck": version, "free": abs}, [10, 100])
        reached = {name: np.isfinite(row).tolist() for name, row in timings.seconds.items()}
    """)
    assert notebook.names["reached"] == {"stuck": [True, False], "free": [True, True]}
