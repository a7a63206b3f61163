"""catalogue.csv: one row a drawing."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from exporters.entries import Entry
from sherdlab_core.profiles import COLUMNS, NO_SECTION, Profile


def _row(entry: Entry) -> dict[str, object]:
    verdict, drawing = entry.verdict, entry.drawing
    classes = {name: value for name, value in drawing.classes.items() if value != NO_SECTION}
    return {
        **verdict.statement.fields,
        **drawing.fields,
        **classes,
        "id": entry.id,
        "source": verdict.page.sheet.source_name,
        "page": verdict.page.sheet.number,
        "confidence": drawing.confidence,
        "status": "accepted" if verdict.accepted else "unreviewed",
        "model_version": verdict.model_version,
        "annotators": verdict.statement.author if verdict.accepted else None,
    }


def _as_text(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    risky = isinstance(value, str) and value.lstrip("' \t\r\n").startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def write_table(file: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(map(_as_text, columns))
        writer.writerows([_as_text(row.get(column)) for column in columns] for row in rows)


def write_catalogue_csv(file: Path, entries: Sequence[Entry], profile: Profile) -> None:
    rows = [_row(entry) for entry in entries]
    # A field that has left the profile keeps its column for as long as it has values.
    columns = dict.fromkeys([*COLUMNS, *profile.names, *sorted({name for row in rows for name in row})])
    write_table(file, list(columns), rows)
