"""Pottery drawings in the conventions that publications use."""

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
from training.generator.surfaces import SECTIONS, SURFACES, broken_edge, decorated, draw_section

CONVENTIONS = {
    "whole": 3.0,  # half section, half elevation
    "fragment": 3.0,  # the same, of a rim, wall or base
    "elevation": 4.0,  # no section
    "lone section": 1.0,
    "section and face": 1.8,
    "two views": 0.35,  # a section drawing, and the whole vessel beside it
    "face": 0.45,
}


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


class _Vessel:
    """A profile placed on a sheet of its own. `left` and `right` are its two sides in pixels."""

    def __init__(self, chance: Chance, hand: Hand, profile: Points, radius_px: float) -> None:
        self.chance, self.hand, self.pen, self.radius_px = chance, hand, hand.pen, radius_px
        self.fine_pen = Pen(max(0.35, hand.pen.width_px * hand.faint**2))
        profile = (profile - [0, profile[:, 1].min()]) * radius_px
        self.height_px = float(profile[:, 1].max())
        self.axis = radius_px * 1.55 + 6
        self.top = radius_px * 0.35 + 6
        self.sheet = blank(2 * self.axis, self.height_px + 2 * self.top)
        self.right = profile + np.array([self.axis, self.top])
        self.left = profile * [-1, 1] + [self.axis, self.top]
        self.wall_px = max(radius_px * chance.spread(0.03, 0.13), 2.2 * self.pen.width_px, 2)

    def empty(self) -> Pixels:
        return np.zeros_like(self.sheet)

    def section_mask(self, has_rim: bool) -> Pixels:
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
        mask[:, round(self.axis) :] = 0
        return mask

    def elevation(self, mask: Pixels) -> None:
        chance, hand = self.chance, self.hand
        pattern = decorated(chance, self.pen, mask, hand.surface, hand.ornate)
        for _ in range(chance.choice([0, 0, 1, 2, 3])):
            y = self.top + self.height_px * chance.choice([0.04, 0.1, chance.random()])
            self.pen.finer(0.8).line(pattern, [(0, y), (2 * self.axis, y)])
        paint(self.sheet, mask, pattern)
        if hand.surface != "photograph":
            self.pen.around(self.sheet, mask)

    def handles(self, section_too: bool) -> None:
        chance = self.chance
        first = chance.choice([1, 4, chance.randint(5, 35)])
        reach = self.radius_px * chance.uniform(0.15, 0.5)
        span, rise = chance.randint(7, 26), chance.uniform(0, 0.5) * reach
        strap = Pen(max(3, reach * chance.uniform(0.2, 0.4)))
        for side in chance.choice([(1,), (1,), (-1,), (1, -1), (1, -1)]):
            wall = self.right if side > 0 else self.left
            start, end = wall[first], wall[first + span]
            x = side * (max(side * start[0], side * end[0]) + reach)
            spout = chance.maybe(0.15)
            path = [end, (x, start[1])] if spout else [start, (x, start[1] - rise), (x, end[1] - reach / 2), end]
            mask = self.empty()
            strap.line(mask, smooth(path))
            fill(mask, np.concatenate([self.left, self.right[::-1]]), 0)
            kind = self.hand.section if section_too and side < 0 else "hollow"
            draw_section(chance, self.pen, self.sheet, mask, kind)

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


def _part(chance: Chance, part: str) -> Points:
    profile = random_profile(chance)
    count = chance.randint(9, 44)
    start = {"rim": 0, "wall": chance.randint(8, 26), "base": len(profile) - count - 18}[part]
    piece = profile[start:] if part == "base" else profile[start : start + count]
    piece = resample(piece, len(profile)) / piece[:, 0].max()
    # A piece from a flat floor has no height to draw.
    return piece if np.ptp(piece[:, 1]) > 0.1 else _part(chance, part)


def _elevation(chance: Chance, hand: Hand, size_px: float) -> Cutout:
    whole = chance.maybe(0.93)
    profile = random_profile(chance) if whole else _part(chance, "rim")
    vessel = _Vessel(chance, hand, profile, _fitted(profile, size_px))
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
    if whole and chance.maybe(0.25):
        vessel.handles(section_too=False)
    if whole and chance.maybe(0.04):
        for foot in (vessel.left[-14], vessel.right[-14]):
            hand.pen.line(vessel.sheet, arc(foot[0], foot[1], vessel.radius_px * 0.1, vessel.radius_px * 0.28, 0, 180))
    return pottery(vessel.sheet, "ENT" if whole else "FRAG", "TOP", "NO_SECTION")


def _whole(chance: Chance, hand: Hand, size_px: float) -> Cutout:
    profile = random_profile(chance)
    vessel = _Vessel(chance, hand, profile, _fitted(profile, size_px))
    vessel.elevation(vessel.right_half())
    if chance.maybe(0.1):  # ornament on the inside too
        inside = fill(vessel.empty(), [*vessel.left, (vessel.axis, vessel.top)])
        paint(vessel.sheet, inside, decorated(chance, hand.pen, inside, "plain", 1))
    vessel.centre_line()
    vessel.level(vessel.top, vessel.left[0][0] + chance.choice([0, 0, 2 * vessel.wall_px]), vessel.right[0][0])
    for _ in range(chance.choice([0, 0, 0, 1, 4])):  # throwing lines inside
        x, y = vessel.left[chance.randint(2, 60)]
        hand.pen.finer().line(vessel.sheet, [(x + 2 * vessel.wall_px, y), (vessel.axis, y)])
    if chance.maybe(0.3):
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


