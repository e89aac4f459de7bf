"""checks.json gives back what went in, and one from the first release still checks answers."""

from pathlib import Path

import numpy as np
import pytest

from labkit.checking import storage
from labkit.checking.assess import assess
from labkit.checking.sheet import Sheet
from tests.lib.rubrics.kit.notebooks import codes, notebook

# Parts of labs 1 and 2, as the first release saved them.
FORMAT_1 = Path(__file__).parent / "format1"


@pytest.mark.parametrize(
    "array",
    [
        np.array([[np.pi, np.nan], [-np.inf, 1e-300]]),
        np.array(2.5, np.float32),
        np.array([True, False]),
        np.zeros((0, 3), int),
        np.array(["a", "bc"]),
        np.eye(40) / 3,
    ],
)
def test_data_come_back_exactly(array, tmp_path):
    clues = {"arrays": [array], "keys": {1: (2, None), "$": "text"}}
    storage.save({"f": Sheet("f", {}, (), clues=clues)}, tmp_path)
    loaded = storage.load(tmp_path)["f"].clues
    np.testing.assert_array_equal(loaded["arrays"][0], array, strict=True)
    assert loaded["keys"] == clues["keys"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [('{"format": 2, "she', "damaged"), ("[]", "damaged"), ('{"format": 99}', "newer labkit")],
)
def test_a_file_that_cannot_be_read_is_explained(text, reason, tmp_path):
    (tmp_path / storage.FILE_NAME).write_text(text, "utf-8")
    with pytest.raises(ValueError, match=reason):
        storage.load(tmp_path)


def test_format_1_passes_right_answers():
    sheets, names = storage.load(FORMAT_1), notebook("lab01") | notebook("lab02")
    outcomes = [o for name in sheets for o in assess(names[name], sheets[name], sheets).values()]
    assert [outcome.met for outcome in outcomes] == [True] * 4


def test_format_1_names_a_known_mistake_and_does_not_blame_its_caller():
    sheets = storage.load(FORMAT_1)
    slip = {"2 * np.log(np.diag(np.linalg.cholesky(sigma))).sum()": "np.linalg.slogdet(sigma)[0]"}
    names = notebook("lab01", log_normalizer=slip)
    [finding] = assess(names["log_normalizer"], sheets["log_normalizer"])["right"].findings
    assert "returns the sign first" in finding.message
    caller = assess(names["compute_log_p_loop"], sheets["compute_log_p_loop"], sheets)
    assert codes(caller) == {"earlier-exercise"}
