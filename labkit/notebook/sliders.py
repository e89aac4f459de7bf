"""A figure with sliders, which is a still picture wherever widgets do not run."""

import base64
import io
import sys
from collections.abc import Callable
from typing import Any

from labkit.notebook.blocks import Block
from labkit.probes.setting import quiet

Range = tuple[float, float, float, float]

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

# In a reopened notebook JupyterLab does not fall back on the picture. It leaves a widget's place
# with just an error message in it. These rules hide such a place, and reveal the spare.
_DEAD = ".jp-OutputArea-child:has(> .lm-Panel.jp-OutputArea-output):not(:has(.widget-vbox))"
_SPARE = """<style>
{dead}:has(+ * .labkit-spare) {{ display: none }}
{dead} + * .labkit-spare {{ display: block !important }}
{dead} + * .labkit-spare img {{ width: auto }}
{dead} + * .labkit-spare::before {{
  content: "To get the sliders back, run the notebook again."; display: block; opacity: .7
}}
</style>
<div class="labkit-spare" style="display:none"><img width="0" alt="" src="{source}"></div>"""


def slider(draw: Callable[..., Any], **ranges: Range) -> None:
    """Show `draw(**values)`, with a slider for each keyword: (lowest, highest, step, start).

    `draw` makes one matplotlib figure.
    """
    import ipywidgets
    from IPython.display import display

    notebook = sys._getframe(1).f_globals
    first = Block(notebook)
    with first:
        png = _picture(draw, {name: start for name, (*_, start) in ranges.items()})
    if first.note:
        return

    controls = {
        name: (ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider)(
            start, min=lowest, max=highest, step=step, description=name, continuous_update=False
        )
        for name, (lowest, highest, step, start) in ranges.items()
    }
    image = ipywidgets.Image(value=png, layout={"max_width": "100%"})
    message = ipywidgets.HTML()
    box = ipywidgets.VBox([*controls.values(), image], layout={"align_items": "flex-start"})

    def redraw(_: object) -> None:
        block = Block(notebook, silent=True)
        with block, quiet():
            image.value = _picture(draw, {name: c.value for name, c in controls.items()})
        message.value = block.note._repr_html_() if block.note else ""
        box.children = (*controls.values(), message if block.note else image)

    for control in controls.values():
        control.observe(redraw, "value")

    still = base64.b64encode(png).decode()
    view = {"model_id": box.model_id, "version_major": 2, "version_minor": 0}
    label = f"A figure with sliders for {', '.join(ranges)}."
    display({WIDGET_VIEW: view, "image/png": still, "text/plain": label}, raw=True)
    spare = _SPARE.format(dead=_DEAD, source=f"data:image/png;base64,{still}")
    display({"text/html": spare}, raw=True)


def _picture(draw: Callable[..., Any], values: dict[str, float]) -> bytes:
    import matplotlib.pyplot as plt

    png = io.BytesIO()
    with plt.ioff():
        draw(**values)
        plt.savefig(png, format="png", bbox_inches="tight")
        plt.close()
    return png.getvalue()
