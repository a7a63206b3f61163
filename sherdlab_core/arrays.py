"""Names for the arrays that pass between modules."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's own annotations lose the element type, so these name the role and not the dtype.
Pixels = NDArray[Any]
"""(height, width), or (height, width, 3) in RGB."""

Points = NDArray[Any]
"""(n, 2) as x, y."""

Box = tuple[int, int, int, int]
"""x0, y0, x1, y1 in pixels; x1 and y1 are just outside."""
