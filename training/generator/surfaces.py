"""What fills an outline: shading, decoration and section conventions."""

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels
from training.generator.chance import Chance
from training.generator.pen import Pen, arc, fill, paint, resample

SURFACES = {"plain": 5.0, "stippled": 2.0, "washed": 1.2, "engraved": 1.2, "photograph": 1.0, "painted": 0.5}
SECTIONS = {"black": 5.0, "grey": 1.5, "hatched": 1.5, "stippled": 0.6, "hollow": 1.5}


def _tone(chance: Chance, mask: Pixels) -> Pixels:
    """Shadow that gathers along one side of the shape, with blotches."""
    small = cv2.resize(mask, (40, 40), interpolation=cv2.INTER_AREA)
    shift = np.array([[1, 0, -chance.uniform(-2, 6)], [0, 1, -chance.uniform(0, 4)]], np.float32)
    lit = cv2.GaussianBlur(cv2.warpAffine(small, shift, (40, 40)), (0, 0), chance.uniform(1.5, 5))
    tone = (255.0 - lit) * chance.uniform(0.4, 1.1) + chance.noise((40, 40), 5) * chance.uniform(0.03, 0.3)
    return cv2.resize(np.clip(tone, 0, 255).astype(np.uint8), mask.shape[::-1])


def surface(chance: Chance, pen: Pen, mask: Pixels, kind: str) -> Pixels:
    if kind == "plain":
        return np.zeros_like(mask)
    tone = _tone(chance, mask)
    if kind == "stippled":
        return pen.stipple(chance, cv2.convertScaleAbs(tone, alpha=chance.uniform(0.3, 0.9)))
    if kind == "engraved":
        lines = pen.finer(0.8).hatch(mask.shape, pen.width_px * chance.uniform(2, 4), chance.choice([0, 0, 90, 50]))
        return cv2.bitwise_and(lines, cv2.compare(tone, chance.noise(mask.shape, 4) // 2 + 25, cv2.CMP_GT))
    grain = cv2.addWeighted(chance.noise(mask.shape, 2), 0.4, chance.noise(mask.shape, chance.spread(5, 40)), 0.6, 0)
    ground = {"washed": 0, "photograph": chance.uniform(30, 130), "painted": chance.uniform(170, 255)}[kind]
    return cv2.addWeighted(tone, 0.5, grain, chance.uniform(0.1, 0.2 if kind == "washed" else 0.5), ground)


def _band(chance: Chance, pen: Pen, width: int, height: int) -> Pixels:
    band: Pixels = np.zeros((height, width), np.uint8)
    gap = pen.width_px * chance.uniform(2.2, 5) + 1
    step = max(height * chance.uniform(0.4, 1.2), 3 * gap)
    xs = np.arange(-step, width + 2 * step, step)
    zigzag = np.stack([xs, np.arange(len(xs)) % 2 * (height - 1)], 1)
    match chance.choice(
        ["rills", "rills", "slant", "net", "zigzag", "teeth", "dots", "arcs", "solid", "cordon", "panels", "figures"]
    ):
        case "rills":
            band = pen.hatch(band.shape, gap, 0)
        case "slant":
            band = pen.hatch(band.shape, gap, chance.uniform(30, 150))
        case "net":
            band = pen.hatch(band.shape, gap * 1.5, 45) | pen.hatch(band.shape, gap * 1.5, 135)
        case "zigzag":
            pen.lines(band, [zigzag + np.array([0, gap * i]) for i in range(chance.randint(1, 3))])
        case "teeth":
            fill(band, [(-step, height), *zigzag, (xs[-1], height)])
            if chance.maybe(0.6):
                band &= pen.hatch(band.shape, gap, 60)
        case "dots":
            bold = pen.finer(1.8)
            band = bold.hatch(band.shape, gap * 1.6, 0) & bold.hatch(band.shape, gap * 1.6, chance.uniform(60, 120))
        case "arcs":
            y = chance.choice([0, height / 2])
            pen.lines(band, [arc(x, y, r * height, r * height) for x in xs[:24:2] for r in (0.2, 0.35, 0.5)])
        case "cordon":  # a raised strip with finger impressions
            pen.lines(band, [arc(x, height / 2, step * 0.3, height * 0.35, 60, 330) for x in xs[:40]])
        case "panels":
            slants = [pen.hatch(band.shape, gap, chance.uniform(a, a + 70)) for a in (10, 100)]
            band = np.where(fill(band, [(-step, height), *zigzag, (xs[-1], height)]) > 0, slants[0], slants[1])
        case "solid":
            band[:] = chance.choice([110, 255])
        case _:
            band = cv2.inRange(chance.noise(band.shape, max(3, height / 3)), np.array(100), np.array(150))
    if chance.maybe(0.6):
        pen.lines(band, np.array([[(0, y), (width, y)] for y in (0, height - 1)]))
    return band


def decorated(chance: Chance, pen: Pen, mask: Pixels, kind: str, ornate: float) -> Pixels:
    """A shaded surface, with bands of ornament as often as `ornate` says."""
    sheet = surface(chance, pen, mask, kind)
    if not chance.maybe(ornate):
        return sheet
    _, top, _, height = cv2.boundingRect(mask)
    y = top + height * chance.uniform(0, 0.35)
    for _ in range(chance.randint(1, 5)):
        rows = sheet[round(y) : round(y + max(3, height * chance.spread(0.04, 0.4)))]
        if len(rows) < 2:
            break
        band = _band(chance, pen.finer(chance.uniform(0.6, 1.1)), rows.shape[1], len(rows))
        if kind == "photograph":
            rows[:] = cv2.addWeighted(rows, 1, band, 0.25, 0)
        else:
            rows[:] = cv2.subtract(rows, band) if kind == "painted" else cv2.max(rows, band)
        y += len(rows) + height * chance.choice([0, 0.02, 0.1])
    return sheet


def all_over(chance: Chance, pen: Pen, mask: Pixels) -> Pixels:
    """Ornament that a break has cut through: fields of hatching, rings, or bands at any angle."""
    height, width = mask.shape
    sheet, gap = (
        np.zeros_like(mask),
        max(pen.width_px * chance.uniform(2.2, 5) + 1, height * chance.uniform(0.02, 0.07)),
    )
    bold = pen.finer(chance.choice([1, 1, 2]))
    for index in range(chance.randint(1, 5)):
        middle, turn = np.array([chance.random() * width, chance.random() * height]), chance.uniform(0, 180)
        way = np.array([np.cos(np.radians(turn)), np.sin(np.radians(turn))])
        across, along = way[::-1] * (-1, 1) * chance.choice([0.2, 0.4, 2]) * height, way * 2 * (width + height)
        field = fill(np.zeros_like(mask), middle + np.array([-along, along, along + across, across - along]))
        match chance.pick({"hatch": 5, "rings": 1.5, "band": 3, "blank": 1}):
            case "hatch":
                pattern = bold.hatch(mask.shape, gap, turn + chance.choice([0, 45, 90, 135]))
            case "rings":
                pattern = np.zeros_like(mask)
                bold.lines(
                    pattern, [arc(middle[0], middle[1], radius, radius) for radius in np.arange(gap, width, 1.5 * gap)]
                )
            case "band":
                rows = _band(chance, pen, width, max(3, round(height * chance.uniform(0.1, 0.3))))
                tiled = np.tile(rows, (height // len(rows) + 1, 1))[:height]
                turning = cv2.getRotationMatrix2D((width / 2, height / 2), -turn, 1)
                pattern = cv2.warpAffine(tiled, turning, (width, height), borderMode=cv2.BORDER_WRAP)
            case _:
                pattern = np.zeros_like(mask)
        paint(sheet, field if index else mask, pattern)
        pen.around(sheet, field * bool(index))
    return sheet


def cracks(chance: Chance, pen: Pen, sheet: Pixels, mask: Pixels) -> None:
    """The joins of a mended vessel."""
    x, y, width, height = cv2.boundingRect(mask)
    for _ in range(chance.randint(1, 6)):
        corners = [(x + width * chance.uniform(-0.2, 1.2), y + height * chance.uniform(-0.2, 1.2)) for _ in range(3)]
        pen.finer(0.8).line(sheet, broken_edge(chance, corners, height * 0.02))


def draw_section(chance: Chance, pen: Pen, sheet: Pixels, mask: Pixels, kind: str) -> None:
    if kind == "hatched":
        pattern = pen.finer(0.8).hatch(mask.shape, pen.width_px * 2.5 + 1.5, chance.choice([45, 135]))
    elif kind == "stippled":
        pattern = pen.stipple(chance, np.full_like(mask, chance.randint(40, 110)))
    else:
        pattern = np.full_like(mask, {"black": 255, "hollow": 0, "grey": chance.randint(60, 180)}[kind])
    paint(sheet, mask, pattern)
    if kind != "black" and (kind != "grey" or chance.maybe(0.5)):
        pen.around(sheet, mask)


def broken_edge(chance: Chance, corners: list[tuple[float, float]], rough_px: float) -> Pixels:
    edge = resample(np.array(corners), 40)
    return np.asarray(edge + rough_px * np.stack([chance.wobble(40, 14), chance.wobble(40, 14)], 1))
