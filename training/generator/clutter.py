"""What shares a page with pottery and must not be found."""

from collections.abc import Callable

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import trimmed
from training.generator import finds
from training.generator.chance import Chance
from training.generator.lettering import FACES, item_number, paragraph, written
from training.generator.pen import Pen, arc, blank, blob, fill, rectangle, resample, smooth, stamp
from training.generator.surfaces import draw_section


def scale_bar(chance: Chance, pen: Pen, size_px: float, text_px: float) -> Pixels:
    thick = max(3, text_px * chance.uniform(0.25, 0.7))
    sheet = blank(size_px + 4 * text_px, thick + 3 * text_px)
    xs = np.linspace(text_px / 2, text_px / 2 + size_px, chance.choice([2, 4, 5, 6, 11]))
    y = 1.4 * text_px
    if chance.maybe(0.65):
        pen.line(sheet, rectangle(xs[0], y, xs[-1], y + thick), closed=True)
        for x0, x1 in zip(xs[::2], xs[1::2], strict=False):
            fill(sheet, rectangle(x0, y, x1, y + thick))
    else:
        pen.line(sheet, [(xs[0], y + thick), (xs[-1], y + thick)])
        pen.lines(sheet, np.array([[(x, y), (x, y + thick)] for x in xs]))
    face, row = chance.choice(FACES), chance.choice([0, y + thick + 1])
    stamp(sheet, written("0", face, text_px), xs[0] - text_px / 3, row)
    stamp(sheet, written(chance.choice(["5 cm", "10 cm", "1 m"]), face, text_px), xs[-1] - text_px / 3, row)
    return trimmed(sheet)


def _scatter_labels(chance: Chance, sheet: Pixels, count: int) -> None:
    face, size_px = chance.choice(FACES), max(8, len(sheet) * chance.uniform(0.02, 0.05))
    for _ in range(count):
        x, y = chance.random() * sheet.shape[1], chance.random() * len(sheet)
        stamp(sheet, item_number(chance, face, size_px), x, y)


def _building(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    height, width = sheet.shape
    walls, u = np.zeros_like(sheet), chance.uniform
    for _ in range(chance.randint(1, 7)):
        room = rectangle(u(0.1, 0.5) * width, u(0.1, 0.5) * height, u(0.5, 0.9) * width, u(0.5, 0.9) * height)
        Pen(max(2, width * chance.spread(0.01, 0.09))).line(walls, room, chance.maybe(0.7))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), chance.choice([0, u(-30, 30)]), 1)
    walls = cv2.warpAffine(walls, turn, (width, height), flags=cv2.INTER_NEAREST)
    draw_section(chance, pen, sheet, walls, chance.choice(["black", "black", "hatched", "hollow"]))
    _scatter_labels(chance, sheet, chance.randint(0, 4))


