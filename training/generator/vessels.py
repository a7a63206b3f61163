"""Vessels and their parts, drawn about an axis."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels, Points
from sherdlab_core.vision.ink import shrink, trimmed
from training.generator.chance import Chance
from training.generator.cutout import Cutout, pottery
from training.generator.forms import random_profile
from training.generator.pen import Pen, arc, blank, fill, paint, resample, smooth, stamp
from training.generator.surfaces import (
    SECTIONS,
    SURFACES,
    broken_edge,
    cracks,
    decorated,
    draw_section,
    surface,
)


@dataclass(frozen=True)
class Hand:
    """One illustrator's habits, which hold for a whole plate."""

    pen: Pen
    section: str
    surface: str
    ornate: float
    perspective: bool = False
    faint: float = 1
    """How dark the rim, centre and far wall lines are beside the rest."""

    @classmethod
    def random(cls, chance: Chance, line_px: float) -> "Hand":
        ornate, faint = chance.choice([0.1, 0.4, 0.85]), chance.choice([1, 1, 1, 0.6, 0.35])
        return cls(Pen(line_px), chance.pick(SECTIONS), chance.pick(SURFACES), ornate, chance.maybe(0.2), faint)


class Vessel:
    """A profile placed on a sheet of its own. `left` and `right` are its two sides in pixels."""

    def __init__(self, chance: Chance, hand: Hand, profile: Points, radius_px: float) -> None:
        self.chance, self.hand, self.pen, self.radius_px = chance, hand, hand.pen, radius_px
        self.fine_pen = Pen(max(0.16, hand.pen.width_px * hand.faint**2))
        profile = (profile - [0, profile[:, 1].min()]) * radius_px
        self.height_px = float(profile[:, 1].max())
        # Room for a long handle, which is rare enough not to pay for on every sheet.
        self.reach = 1.3 if chance.maybe(0.1) else 0.5
        self.axis = radius_px * (1.05 + self.reach) + 6
        self.top = radius_px * 0.7 * self.reach + 6
        self.sheet = blank(2 * self.axis, self.height_px + 2 * self.top)
        self.right = profile + np.array([self.axis, self.top])
        self.left = profile * [-1, 1] + [self.axis, self.top]
        self.wall_px = max(radius_px * chance.spread(0.03, 0.13), 2.2 * self.pen.width_px, 2)

    def empty(self) -> Pixels:
        return np.zeros_like(self.sheet)

    def section_mask(self, has_rim: bool, has_base: bool = True) -> Pixels:
        chance, outer = self.chance, self.left
        along = np.gradient(cv2.blur(outer, (1, 7), borderType=cv2.BORDER_REPLICATE), axis=0)
        inward = along[:, ::-1] * [1, -1] / (np.hypot(*along.T)[:, None] + 1e-6)
        thickness = self.wall_px * (1 + 0.25 * chance.wobble(len(outer), 4))
        inner = outer + inward * thickness[:, None]
        mask = fill(self.empty(), np.concatenate([outer, inner[::-1]]))
        middle = (outer + inner) / 2
        Pen(self.wall_px * 0.6).line(mask, middle)
        if has_rim:
            x, y = middle[0][0], self.top
            lip = self.wall_px * chance.choice([0.5, 0.5, 0.7, 0.9])
            fill(mask, arc(x - lip * chance.uniform(0, 0.6), y + lip, lip, lip))
            if chance.maybe(0.2):
                reach = np.array([-chance.uniform(1, 2.5), chance.uniform(0, 1.2)]) * self.wall_px
                Pen(self.wall_px * 0.8).line(mask, np.array([(0, 0), reach]) + np.array([x, y + lip]))
            mask[: round(y)] = 0
        if chance.maybe(0.4):  # a break is drawn jagged
            for end, inner in [(0, 3)] * (not has_rim) + [(-1, -4)] * (not has_base):
                way = (middle[end] - middle[inner]) / (np.hypot(*(middle[end] - middle[inner])) + 1e-6) * self.wall_px
                for share in (0.2, 0.5, 0.8):
                    root, side = outer[end] + inward[end] * thickness[end] * share, inward[end] * self.wall_px * 0.2
                    fill(mask, [root - side, root + side, root + way * chance.uniform(0.4, 1)])
        mask[:, round(self.axis) :] = 0
        return mask

    def elevation(self, mask: Pixels) -> None:
        chance, hand = self.chance, self.hand
        pattern = decorated(chance, self.pen, mask, hand.surface, hand.ornate)
        for _ in range(chance.choice([0, 0, 1, 2, 3])):
            y = self.top + self.height_px * chance.choice([0.04, 0.1, chance.random()])
            self.pen.finer(0.8).line(pattern, [(0, y), (2 * self.axis, y)])
        if chance.maybe(0.15):
            cracks(chance, self.pen, pattern, mask)
        paint(self.sheet, mask, pattern)
        if hand.surface != "photograph":
            self.pen.around(self.sheet, mask)

    def handles(self, section_too: bool) -> None:
        chance = self.chance
        first = chance.choice([1, 4, chance.randint(5, 35)])
        reach = self.radius_px * self.reach * chance.uniform(0.3, 0.9)
        span, rise = chance.randint(7, 26), chance.uniform(0, 0.6) * reach
        strap = Pen(max(3, min(reach, self.radius_px * 0.7) * chance.uniform(0.2, 0.4)))
        for side in chance.choice([(1,), (1,), (-1,), (1, -1), (1, -1)]):
            wall = self.right if side > 0 else self.left
            start, end = wall[first], wall[first + span]
            x = side * (max(side * start[0], side * end[0]) + reach)
            spout = chance.maybe(0.3 * self.reach)
            path = [end, (x, start[1])] if spout else [start, (x, start[1] - rise), (x, end[1] - reach / 2), end]
            mask = self.empty()
            strap.line(mask, smooth(path))
            fill(mask, np.concatenate([self.left, self.right[::-1]]), 0)
            if section_too and side < 0:
                draw_section(chance, self.pen, self.sheet, mask, self.hand.section)
            else:
                paint(self.sheet, mask, surface(chance, self.pen, mask, self.hand.surface))
                self.pen.around(self.sheet, mask)

    def level(self, y: float, x0: float, x1: float, dashed: bool = False) -> None:
        (self.fine_pen.dashes if dashed else self.fine_pen.line)(self.sheet, [(x0, y), (x1, y)])

    def centre_line(self) -> None:
        line = self.fine_pen.dashes if self.chance.maybe(0.1) else self.fine_pen.line
        line(self.sheet, [(self.axis, self.top), (self.axis, self.top + self.height_px)])

    def right_half(self) -> Pixels:
        ends = [(self.axis, self.right[-1][1]), (self.axis, self.right[0][1])]
        return fill(self.empty(), [*self.right, *ends])


