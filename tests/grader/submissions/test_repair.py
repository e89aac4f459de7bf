import json
import random

import pytest

from grader.labs import Lab
from grader.submissions.repair import UNPACKING_MARK, repair
from grader.submissions.saved import read_cells
from tests.grader import tiny as t


def disorder(notebook, answers, rng):
    """Move, copy and delete cells at random, short of deleting an answer."""
    cells = notebook["cells"]
    for _ in range(rng.randrange(1, 8)):
        cell = cells.pop(origin := rng.randrange(len(cells)))
        accident = rng.choice(["move", "copy", "delete"])
        if accident == "copy":
            cells.insert(origin, cell | {"id": f"copy-{rng.random()}"})
        if accident != "delete" or cell["source"] in answers:
            cells.insert(rng.randrange(len(cells) + 1), dict(cell))
    return t.strip(notebook) if rng.random() < 0.5 else notebook


@pytest.mark.parametrize(
    ("name", "written"), [("sums", {}), ("essay", {"explain": "They cancel."})]
)
def test_any_disorder_is_rebuilt_into_the_labs_cells_with_the_answers_in_them(tiny, name, written):
    (notebook,) = Lab(tiny.course, name).notebooks
    expected = [t.RIGHT.get(cell.grade_id, cell.node.source) for cell in notebook.cells]
    rng = random.Random(0)
    for _ in range(200):
        saved = disorder(tiny.notebook(name, **written), (t.RIGHT | written).values(), rng)
        steps, _ = repair(notebook, read_cells(name, json.dumps(saved).encode()))
        rebuilt = [step for step in steps if step.cell]
        assert [step.cell for step in rebuilt] == notebook.cells
        assert all(
            s.source == e for s, e in zip(rebuilt, expected, strict=True) if s.kind == "code"
        )
        assert set(written.values()) <= {step.source for step in steps}


def rebuilt(tiny, saved):
    (notebook,) = Lab(tiny.course, "sums").notebooks
    steps, notes = repair(notebook, read_cells("sums", json.dumps(saved).encode()))
    return [step.source for step in steps if step.role == "added"], notes


def test_what_is_typed_into_a_provided_text_cell_is_kept(tiny):
    typed = "## The mean\nMy guess is 2.\n\nWrite `mean`. Done!"
    saved = t.edit(tiny.notebook(), "about-mean", source=typed)
    t.edit(saved, "title", source="# Sums and means\n\nTwo ways to summarize a list.")
    assert rebuilt(tiny, saved) == (["My guess is 2.\n\nDone!"], [])


def test_the_first_cell_of_a_standalone_notebook_is_left_out(tiny):
    saved = tiny.notebook()
    saved["cells"].insert(0, t.cell("code", f"{UNPACKING_MARK}\nunpack()", "unpack"))
    assert rebuilt(tiny, saved) == ([], [])
