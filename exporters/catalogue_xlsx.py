"""catalogue.xlsx: the catalogue's rows, each with a thumbnail."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import xlsxwriter

from exporters.columns import holds_numbers
from exporters.entries import Entry
from sherdlab_core.arrays import Pixels
from sherdlab_core.files import encoded
from sherdlab_core.merging import LONGEST_CELL
from sherdlab_core.vision.ink import shrink

_THUMBNAIL_PX = (120, 72)
_PADDING_PX = 3
_SHARPNESS = 2  # image pixels to one of the sheet, for fine screens and for zooming in
_WIDEST_LETTERS = 45


def thumbnail_of(image: Pixels) -> bytes:
    zoom = _SHARPNESS * min(_THUMBNAIL_PX[0] / image.shape[1], _THUMBNAIL_PX[1] / image.shape[0])
    return encoded(shrink(image, zoom), ".jpg")


def write_catalogue_xlsx(
    file: Path, columns: Sequence[str], entries: Sequence[Entry], thumbnails: Mapping[str, bytes]
) -> None:
    """The thumbnails lie over a first column that has no name and no values, so an import passes over it."""
    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    sheet, rows = book.add_worksheet("catalogue"), [entry.cells for entry in entries]
    # In the format @, Excel also leaves alone what is typed later: 007, 3-4 or =1.
    as_text = book.add_format({"num_format": "@", "valign": "top", "text_wrap": True})
    as_number = book.add_format({"valign": "top"})
    as_name = book.add_format({"num_format": "@", "bold": True, "bottom": 1})

    def write(row: int, column: int, text: str, style: object) -> None:
        text = text[:LONGEST_CELL]
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
        else:
            sheet.write_string(row, column, text, style)

    for at, name in enumerate(columns, 1):
        is_numeric = holds_numbers(name, rows)
        letters = max([len(name) + 2, *(len(row.get(name, "")) for row in rows)])
        sheet.set_column(at, at, min(letters + 2, _WIDEST_LETTERS), as_number if is_numeric else as_text)
        write(0, at, name, as_name)
        for number, row in enumerate(rows, 1):
            if name in row and is_numeric:
                sheet.write_number(number, at, float(row[name]), as_number)
            elif name in row:
                write(number, at, row[name], as_text)
    sheet.set_column_pixels(0, 0, _THUMBNAIL_PX[0] + 2 * _PADDING_PX)
    # Inside its cell and tied to it, a picture follows its row through a sort or a filter.
    placing = {"x_offset": _PADDING_PX, "y_offset": _PADDING_PX, "object_position": 1}
    placing_scale = dict.fromkeys(("x_scale", "y_scale"), 1 / _SHARPNESS)
    for number, entry in enumerate(entries, 1):
        sheet.set_row_pixels(number, _THUMBNAIL_PX[1] + 2 * _PADDING_PX + 2)
        picture = {"image_data": io.BytesIO(thumbnails[entry.id]), "description": entry.id}
        sheet.insert_image(number, 0, f"{entry.id}.jpg", {**placing, **placing_scale, **picture})
    sheet.freeze_panes(1, 2)
    sheet.autofilter(0, 0, len(entries), len(columns))
    book.close()
    file.write_bytes(content.getvalue())