def _fitted(profile: Points, size_px: float) -> float:
    """The radius at which the drawing's longer side is about `size_px`."""
    return size_px / max(2 * float(profile[:, 0].max()), float(np.ptp(profile[:, 1])))


def part_of_profile(chance: Chance, part: str) -> Points:
    profile = random_profile(chance)
    count = chance.randint(9, chance.choice([44, 44, 44, 60]))
    start = {"rim": 0, "wall": chance.randint(8, 26), "base": len(profile) - count - 18}[part]
    piece = profile[start:] if part == "base" else profile[start : start + count]
    piece = resample(piece, len(profile)) / piece[:, 0].max()
    # A piece from a flat floor has no height to draw.
    return piece if np.ptp(piece[:, 1]) > 0.1 else part_of_profile(chance, part)


def elevation(chance: Chance, hand: Hand, size_px: float) -> Cutout:
    whole = chance.maybe(0.93)
    profile = random_profile(chance) if whole else part_of_profile(chance, "rim")
    vessel = Vessel(chance, hand, profile, _fitted(profile, size_px))
    freehand = vessel.radius_px * chance.uniform(0, 0.035)
    vessel.left[:, 0] += freehand * chance.wobble(len(profile), 6)
    (x0, y), x1 = vessel.left[0], vessel.right[0][0]
    ring = [*vessel.left, *vessel.right[::-1]]
    if not whole:
        ring[len(profile) : len(profile)] = broken_edge(
            chance, [tuple(vessel.left[-1]), tuple(vessel.right[-1])], vessel.height_px * 0.2
        )
    vessel.elevation(fill(vessel.empty(), ring))
    if hand.perspective:
        mouth = fill(vessel.empty(), arc(vessel.axis, y, (x1 - x0) / 2, (x1 - x0) * chance.uniform(0.04, 0.16)))
        draw_section(chance, hand.pen, vessel.sheet, mouth, chance.choice(["hollow", "hatched", "stippled"]))
    elif chance.maybe(0.08):
        hand.pen.dashes(
            vessel.sheet,
            np.concatenate([vessel.left, vessel.right[::-1]]) * [0.85, 0.93] + [vessel.axis * 0.15, y * 0.07],
        )
    if whole and chance.maybe(0.22 + 0.4 * (vessel.reach > 1)):
        vessel.handles(section_too=False)
    if whole and chance.maybe(0.04):
        for foot in (vessel.left[-14], vessel.right[-14]):
            hand.pen.line(vessel.sheet, arc(foot[0], foot[1], vessel.radius_px * 0.1, vessel.radius_px * 0.28, 0, 180))
    return pottery(vessel.sheet, "ENT" if whole else "FRAG", "TOP", "NO_SECTION")


