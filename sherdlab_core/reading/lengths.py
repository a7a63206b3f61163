"""Lengths and scales as they are printed or typed."""

import re

from sherdlab_core.records import MM_PER_INCH, ScaleBar, Sheet

_CM_IN = {r"mm|millim\w+": 0.1, r"cms?|[cz]ent[ií]m\w+": 1, "dm": 10, r"m|met(?:er|re|ro|ri)\w*": 100, "km": 1e5}
_CM_IN |= {r"ins?|inch(?:es)?|zoll": 2.54, "ft|feet|foot": 30.48}
UNIT = f"(?i:{'|'.join(_CM_IN)})"
_DECIMAL = r"[0-9]{1,6}(?:[.,][0-9]+)?"


def cm_in(unit: str) -> float:
    return next(cm for pattern, cm in _CM_IN.items() if re.fullmatch(pattern, unit, re.IGNORECASE))


def decimal_in(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(_DECIMAL, text.strip()) else None


def length_cm(text: str) -> float | None:
    """Of "5 cm", "2,5in" and the like. A bare number is centimetres."""
    match = re.fullmatch(rf"({_DECIMAL})\s*({UNIT})?\.?", text.strip())
    return ((decimal_in(match[1]) or 0) * cm_in(match[2] or "cm") or None) if match else None


def px_per_cm_of(bar: ScaleBar) -> float | None:
    x0, y0, x1, y1 = bar.box
    cm = length_cm(bar.length)
    return (max(x1 - x0, y1 - y0) / cm or None) if cm else None


def paper_px_per_cm(sheet: Sheet) -> float | None:
    """`None` unless the file's resolution makes the sheet the size of a book's page or opening."""
    if not sheet.dpi:
        return None
    short_mm, long_mm = sorted(side * MM_PER_INCH / sheet.dpi for side in (sheet.width_px, sheet.height_px))
    return sheet.dpi * 10 / MM_PER_INCH if 120 <= short_mm <= 360 and 1.15 < long_mm / short_mm < 1.75 else None


def typed_px_per_cm(text: str, sheet: Sheet) -> float | None:
    """Of "33.9", "33,9 px/cm" or "1:3". A ratio needs the paper's size."""
    if ratio := re.fullmatch(rf"\s*({_DECIMAL})\s*[:/]\s*({_DECIMAL})\s*", text):
        drawn, real, paper = decimal_in(ratio[1]), decimal_in(ratio[2]), paper_px_per_cm(sheet)
        return paper * drawn / real if paper and drawn and real else None
    return decimal_in(re.sub(r"(?i)\s*px\s*/\s*cm\s*$", "", text)) or None
