"""What students import: the self-check, hints and sliders.

`labkit.plots` and `labkit.timing` are imported by name, because they load matplotlib.
"""

from labkit.selfcheck import check, check_all, hint, when_written
from labkit.sliders import slider

__all__ = ["check", "check_all", "hint", "slider", "when_written"]
