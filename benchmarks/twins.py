"""One generated vessel, drawn in any of several conventions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from exporters.catalogue_csv import write_table
from sherdlab_core.arrays import Pixels, Points
from sherdlab_core.files import encoded
from sherdlab_core.vision.ink import trimmed
from training.generator.chance import Chance
from training.generator.pen import Pen, fill
from training.generator.scanner import scanned
from training.generator.surfaces import draw_section
from training.generator.vessels import Hand, Vessel


@dataclass(frozen=True)
class Convention:
    section: str | None
    surface: str | None
    """With no surface, only the sectioned half is drawn."""
    side: str = "left"
    is_scanned: bool = False


def drawn(profile: Points, vessel_seed: int, convention: Convention, chance: Chance, whole: bool = True) -> Pixels:
    """The seed settles the wall's thickness, the lip and the handles; `chance` the size, the pen and the ornament."""
    hand = Hand(Pen(chance.uniform(1, 2.8)), convention.section or "hollow", convention.surface or "plain", 0.5)
    size_px = chance.spread(260, 700)
    vessel = Vessel(Chance(vessel_seed), hand, profile, size_px / max(2, float(np.ptp(profile[:, 1]))))
    section, has_handles = vessel.section_mask(True, whole), vessel.chance.maybe(0.3) and whole
    vessel.chance = chance
    if convention.section is None:
        vessel.elevation(fill(vessel.empty(), [*vessel.left, *vessel.right[::-1]]))
    else:
        if convention.surface:
            vessel.elevation(vessel.right_half())
        vessel.centre_line()
        vessel.level(vessel.top, vessel.left[0][0], vessel.right[0][0] if convention.surface else vessel.axis)
    if has_handles:
        vessel.chance = Chance(vessel_seed + 1)
        vessel.handles(section_too=convention.section is not None)
        if not convention.surface:
            vessel.sheet[:, round(vessel.axis) + 3 :] = 0
    if convention.section:
        draw_section(chance, hand.pen, vessel.sheet, section, convention.section)
    ink = np.pad(trimmed(vessel.sheet), 12)
    ink = np.ascontiguousarray(ink[:, ::-1]) if convention.side == "right" else ink
    return scanned(chance, ink) if convention.is_scanned else 255 - ink


def reprinted(image: Pixels) -> Pixels:
    """Smaller, mirrored, a little askew, on grey paper and as a poor JPEG."""
    image = np.pad(image, 20, constant_values=255)[:, ::-1]
    height, width = image.shape
    turned = cv2.warpAffine(
        image, cv2.getRotationMatrix2D((width / 2, height / 2), 0.6, 1), (width, height), borderValue=255
    )
    small = cv2.resize(turned, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA) * 0.9
    return cv2.imdecode(cv2.imencode(".jpg", small.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 50])[1], 0)


def write_export(folder: Path, images: Mapping[str, Pixels], **columns: Sequence[str]) -> Path:
    """An export folder of these crops, by their ids."""
    (folder / "crops").mkdir(parents=True)
    for name, image in images.items():
        (folder / "crops" / f"{name}.png").write_bytes(encoded(image))
    names = ["id", *columns]
    rows = (dict(zip(names, cells, strict=True)) for cells in zip(images, *columns.values(), strict=True))
    write_table(folder / "catalogue.csv", names, rows)
    return folder
