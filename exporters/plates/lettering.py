"""Text, and scale bars."""

import io
import math
import re
from functools import cache, lru_cache

import pymupdf_fonts
from reportlab.lib.units import cm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

FONT_PT = 6.5
LINE_PT = 8
HEADING_FONT_PT = 10
QUIET_GREY = 0.3


@cache
def font() -> str:
    """Noto Sans: Latin with all accents, Greek and Cyrillic."""
    pdfmetrics.registerFont(TTFont("NotoSans", io.BytesIO(pymupdf_fonts.myfont("notos"))))
    return "NotoSans"


@lru_cache(maxsize=4096)
def text_pt(text: str) -> float:
    return pdfmetrics.stringWidth(text, font(), FONT_PT)


def wrapped(text: str, width_pt: float) -> list[str]:
    """Breaks at a space where there is one: file names often have none. `no. 3` stays together."""
    lines: list[str] = []
    left_pt = 0.0
    for word in re.findall(r"(?:\w{1,4}\. )?\S+", " ".join(text.split())):
        if text_pt(" ") + text_pt(word) <= left_pt:
            lines[-1] += f" {word}"
            left_pt -= text_pt(" ") + text_pt(word)
            continue
        left_pt = -1
        for piece in [word] if text_pt(word) <= width_pt else word:
            if text_pt(piece) > left_pt:
                lines.append("")
                left_pt = width_pt
            lines[-1] += piece
            left_pt -= text_pt(piece)
    return lines


def clipped(text: str, width_pt: float, font_pt: float = FONT_PT) -> str:
    """On one line."""
    first, *rest = wrapped(text, (width_pt - font_pt) * FONT_PT / font_pt) or [""]
    return first + "\u2026" * bool(rest)


def ratio_of(reduction: float) -> str:
    return f"1:{reduction:.4g}" if reduction >= 1 else f"{1 / reduction:.4g}:1"


def draw_scale_bar(canvas: Canvas, left_pt: float, foot_pt: float, reduction: float, longest_pt: float) -> None:
    """A bar of a round length, followed by that length and the ratio."""
    most_cm = longest_pt / cm * reduction
    unit_cm = 10.0 ** math.floor(math.log10(most_cm))
    units = max(count for count in (1, 2, 5) if count == 1 or count * unit_cm <= most_cm)
    length_pt, steps = units * unit_cm * cm / reduction, 4 if units == 2 else 5
    canvas.setFillGray(0)
    canvas.setLineWidth(0.3)
    for step in range(steps):
        canvas.rect(left_pt + step * length_pt / steps, foot_pt + 0.5, length_pt / steps, 3, fill=step % 2 == 0)
    canvas.drawString(left_pt + length_pt + 4, foot_pt, f"{units * unit_cm:g} cm   Scale {ratio_of(reduction)}")
