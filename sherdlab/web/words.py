"""The archaeologist's words for the product's columns and values."""

from collections.abc import Mapping

_COLUMNS = {
    "number": "No.",
    "printed_page": "Printed page",
    "position": "Mouth",
    "rotation": "Section",
    "px_per_cm": "Scale (px/cm)",
    "rim_diameter_cm": "Rim \u00d8 (cm)",
    "height_cm": "Height (cm)",
    "width_cm": "Width (cm)",
    "page_scale": "Scale of the page",
    "source": "Book",
}
_VALUES = {
    "ENT": "Whole profile",
    "FRAG": "Fragment",
    "TOP": "Printed mouth up",
    "BOTTOM": "Printed mouth down",
    "LEFT": "Printed section left",
    "RIGHT": "Printed section right",
    "NO_SECTION": "No section",
}
_BRIEF = {"ENT": "Whole", "FRAG": "Fragment", "TOP": "Up", "BOTTOM": "Down", "LEFT": "Left", "RIGHT": "Right"}
_STATES = {"unreviewed": "To review", "waiting": "Waits for others", "disputed": "Disputed", "accepted": "Accepted"}


def column_title(name: str) -> str:
    return _COLUMNS.get(name, name[:1].upper() + name[1:])


def value_title(value: str, brief: bool = False) -> str:
    return (_BRIEF if brief else _VALUES).get(value, value)


def state_title(state: str) -> str:
    return _STATES[state]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def label(cells: Mapping[str, str]) -> str:
    """Of a drawing, as short as a ceramicist would cite it."""
    place = f"Pl. {cells['plate']}" if "plate" in cells else f"Page {cells['page']}"
    return f"{place}, no. {cells['number']}" if "number" in cells else f"{place}, no. ?"
