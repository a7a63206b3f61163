"""Lays drawings, clutter and lettering out as a plate, and remembers whose ink is whose."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from sherdlab_core.arrays import Box, Pixels
from sherdlab_core.vision.ink import shrink, trimmed
from training.generator.chance import Chance
from training.generator.clutter import draw_clutter, scale_bar
from training.generator.conventions import CONVENTIONS, draw_pottery
from training.generator.cutout import Cutout
from training.generator.finds import with_cross_section
from training.generator.lettering import FACES, item_number, paragraph
from training.generator.library import Library, RealPage, redrawn
from training.generator.pen import Pen, blank, rectangle, stamp
from training.generator.vessels import Hand

_INK = 24


@dataclass
class Plate:
    ink: Pixels
    # Each drawing's number, from 1, on its own ink, and on the paper within its hull.
    owners: Pixels
    boxes: list[Box] = field(default_factory=list)

    def add(self, cutout: Cutout, x: int, y: int) -> None:
        stamp(self.ink, cutout.ink, x, y)
        own = (cutout.ink > _INK).view(np.uint8)
        window = self.owners[y : y + len(own), x : x + own.shape[1]]
        window[own > 0] = 0
        own[: cutout.plan_rows] = 0
        if not cutout.pottery or not own.any():
            return
        rings, _ = cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        hull = cv2.convexHull(np.concatenate(rings))
        left, top, width, height = cv2.boundingRect(hull)
        self.boxes.append((x + left, y + top, x + left + width, y + top + height))
        inside = cv2.fillConvexPoly(np.zeros_like(own), hull, (1,)) > 0
        paper = self.ink[y : y + len(own), x : x + own.shape[1]] <= _INK
        window[(inside & paper) | (own > 0)] = len(self.boxes)

    def add_if_clear(self, ink: Pixels, x: float, y: float, clear_px: int = 2) -> bool:
        x, y, (height, width) = round(x), round(y), ink.shape
        window = np.s_[y - clear_px : y + height + clear_px, x - clear_px : x + width + clear_px]
        if min(x, y) < clear_px or self.ink[window].shape != (height + 2 * clear_px, width + 2 * clear_px):
            return False
        if self.ink[window].max() > _INK:
            return False
        self.add(Cutout(ink), x, y)
        return True


def random_object(chance: Chance, hand: Hand, library: Library, source: str, size_px: float) -> Cutout:
    """`source` is a drawing convention, `sectioned` or `assorted` for real drawings, or `clutter`."""
    if source == "clutter":
        if not library.clutter or chance.maybe(0.55):
            return Cutout(draw_clutter(chance, hand.pen, size_px, not library.is_users))
        real = redrawn(chance, hand, chance.choice(library.clutter), size_px)
        ink = np.ascontiguousarray(np.rot90(real.ink, chance.choice([0, 0, 0, 1, 2, 3])))
        return Cutout(with_cross_section(chance, hand.pen, ink) if chance.maybe(0.2) else ink)
    if source in CONVENTIONS:
        return draw_pottery(chance, hand, source, size_px, library.faces)
    real = chance.choice(library.sectioned if source == "sectioned" else library.assorted)
    flat = real.ink.shape[1] / len(real.ink)
    return redrawn(chance, hand, real, size_px * min(1.6, max(0.7, flat**0.5 * 0.75)))


def pottery_sources(library: Library) -> dict[str, float]:
    if library.is_users:
        return {"assorted": 1}
    return CONVENTIONS | {"sectioned": 5 * bool(library.sectioned), "assorted": 2.5 * bool(library.assorted)}


class _Layout:
    """Fills a plate in rows. Unless rows are aligned, each object rises into the gaps above it."""

    def __init__(self, chance: Chance, plate: Plate, size_px: float) -> None:
        self.chance, self.plate = chance, plate
        height, width = plate.ink.shape
        self.margin = round(width * chance.choice([0.003, 0.02, 0.06]))
        self.skyline = np.full(width, round(height * chance.choice([0.003, 0.02, 0.06])))
        self.gap_px = max(4, min(size_px, 260) * chance.spread(0.04, 0.5))
        self.aligned, self.crowded, self.nested = chance.maybe(0.45), chance.maybe(0.12), chance.maybe(0.2)
        self.x, self.row_top = self.margin, 0

    def _slide_px(self, inked: Pixels, x: int, y: int, clear_px: int) -> int:
        """How far an object can move left, into its neighbour's box, and stay clear of all ink."""
        reach = min(x - self.margin, inked.shape[1] // 2)
        before = self.plate.ink[y : y + len(inked), x - reach : x] > _INK
        if reach <= 0:
            return 0
        room = np.where(before.any(1), before[:, ::-1].argmax(1), reach) + np.where(
            inked.any(1), inked.argmax(1), reach
        )
        return int(np.clip(room.min() - clear_px, 0, reach))

    def place(self, cutout: Cutout) -> Box | None:
        chance, (height, width) = self.chance, cutout.ink.shape
        right = len(self.skyline) - self.margin
        if self.x + width > right:
            self.x = self.margin + round(max(0, min(right - self.margin - width, self.gap_px * 3)) * chance.random())
            self.row_top = int(self.skyline.max())
        x, inked = self.x, cutout.ink > _INK
        if x + width > right:
            return None
        # On a crowded plate, some objects touch the next in their row, or the one below.
        touches = self.crowded and chance.maybe(0.4)
        self.x += width + (chance.randint(-1, 2) if touches else round(self.gap_px * chance.uniform(0.7, 1.8)))
        near = 0 if touches else max(3, round(self.gap_px * 0.6))
        tops = np.where(inked.any(0), inked.argmax(0), height // 2)
        y = int((self.skyline[x : x + width] - tops).max())
        y = max(y, self.row_top if self.aligned else 0, 1)
        y += 0 if touches else round(self.gap_px * chance.uniform(0.1, 0.5))
        if y + height >= len(self.plate.ink):
            return None
        if self.nested:
            slid = self._slide_px(inked, x, y, max(3, near // 2))
            x, self.x = x - slid, self.x - slid
        self.plate.add(cutout, x, y)
        bottoms = np.pad(height - np.where(inked.any(0), inked[::-1].argmax(0), 0), near)
        # The skyline bridges the open underside of a rim drawing, so nothing rises into it.
        bottoms = np.minimum(np.maximum.accumulate(bottoms), np.maximum.accumulate(bottoms[::-1])[::-1])
        bottoms = cv2.dilate(bottoms[None].astype(np.float32), np.ones((1, 2 * near + 1), np.uint8))[0]
        columns = np.clip(np.arange(x - near, x + width + near), 0, len(self.skyline) - 1)
        self.skyline[columns] = np.maximum(self.skyline[columns], y + bottoms + near)
        return x, y + cutout.plan_rows, x + width, y + height


def _number(chance: Chance, plate: Plate, boxes: list[Box], face: str, text_px: float) -> None:
    spots = [(0.5, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 1.0), (0.9, 0.75), (0.0, 0.0), (0.3, 0.8), (1.0, 0.5)]
    usual = chance.choice([*spots[:5], spots[2], spots[1]])
    for x0, y0, x1, y1 in boxes:
        label = item_number(chance, face, text_px)
        for across, down in (usual, usual, usual, *chance.sample(spots, 4)):
            out = chance.choice([chance.uniform(-0.5, 1.2), chance.uniform(1, 3)])
            x = x0 + across * (x1 - x0) + label.shape[1] * (out * (across - 0.5) - 0.5)
            y = y0 + down * (y1 - y0) + len(label) * (out * (down - 0.5) - 0.5)
            if plate.add_if_clear(label, x, y):
                break


def _rules(chance: Chance, plate: Plate, pen: Pen) -> None:
    height, width = plate.ink.shape
    lines = np.zeros_like(plate.ink)
    if chance.maybe(0.25):
        inset = chance.randint(1, 12)
        pen.finer(chance.uniform(1, 2)).line(lines, rectangle(inset, inset, width - inset, height - inset), closed=True)
    clear = np.flatnonzero(plate.owners.max(axis=1) == 0)
    if len(clear) and chance.maybe(0.25):
        pen.lines(lines, np.array([[(0, y), (width, y)] for y in chance.choices(list(clear), k=2)]))
    plate.owners[(lines > 0) & (plate.ink <= _INK)] = 0
    np.maximum(plate.ink, lines, out=plate.ink)


def window_on(chance: Chance, page: RealPage, zoom: float, width: int, height: int) -> Plate:
    """A drawing that the window would cut is left out."""
    plate, gain = Plate(blank(width, height), blank(width, height)), chance.uniform(0.8, 1.6)
    left, top = (
        chance.uniform(0, side * zoom - room) for side, room in zip(page.rest.shape[::-1], (width, height), strict=True)
    )
    seen = page.rest[max(0, round(top / zoom)) :, max(0, round(left / zoom)) :][
        : round(height / zoom), : round(width / zoom)
    ]
    stamp(plate.ink, shrink(seen, zoom), max(0, -left), max(0, -top))
    for cutout, x, y in page.drawings:
        ink = cv2.convertScaleAbs(shrink(cutout.ink, zoom), alpha=gain)
        x, y = round(x * zoom - left), round(y * zoom - top)
        if 0 <= x < width - ink.shape[1] and 0 <= y < height - len(ink):
            plate.add(Cutout(ink, pottery=True), x, y)
    return plate


def _skew(chance: Chance, plate: Plate) -> None:
    size = plate.ink.shape[::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), chance.gauss(0, 1), 0.97)
    ink, owners = (
        cv2.warpAffine(plate.ink, turn, size),
        cv2.warpAffine(plate.owners, turn, size, flags=cv2.INTER_NEAREST),
    )
    boxes = [cv2.boundingRect((owners == number).view(np.uint8)) for number in range(1, len(plate.boxes) + 1)]
    if all(width for _, _, width, _ in boxes):
        plate.ink, plate.owners = ink, owners
        plate.boxes = [(x, y, x + width, y + height) for x, y, width, height in boxes]


def random_plate(chance: Chance, library: Library, width: int, height: int) -> Plate:
    """Sizes suit a page of about 1,400 by 1,000 pixels, or a window on one."""
    if library.pages and chance.maybe(0.06):
        page = chance.choice(library.pages)
        return window_on(chance, page, chance.uniform(1200, 2100) / max(page.rest.shape), width, height)
    plate = Plate(blank(width, height), blank(width, height))
    hand = Hand.random(chance, chance.spread(0.55, 3.2) * chance.pick({1: 7, 1.6: 1}))
    sources = pottery_sources(library)
    usual = chance.pick(sources)
    clutter_share = chance.pick({0.03: 5.5, 0.3: 3, 0.8: 1, 1.0: 0.9})
    strays = chance.choice([0.05, 0.3, 0.8])
    mirrored, upturned = chance.pick({0: 7, 1: 1.5, 0.5: 1.5}), chance.pick({0: 9, 0.4: 1})
    usual_px = chance.spread(70, 400) if usual in ("elevation", "assorted") else chance.spread(120, 520)
    if chance.maybe(0.14):
        usual_px = chance.uniform(0.4, 0.9) * max(width, height)
    face, text_px = chance.choice(FACES), chance.spread(9, 34)
    prose = chance.pick({0.02: 9, 0.3: 1})
    layout = _Layout(chance, plate, usual_px)
    boxes: list[Box] = []
    misfits, variety = 0, chance.choice([0.25, 0.35, 0.6])
    most = chance.pick({90: 19, 1: 1})
    while misfits < 4 and len(boxes) < most:
        if chance.maybe(prose):
            lines = chance.choice([1, 1, 2, 8, 20])
            misfits += not layout.place(
                Cutout(paragraph(chance, face, text_px, width * chance.uniform(0.3, 0.85), lines))
            )
            continue
        source = "clutter" if chance.maybe(clutter_share) else chance.pick(sources) if chance.maybe(strays) else usual
        size_px = usual_px * chance.lognormvariate(0, variety) * 0.75**misfits * chance.pick({1: 24, 2.5: 1})
        size_px = min(max(44, size_px), max(width, height) * 0.85)
        cutout = random_object(chance, hand, library, source, size_px)
        if cutout.ink.shape[1] > width * 0.88 and not cutout.plan_rows:
            cutout = Cutout(shrink(cutout.ink, width * 0.87 / cutout.ink.shape[1]), cutout.pottery)
        if min(cutout.ink.shape) < 12 and cutout.pottery:
            continue
        cutout = cutout.mirrored() if chance.maybe(mirrored) else cutout
        if box := layout.place(cutout.upturned() if chance.maybe(upturned) else cutout):
            boxes.append(box)
        else:
            misfits += 1
    if chance.maybe(0.9):
        _number(chance, plate, boxes, face, text_px)
    extras = [scale_bar(chance, hand.pen, chance.spread(60, 300), text_px * 0.8) for _ in range(chance.randint(0, 2))]
    extras += [
        trimmed(paragraph(chance, face, text_px, chance.spread(80, 600), 1)) for _ in range(chance.randint(0, 3))
    ]
    extras += [
        draw_clutter(chance, hand.pen, chance.spread(24, 90), not library.is_users)
        for _ in range(chance.choice([0, 0, 1, 3]))
    ]
    for extra in extras:
        for _ in range(12):
            x, y = chance.randrange(width), chance.randrange(height)
            within = plate.owners[y : y + len(extra), x : x + extra.shape[1]].any()
            if not within and plate.add_if_clear(extra, x, y, 6):
                break
    _rules(chance, plate, hand.pen)
    if chance.maybe(0.12):
        _skew(chance, plate)
    return plate
