"""Terrain models in any number of raster files, read as one surface."""

import hashlib
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.windows import Window
from scipy import sparse

from converters.frames import Frame
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.records import Skipped
from sherdlab_core.terrain.grids import Bounds, Grid

log = logging.getLogger(__name__)
RELIEF_FILES = ("slrm.tif", "hillshade.tif")
"""Ours, which a folder of DTMs may hold from an earlier run."""
_SUFFIXES = (".tif", ".tiff", ".asc", ".img")
# Anything else is nodata that the file does not declare, such as -9999.
_LAND_M = (-500, 9000)
_STRIP_CELLS = 2**22
_AGREEING_M, _TELLING_CELLS = 1, 100
_CACHE_BYTES = 400 * 2**20
_HEIGHT_UNITS_M = {"m": 1, "met": 1, "cm": 0.01, "cen": 0.01, "mm": 0.001, "ft": 0.3048, "foo": 0.3048, "fee": 0.3048}


@dataclass(frozen=True, slots=True)
class _File:
    path: Path
    frame: Frame
    grid: Grid
    is_upside_down: bool
    scale: float
    offset_m: float


def _frame_of(raster: rasterio.DatasetReader) -> Frame:
    name, crs = Path(raster.name).name, raster.crs
    if raster.dtypes[0] == "uint8" or raster.count > 2 or name in RELIEF_FILES:
        raise UnreadableError("it is a picture, not heights. Give the DTM from which it was made.")
    if not crs or not (crs.is_projected or crs.is_geographic) or raster.transform.is_identity:
        raise UnreadableError(
            "it has no CRS or no place on the map. Look its EPSG code up where you got it, and set it with: "
            f"rio edit-info {name} --crs EPSG:CODE"
        )
    remedy = (
        "Reproject it to your national grid or UTM zone, in QGIS or with: "
        f"rio warp {name} metres.tif --dst-crs EPSG:CODE --resampling bilinear"
    )
    if crs.is_geographic:
        raise UnreadableError(f"its coordinates are degrees, and sizes must be metres. {remedy}")
    if crs.to_dict().get("proj") in ("merc", "webmerc"):
        raise UnreadableError(f"it is in Mercator's projection, whose metres are not those on the ground. {remedy}")
    if raster.transform.b or raster.transform.d or raster.transform.a < 0:
        raise UnreadableError(f"its rows do not run from west to east. {remedy}")
    return Frame(crs.to_wkt())


def _described(path: Path) -> _File:
    with warnings.catch_warnings(action="ignore"), rasterio.open(path) as raster:
        if not raster.count:
            raise UnreadableError("it holds no single raster. Save the DTM as a GeoTIFF.")
        frame, at = _frame_of(raster), raster.transform
        unit_m = frame.unit_m
        north = max(at.f, at.f + at.e * raster.height)
        grid = Grid(at.c * unit_m, north * unit_m, raster.width, raster.height, (at.a * unit_m, abs(at.e) * unit_m))
        height_m = _HEIGHT_UNITS_M.get((raster.units[0] or "").casefold().removeprefix("us survey ")[:3], unit_m)
        return _File(path, frame, grid, at.e > 0, raster.scales[0] * height_m, raster.offsets[0] * height_m)


def _shares(start: float, step: float, count: int, size: int) -> sparse.csr_array:
    """For each of `count` new cells, the share that each of `size` old ones has in it.

    `start` and `step` are in old cells. Larger cells are means, and smaller ones are interpolated linearly.
    """
    span = max(step, 1)
    low = np.round(start + (np.arange(count)[:, None] + 0.5) * step - span / 2, 3)
    old = np.floor(low).astype(int) + np.arange(int(span) + 2)
    shares = (np.minimum(old + 1, low + span) - np.maximum(old, low)) / span
    used = (shares > 1e-6) & (old >= 0) & (old < size)
    return sparse.csr_array((shares[used].astype(np.float32), (np.nonzero(used)[0], old[used])), (count, size))


