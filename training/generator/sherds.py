"""Sherds that are drawn without their vessel's axis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import shrink, trimmed
from training.generator.chance import Chance
from training.generator.cutout import Cutout, pottery
from training.generator.pen import blank, fill, paint, resample, stamp
from training.generator.surfaces import (
    all_over,
    broken_edge,
    decorated,
    draw_section,
)
from training.generator.vessels import Hand, Vessel, part_of_profile, sherd_edge


def _face(chance: Chance, hand: Hand, height_px: float, has_rim: bool, ornate: float) -> Pixels:
    width = height_px * chance.spread(0.6, 2)
    sheet = blank(width * 1.1 + 8, height_px * 1.1 + 8)
    edge = sherd_edge(chance, 4 + width * 0.05, 4, 4 + width * 1.05, 4 + height_px, has_rim)
    if not has_rim and chance.maybe(0.6):
        angles = np.sort([chance.random() for _ in range(chance.randint(4, 8))]) * 0.5
        angles = 2 * np.pi * (angles + np.linspace(0, 0.5, len(angles), endpoint=False) + chance.random())
        corners = (
            np.stack([np.cos(angles), np.sin(angles)], 1) * (width / 2, height_px / 2) + np.array(sheet.shape[::-1]) / 2
        )
        edge = broken_edge(chance, [*corners, corners[0]], height_px * chance.uniform(0.005, 0.04))
    mask = fill(sheet.copy(), edge)
    pattern = decorated(chance, hand.pen, mask, hand.surface, ornate)
    paint(
        sheet,
        mask,
        all_over(chance, hand.pen, mask) if hand.surface != "photograph" and chance.maybe(0.45) else pattern,
    )
    if hand.surface != "photograph":
        hand.pen.around(sheet, mask)
    return trimmed(sheet)


def _bare_section(chance: Chance, hand: Hand, height_px: float, part: str) -> Pixels:
    profile = part_of_profile(chance, part)
    if part == "base":
        profile = resample(profile[: chance.randint(65, 90)], len(profile))
    if part != "base" and chance.maybe(0.35):  # too small a piece to show more than a lean and a slight bend
        depth = np.linspace(0, 1, len(profile))
        lean = chance.uniform(-0.25, 0.25) if part == "wall" else chance.uniform(-1.1, 0.3)
        profile = np.stack([lean * depth + chance.uniform(-0.35, 0.1) * (depth - 0.5) ** 2, depth], 1)
    extent = float(np.ptp(profile, axis=0).max())
    # Only the wall is drawn, so the vessel's true radius would waste a large sheet.
    profile = (profile - [profile[:, 0].min(), 0]) / extent + [0.3, 0]
    vessel = Vessel(chance, hand, profile, height_px)
    vessel.wall_px = max(
        height_px * chance.spread(0.05, 0.28) * (1.4 if part == "wall" else 1), 2.5 * hand.pen.width_px
    )
    mask = vessel.section_mask(part == "rim", part == "base")
    if hand.section in ("hollow", "stippled") and chance.maybe(0.4):  # drawn as the broken edge looks
        vessel.elevation(mask)
    else:
        draw_section(chance, hand.pen, vessel.sheet, mask, hand.section)
    return trimmed(vessel.sheet)


def lone_section(chance: Chance, hand: Hand, size_px: float) -> Cutout:
    part = chance.pick({"rim": 8, "base": 1.5})
    section = _bare_section(chance, hand, size_px * 0.55, part)
    height, width = section.shape
    sheet = blank(width + size_px * chance.choice([0, chance.uniform(0, 0.3), chance.uniform(0.15, 0.7)]), height + 4)
    stamp(sheet, section, 0, 2)
    row = -2 if part == "base" else 1
    start = np.flatnonzero(section[row]).max(initial=0) + chance.choice([0, size_px * 0.04])
    if chance.maybe(0.78):
        levels = (
            [height + 1] if part == "base" else [2, *(2 + height * 0.15 * i for i in range(chance.choice([0, 0, 3])))]
        )
        hand.pen.lines(sheet, np.array([[(start, y), (sheet.shape[1], y)] for y in levels]))
    return pottery(sheet, "FRAG", "TOP", "LEFT")


def section_and_face(chance: Chance, hand: Hand, size_px: float, faces: Sequence[Pixels]) -> Cutout:
    has_rim = chance.maybe(0.45)
    hand = replace(hand, section="hollow") if chance.maybe(0.15) else hand
    section = _bare_section(chance, hand, size_px * 0.45, "rim" if has_rim else "wall")
    height = max(len(section) * chance.choice([1, 1, chance.uniform(0.85, 1.3)]), size_px * 0.25)
    if faces and chance.maybe(0.45):
        face = chance.choice(faces)
        face = shrink(face, height / len(face))
    else:
        face = _face(chance, hand, height, has_rim, 0.75)
    gap = height * chance.spread(0.08, 1.1)
    width = section.shape[1]
    sheet = blank(width + gap + face.shape[1], max(len(section), len(face)) + 4)
    stamp(sheet, section, 0, 2)
    stamp(sheet, face, width + gap, 2)
    if not has_rim and chance.maybe(0.4):  # ticks that show the wall going on
        sheet = np.pad(sheet, ((round(height / 6),) * 2, (0, 0)))
        for row, y0, y1 in ((1, 0, height / 8), (-2, len(sheet) - height / 8, len(sheet))):
            edges = np.flatnonzero(section[row])
            hand.pen.lines(
                sheet, np.array([[(x, y0), (x, y1)] for x in (edges.min(initial=width), edges.max(initial=0))])
            )
        return pottery(sheet, "FRAG", None, "LEFT")
    if chance.maybe(0.55):
        y = chance.choice([2, 2, 2, height / 2])
        line = hand.pen.line if has_rim else hand.pen.dashes
        line(sheet, [(width + gap * 0.15, y), (width + gap * 0.9, y)])
    return pottery(sheet, "FRAG", "TOP" if has_rim else None, "LEFT")


def lone_face(chance: Chance, hand: Hand, size_px: float, faces: Sequence[Pixels]) -> Cutout:
    if faces and chance.maybe(0.25):
        face = chance.choice(faces)
        face = shrink(face, size_px * 0.7 / max(face.shape))
    else:
        face = _face(chance, hand, size_px * 0.6, chance.maybe(0.3), 1)
    if chance.maybe(0.88):
        return pottery(face, "FRAG", None, "NO_SECTION")
    # Cut across, with the section lying above the view.
    section = np.rot90(_bare_section(chance, hand, face.shape[1] * 0.8, "wall"))
    gap = len(face) * chance.uniform(0.05, 0.25)
    sheet = blank(max(face.shape[1], section.shape[1]), len(section) + gap + len(face))
    stamp(sheet, section, (sheet.shape[1] - section.shape[1]) / 2, 0)
    stamp(sheet, face, 0, len(section) + gap)
    return pottery(sheet, "FRAG", None, None)
