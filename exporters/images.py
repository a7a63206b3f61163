"""The files of one drawing: its crop, and on request its transparent PNG, SVG and section."""

from pathlib import Path

from exporters.crops import is_mirrored, upright
from exporters.entries import Entry
from exporters.layout import Layout
from exporters.svg import svg_of
from exporters.transparent import transparent_png
from sherdlab_core.arrays import Pixels, Points
from sherdlab_core.files import encoded
from sherdlab_core.vision.section import section_of

FOLDERS = {
    "crops": "Each drawing on white, mouth up and section left, as PNG",
    "transparent": "Each drawing without its paper, as PNG",
    "svg": "Each drawing as SVG, in real millimetres where its scale is known",
    "sections": "The outline of each section, as x and y in real millimetres; in pixels under unscaled/",
}


def has_section(entry: Entry) -> bool:
    return entry.drawing.classes.get("rotation") in ("LEFT", "RIGHT")


def _coordinates(section: Points, height_px: int, unit_per_px: float) -> bytes:
    """As Momocs's import_txt reads them: no header, and y upwards."""
    return "".join(f"{x * unit_per_px:.2f} {(height_px - y) * unit_per_px:.2f}\n" for x, y in section.tolist()).encode()


def write_images(folder: Path, entry: Entry, as_found: Pixels, layout: Layout) -> list[str]:
    """Returns the names of the files within the folder."""
    wanted, drawing, px_per_cm = layout.given, entry.drawing, entry.px_per_cm
    crop, shown = upright(as_found, drawing), upright(as_found, drawing, layout.section_side)
    section = section_of(crop) if has_section(entry) and (wanted.get("sections") or wanted.get("svg")) else None
    files = {f"crops/{entry.id}.png": encoded(crop)}
    if wanted.get("transparent"):
        files[f"transparent/{entry.id}.png"] = transparent_png(shown, px_per_cm)
    if wanted.get("sections") and section is not None:
        name = f"sections/{entry.id}.txt" if px_per_cm else f"sections/unscaled/{entry.id}.txt"
        files[name] = _coordinates(section, len(crop), 10 / px_per_cm if px_per_cm else 1)
    if wanted.get("svg"):
        if section is not None and is_mirrored(drawing, "left") != is_mirrored(drawing, layout.section_side):
            section = section * (-1, 1) + (crop.shape[1], 0)
        files[f"svg/{entry.id}.svg"] = svg_of(entry, shown, section)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return list(files)
