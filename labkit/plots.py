"""The look that every lab's figures share."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Circle
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
)
GREY = "#777777"


def as_tensor(result: ArrayLike) -> Any:
    """A float64 tensor from whatever passes a check: a tensor, an array, or a list of either."""
    import torch

    return torch.tensor(np.asarray(result, dtype=float))


def use_style() -> None:
    """Apply the course's style to all later figures."""
    import seaborn

    settings = {
        "figure.figsize": (6, 4),
        "figure.dpi": 90,
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "image.cmap": "cividis",
    }
    seaborn.set_theme(style="ticks", palette=list(COLOURS), font_scale=0.9, rc=settings)


def plane(ax: Axes | None = None, x: str = "$x_1$", y: str = "$x_2$", **settings: Any) -> Axes:
    """Label the axes and give them equal scales, so that a circle looks round."""
    ax = ax or plt.gca()
    ax.set(xlabel=x, ylabel=y, aspect="equal", **settings)
    return ax


def draw_ellipse(
    cov: ArrayLike,
    mean: ArrayLike = (0, 0),
    radius: float = 1.0,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw the contour of a 2-D Gaussian at a Mahalanobis distance of `radius`."""
    ax = ax or plt.gca()
    matrix = np.eye(3)
    matrix[:2, :2], matrix[:2, 2] = np.linalg.cholesky(np.asarray(cov)), np.asarray(mean)
    style = {"fill": False, "color": BLUE, "linewidth": 1.5} | style
    ax.add_patch(Circle((0, 0), radius, transform=Affine2D(matrix) + ax.transData, **style))
    ax.set_aspect("equal")
    ax.autoscale_view()
    return ax


def draw_shapes(*items: str | tuple[str, ArrayLike], ax: Axes | None = None) -> Axes:
    """Draw an equation of arrays as grids. An item is a sign, or a label and a boolean matrix.

    The matrix gives the grid its shape, and says which entries to shade.
    """
    ax = ax or plt.gca()
    left = 0.0
    for item in items:
        if isinstance(item, str):
            width = 3.5 if "\n" in item else 1.0
            ax.text(left + width / 2, 0, item, ha="center", va="center", fontsize=12)
        else:
            label, shaded = item[0], np.asarray(item[1])
            height, width = shaded.shape
            x, y = left + np.arange(width + 1), height / 2 - np.arange(height + 1)
            colours = ListedColormap(["#e4e4e4", BLUE])
            ax.pcolormesh(x, y, shaded, cmap=colours, vmin=0, vmax=1, edgecolors="white")
            ax.text(left + width / 2, -height / 2 - 0.3, label, ha="center", va="top")
        left += width + 0.5
    ax.set(xlim=(-0.5, left), aspect="equal")
    ax.set_axis_off()
    return ax
