import ipywidgets
import pytest

from labkit.notebook.sliders import WIDGET_VIEW

SLIDER = """
def draw(n):
    plt.figure(figsize=(1, 1), dpi=20).text(0, 0, 12 // n)
    while n == 3:
        pass

labkit.slider(draw, n=(0, 3, 1, {start}))
"""


@pytest.fixture
def widgets(monkeypatch):
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    return made


def test_a_slider_says_when_its_drawing_fails_and_then_draws_again(notebook, widgets, request):
    shown, spare = notebook.outputs(SLIDER.format(start=1))
    assert shown.data["image/png"] in spare.data["text/html"]
    [box] = [w for w in widgets if w.model_id == shown.data[WIDGET_VIEW]["model_id"]]
    control, image = box.children
    first = bytes(image.value)

    control.value = 0
    assert "ZeroDivisionError" in box.children[-1].value
    control.value = 2
    assert box.children[-1] is image
    assert bytes(image.value) != first

    request.getfixturevalue("impatient")
    control.value = 3
    assert "was stopped" in box.children[-1].value


def test_a_slider_that_cannot_draw_its_first_picture_leaves_a_note(notebook):
    assert "It stopped in `draw` with ZeroDivisionError" in notebook.run(SLIDER.format(start=0))