def sectioned_vessel(chance: Chance, hand: Hand, size_px: float) -> Cutout:
    profile = random_profile(chance)
    vessel = Vessel(chance, hand, profile, _fitted(profile, size_px))
    vessel.elevation(vessel.right_half())
    if chance.maybe(0.1):  # ornament on the inside too
        inside = fill(vessel.empty(), [*vessel.left, (vessel.axis, vessel.top)])
        paint(vessel.sheet, inside, decorated(chance, hand.pen, inside, "plain", 1))
    vessel.centre_line()
    vessel.level(vessel.top, vessel.left[0][0] + chance.choice([0, 0, 2 * vessel.wall_px]), vessel.right[0][0])
    for _ in range(chance.choice([0, 0, 0, 1, 4])):  # throwing lines inside
        x, y = vessel.left[chance.randint(2, 60)]
        hand.pen.finer().line(vessel.sheet, [(x + 2 * vessel.wall_px, y), (vessel.axis, y)])
    if chance.maybe(0.25 + 0.5 * (vessel.reach > 1)):
        vessel.handles(section_too=True)
    section = vessel.section_mask(has_rim=True)
    if chance.maybe(0.12):  # a missing part of the profile, restored in dashes
        start = chance.randint(15, 55)
        missing = slice(start, start + chance.randint(8, 22))
        rows = slice(round(vessel.left[missing.start][1]), round(vessel.left[missing.stop][1]))
        section[rows] = vessel.sheet[rows] = 0
        for wall in (vessel.left, vessel.left + np.array([vessel.wall_px, 0]), vessel.right):
            hand.pen.dashes(vessel.sheet, wall[missing])
    draw_section(chance, hand.pen, vessel.sheet, section, hand.section)
    return pottery(vessel.sheet, "ENT", "TOP", "LEFT")


def two_views(chance: Chance, hand: Hand, size_px: float) -> Cutout:
    profile = random_profile(chance)
    vessel = Vessel(chance, hand, profile, _fitted(profile, size_px * 0.6))
    hand.pen.line(vessel.sheet, vessel.right)
    vessel.centre_line()
    vessel.level(vessel.top, vessel.left[0][0], vessel.right[0][0])
    draw_section(chance, hand.pen, vessel.sheet, vessel.section_mask(has_rim=True), hand.section)
    mask = fill(vessel.empty(), [*vessel.left, *vessel.right[::-1]])
    section, view = trimmed(vessel.sheet), trimmed(decorated(chance, hand.pen, mask, "photograph", hand.ornate) & mask)
    gap = vessel.radius_px * chance.uniform(0.08, 0.4)
    sheet = blank(section.shape[1] + gap + view.shape[1], len(section))
    stamp(sheet, section, 0, 0)
    stamp(sheet, view, section.shape[1] + gap, 0)
    return pottery(sheet, "ENT", "TOP", "LEFT")


