"""Small terrains and layers for the survey's tests."""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
import rasterio
import shapely
from pyogrio import raw

from sherdlab_core.terrain.grids import Grid

WEST, NORTH, CRS = 180_000, 470_000, "EPSG:28992"


def heath(width_m, height_m, mounds=(), cell_m=0.5):
    """Gentle, slightly rough ground. A mound is metres from the left and the top; each is 16 m across and 1 m high."""
    down, across = (np.indices((round(height_m / cell_m), round(width_m / cell_m))) + 0.5) * cell_m
    grain = cv2.GaussianBlur(np.random.default_rng(0).standard_normal(down.shape), (0, 0), 1 / cell_m)
    heights = 40 + 0.02 * across + 0.6 * np.sin(down / 70) + 0.025 * grain / grain.std()
    for x, y in mounds:
        heights += np.maximum(1 - ((across - x) ** 2 + (down - y) ** 2) / 64, 0) ** 1.5
    return heights.astype(np.float32)


def save_dtm(file, heights, cell=0.5, west=WEST, north=NORTH, crs=CRS, **options):
    transform = options.pop("transform", rasterio.Affine(cell, 0, west, 0, -cell, north))
    with rasterio.open(file, "w", "GTiff", *heights.shape[::-1], 1, crs, transform, heights.dtype, **options) as dtm:
        dtm.write(heights, 1)
    return file


def at(x, y):
    return shapely.Point(WEST + x, NORTH - y)


def grid_at(x, y, side_m=300):
    return Grid(WEST + x, NORTH - y, side_m, side_m)


def save_layer(file, shapes, crs=CRS, **columns):
    data = [np.array(cells, object) for cells in columns.values()]
    raw.write(file, shapely.to_wkb(shapes), data, list(columns), geometry_type="Unknown", crs=crs)
    return file


def rows_in(file, layer=None):
    meta, _, geometry, columns = raw.read(file, layer=layer)
    rows = [dict(zip(meta["fields"], cells, strict=True)) for cells in zip(*columns, strict=True)]
    if geometry is None:
        return rows
    return [row | {"shape": shape} for row, shape in zip(rows, shapely.from_wkb(geometry), strict=True)]


def row_at(rows, x, y):
    (row,) = (row for row in rows if row["shape"].centroid.distance(at(x, y)) < 3)
    return row


def fill_in(form, object_id, **cells):
    with closing(sqlite3.connect(form)) as database, database:
        settings = ", ".join(f"{name} = ?" for name in cells)
        assert database.execute(f"UPDATE candidates SET {settings} WHERE id = ?", (*cells.values(), object_id)).rowcount


def judge(form, object_id, verdict, by="Ann", step="field", date="2025-06-30", **cells):
    fill_in(form, object_id, **{f"{step}_verdict": verdict, f"{step}_by": by, f"{step}_date": date}, **cells)
