"""The catalogue's columns: their order, meaning and kind."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sherdlab_core.current import CITATION, MIRRORED, STEERING, column_for, folded
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import COLUMNS, FURTHER_COLUMNS, Profile
from sherdlab_core.reading.measures import MEASURES

AMOUNTS = ("page", "confidence", "px_per_cm", *MEASURES, *FURTHER_COLUMNS)
MEANINGS = {
    "id": "The drawing's lasting name, and that of its image files",
    "source": "The name of the file that it was taken from",
    "page": "The page of that file, counted from 1",
    "printed_page": "The page number as it is printed",
    "plate": "The number of the plate or figure",
    "number": "The drawing's label on that plate",
    "description": "What the caption or the catalogue entry says of it",
    "position": "Whether the mouth is at the TOP or the BOTTOM on the page",
    "rotation": "Whether the section is on the LEFT or the RIGHT on the page",
    "confidence": "The model's probability that this is a drawing; empty if a person drew its outline",
    "px_per_cm": "Pixels of the page image, and of the crop, to a real centimetre; empty if unknown",
    "rim_diameter_cm": "The diameter of the rim, in centimetres",
    "height_cm": "The height of what is drawn, in centimetres",
    "width_cm": "The greatest width, in centimetres",
    "status": "accepted if people have checked the page, else unreviewed",
    "model_version": "The model that proposed the page's drawings",
    "annotators": "The people who checked the page, each by a number",
    "votes": "How many of them marked this drawing",
    "agreement": "How far they agreed on it, from 0 to 1",
    "description_page": "The page of the file on which the description stands",
    CITATION: "The book, page, plate and number; a page in square brackets is that of the file",
    MIRRORED: "yes if the PDF, SVG and transparent PNG show a mirror image of the published drawing",
    "inventory": "The inventory number",
    "context": "Where it was found",
}


def columns_of(profile: Profile, further: Iterable[str]) -> list[str]:
    """`further` are a table's own columns, and fields that have left the profile but still have values."""
    names = dict.fromkeys(
        [*COLUMNS, *FURTHER_COLUMNS, CITATION, MIRRORED, *map(column_for, (*profile.names, *further))]
    )
    return [name for name in names if name not in STEERING]


def column_called(name: str, columns: Sequence[str]) -> str:
    if found := [column for column in columns if folded(column) == folded(name)]:
        return found[0]
    raise SherdlabError(f"There is no column {name.strip()!r}. Choose from {', '.join(columns)}.")


def holds_numbers(column: str, rows: Iterable[Mapping[str, str]]) -> bool:
    """Not where that would change a value, as it would 007 or 1.10, and never in a column of labels."""
    cells = {row[column] for row in rows if column in row}
    if column in AMOUNTS:
        return all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell) for cell in cells)
    plain = r"(0|[1-9][0-9]{0,5})\.0|(?!-0$)-?(0|[1-9][0-9]{0,5})(\.(?!0000)[0-9]{0,8}[1-9])?"
    return column not in MEANINGS and bool(cells) and all(re.fullmatch(plain, cell) for cell in cells)