class Dtm:
    """Not for sharing between threads. A file that fails while it is read joins `skipped`, and is nodata."""

    def __init__(self, files: Sequence[_File], skipped: Sequence[Skipped]) -> None:
        self._files, self._skipped = files, {entry.name: entry for entry in skipped}
        self.frame, self.paths = files[0].frame, [file.path for file in files]
        self.areas = [file.grid.bounds for file in files]
        self._areas = np.array(self.areas)
        (west, south), (east, north) = self._areas[:, :2].min(axis=0).tolist(), self._areas[:, 2:].max(axis=0).tolist()
        self.bounds: Bounds = (west, south, east, north)
        self.grid = Grid.over(self.bounds, min(file.grid.cell_m for file in files))
        """With the finest cells of any file."""
        self._opened = lru_cache(32)(rasterio.open)

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(self._skipped.values())

    @property
    def fingerprint(self) -> str:
        stamps = sorted((str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in self.paths)
        return hashlib.sha256(repr(stamps).encode()).hexdigest()

    def close(self) -> None:
        self._opened.cache_clear()

    def require_heights(self, area_m2: float) -> None:
        if not area_m2:
            causes = "".join(f"\n{entry}" for entry in self.skipped)
            raise SherdlabError(f"The DTM holds no height from {_LAND_M[0]} to {_LAND_M[1]} m.{causes}")

    def _strip(self, file: _File, rows: range, columns: range) -> Pixels:
        top = file.grid.height - rows.stop if file.is_upside_down else rows.start
        window = Window(columns.start, top, len(columns), len(rows))
        heights = self._opened(file.path).read(1, window=window, masked=True)
        with np.errstate(over="ignore", invalid="ignore"):
            heights = heights.astype(np.float32).filled(np.nan) * np.float32(file.scale) + file.offset_m
        return np.asarray(heights[::-1] if file.is_upside_down else heights)

    def _add(self, file: _File, grid: Grid, totals: Pixels, weights: Pixels) -> None:
        own, (across_m, down_m) = file.grid, file.grid.cell_m
        across = _shares((grid.west - own.west) / across_m, grid.cell_m[0] / across_m, grid.width, own.width)
        down = _shares((own.north - grid.north) / down_m, grid.cell_m[1] / down_m, grid.height, own.height)
        if not (across.nnz and down.nnz):
            return
        columns = range(across.indices.min(), across.indices.max() + 1)
        rows, step = range(down.indices.min(), down.indices.max() + 1), max(1, _STRIP_CELLS // len(columns))
        used = np.flatnonzero(np.diff(across.indptr))
        new_columns = slice(used[0], used[-1] + 1)
        across = across[new_columns, columns.start : columns.stop]
        for strip in (rows[start : start + step] for start in range(0, len(rows), step)):
            heights, shares = self._strip(file, strip, columns), down[:, strip.start : strip.stop]
            used = np.flatnonzero(np.diff(shares.indptr))
            cells, known = (slice(used[0], used[-1] + 1), new_columns), (heights > _LAND_M[0]) & (heights < _LAND_M[1])
            shares = shares[cells[0]]
            if known.all():
                weight = np.outer(shares.sum(axis=1), across.sum(axis=1))
            else:
                heights, weight = np.where(known, heights, 0), shares @ known.astype(np.float32) @ across.T
            total, twice = shares @ heights @ across.T, (weights[cells] > 0.999) & (weight > 0.999)
            if twice.sum() > _TELLING_CELLS:
                apart_m = np.median(np.abs(total[twice] / weight[twice] - totals[cells][twice] / weights[cells][twice]))
                if apart_m > _AGREEING_M:
                    raise SherdlabError(
                        f"{file.path} lies over another file, and their heights are {apart_m:.1f} m apart. "
                        "Name only the DTM's own files, and no mask or surface model."
                    )
            totals[cells] += total
            weights[cells] += weight

    def heights(self, grid: Grid) -> Pixels:
        """In metres, and NaN where under half of a cell has one. Files that overlap are averaged."""
        totals, weights = np.zeros((2, grid.height, grid.width), np.float32)
        (west, south, east, north), reach = grid.bounds, max(self.grid.cell_m)
        near = (self._areas[:, :2] - reach < (east, north)) & (self._areas[:, 2:] + reach > (west, south))
        for file in (self._files[index] for index in np.flatnonzero(near.all(axis=1))):
            try:
                self._add(file, grid, totals, weights)
            except RasterioError as error:
                cause = f"a part of it cannot be read ({error.__cause__ or error}). Fetch it again."
                self._skipped.setdefault(str(file.path), Skipped(str(file.path), cause))
        return np.asarray(np.divide(totals, weights, out=np.full_like(totals, np.nan), where=weights >= 0.499))


def _files_in(inputs: Iterable[Path]) -> Iterator[Path]:
    for path in inputs:
        found = [
            file for file in sorted(path.rglob("*")) if file.suffix.casefold() in _SUFFIXES and file.name[0] != "."
        ]
        yield from [file for file in found if file.name not in RELIEF_FILES] or [path]


@contextmanager
def opened_dtm(inputs: Iterable[Path]) -> Iterator[Dtm]:
    """`inputs` are rasters that GDAL reads, or folders of them. One that cannot be used is skipped."""
    files, skipped = list[_File](), list[Skipped]()
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
        for path in dict.fromkeys(path.resolve() for path in _files_in(inputs)):
            try:
                if not path.exists():
                    raise UnreadableError("there is no such file.")
                files.append(_described(path))
            except UnreadableError as error:
                skipped.append(Skipped(str(path), str(error)))
            except RasterioError:
                skipped.append(Skipped(str(path), "it is not a raster, nor a folder of them. Give a GeoTIFF or a VRT."))
        if not files:
            raise SherdlabError("\n".join(map(str, skipped)) or "Give one or more DTMs: GeoTIFFs, a VRT, or a folder.")
        if other := next((file for file in files if not file.frame.is_like(files[0].frame)), None):
            raise SherdlabError(
                f"{files[0].path} and {other.path} have different CRSs. Reproject one, or survey them apart."
            )
        if files[0].frame.unit_m != 1:
            log.warning(
                "The CRS is not in metres. Heights are taken to be in its unit too, unless a file names another."
            )
        dtm = Dtm(files, skipped)
        try:
            yield dtm
        finally:
            dtm.close()
