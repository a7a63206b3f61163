"""Small finds that are not pottery, drawn as grave catalogues draw them."""

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import shrink, trimmed
from training.generator.chance import Chance
from training.generator.pen import Pen, arc, blank, blob, fill, paint, rectangle, smooth, stamp
from training.generator.surfaces import SURFACES, decorated, draw_section, surface


def scribbles(chance: Chance, pen: Pen, sheet: Pixels, count: int, size_px: float) -> None:
    """Signs and figures, for anything that is carved or stamped."""
    for _ in range(count):
        middle = np.array([chance.random() * sheet.shape[1], chance.random() * len(sheet)])
        knots = [
            middle + size_px * np.array([chance.gauss(0, 0.3), chance.gauss(0, 0.45)])
            for _ in range(chance.randint(2, 7))
        ]
        pen.line(sheet, smooth(knots, chance.choice([0, 2])), chance.maybe(0.4))


def _shaded(chance: Chance, pen: Pen, sheet: Pixels, mask: Pixels) -> None:
    paint(sheet, mask, surface(chance, pen, mask, chance.pick(SURFACES | {"painted": 0})))
    pen.around(sheet, mask)


def _pierce(chance: Chance, pen: Pen, sheet: Pixels, x: float, y: float, radius_px: float) -> None:
    hole = arc(x, y, radius_px, radius_px * chance.uniform(0.6, 1))
    pen.line(fill(sheet, hole, chance.choice([0, 0, 255])), hole)


