"""One object, ready to be laid on a page."""

from dataclasses import dataclass, field, replace

import numpy as np

from sherdlab_core.arrays import Pixels

_OPPOSITE = {"TOP": "BOTTOM", "BOTTOM": "TOP", "LEFT": "RIGHT", "RIGHT": "LEFT"}


@dataclass(frozen=True)
class Cutout:
    ink: Pixels
    pottery: bool = False
    # A class that is absent is unknown, and is masked out of training.
    classes: dict[str, str] = field(default_factory=dict)
    # Rows at the top that hold a detached plan, which is not part of the drawing.
    plan_rows: int = 0

    def mirrored(self) -> "Cutout":
        return self._flipped(1, "rotation")

    def upturned(self) -> "Cutout":
        return self.main_view()._flipped(0, "position")

    def main_view(self) -> "Cutout":
        return replace(self, ink=self.ink[self.plan_rows :], plan_rows=0)

    def _flipped(self, axis: int, name: str) -> "Cutout":
        classes = {k: _OPPOSITE.get(v, v) if k == name else v for k, v in self.classes.items()}
        return replace(self, ink=np.ascontiguousarray(np.flip(self.ink, axis)), classes=classes)


def pottery(ink: Pixels, kind: str | None, position: str | None, rotation: str | None) -> Cutout:
    classes = {"type": kind, "position": position, "rotation": rotation}
    return Cutout(ink, True, {name: value for name, value in classes.items() if value})
