import json

from labkit.notebook.validation import Validation
from tests.labkit.notebook.conftest import RELEASE

ANSWERS = {
    "log_normalizer": """def log_normalizer(sigma):
    return -np.log(np.linalg.det(2 * np.pi * sigma)) / 2""",
    "compute_log_p_loop": "",
    "assign": "def assign(log_p):\n    return log_p.argmax(axis=1)",
}


def test_just_the_test_cells_whose_requirement_is_not_met_complain(notebook):
    hook = Validation(notebook.names).after_cell
    notebook.shell.events.register("post_run_cell", hook)
    said = {}
    for cell in json.loads((RELEASE / "lab01/which_star.ipynb").read_bytes())["cells"]:
        if name := cell["metadata"].get("nbgrader", {}).get("grade_id"):
            said[name] = notebook.run(ANSWERS.get(name, "".join(cell["source"])))
    notebook.shell.events.unregister("post_run_cell", hook)

    passing = [name for name, text in said.items() if "-" in name and not text]
    assert passing == ["log_normalizer-right", "assign-right", "assign-robust"]
    assert said["compute_log_p-fast"] == "– `compute_log_p` is not written yet."
    assert "`compute_log_p_loop` is not defined" in said["compute_log_p_loop-right"]
    assert said["log_normalizer-robust"] in notebook.run("labkit.check_all()")
