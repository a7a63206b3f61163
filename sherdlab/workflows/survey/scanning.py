"""Goes over a DTM in windows, for its relief or for what the model sees in it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from converters.dtms import RELIEF_FILES, Dtm, opened_dtm
from exporters.survey.rasters import raster
from sherdlab.workflows.choices import Location, Locations, paths_of
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.survey.outputs import Written, write_folder
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.parallel import in_parallel
from sherdlab_core.terrain.detector import CONTEXT_M, TerrainDetector, joined
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import Sighting
from sherdlab_core.terrain.relief import USUAL_RADIUS_M, hillshade, local_relief, radius_cells

T = TypeVar("T")
# A multiple of a GeoTIFF's blocks, and of the network's deepest stride.
_WINDOW_CELLS = 1024
_LARGEST_RADIUS_CELLS = 1000
_COARSEST_CELL_M = 3


class _Scan:
    """`area_m2` is that of the known heights that it has passed."""

    def __init__(self, dtm: Dtm, whole: Grid, margin_cells: int) -> None:
        self._dtm, self._whole, self._margin_cells, self.area_m2 = dtm, whole, margin_cells, 0.0

    def _windows(self, advance: Callable[[], None], cores: list[Grid]) -> Iterator[tuple[Pixels, Grid, Grid]]:
        for core in cores:
            grid = core.grown(self._margin_cells, self._whole)
            heights = self._dtm.heights(grid)
            if known := np.count_nonzero(~np.isnan(heights[grid.cells_of(core)])):
                self.area_m2 += known * core.cell_m[0] * core.cell_m[1]
                yield heights, grid, core
            advance()

    def each(self, title: str, work: Callable[[Pixels, Grid, Grid], T]) -> Iterator[T]:
        """`work` gets heights, their grid, and the part of it that is this window's own."""
        cores = self._whole.windows(self._dtm.areas, _WINDOW_CELLS)
        with progress_bar(title, len(cores)) as advance:
            yield from in_parallel(lambda window: work(*window), self._windows(advance, cores))
        self._dtm.require_heights(self.area_m2)


def sightings_in(dtm: Dtm, detector: TerrainDetector) -> tuple[list[Sighting], float]:
    """With the square kilometres that were searched."""
    if (cell_m := max(dtm.grid.cell_m)) > _COARSEST_CELL_M:
        raise SherdlabError(f"The DTM's cells are {cell_m:g} m. Detection needs {_COARSEST_CELL_M} m or finer.")

    def sight(heights: Pixels, grid: Grid, core: Grid) -> list[Sighting]:
        return detector.sight(local_relief(heights, detector.radius_m), grid, core)

    scan = _Scan(dtm, Grid.over(dtm.bounds), CONTEXT_M)
    return joined(found for window in scan.each("Detecting", sight) for found in window), scan.area_m2 / 1e6


@with_buckets("dtms")
def relief(
    dtms: Locations,
    out: Location,
    *,
    radius_m: float = USUAL_RADIUS_M,
    azimuth_deg: float = 315,
    elevation_deg: float = 35,
) -> Written:
    """Write slrm.tif and hillshade.tif into the folder `out`, on the DTM's own grid."""
    if not (0 <= azimuth_deg <= 360 and 0 <= elevation_deg <= 90):
        raise SherdlabError("The sun's azimuth must be from 0 to 360 degrees, and its elevation from 0 to 90.")
    if Path(out).suffix.casefold() in (".tif", ".tiff"):
        raise SherdlabError(f"Two files are written, slrm.tif and hillshade.tif. Give a folder in place of {out}.")
    with opened_dtm(paths_of(dtms)) as dtm:
        cell_m = dtm.grid.cell_m
        least_m, most_m = max(cell_m), _LARGEST_RADIUS_CELLS * min(cell_m)
        if not least_m <= radius_m <= most_m:
            raise SherdlabError(
                f"With these cells the radius must be from {least_m:g} to {most_m:g} m, not {radius_m}."
            )
        scan = _Scan(dtm, dtm.grid, max(radius_cells(radius_m, cell_m)))

        def visualised(heights: Pixels, grid: Grid, core: Grid) -> tuple[Grid, Pixels, Pixels]:
            own, shade = grid.cells_of(core), hillshade(heights, cell_m, azimuth_deg, elevation_deg)
            return core, local_relief(heights, radius_m, cell_m)[own], shade[own]

        def write(stage: Path) -> None:
            with (
                raster(stage / RELIEF_FILES[0], dtm.grid, dtm.frame) as write_relief,
                raster(stage / RELIEF_FILES[1], dtm.grid, dtm.frame) as write_shade,
            ):
                for core, relief_m, shade in scan.each("Relief", visualised):
                    write_relief(core, relief_m)
                    write_shade(core, shade)

        kept = write_folder(Path(out), "relief", write)
        return Written(Path(out), scan.area_m2 / 1e6, {}, dtm.skipped, kept)
