"""GeoTIFFs that are written a window at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

from converters.frames import Frame
from sherdlab_core.arrays import Pixels
from sherdlab_core.terrain.grids import Grid

_NODATA = -9999
_LAYOUT = {"tiled": True, "compress": "deflate", "zlevel": 1, "predictor": 3, "sparse_ok": True, "bigtiff": "if_safer"}


@contextmanager
def raster(file: Path, grid: Grid, frame: Frame) -> Iterator[Callable[[Grid, Pixels], None]]:
    """Yields the function that writes a part of `grid`. What is never written is nodata, and takes no room."""
    in_metres = (grid.cell_m[0], 0, grid.west, 0, -grid.cell_m[1], grid.north)
    transform = rasterio.Affine(*(term / frame.unit_m for term in in_metres))
    with rasterio.open(
        file, "w", "GTiff", grid.width, grid.height, 1, frame.crs, transform, "float32", _NODATA, **_LAYOUT
    ) as written:

        def write(part: Grid, values: Pixels) -> None:
            filled = np.where(np.isnan(values), _NODATA, values).astype(np.float32)
            written.write(filled, 1, window=Window.from_slices(*grid.cells_of(part)))

        yield write
