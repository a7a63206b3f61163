"""Lines of text, whether a PDF holds them or they were recognised."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from sherdlab_core.arrays import Box
from sherdlab_core.geometry import bounds_of, box_round, corners_of
from sherdlab_core.records import turned


@dataclass(frozen=True, slots=True)
class Line:
    """Words on one baseline, with no wide gap between them."""

    text: str
    box: Box
    is_recognised: bool = False
    numbers: dict[str, float] = field(default_factory=dict, compare=False)
    """For a few recognised letters: the item numbers that they might be, each with its probability."""

    @property
    def height_px(self) -> int:
        return self.box[3] - self.box[1]

    @property
    def middle(self) -> tuple[float, float]:
        return (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2


def joined(lines: Iterable[Line], separator: str = " ") -> Line:
    parts = list(lines)
    return Line(separator.join(line.text for line in parts), box_round(line.box for line in parts))


@dataclass(frozen=True, slots=True)
class PageText:
    lines: tuple[Line, ...]
    width_px: int
    height_px: int
    label: str = ""
    """The page's name in the PDF's own numbering."""

    def turned(self, turns: int) -> Self:
        """Anticlockwise, by so many quarters."""
        size, lines = (self.width_px, self.height_px), []
        for line in self.lines:
            x0, y0, x1, y1 = map(round, bounds_of(turned(corners_of(line.box), size, turns)))
            lines.append(replace(line, box=(x0, y0, x1, y1)))
        width_px, height_px = size[::-1] if turns % 2 else size
        return replace(self, lines=tuple(lines), width_px=width_px, height_px=height_px)

    def part(self, sheet_width_px: int, left_px: int, width_px: int) -> Self:
        """Scaled to a sheet `sheet_width_px` wide, and cut to the page of it that starts at `left_px`."""
        zoom, lines = sheet_width_px / self.width_px, []
        for line in self.lines:
            if 0 <= line.middle[0] * zoom - left_px < width_px:
                x0, y0, x1, y1 = (round(value * zoom) for value in line.box)
                lines.append(replace(line, box=(x0 - left_px, y0, x1 - left_px, y1)))
        label = self.label if width_px == sheet_width_px else ""
        return replace(self, lines=tuple(lines), width_px=width_px, height_px=round(self.height_px * zoom), label=label)