def _grave(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    height, width = sheet.shape
    u, middle = chance.uniform, np.array([width, height]) / 2
    edge = blob(chance, middle[0], middle[1], middle[0] * 0.95, middle[1] * 0.95, 0.12)
    if chance.maybe(0.4):
        edge = resample(smooth(np.repeat(rectangle(3, 3, width - 3, height - 3)[[0, 1, 2, 3, 0]], 2, axis=0)), 40)
    pen.line(sheet, edge, closed=True)
    if chance.maybe(0.6):
        _skeleton(chance, pen, sheet)
    if chance.maybe(0.6):
        pen.lines(sheet, np.stack([edge, edge + (middle - edge) * u(0.08, 0.25)], 1))
    for _ in range(chance.randint(2, 22)):
        x, y = middle * [u(0.5, 1.5), u(0.4, 1.6)]
        if chance.maybe(0.5):
            pen.line(sheet, blob(chance, x, y, width * u(0.02, 0.1), width * u(0.02, 0.1)), closed=True)
        else:
            pen.finer(2).line(sheet, [(x, y), (x + width * u(-0.1, 0.1), y + height * u(-0.15, 0.15))])
    _scatter_labels(chance, sheet, chance.randint(0, 5))


def _pit_section(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    width, u = sheet.shape[1], chance.uniform
    depth = min(len(sheet) * 0.9, width * u(0.2, 0.6))
    for share in sorted((u(0.25, 1) for _ in range(chance.randint(2, 4))), reverse=True):
        cut = arc(width / 2, 4, width * (0.25 + 0.15 * share), depth * share, 0, 180)
        cut[1:-1] += depth * 0.1 * np.stack([chance.wobble(31, 6), chance.wobble(31, 6)], 1)
        layer = fill(np.zeros_like(sheet), cut)
        draw_section(chance, pen, sheet, layer, chance.choice(["hatched", "stippled", "grey"]))
    pen.line(sheet, [(0, 4), (width, 4)])
    _scatter_labels(chance, sheet[: round(depth)], 3)


def _map(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    height, width = sheet.shape
    land = cv2.addWeighted(chance.noise(sheet.shape, width / 3), 0.85, chance.noise(sheet.shape, width / 18), 0.15, 0)
    levels = land // chance.choice([20, 50, 128])
    if chance.maybe(0.6):
        sheet[:] = levels * (chance.randint(60, 190) // max(1, int(levels.max())))
    pen.finer().around(sheet, levels % 2)
    for _ in range(chance.randint(0, 12)):
        fill(sheet, arc(chance.random() * width, chance.random() * height, width / 90, width / 90))
    _scatter_labels(chance, sheet, chance.randint(0, 12))
    if chance.maybe(0.8):
        pen.line(sheet, rectangle(1, 1, width - 2, height - 2), closed=True)


def _chart(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    height, width = sheet.shape
    pen.line(sheet, [(2, 0), (2, height - 3), (width, height - 3)])
    xs = np.linspace(6, width - 2, chance.randint(4, 14))
    tops = np.array([chance.random() * height * 0.9 for _ in xs])
    if chance.maybe(0.4):
        pen.line(sheet, smooth(np.stack([xs, tops], 1)))
        return
    bars = np.zeros_like(sheet)
    for x, top in zip(xs[:-1], tops, strict=False):
        fill(bars, rectangle(x, top, x + (xs[1] - xs[0]) * 0.7, height - 3))
    draw_section(chance, pen, sheet, bars, chance.choice(["black", "grey", "hatched"]))


def _table(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    height, width = sheet.shape
    face, row_px = chance.choice(FACES), max(12, height / chance.randint(3, 14))
    xs, ys = np.linspace(1, width - 2, chance.randint(3, 7)), np.arange(1, height, row_px)
    pen.lines(sheet, np.array([[(0, y), (width, y)] for y in ys[:: chance.choice([1, 1, 4])]]))
    if chance.maybe(0.6):
        pen.lines(sheet, np.array([[(x, 0), (x, ys[-1])] for x in xs]))
    for x in xs[:-1]:
        for y in ys[:-1]:
            stamp(sheet, item_number(chance, face, min(24, row_px * 0.7)), x + 4, y + 3)


def _photograph(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    broad, fine = (chance.noise(sheet.shape, len(sheet) / parts) for parts in (3, chance.spread(10, 80)))
    sheet[:] = cv2.addWeighted(broad, chance.uniform(0.1, 0.7), fine, 0.25, chance.uniform(10, 150))


def _mark(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    finds.scribbles(chance, pen.finer(chance.uniform(1, 2.5)), sheet, chance.randint(2, 6), len(sheet))


def _text(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    size_px = max(9, len(sheet) / chance.spread(2, 25))
    lines = max(1, int(len(sheet) / size_px / 1.5))
    stamp(sheet, paragraph(chance, chance.choice(FACES), min(size_px, 44), sheet.shape[1], lines), 0, 0)


def _furniture(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    width = sheet.shape[1]
    if chance.maybe(0.7):
        stamp(sheet, scale_bar(chance, pen, width * 0.7, max(7, width * chance.uniform(0.04, 0.1))), 0, 0)
    else:
        stamp(sheet, item_number(chance, chance.choice(FACES), min(80, len(sheet) / 2)), 0, 0)


def _skeleton(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    """Lying along the sheet, head to the left."""
    height, width = sheet.shape
    crouch = chance.uniform(0, 0.2)
    pen.line(sheet, blob(chance, width * 0.2, height / 2, width * 0.05, width * 0.04, 0.1), closed=True)
    pen.lines(
        sheet, [arc(width * x, height / 2, width * 0.02, height * 0.1, 90, 270) for x in np.arange(0.3, 0.44, 0.025)]
    )
    bones = np.zeros_like(sheet)
    for side in (-1, 1):
        for limb in ([(0.27, 0.13), (0.4, 0.16), (0.5, 0.09)], [(0.5, 0.06), (0.67, 0.05), (0.84, 0.04)]):
            joints = [(width * x, height * (0.5 + side * y + crouch * (i == 1))) for i, (x, y) in enumerate(limb)]
            Pen(max(2, width / 70)).line(bones, joints)
    draw_section(chance, pen, sheet, bones, chance.choice(["black", "hollow"]))


def _solid(chance: Chance, pen: Pen, sheet: Pixels) -> None:
    """A scanner's black margin, a wall, a handle's cross-section."""
    height, width = sheet.shape
    thin = chance.spread(0.06, 0.6)
    oval = blob(chance, width / 2, height / 2, width * thin / 2, height / 2, 0.05)
    fill(sheet, oval if chance.maybe(0.4) else rectangle(0, 0, width * thin, height), chance.randint(170, 255))


_KINDS: dict[Callable[[Chance, Pen, Pixels], None], float] = {
    _building: 2,
    _grave: 2,
    _pit_section: 1,
    _map: 1.5,
    _chart: 1,
    _table: 1,
    _photograph: 1,
    _furniture: 1.5,
    finds.roundel: 2.5,
    finds.tablet: 2,
    finds.pendant: 1,
    finds.implement: 3,
    finds.tube: 1.2,
    finds.brooch: 0.8,
    finds.beads: 0.5,
    _mark: 1.5,
    _text: 2,
    _solid: 1,
}
_NO_FINDS = {kind: weight for kind, weight in _KINDS.items() if kind.__module__ != finds.__name__}


def draw_clutter(chance: Chance, pen: Pen, size_px: float, small_finds: bool = True) -> Pixels:
    kind = chance.pick(_KINDS if small_finds else _NO_FINDS)
    sheet = blank(size_px, size_px * chance.uniform(0.55, 1))
    kind(chance, pen, sheet)
    turns = chance.randint(0, 3) if kind in (finds.implement, finds.tablet, _solid, _grave, _building) else 0
    ink = np.ascontiguousarray(np.rot90(trimmed(sheet), turns))
    return finds.with_cross_section(chance, pen, ink) if kind not in _NO_FINDS and chance.maybe(0.25) else ink
