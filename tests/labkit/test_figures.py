import matplotlib.pyplot as plt
import numpy as np
import torch

from labkit import plots, timing


def test_arrays_and_lists_of_tensors_can_be_drawn_as_one_tensor():
    rows = torch.arange(6, dtype=torch.float32).reshape(3, 2)
    for result in (rows, rows.numpy(), list(rows), rows.tolist()):
        torch.testing.assert_close(plots.as_tensor(result), rows.double())


def test_a_drawn_ellipse_is_at_the_given_mahalanobis_distance():
    cov, mean = np.array([[2.0, 0.9], [0.9, 1.0]]), np.array([1.0, -3.0])
    figure, ax = plt.subplots()
    [patch] = plots.draw_ellipse(cov, mean, radius=2, ax=ax).patches
    angles = np.linspace(0, 6, 9)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets = (patch.get_transform() - ax.transData).transform(circle) - mean
    plt.close(figure)
    np.testing.assert_allclose((offsets @ np.linalg.inv(cov) * offsets).sum(axis=1), 4)


def test_speed_ups_are_told_at_the_largest_size_that_both_versions_reached():
    seconds = {"the loop": np.array([1.0, 30.0, np.nan]), "arrays": np.array([1.0, 2.0, 3.0])}
    words = timing.Timings([10, 1000, 100_000], seconds).in_words()
    assert words == "At size 1,000, arrays is 15.0 times as fast as the loop."


def test_a_version_that_is_too_slow_is_not_tried_at_larger_sizes(monkeypatch):
    monkeypatch.setattr(timing, "PATIENCE", 0.0)
    sizes_tried = []
    timings = timing.compare({"any": sizes_tried.append}, [1, 2])
    assert set(sizes_tried) == {1}
    assert np.isnan(timings.seconds["any"]).tolist() == [False, True]
