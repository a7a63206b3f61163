"""A user's own layers: zones, and registers of known sites."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import shapely

from converters.frames import WGS84, Frame
from converters.tables import read_table
from converters.vectors import Feature, layers_in, read_layer
from sherdlab_core.errors import SherdlabError
from sherdlab_core.terrain.grids import Bounds
from sherdlab_core.terrain.naming import class_named
from sherdlab_core.terrain.records import Site, Zone

log = logging.getLogger(__name__)
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_IN_DEGREES = (("lon", "lat"), ("longitude", "latitude"), ("long", "lat"))
_AXES = (("x", "y"), ("easting", "northing"), *_IN_DEGREES)
_CLASS_COLUMNS = ("class", "klass", "typ", "kind", "soort", "categor")
_NAME_COLUMNS = ("id", "site_id", "number", "name", "site")
_REACH_M = 200


def _axes(names: list[str]) -> tuple[str, str] | None:
    return next((pair for pair in _AXES if set(pair) <= {name.casefold() for name in names}), None)


def _points(file: Path, frame: Frame) -> Iterator[Feature]:
    rows = read_table(file, lambda cells: bool(_axes(cells)), "x and y in the DTM's CRS, or lon and lat")
    for number, row in enumerate(rows, 1):
        cells, axes = {name.casefold(): cell for name, cell in row.cells.items() if cell}, _axes(list(row.cells)) or ()
        try:
            x, y = (float(cells.get(axis, "").replace(",", ".")) for axis in axes)
            if not math.isfinite(x + y) or (axes in _IN_DEGREES and (abs(x) > 180 or abs(y) > 90)):
                raise ValueError
        except ValueError as error:
            raise SherdlabError(
                f"In {file}, {row.place} has no usable {' and '.join(axes)}. Mend or delete it."
            ) from error
        if axes not in _IN_DEGREES and x and abs(x) <= 180 and abs(y) <= 90:
            raise SherdlabError(f"In {file}, {row.place} seems to be in degrees. If so, call the columns lon and lat.")
        (point,) = frame.taken_from([shapely.Point(x, y)], WGS84 if axes in _IN_DEGREES else frame.crs)
        yield Feature(point, cells, number)


def _features(file: Path, frame: Frame, bounds: Bounds) -> Iterator[tuple[str, Feature]]:
    """Those of every layer that lie on the DTM or beside it, each with its layer's name."""
    near, count = shapely.box(*bounds).buffer(_REACH_M), 0
    if file.suffix.casefold() in _TABLES:
        layers = {file.stem: _points(file, frame)}
    else:
        layers = {layer: read_layer(file, layer, frame, near.bounds) for layer in layers_in(file)}
    for layer, features in layers.items():
        for feature in features:
            if feature.shape and near.intersects(feature.shape):
                count += 1
                yield layer, feature
    if not count:
        log.warning("Nothing in %s lies on the DTM. Is its CRS right?", file)


def read_zones(
    file: Path, effect: Literal["exclude", "demote"], buffer_m: float, frame: Frame, bounds: Bounds
) -> Iterator[Zone]:
    """Lines and points, such as roads, are widened by `buffer_m` on each side."""
    for layer, feature in _features(file, frame, bounds):
        for part in shapely.get_parts(feature.shape):
            yield Zone(layer, effect, part if part.area else part.buffer(buffer_m))


def _kind(feature: Feature, layer: str) -> str | None:
    """A column for the class decides alone: a church on Barrow Road is no barrow."""
    stated = [cell for name, cell in feature.cells.items() if any(word in name for word in _CLASS_COLUMNS)]
    return next(filter(None, map(class_named, stated or [layer])), None)


def _sites(file: Path, frame: Frame, bounds: Bounds) -> list[Site]:
    sites = []
    for layer, feature in _features(file, frame, bounds):
        name = next(filter(None, map(feature.cells.get, _NAME_COLUMNS)), f"{layer} {feature.number}")
        sites += [Site(name, _kind(feature, layer), part) for part in shapely.get_parts(feature.shape)]
    if unnamed := sum(site.kind is None for site in sites):
        log.warning(
            "%d of the %d sites in %s have no class that the model knows. They mark what lies there as known, and "
            "teach nothing. A column `class` with barrow, celtic_field or charcoal_kiln makes labels of them.",
            *(unnamed, len(sites), file.name),
        )
    return sites


def read_register(files: Sequence[Path], frame: Frame, bounds: Bounds) -> list[Site]:
    """No two sites get the same name."""
    sites = [site for file in files for site in _sites(file, frame, bounds)]
    counts, seen = Counter(site.name for site in sites), Counter[str]()
    for index, site in enumerate(sites):
        seen[site.name] += 1
        sites[index] = replace(site, name=f"{site.name} ({seen[site.name]})") if counts[site.name] > 1 else site
    return sites
