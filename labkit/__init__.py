"""What students import: the self-check, hints and sliders.

`labkit.plots` and `labkit.timing` are imported by name, because they load matplotlib.
"""

from labkit.notebook.blocks import when_written
from labkit.notebook.deadline import time_limit
from labkit.notebook.kernel import join_kernel
from labkit.notebook.selfcheck import check, check_all, hint, inputs
from labkit.notebook.sliders import slider

__all__ = ["check", "check_all", "hint", "inputs", "slider", "time_limit", "when_written"]

join_kernel()
