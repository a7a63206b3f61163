"""Real drawings and distractors, cut out of the open data folder that docs/models.md describes.

library.csv says what to take from which file. Its boxes and classes are model-labelled.
"""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.geometry import area_px, box_of, inside, mask_of, window
from sherdlab_core.records import Drawing
from sherdlab_core.vision.ink import ink_of, resize, shrink, trimmed
from training.generator.chance import Chance
from training.generator.cutout import Cutout, pottery
from training.generator.surfaces import draw_section
from training.generator.vessels import Hand

_LONGEST_PX = 640


@dataclass
class RealPage:
    """A whole page whose drawings have been lifted off, leaving its numbers and headings."""

    rest: Pixels
    drawings: list[tuple[Cutout, int, int]]


@dataclass
class Library:
    sectioned: list[Cutout] = field(default_factory=list)
    # From other books and in other conventions: few, so they are drawn from more often.
    assorted: list[Cutout] = field(default_factory=list)
    faces: list[Pixels] = field(default_factory=list)
    clutter: list[Cutout] = field(default_factory=list)
    pages: list[RealPage] = field(default_factory=list)
    is_users: bool = False
    """Their material may be any, so no generated pot or small find is mixed in."""


def _read(file: Path) -> Pixels:
    with Image.open(file) as image:
        paper = Image.new("RGBA", image.size, "white")
        paper.alpha_composite(image.convert("RGBA"))
    ink = ink_of(np.asarray(paper.convert("L")))
    return cv2.threshold(ink, 14, 255, cv2.THRESH_TOZERO)[1]


def _stored(ink: Pixels) -> Pixels:
    ink = trimmed(ink)
    return shrink(ink, min(1, _LONGEST_PX / max(ink.shape)))


class _Object(NamedTuple):
    ink: Pixels
    silhouette: Pixels
    box: Box


def _objects(ink: Pixels, smallest_px: float, bridge_px: int = 1) -> Iterator[_Object]:
    """Each separate thing on a sheet, largest first."""
    solid = cv2.dilate((ink > 40).view(np.uint8), np.ones((bridge_px, bridge_px), np.uint8))
    rings, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for ring in sorted(rings, key=cv2.contourArea, reverse=True):
        x, y, width, height = cv2.boundingRect(ring)
        if max(width, height) >= smallest_px:
            box, shape = (x, y, x + width, y + height), np.zeros((height, width), np.uint8)
            cv2.drawContours(shape, [ring], 0, (1,), -1, offset=(-x, -y))
            yield _Object(ink[window(box)] * shape, shape, box)


def _is_vessel_outline(found: _Object) -> bool:
    """Closed, hollow and symmetric: not a pot mark, a broken outline, or two pots that touch."""
    shape, area = found.silhouette, found.silhouette.sum()
    return bool(shape.mean() > 0.45 and (shape & shape[:, ::-1]).sum() > 0.9 * area > 1.5 * (found.ink > 40).sum())


