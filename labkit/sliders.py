"""A figure with sliders, which is a still picture wherever widgets do not run."""

import base64
import io
from collections.abc import Callable
from typing import Any

Range = tuple[float, float, float, float]


def slider(draw: Callable[..., Any], **ranges: Range) -> None:
    """Show `draw(**values)`, with a slider for each keyword: (lowest, highest, step, start).

    `draw` makes one matplotlib figure.
    """
    import ipywidgets
    import matplotlib.pyplot as plt
    from IPython.display import display

    controls = {
        name: (ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider)(
            start, min=lowest, max=highest, step=step, description=name, continuous_update=False
        )
        for name, (lowest, highest, step, start) in ranges.items()
    }

    def picture() -> bytes:
        png = io.BytesIO()
        with plt.ioff():
            draw(**{name: control.value for name, control in controls.items()})
            plt.savefig(png, format="png", bbox_inches="tight")
            plt.close()
        return png.getvalue()

    image = ipywidgets.Image(value=picture(), layout={"max_width": "100%"})
    for control in controls.values():
        control.observe(lambda _: setattr(image, "value", picture()), "value")
    box = ipywidgets.VBox([*controls.values(), image], layout={"align_items": "flex-start"})
    still = {"image/png": base64.b64encode(image.value).decode()}
    label = {"text/plain": f"A figure with sliders for {', '.join(ranges)}."}
    display(box._repr_mimebundle_() | still | label, raw=True)
