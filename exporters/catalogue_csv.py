"""catalogue.csv, with one row a drawing, and issues.csv, with one row a doubt."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from converters.cells import as_text
from exporters.entries import Entry, prefixed
from sherdlab_core.current import STEERING, cells_of
from sherdlab_core.doubts import doubts_on
from sherdlab_core.profiles import COLUMNS, FURTHER_COLUMNS, Profile
from sherdlab_core.records import Verdict


def _row(entry: Entry) -> dict[str, object]:
    verdict, drawing = entry.verdict, entry.drawing
    return {
        **cells_of(drawing, verdict.statement),
        "id": entry.id,
        "source": verdict.page.sheet.source_name,
        "page": verdict.page.sheet.number,
        "confidence": drawing.confidence,
        "status": "accepted" if verdict.accepted else "unreviewed",
        "model_version": verdict.model_version,
        "annotators": " ".join(verdict.annotators) if verdict.accepted else None,
        "votes": (drawing.votes or 1) if verdict.accepted else None,
        "agreement": drawing.agreement,
    }


def write_table(file: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(map(as_text, columns))
        writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)


def write_catalogue_csv(file: Path, entries: Sequence[Entry], profile: Profile) -> None:
    rows = [_row(entry) for entry in entries]
    # A field that has left the profile keeps its column for as long as it has values.
    columns = dict.fromkeys([*COLUMNS, *FURTHER_COLUMNS, *profile.names, *(name for row in rows for name in row)])
    write_table(file, [name for name in columns if name not in STEERING], rows)


def write_issues_csv(file: Path, verdicts: Sequence[Verdict], prefix: str) -> None:
    rows = (
        {
            "source": verdict.page.sheet.source_name,
            "page": verdict.page.sheet.number,
            "plate": verdict.statement.fields.get("plate"),
            "id": prefixed(doubt.drawing_id, prefix) if doubt.drawing_id else None,
            "kind": doubt.kind,
            "doubt": doubt.text,
        }
        for verdict in verdicts
        for doubt in doubts_on(verdict.statement)
    )
    write_table(file, ["source", "page", "plate", "id", "kind", "doubt"], rows)
