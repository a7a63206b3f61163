"""Vector layers in and out, through GDAL."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio import raw
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio import warp
from shapely.geometry.base import BaseGeometry

from converters.frames import WGS84, Frame
from sherdlab_core.errors import SherdlabError
from sherdlab_core.terrain.grids import Bounds

Cell = str | int | float | None
Columns = Mapping[str, type]
"""Each is `str`, `int`, `float` or `np.datetime64`, for a day."""
_DRIVERS = {".gpkg": "GPKG", ".geojson": "GeoJSON"}
_EMPTY: dict[type, tuple[str, Cell]] = {
    str: ("object", None),
    int: ("int32", 0),
    float: ("float64", 0),
    np.datetime64: ("datetime64[D]", "NaT"),
}


@dataclass(frozen=True, slots=True)
class Feature:
    shape: BaseGeometry | None
    cells: dict[str, str]
    """By column, in lower case. An empty cell is absent."""
    number: int


def _text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.12g}"
    return "" if value is None or str(value) == "NaT" else str(value).strip()


def layers_in(file: Path) -> list[str]:
    """Those that have shapes."""
    if not file.exists():
        raise SherdlabError(f"There is no file {file}.")
    try:
        return [name for name, geometry in pyogrio.list_layers(file) if geometry]
    except DataSourceError as error:
        raise SherdlabError(f"{file} is not a vector file. Give a GeoPackage, a shapefile or GeoJSON.") from error


def read_layer(file: Path, layer: str, frame: Frame, near: Bounds | None = None) -> Iterator[Feature]:
    """With its shapes in `frame`. `near` leaves out what lies far from there."""
    try:
        with warnings.catch_warnings(action="ignore"):
            info = pyogrio.read_info(file, layer=layer, force_total_bounds=True)
            crs, extent = info["crs"], info["total_bounds"] or (0,)
            if not crs or "Undefined" in crs:
                raise SherdlabError(f"{file} has no CRS. Set it in QGIS, and export the layer again.")
            if crs == WGS84 and max(map(abs, extent)) > 360:
                raise SherdlabError(
                    f"{file} says it is in degrees, and is not. Set its CRS in QGIS, and export it again."
                )
            box = near and warp.transform_bounds(frame.crs, crs, *(side / frame.unit_m for side in near))
            meta, numbers, geometry, columns = raw.read(file, layer=layer, bbox=box, force_2d=True, return_fids=True)
    except (DataSourceError, DataLayerError) as error:
        raise SherdlabError(f"Cannot read the layer {layer} of {file}: {error}") from error
    shapes = frame.taken_from(shapely.from_wkb(geometry, on_invalid="fix"), crs)
    names = [name.casefold() for name in meta["fields"]]
    for index, shape in enumerate(shapes):
        cells = {name: text for name, column in zip(names, columns, strict=True) if (text := _text(column[index]))}
        yield Feature(
            None if shape is None or shape.is_empty else shapely.make_valid(shape), cells, int(numbers[index])
        )


def driver_for(file: Path) -> str:
    return _DRIVERS[file.suffix.casefold()]


def write_layer(
    file: Path,
    layer: str,
    columns: Columns,
    rows: Sequence[Mapping[str, Cell]],
    shapes: Sequence[BaseGeometry] | None,
    frame: Frame,
    kind: str = "Polygon",
) -> None:
    """Adds a layer to a GeoPackage, in the frame's CRS, or writes GeoJSON, in WGS 84. A row may lack columns."""
    driver, data, masks = driver_for(file), [], []
    for name, column_type in columns.items():
        dtype, empty = _EMPTY[column_type]
        cells = [row.get(name) for row in rows]
        data.append(np.array([empty if cell is None else cell for cell in cells], dtype))
        masks.append(np.array([cell is None for cell in cells], bool))
    crs = frame.crs if driver == "GPKG" else WGS84
    if shapes is None:
        raw.write(file, None, data, list(columns), masks, layer, driver)
        return
    is_multi = any(shape.geom_type.startswith("Multi") for shape in shapes)
    # A form's index would need GDAL's own functions in whatever edits it.
    options = {"SPATIAL_INDEX": kind != "Point"} if driver == "GPKG" else {"RFC7946": True}
    # Later versions make older QGIS and QField warn.
    version = {"VERSION": "1.2"} if driver == "GPKG" else {}
    geometry = shapely.to_wkb(np.array(frame.given_in(shapes, crs), object))
    raw.write(
        file,
        geometry,
        data,
        list(columns),
        masks,
        layer,
        driver,
        "Multi" * is_multi + kind,
        crs,
        promote_to_multi=is_multi,
        dataset_options=version,
        layer_options=options,
    )
