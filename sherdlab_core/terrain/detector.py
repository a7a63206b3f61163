"""Runs the terrain network on windows of relief, and joins what they show."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

import cv2
import numpy as np
import shapely
from scipy import special

from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import FIELD, ROUND_CLASSES, Sighting
from sherdlab_core.terrain.relief import in_bands
from sherdlab_core.terrain.shapes import circle, meeting, polygons_in, same_places
from sherdlab_core.vision.model import Model

STRIDE = 4
"""Metres between the network's outputs."""
CONTEXT_M = 96
"""Ground beyond this changes next to nothing in them."""
_DEEPEST_STRIDE = 16
_LEAST_FIELD_M2 = 4000
_FIELD_SMOOTHING_M = 10


class TerrainDetector:
    def __init__(self, model: Model, confidence: float) -> None:
        if model.facts.terrain is None:
            raise SherdlabError(f"The model {model.folder} is not for terrain. Give one that `survey train` made.")
        self.model, self.radius_m, self.confidence = model, model.facts.terrain.radius_m, confidence
        self._session = model.session("detector")

    def _maps(self, relief_m: Pixels) -> Pixels:
        """For each output cell: an object's x, y, width and height, then each class's score.

        Ground has no up or left, so this is the mean of its four mirror images.
        """
        image = np.pad(in_bands(relief_m), [(0, 0), *((0, -side % _DEEPEST_STRIDE) for side in relief_m.shape)])
        _, height, width = image.shape
        views = []
        for down, across in itertools.product((1, -1), repeat=2):
            (table,) = self._session.run(None, {"image": np.ascontiguousarray(image[None, :, ::down, ::across])})
            maps = table.reshape(-1, height // STRIDE, width // STRIDE)[:, ::down, ::across]
            maps[0], maps[1] = (across < 0) * width + across * maps[0], (down < 0) * height + down * maps[1]
            views.append(maps)
        return np.asarray(np.mean(views, axis=0))

    def _calibrated(self, scores: Pixels) -> Pixels:
        slope, _, constant = self.model.facts.calibration
        return np.asarray(special.expit(slope * special.logit(scores) + constant))

    def sight(self, relief_m: Pixels, grid: Grid, core: Grid | None = None) -> list[Sighting]:
        """What lies in `core`, a part of `grid`, whose cells are 1 m. Pass the results through `joined`."""
        maps = self._maps(relief_m)
        wanted, cells = np.zeros(relief_m.shape, np.uint8), grid.cells_of(core or grid)
        # A gap of a few metres, as under a dense tree, does not hide what is round it.
        wanted[cells] = cv2.dilate((~np.isnan(relief_m)).view(np.uint8), np.ones((5, 5), np.uint8))[cells]
        wanted = wanted[::STRIDE, ::STRIDE]
        scores, maps = maps[4:], maps[:4]
        best = self._calibrated(scores[:-1].max(axis=0))
        peaks = (best >= self.confidence) & (best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
        seen = np.s_[: wanted.shape[0], : wanted.shape[1]]
        found = []
        for row, column in np.argwhere(peaks[seen] & (wanted > 0)):
            x, y, width, height = maps[:, row, column].tolist()
            shape = circle(grid.west + x, grid.north - y, (width + height) / 4)
            kind = ROUND_CLASSES[scores[:-1, row, column].argmax()]
            found.append(Sighting(kind, shape, round(float(best[row, column]), 3)))
        return [*found, *self._fields(scores[-1][seen] * wanted, grid)]

    def _fields(self, scores: Pixels, grid: Grid) -> Iterator[Sighting]:
        """As strips, one cell high."""
        edges = np.argwhere(np.diff(scores >= self.confidence, axis=1, prepend=False, append=False))
        for (row, start), (_, stop) in edges.reshape(-1, 2, 2).tolist():
            strip = grid.part(start * STRIDE, row * STRIDE, (stop - start) * STRIDE, STRIDE)
            yield Sighting(FIELD, strip.shape, float(scores[row, start:stop].mean()))


def _whole_fields(strips: list[Sighting]) -> Iterator[Sighting]:
    shapes, by = [strip.shape for strip in strips], _FIELD_SMOOTHING_M
    smooth = shapely.union_all(shapes).buffer(by).buffer(-2 * by).buffer(by).simplify(1)
    fields = [field for field in polygons_in(smooth) if field.area >= _LEAST_FIELD_M2]
    parts = defaultdict(list)
    for field, strip in meeting(fields, shapes):
        parts[field].append(strips[strip])
    for field, own in parts.items():
        confidence = np.average([strip.confidence for strip in own], weights=[strip.shape.area for strip in own])
        yield Sighting(FIELD, fields[field], round(float(confidence), 3))


def joined(sightings: Iterable[Sighting]) -> list[Sighting]:
    """Each object once, and each field whole, whichever windows they were seen in. The surest come first."""
    surest = sorted(sightings, key=lambda sighting: -sighting.confidence)
    rounds = [sighting for sighting in surest if sighting.kind != FIELD]
    shapes, repeats = [sighting.shape for sighting in rounds], set[int]()
    # A low knoll on the flank of a large barrow is a part of it.
    for first, second in sorted({*same_places(shapes, shapes), *meeting(shapes, [one.centroid for one in shapes])}):
        if first < second and first not in repeats:
            repeats.add(second)
    found = [sighting for index, sighting in enumerate(rounds) if index not in repeats]
    found += _whole_fields([sighting for sighting in surest if sighting.kind == FIELD])
    return sorted(found, key=lambda sighting: -sighting.confidence)
