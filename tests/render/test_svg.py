"""A canvas's SVG, drawn by another renderer, shows each mark where the canvas has it."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from PIL import Image

from mkreport.document.page import Gallery
from mkreport.render import fonts
from mkreport.render.figures.canvas import Canvas
from mkreport.render.figures.svg import svg_of
from mkreport.render.vocabulary import Vocabulary
from tests.support import numbers, quick

WIDTH, HEIGHT, ZOOM = 120, 60, 4
RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


@pytest.fixture(scope="module")
def gallery():
    results = quick(numbers(), repeats=1).results
    return Gallery(results, Vocabulary(results))


@pytest.fixture
def canvas(gallery):
    with gallery.open():
        yield Canvas(WIDTH, HEIGHT)


def pixels(canvas):
    files = [str(fonts.face_file(face)) for face in fonts.FACES]
    png = resvg_py.svg_to_bytes(
        svg_of(canvas), background="white", width=WIDTH * ZOOM, dpi=96, font_files=files,
        skip_system_fonts=True,
    )  # fmt: skip
    return np.array(Image.open(io.BytesIO(bytes(png))).convert("RGB"))


def colours_at(canvas, *places):
    picture = pixels(canvas)
    return [tuple(picture[y * ZOOM, x * ZOOM]) for x, y in places]


def test_marks_of_one_style_stay_apart(canvas):
    canvas.line((10, 30), (10, 10), color="red", lw=2)
    canvas.line((50, 70), (10, 10), color="red", lw=2)
    for x in (10, 50):
        canvas.line([x], [30], marker="o", ms=6, color="red")
        canvas.box(x, 45, 20, 10, "blue")
    assert colours_at(canvas, (20, 10), (40, 10), (60, 10)) == [RED, WHITE, RED]
    assert colours_at(canvas, (10, 30), (30, 30), (50, 30)) == [RED, WHITE, RED]
    assert colours_at(canvas, (20, 50), (40, 50), (60, 50)) == [BLUE, WHITE, BLUE]


def test_a_dot_covers_its_line_even_where_an_earlier_dot_had_none(canvas):
    hollow = {"marker": "o", "ms": 8, "color": "red", "mfc": "white"}
    canvas.line([20], [10], **hollow)
    canvas.line((10, 70), (30, 30), color="red", lw=2)
    canvas.line([40], [30], **hollow)
    assert colours_at(canvas, (20, 30), (40, 30)) == [RED, WHITE]


@pytest.mark.parametrize("text", ["−1,234.5%", "Revenue", "גיל"])
@pytest.mark.parametrize(("side", "share"), [("left", 0), ("center", 0.5), ("right", 1)])
def test_a_label_stands_at_its_place(canvas, text, side, share):
    canvas.text(60, 30, text, ha=side)
    down, across = np.nonzero(pixels(canvas).max(axis=2) < 200)
    assert (across.min() + share * np.ptp(across)) / ZOOM == pytest.approx(60, abs=1)
    assert (down.min() + down.max()) / 2 / ZOOM == pytest.approx(30, abs=1.5)


def test_a_turned_label_reads_upwards(canvas):
    canvas.text(60, 30, "Revenue", rotation=90)
    down, across = np.nonzero(pixels(canvas).max(axis=2) < 200)
    assert down.max() / ZOOM == pytest.approx(30, abs=1)
    assert np.ptp(down) > 3 * np.ptp(across)


def test_a_label_stays_text(canvas):
    text = '</text><script>a & b</script> style="x: y" $1$'
    canvas.text(0, 10, text)
    assert list(ElementTree.fromstring(svg_of(canvas)).itertext()) == [text]