def _add_page(library: Library, ink: Pixels, like: Cutout) -> None:
    ink = shrink(ink, min(1, 3500 / max(ink.shape)))
    page = RealPage(ink.copy(), [])
    for found in _objects(ink, max(ink.shape) / 60, 1 + max(ink.shape) // 1000):
        page.rest[window(found.box)] *= 1 - cv2.dilate(found.silhouette, np.ones((3, 3), np.uint8))
        if _is_vessel_outline(found):
            page.drawings.append((replace(like, ink=found.ink), *found.box[:2]))
            library.assorted.append(replace(like, ink=_stored(found.ink)))
    library.pages.append(page)


def add_accepted_page(library: Library, ink: Pixels, drawings: Sequence[Drawing]) -> None:
    """`drawings` are in the pixels of `ink`. Whatever they leave over is clutter."""
    page = RealPage(ink.copy(), [])
    # Smallest first, so that a drawing nested in another's outline keeps its own ink.
    for drawing in sorted(drawings, key=lambda drawing: area_px(drawing.outline)):
        box = box_of(drawing.outline, ink.shape[1], ink.shape[0])
        cutout = Cutout(inside(page.rest, drawing.outline), True, drawing.classes)
        page.rest[window(box)] &= ~mask_of(drawing.outline, box)
        if min(trimmed(cutout.ink).shape) > 4 and cutout.ink.max() > 40:
            page.drawings.append((cutout, *box[:2]))
            library.assorted.append(replace(cutout, ink=_stored(cutout.ink)))
    rest = islice(_objects(page.rest, max(ink.shape) / 25, 1 + max(ink.shape) // 200), 10)
    library.clutter += [Cutout(_stored(found.ink)) for found in rest if min(trimmed(found.ink).shape) > 8]
    library.pages.append(page)


def _taken(ink: Pixels, take: str) -> list[Pixels]:
    size = max(ink.shape)
    if take == "box":
        return [ink]
    if take == "largest outline":
        return [next(_objects(ink, 0, 1 + size // 150)).ink]
    if take == "outlines":
        return [
            found.ink
            for found in _objects(ink, 0)
            if found.silhouette.mean() > 0.45 and min(found.ink.shape) > size / 20
        ]
    parts = [found.ink for found in _objects(ink, size / 30, 1 + size // 200) if found.ink.size > 400]
    return [ink, *parts] if size < 1000 else parts


def _section_of(ink: Pixels) -> Pixels:
    """The solid black shapes in the left part of a drawing."""
    black = cv2.morphologyEx(cv2.inRange(ink, np.array(205), np.array(255)), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    count, parts, stats, _ = cv2.connectedComponentsWithStats(black)
    near = [i for i in range(1, count) if stats[i, cv2.CC_STAT_LEFT] < 0.12 * ink.shape[1]]
    return np.isin(parts, near).view(np.uint8) * np.uint8(255)


def _add_sectioned(library: Library, ink: Pixels, part: str) -> None:
    section = _section_of(ink)
    x, top, width, height = cv2.boundingRect(section)
    if height < 0.2 * len(ink):
        return
    # Blank rows above the section part it from a plan of the rim's decoration.
    blank_rows = np.flatnonzero(ink[:top].max(axis=1, initial=0) <= 40)
    plan_rows = int(blank_rows[-1]) + 1 if len(blank_rows) and blank_rows[-1] > 0.12 * len(ink) else 0
    if height < 0.6 * (len(ink) - plan_rows):
        return
    reaches_axis = x + width > 0.47 * ink.shape[1]
    kind = "FRAG" if part != "G" else "ENT" if reaches_axis else None
    # Whole vessels are the rarest and the most varied.
    library.sectioned += (3 if part == "G" else 1) * [replace(pottery(ink, kind, "TOP", "LEFT"), plan_rows=plan_rows)]
    if part in "RW":
        view = ink[plan_rows:, x + width :]
        body = cv2.morphologyEx(cv2.blur(view, (7, 7)), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
        for found in islice(_objects((body > 20) * np.uint8(255), 0.6 * len(view)), 1):
            shape = found.silhouette
            if shape.mean() > 0.55 and 0.5 < shape.shape[1] / len(shape) < 2.2:
                library.faces.append(view[window(found.box)] * shape)


def load_library(folder: Path) -> Library:
    library = Library()
    with (folder / "seidensticker2021/labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["Art"] == "K" and row["Scherbe"]:
                _add_sectioned(library, _stored(_read(folder / "seidensticker2021" / row["file"])), row["Scherbe"])
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            for path in sorted(folder.glob(row["file"])):
                ink = _read(path)
                if row["box_px"]:
                    x0, y0, x1, y1 = map(int, row["box_px"].split())
                    ink = ink[y0:y1, x0:x1]
                like = pottery(ink, row["type"], row["position"], row["rotation"])
                if row["take"] == "symmetric outlines":
                    _add_page(library, ink, like)
                elif row["take"] == "clutter":
                    library.clutter += [Cutout(_stored(part)) for part in _taken(ink, "clutter")]
                else:
                    # One of these is worth several of the many plain outlines.
                    library.assorted += 3 * [replace(like, ink=_stored(part)) for part in _taken(ink, row["take"])]
    return library


def redrawn(chance: Chance, hand: Hand, cutout: Cutout, size_px: float) -> Cutout:
    """A real cutout at another size and a little out of shape, its section in `hand`'s style."""
    ink = cutout.ink
    zoom, stretch = size_px / max(ink.shape), chance.uniform(0.85, 1.18)
    if zoom < 0.7 and chance.maybe(0.35):
        ink = cv2.dilate(ink, np.ones((2, 2) if zoom > 0.35 else (3, 3), np.uint8))
    ink = resize(ink, max(4, round(ink.shape[1] * zoom)), max(4, round(len(ink) * zoom * stretch)))
    ink = cv2.convertScaleAbs(ink, alpha=chance.choice([1, 1, 1.3, 1.8]))
    if cutout.classes.get("rotation") == "LEFT" and hand.section != "black" and chance.maybe(0.6):
        section = cv2.dilate(_section_of(ink), np.ones((2, 2), np.uint8))
        draw_section(chance, hand.pen, ink, section, hand.section)
    return replace(cutout, ink=ink, plan_rows=round(cutout.plan_rows * zoom * stretch))