def fragment(chance: Chance, hand: Hand, size_px: float, faces: Sequence[Pixels]) -> Cutout:
    part = chance.pick({"rim": 6, "wall": 2, "base": 2})
    profile = part_of_profile(chance, part)
    vessel = Vessel(chance, hand, profile, _fitted(profile, size_px))
    pen, top, height, radius = hand.pen, vessel.top, vessel.height_px, vessel.radius_px
    view = chance.pick({"lines": 3, "half": 3, "sherd": 4})
    if view == "sherd":
        x0 = vessel.axis + radius * chance.uniform(-0.4, 0.3)
        x1 = x0 + radius * chance.uniform(0.25, 0.8)
        for left in (x0, x0 - 1.15 * (x1 - x0))[: 1 + (x1 - x0 < 0.4 * radius and chance.maybe(0.4))]:
            if faces and chance.maybe(0.4):
                face = chance.choice(faces)
                stamp(vessel.sheet, shrink(face, min(height / len(face), 0.7 * radius / face.shape[1])), left, top)
            else:
                edge = sherd_edge(chance, left, top, left + x1 - x0, top + height, part == "rim")
                vessel.elevation(fill(vessel.empty(), edge))
    elif view == "half":
        mask = vessel.right_half()
        y, beyond = (top + height * 0.15, 0) if part == "base" else (top + height * 0.85, len(mask))
        edge = broken_edge(chance, [(0, y), (2 * vessel.axis, y)], height * 0.2)
        vessel.elevation(fill(mask, [*edge, (2 * vessel.axis, beyond), (0, beyond)], 0))
    else:
        for _ in range(chance.randint(0, 3)):
            x, y = vessel.right[chance.randint(4, 70)]
            pen.finer(0.8).line(vessel.sheet, [(chance.choice([vessel.axis, 2 * vessel.axis - x]), y), (x, y)])
    has_far_wall = view != "lines" or vessel.sheet.any() or chance.maybe(0.6)
    if has_far_wall:
        vessel.fine_pen.line(vessel.sheet, vessel.right)
    if view != "sherd" or chance.maybe(0.8):
        vessel.centre_line()
    if part == "rim" or (part == "wall" and chance.maybe(0.55)):
        gap = chance.choice([0, 2, 2.5]) * vessel.wall_px
        end = vessel.right[0][0] if has_far_wall else vessel.axis
        vessel.level(top, vessel.left[0][0] + gap, end, dashed=part == "wall")
    if part != "base" and chance.maybe(0.15):  # the wall's likely course below the break
        for wall in (vessel.left, vessel.right):
            way = wall[-1] - wall[-8]
            pen.dashes(vessel.sheet, [wall[-1], wall[-1] + way / np.hypot(*way) * radius * 0.25])
    if part == "rim" and chance.maybe(0.1 + 0.5 * (vessel.reach > 1)):
        vessel.handles(section_too=True)
    draw_section(chance, pen, vessel.sheet, vessel.section_mask(part == "rim", part == "base"), hand.section)
    return pottery(vessel.sheet, "FRAG", None if part == "wall" else "TOP", "LEFT")


def sherd_edge(chance: Chance, x0: float, y0: float, x1: float, y1: float, has_rim: bool) -> Points:
    u, width, height = chance.uniform, x1 - x0, y1 - y0
    corners = [
        (x1 - width * u(0, 0.25), y0 + height * (0 if has_rim else u(0, 0.3))),
        (x1, y0 + height * u(0.3, 0.8)),
        (x0 + width * u(0.45, 0.9), y1),
        (x0 + width * u(0.05, 0.4), y1 - height * u(0, 0.35)),
        (x0, y0 + height * u(0.1, 0.5)),
        (x0 + width * u(0, 0.3), y0),
    ]
    edge = broken_edge(chance, corners, min(width, height) * u(0.01, 0.05))
    if has_rim:
        edge[[0, -1], 1] = y0
    return edge