def _two_views(chance: Chance, hand: Hand, size_px: float) -> Cutout:
    profile = random_profile(chance)
    vessel = _Vessel(chance, hand, profile, _fitted(profile, size_px * 0.6))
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


def _fragment(chance: Chance, hand: Hand, size_px: float, faces: Sequence[Pixels]) -> Cutout:
    part = chance.pick({"rim": 6, "wall": 2, "base": 2})
    profile = _part(chance, part)
    vessel = _Vessel(chance, hand, profile, _fitted(profile, size_px))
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
                edge = _sherd_edge(chance, left, top, left + x1 - x0, top + height, part == "rim")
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
    if part == "rim" and chance.maybe(0.1):
        vessel.handles(section_too=True)
    draw_section(chance, pen, vessel.sheet, vessel.section_mask(part == "rim"), hand.section)
    return pottery(vessel.sheet, "FRAG", None if part == "wall" else "TOP", "LEFT")


def _sherd_edge(chance: Chance, x0: float, y0: float, x1: float, y1: float, has_rim: bool) -> Points:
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


def _face(chance: Chance, hand: Hand, height_px: float, has_rim: bool, ornate: float) -> Pixels:
    width = height_px * chance.spread(0.6, 2)
    sheet = blank(width * 1.1 + 8, height_px * 1.1 + 8)
    mask = fill(sheet.copy(), _sherd_edge(chance, 4 + width * 0.05, 4, 4 + width * 1.05, 4 + height_px, has_rim))
    paint(sheet, mask, decorated(chance, hand.pen, mask, hand.surface, ornate))
    if hand.surface != "photograph":
        hand.pen.around(sheet, mask)
    return trimmed(sheet)


def _bare_section(chance: Chance, hand: Hand, height_px: float, part: str) -> Pixels:
    profile = _part(chance, part)
    if part == "base":
        profile = resample(profile[: chance.randint(65, 90)], len(profile))
    extent = float(np.ptp(profile, axis=0).max())
    # Only the wall is drawn, so the vessel's true radius would waste a large sheet.
    profile = (profile - [profile[:, 0].min(), 0]) / extent + [0.3, 0]
    vessel = _Vessel(chance, hand, profile, height_px)
    vessel.wall_px = max(height_px * chance.spread(0.07, 0.26), 2.5 * hand.pen.width_px)
    draw_section(chance, hand.pen, vessel.sheet, vessel.section_mask(part == "rim"), hand.section)
    return trimmed(vessel.sheet)


def _lone_section(chance: Chance, hand: Hand, size_px: float) -> Cutout:
    part = chance.pick({"rim": 8, "base": 1.5})
    section = _bare_section(chance, hand, size_px * 0.55, part)
    height, width = section.shape
    sheet = blank(width + size_px * chance.uniform(0.15, 0.7), height + 4)
    stamp(sheet, section, 0, 2)
    row = -2 if part == "base" else 1
    start = np.flatnonzero(section[row]).max(initial=0) + chance.choice([0, size_px * 0.04])
    if chance.maybe(0.88):
        levels = (
            [height + 1] if part == "base" else [2, *(2 + height * 0.15 * i for i in range(chance.choice([0, 0, 3])))]
        )
        hand.pen.lines(sheet, np.array([[(start, y), (sheet.shape[1], y)] for y in levels]))
    return pottery(sheet, "FRAG", "TOP", "LEFT")


def _section_and_face(chance: Chance, hand: Hand, size_px: float, faces: Sequence[Pixels]) -> Cutout:
    has_rim = chance.maybe(0.55)
    section = _bare_section(chance, hand, size_px * 0.45, "rim" if has_rim else "wall")
    height = max(len(section), size_px * 0.25)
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
    if not has_rim and chance.maybe(0.3):  # ticks that show the wall going on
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


def draw_pottery(chance: Chance, hand: Hand, convention: str, size_px: float, faces: Sequence[Pixels] = ()) -> Cutout:
    """A drawing, mouth up and section left. `faces` are real sherd views to borrow from."""
    if convention == "section and face":
        drawn = _section_and_face(chance, hand, size_px, faces)
    elif convention == "fragment":
        drawn = _fragment(chance, hand, size_px, faces)
    elif convention == "face":
        drawn = pottery(_face(chance, hand, size_px * 0.55, chance.maybe(0.3), 1), "FRAG", None, "NO_SECTION")
    else:
        draw = {"whole": _whole, "elevation": _elevation, "lone section": _lone_section, "two views": _two_views}
        drawn = draw[convention](chance, hand, size_px)
    return Cutout(trimmed(drawn.ink), True, drawn.classes)
