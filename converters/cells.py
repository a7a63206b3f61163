"""Keeps text as text on its way through a spreadsheet."""


def _is_risky(text: str) -> bool:
    return text.lstrip("' \t\r\n").startswith(("=", "+", "-", "@"))


def as_text(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{value}" if isinstance(value, str) and _is_risky(value) else value


def as_typed(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if cell.startswith("'") and _is_risky(cell) else cell