def roundel(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    """A bead, whorl, coin, stamp or ring; or a vessel seen from above."""
    middle = min(sheet.shape) / 2
    rx, ry = (middle - 3) * chance.choice([1, 1, 1, 0.65]), middle - 3
    mask = fill(np.zeros_like(sheet), arc(middle, middle, rx, ry))
    _shaded(chance, pen, sheet, mask)
    if chance.maybe(0.4):
        scribbles(chance, pen, sheet, 14, middle / 2)
        sheet &= mask
    for share in sorted((chance.uniform(0.1, 0.92) for _ in range(chance.randint(1, 3))), reverse=True):
        hole = arc(middle, middle, rx * share, ry * share)
        pen.line(fill(sheet, hole, 0) if chance.maybe(0.5) else sheet, hole)


def tablet(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    """A brick, seal, inscribed slab or plaque, flat or seen from a corner."""
    height, width = sheet.shape
    face = rectangle(0.15 * width, 0.1 * height, 0.85 * width, 0.85 * height).astype(float)
    face[:2, 0] += width * chance.choice([0, 0, chance.uniform(-0.12, 0.12)])
    if chance.maybe(0.5):
        back = face + np.array([chance.uniform(-0.1, 0.1) * width, chance.uniform(0.03, 0.13) * height])
        pen.lines(sheet, [back, *np.stack([face, back], 1)], closed=True)
    edge = smooth(np.repeat([*face, face[0]], chance.choice([2, 3]), axis=0), 2)
    mask = fill(np.zeros_like(sheet), edge + 0.012 * height * chance.wobble(len(edge), 9)[:, None])
    _shaded(chance, pen, sheet, mask)
    signs = np.zeros_like(sheet)
    scribbles(chance, pen, signs, chance.choice([0, 3, 15, 40]), height * chance.spread(0.1, 0.4))
    sheet |= signs & mask
    for _ in range(chance.choice([0, 0, 1, 2])):
        _pierce(chance, pen, sheet, width * chance.uniform(0.3, 0.7), height * chance.uniform(0.25, 0.6), height * 0.06)


def pendant(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    """Or a loom weight, whetstone or palette."""
    height, width = sheet.shape
    top, foot = chance.uniform(0.05, 0.2) * height, chance.uniform(0.12, 0.4) * height
    corners = np.array([(0, 0.04), (top, 0.04), (foot, 0.96), (-foot, 0.96), (-top, 0.04), (0, 0.04)]) * [1, height]
    edge = smooth(np.repeat(corners, chance.choice([1, 2]), axis=0)) + np.array([width / 2, 0])
    _shaded(chance, pen, sheet, fill(np.zeros_like(sheet), edge))
    _pierce(chance, pen, sheet, width / 2, height * 0.2, height * chance.uniform(0.03, 0.07))


def implement(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    """A pin, blade, nail, hook or bone: a bent rod of changing thickness."""
    height, width = sheet.shape
    u, mask = chance.uniform, np.zeros_like(sheet)
    bend = chance.choice([0.01, 0.01, 0.1, 0.35])
    spine = smooth([(width * (0.5 + u(-bend, bend)), height * y) for y in (0.1, 0.3, 0.7, 0.92)], 4)
    girth = height * chance.spread(0.008, 0.07) * (1 + 0.8 * chance.wobble(len(spine), chance.choice([2, 3, 20])))
    for (x, y), radius in zip(spine, girth * np.linspace(1.3, u(0.1, 1), len(spine)), strict=True):
        cv2.circle(mask, (round(x), round(y)), max(1, round(radius)), (255,), -1)
    Pen(max(2, girth.min())).line(mask, spine)
    if chance.maybe(0.5):
        fill(mask, blob(chance, spine[0][0], spine[0][1], height * u(0.03, 0.14), height * u(0.03, 0.09), 0.1))
    kind = chance.choice(["plain", "engraved", "stippled", "photograph"])
    paint(sheet, mask, decorated(chance, pen, mask, kind, 0.3))
    pen.around(sheet, mask)


def tube(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    """A tobacco pipe, horn, ferrule or tusk: wide at one end, and running off sideways."""
    height, width = sheet.shape
    u = chance.uniform
    knots = np.array(
        [(u(0.12, 0.25), 0.15), (u(0.25, 0.4), u(0.5, 0.75)), (u(0.4, 0.6), u(0.7, 0.82)), (u(0.65, 0.95), 0.8)]
    )
    spine = smooth(knots * [width, height], 4)
    along = np.gradient(spine, axis=0)
    across = along[:, ::-1] * [1, -1] / np.hypot(*along.T)[:, None]
    girth = height * np.interp(
        np.linspace(0, 1, len(spine)), (0, 0.3, 0.65, 1), (u(0.1, 0.17), u(0.12, 0.2), 0.07, 0.05)
    )
    sides = across * girth[:, None]
    _shaded(chance, pen, sheet, fill(np.zeros_like(sheet), np.concatenate([spine + sides, (spine - sides)[::-1]])))
    pen.line(sheet, [spine[3] + sides[3], spine[3] - sides[3]])


def brooch(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    height, width = sheet.shape
    mask, foot = np.zeros_like(sheet), height * 0.8
    bow = arc(width * 0.42, foot, width * 0.3, height * chance.uniform(0.25, 0.65), 180, 360)
    Pen(max(3, height * chance.uniform(0.03, 0.14))).line(mask, bow)
    Pen(max(2, height * 0.025)).line(mask, [bow[0], (width * chance.uniform(0.75, 0.98), foot)])
    for x, y in bow[:: chance.choice([3, 40])]:
        fill(mask, arc(x, y, height * 0.08, height * 0.08))
    _shaded(chance, pen, sheet, mask)


def beads(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    height, width = sheet.shape
    radius = width / chance.uniform(12, 40)
    string = arc(width / 2, radius * 2, width * 0.42, height * chance.choice([0.02, 0.7]), 0, 180)
    for x, y in string[:: chance.randint(2, 4)]:
        bead = blob(chance, x, y, radius, radius * chance.uniform(0.7, 1.4), 0.05)
        pen.line(fill(sheet, bead, chance.choice([0, 0, 90, 255])), bead, closed=True)


def with_cross_section(chance: Chance, pen: Pen, ink: Pixels) -> Pixels:
    """Any find with its cross-section beside it, as black as a sherd's but lens-shaped or round."""
    height, width = ink.shape
    long_px = max(6, chance.choice([height, min(height, width), min(height, width) / 2]))
    mask = blank(long_px, long_px)
    fill(mask, blob(chance, long_px / 2, long_px / 2, long_px * chance.spread(0.05, 0.3) + 1, long_px / 2, 0.1))
    section = np.zeros_like(mask)
    draw_section(chance, pen, section, mask, chance.choice(["black", "black", "hatched", "hollow"]))
    section, gap = trimmed(section), 4 + 0.12 * min(height, width) * chance.uniform(0.5, 3)
    sheet = blank(width + gap + section.shape[1], max(height, len(section)))
    stamp(sheet, ink, 0, 0)
    stamp(sheet, section, width + gap, (len(sheet) - len(section)) / 2)
    if chance.maybe(0.5):
        pen.line(sheet, [(width + gap * 0.25, len(sheet) / 2), (width + gap * 0.75, len(sheet) / 2)])
    return shrink(sheet, max(ink.shape) / max(sheet.shape))
