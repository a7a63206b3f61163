"""The report: one HTML page, with the relief inside it, that needs no network."""

import base64
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import shapely
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from shapely.geometry.base import BaseGeometry

from converters.frames import Frame
from converters.label_studio.survey_editor import COLOURS
from exporters.survey.layers import in_words, row_of
from sherdlab_core.arrays import Pixels
from sherdlab_core.terrain.grids import Bounds, Grid
from sherdlab_core.terrain.measuring import measured
from sherdlab_core.terrain.records import Candidate
from sherdlab_core.terrain.relief import pictures
from sherdlab_core.terrain.shapes import polygons_in
from sherdlab_core.terrain.summary import Summary

_OVERVIEW_CELLS = 3000**2
_LONGEST_CELLS = 8000
_CLOSE_UPS, _CLOSE_UP_CELLS = 1000, 160
Heights = Callable[[Grid], Pixels]


def _picture(heights_on: Heights, grid: Grid) -> str:
    heights = heights_on(grid)
    relief, shade = pictures(heights, grid.cell_m)
    blend = np.where(np.isnan(heights), 235, cv2.addWeighted(relief, 0.55, shade, 0.45, 0)).astype(np.uint8)
    content = cv2.imencode(".jpg", blend, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"


def _close_up(heights_on: Heights, shape: BaseGeometry) -> str:
    west, south, east, north = shape.bounds
    side_m = max(80, 1.2 * (east - west), 1.2 * (north - south))
    cell_m = (side_m / _CLOSE_UP_CELLS,) * 2
    corner = (west + east - side_m) / 2, (north + south + side_m) / 2
    return _picture(heights_on, Grid(*corner, _CLOSE_UP_CELLS, _CLOSE_UP_CELLS, cell_m))


def _path(shape: BaseGeometry, origin: Grid) -> str:
    rings = (ring for part in polygons_in(origin.in_cells(shape)) for ring in shapely.get_rings(part))
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in ring.coords[:-1]) + "Z" for ring in rings)


def map_page(
    candidates: Sequence[Candidate], summary: Summary, heights_on: Heights, bounds: Bounds, frame: Frame, known: bool
) -> str:
    """`candidates` are in the order of rank. `known` says whether they were compared with a register."""
    metres = Grid.over(bounds)
    cell_m = max(0.5, math.sqrt(metres.width * metres.height / _OVERVIEW_CELLS))
    overview = Grid.over(bounds, (max(cell_m, max(metres.width, metres.height) / _LONGEST_CELLS),) * 2)
    objects = []
    for rank, candidate in enumerate(candidates, 1):
        centre = candidate.shape.representative_point()
        facts = row_of(candidate, rank, known) | {
            "x": round(centre.x / frame.unit_m),
            "y": round(centre.y / frame.unit_m),
        }
        is_close = rank <= _CLOSE_UPS
        objects.append(
            {
                "facts": facts | (asdict(measured(candidate, heights_on)) if is_close else {}),
                "reports": [in_words(report) for report in candidate.reports],
                "path": _path(candidate.shape, metres),
                "at": [round(centre.x - metres.west, 1), round(metres.north - centre.y, 1)],
                "picture": _close_up(heights_on, candidate.shape) if is_close else None,
            }
        )
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {}
    return templates.get_template("map_page.html").render(
        summary=summary,
        objects=objects,
        colours={kind: COLOURS.get(kind, "#8A6D00") for kind in summary.by_class},
        known=known,
        relief=_picture(heights_on, overview),
        width=overview.width * overview.cell_m[0],
        height=overview.height * overview.cell_m[1],
    )
