"""Short ways to write jobs."""

from textwrap import dedent

from grader.running import Cell, Job


def code(source):
    """A cell that the student added."""
    return Cell(dedent(source), test=False)


def given(source):
    return Cell(dedent(source), test=False, given=True)


def answer(source, model=None):
    return Cell(dedent(source), test=False, model=dedent(source if model is None else model))


def check(source, points=1):
    return Cell(dedent(source), test=True, points=points)


def hidden(source, visible=""):
    region = f"### BEGIN HIDDEN TESTS\n{dedent(source)}\n### END HIDDEN TESTS"
    return check(f"{dedent(visible)}\n{region}")


def judged(source, visible=""):
    return hidden(f"import answers\n{dedent(source)}", visible)


def job(*cells, files=None, given_files=()):
    return Job("submission", list(cells), files or {}, frozenset(given_files))


def scores(result):
    assert result.fault is None
    return [cell.score for cell in result.cells if cell.score is not None or cell.unsupported]


def shown(result):
    """All that the student would read."""
    assert result.fault is None
    return repr([(cell.outputs, cell.findings, cell.notes) for cell in result.cells])


def findings(result):
    assert result.fault is None
    return [finding for cell in result.cells for finding in cell.findings]
