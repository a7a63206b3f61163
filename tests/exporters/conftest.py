import itertools

import cv2
import numpy as np
import pytest

import sherdlab
from sherdlab_core.records import Page, Sheet
from tests.support import annotation, box


class Shelf:
    """A workspace of drawings whose pixels and cells are known, each on an accepted page of its own."""

    def __init__(self, workspace, out):
        self.workspace, self.out, self._numbers = workspace, out, itertools.count(1)

    def add(self, image=None, book="a", side="LEFT", position="TOP", **fields):
        image = np.pad(np.zeros((40, 60), np.uint8), 5, constant_values=255) if image is None else image
        pixels = cv2.copyMakeBorder(image, 40, 40, 40, 40, cv2.BORDER_CONSTANT, value=(255, 255, 255))
        sheet = Sheet(book * 12, f"{book}.pdf", next(self._numbers), pixels.shape[1], len(pixels), 100)
        page = Page(sheet, "", 0, sheet.width_px)
        self.workspace.store_pages([page], pixels)
        cells = {name: str(value) for name, value in fields.items()}
        drawing = box(40, 40, sheet.width_px - 40, len(pixels) - 40, fields=cells, rotation=side, position=position)
        return self.workspace.record(page, annotation(drawing)).drawings[0].id

    def export(self, **options):
        return sherdlab.export(self.workspace.folder, self.out, **options)


@pytest.fixture
def shelf(workspace, tmp_path):
    return Shelf(workspace, tmp_path / "out")


@pytest.fixture(scope="session")
def bowl():
    """Half a sphere, 200 mm across and with a wall of 8 mm. Its rim and axis meet 105 mm across and 5 mm down."""

    def draw(px_per_cm, section="black"):
        px_per_mm = px_per_cm * 4 / 10
        y, x = np.mgrid[: round(110 * px_per_mm), : round(210 * px_per_mm)].astype(np.float32)
        x, y = (x + 0.5) / px_per_mm - 105, (y + 0.5) / px_per_mm - 5
        radius, pen = np.hypot(x, y), 0.6
        vessel = (radius < 100) & (y > 0)
        wall = vessel & (radius > 92) & (x < 0)
        fills = {"black": 0, "grey": 150, "hollow": 255, "hatched": np.where((x + y) % 3 < pen, 0, 255)}
        image = np.where(wall, fills[section], 255).astype(np.uint8)
        image[(vessel & ((radius > 100 - pen) | (y < pen) | (abs(x) < pen / 2))) | (wall & (radius < 92 + pen))] = 0
        image[vessel & (x > 0) & (abs(y - 20) < pen / 2)] = 0
        return cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)

    return draw
