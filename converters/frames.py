"""A survey's coordinate system. Inside sherdlab its unit is the metre; in files it is the CRS's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from rasterio import warp
from rasterio.crs import CRS
from shapely.geometry.base import BaseGeometry

from sherdlab_core.arrays import Points

WGS84 = "EPSG:4326"


def _moved(points: Points, source: str, target: str) -> Points:
    if source == target or not len(points):
        return points
    return np.column_stack(warp.transform(source, target, points[:, 0], points[:, 1]))


@dataclass(frozen=True)
class Frame:
    crs: str
    """As WKT."""

    @cached_property
    def unit_m(self) -> float:
        return float(CRS.from_wkt(self.crs).linear_units_factor[1])

    def is_like(self, other: "Frame") -> bool:
        """One CRS has many spellings, with and without a datum for heights."""

        def projection(frame: Frame) -> dict[str, object]:
            terms = CRS.from_wkt(frame.crs).to_dict()
            return {name: value for name, value in terms.items() if name not in ("vunits", "geoidgrids", "towgs84")}

        return self == other or projection(self) == projection(other)

    def taken_from(self, shapes: Sequence[BaseGeometry], crs: str) -> list[BaseGeometry]:
        return list(shapely.transform(np.array(shapes, object), lambda at: _moved(at, crs, self.crs) * self.unit_m))

    def given_in(self, shapes: Sequence[BaseGeometry], crs: str) -> list[BaseGeometry]:
        return list(shapely.transform(np.array(shapes, object), lambda at: _moved(at / self.unit_m, self.crs, crs)))
