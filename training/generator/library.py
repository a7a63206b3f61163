"""Real drawings and distractors, cut out of the open data folder that docs/models.md describes.

library.csv says what to take from which file. Its boxes and classes are model-labelled.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import ink_of, resize, shrink
from sherdlab_core.vision.ink import trimmed
from training.generator.chance import Chance
from training.generator.cutout import Cutout, pottery
from training.generator.surfaces import draw_section
from training.generator.vessels import Hand

_LONGEST_PX = 640


@dataclass
class Library:
    sectioned: list[Cutout] = field(default_factory=list)
    # From other books and in other conventions: few, so they are drawn from more often.
    assorted: list[Cutout] = field(default_factory=list)
    faces: list[Pixels] = field(default_factory=list)
    clutter: list[Cutout] = field(default_factory=list)


def _read(file: Path) -> Pixels:
    with Image.open(file) as image:
        paper = Image.new("RGBA", image.size, "white")
        paper.alpha_composite(image.convert("RGBA"))
    ink = ink_of(np.asarray(paper.convert("L")))
    return cv2.threshold(ink, 14, 255, cv2.THRESH_TOZERO)[1]


def _stored(ink: Pixels) -> Pixels:
    ink = trimmed(ink)
    return shrink(ink, min(1, _LONGEST_PX / max(ink.shape)))


def _objects(ink: Pixels, smallest_px: float, bridge_px: int = 1) -> Iterator[tuple[Pixels, Pixels]]:
    """Each separate object's ink and silhouette, largest first."""
    solid = cv2.dilate((ink > 40).view(np.uint8), np.ones((bridge_px, bridge_px), np.uint8))
    rings, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for ring in sorted(rings, key=cv2.contourArea, reverse=True):
        x, y, width, height = cv2.boundingRect(ring)
        if max(width, height) >= smallest_px:
            shape = np.zeros((height, width), np.uint8)
            cv2.drawContours(shape, [ring], 0, (1,), -1, offset=(-x, -y))
            yield ink[y : y + height, x : x + width] * shape, shape


def _taken(ink: Pixels, take: str) -> Iterator[Pixels]:
    size = max(ink.shape)
    if take == "box":
        yield ink
    elif take == "clutter":
        if size < 1000:
            yield ink
        yield from (part for part, _ in _objects(ink, size / 30, 1 + size // 200) if part.size > 400)
    elif take == "largest outline":
        yield next(_objects(ink, 0, size // 150))[0]
    else:
        for part, shape in _objects(ink, size / 60, 1 + size // 1000):
            symmetric = (shape & shape[:, ::-1]).sum() > 0.9 * shape.sum()
            hollow = (part > 40).sum() < 0.6 * shape.sum()
            if shape.mean() > 0.45 and (symmetric and hollow if take.startswith("symmetric") else min(shape.shape) > size / 20):
                yield part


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
    library.sectioned.append(replace(pottery(ink, kind, "TOP", "LEFT"), plan_rows=plan_rows))
    if part in "RW":
        view = ink[plan_rows:, x + width :]
        body = cv2.morphologyEx(cv2.blur(view, (7, 7)), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
        for _, shape in _objects(np.where(body > 20, 255, 0).astype(np.uint8), 0.6 * len(view)):
            window = cv2.matchTemplate((body > 20).view(np.uint8), shape, cv2.TM_CCORR)
            y0, x0 = np.unravel_index(window.argmax(), window.shape)
            if shape.mean() > 0.55 and 0.5 < shape.shape[1] / len(shape) < 2.2:
                library.faces.append(view[y0 : y0 + len(shape), x0 : x0 + shape.shape[1]] * shape)
            break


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
                for part in map(_stored, _taken(ink, row["take"])):
                    if row["take"] == "clutter":
                        library.clutter.append(Cutout(part))
                    else:
                        library.assorted.append(pottery(part, row["type"], row["position"], row["rotation"]))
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
