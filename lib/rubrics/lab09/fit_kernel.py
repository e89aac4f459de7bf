from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import optimize

import lib
from lib.rubrics.kit import Call, Exercise, Generator, Marks, Satisfies

from .log_marginal_likelihood import by_density
from .shared import BANNED

SETTINGS = "np.hstack([amplitude, lengths, noise])"
CONDITIONS = {
    f"{SETTINGS} > 0": "One of your settings is not positive.",
    f"not close({SETTINGS}, start)": "Your settings have not moved from where they started.",
    f"abs({SETTINGS} / peak - 1) < 0.05": "Your settings are not all within 5% of the peak.",
}


def waves(rng: Generator, rates: tuple[float, ...] = (1.0,)) -> list[Call]:
    X = rng.uniform(-4, 4, (40, len(rates))).round(1)
    y = (3 * np.sin(X * rates).sum(axis=1) + 0.4 * rng.normal(size=40)).round(1)
    start: Any = np.array(2.0), np.full(len(rates), 1.2), np.array(0.8)
    inputs = {"X": X, "y": y, "amplitude": start[0], "lengths": start[1], "noise": start[2]}
    constants = {"start": np.r_[start], "peak": np.r_[lib.fit_kernel(X, y, *start)]}
    shapes = {"amplitude": None, "lengths": (len(rates),), "noise": None}
    return [Call(inputs, Satisfies(CONDITIONS, shapes, constants))]


def by_autograd(X: Any, y: Any, amplitude: Any, lengths: Any, noise: Any) -> Any:
    def loss(point: Any) -> Any:
        logs = torch.tensor(point, requires_grad=True)
        value = -by_density(X, y, logs[0].exp(), logs[1:-1].exp(), logs[-1].exp())
        return value.item(), torch.autograd.grad(value, logs)[0].numpy()

    start = np.log(np.hstack([amplitude, lengths, noise]))
    best = np.exp(optimize.minimize(loss, start, jac=True, tol=1e-2).x)
    return best[0], best[1:-1], best[-1]


ripples = partial(waves, rates=(1.0, 0.5))

fit_kernel = Exercise(
    "fit_kernel",
    number=4,
    reference=lib.fit_kernel,
    marks={
        "one": Marks("the peak, for one column", waves),
        "several": Marks("several columns, with the arguments unchanged", ripples, ("one",)),
    },
    answers=(by_autograd,),
    hints=(
        "Write a function like `bowl` inside yours. Its point holds the logs of the settings.",
        "After `.exp()`, entry 0 is the amplitude, `[1:-1]` the lengths and entry −1 the noise.",
        "The loss is minus the likelihood's log. The result's `.x` holds logs, in a numpy array.",
    ),
    tensors=True,
    banned=BANNED,
)
