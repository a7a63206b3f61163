"""What all those formats come down to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from sherdlab_core.arrays import Points
from sherdlab_core.geometry import outline_from
from sherdlab_core.records import Outline, Skipped

# Beyond this, the editor's handles merge into a band.
_MOST_POINTS = 80


@dataclass(frozen=True, slots=True)
class Mark:
    points: Points
    """As shares of the image's width and height."""
    label: str = ""
    words: tuple[str, ...] = ()
    """Further things said of it, which may be classes."""
    cells: dict[str, str] = field(default_factory=dict)

    def outline(self, size_px: tuple[int, int]) -> Outline:
        exact = np.clip(self.points, 0, 1) * size_px
        points, slack_px = exact, 0.5
        while len(points) > _MOST_POINTS:
            points = cv2.approxPolyDP(exact.astype(np.float32), slack_px, True)[:, 0]
            slack_px *= 1.3
        return outline_from(points)


@dataclass(frozen=True, slots=True)
class Marked:
    image: Path
    marks: Sequence[Mark] | None
    """`None` for a page that nobody has worked on."""
    aspect: float | None = None
    """Width over height, as the marks' file has it."""


Work = list[Marked | Skipped]
