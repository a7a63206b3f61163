"""catalogue.csv, with one row a drawing, and issues.csv, with one row a doubt."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from converters.cells import as_text
from exporters.entries import Entry
from sherdlab_core.doubts import doubts_on
from sherdlab_core.records import Doubt, Verdict


def write_table(file: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(map(as_text, columns))
        writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)


def write_issues_csv(
    file: Path, verdicts: Sequence[Verdict], entries: Sequence[Entry], untraced: Sequence[Entry]
) -> int:
    """The doubts on these pages and on these of their drawings. Returns how many there are."""
    ids = {entry.drawing.id: entry.id for entry in entries}
    further = defaultdict(list)
    for entry in untraced:
        further[entry.verdict.page].append(Doubt("section", "its section could not be traced", entry.drawing.id))
    rows = [
        {
            "source": verdict.page.sheet.source_name,
            "page": verdict.page.sheet.number,
            "plate": verdict.statement.fields.get("plate"),
            "id": ids.get(doubt.drawing_id),
            "kind": doubt.kind,
            "doubt": doubt.text,
        }
        for verdict in verdicts
        for doubt in (*doubts_on(verdict.statement), *further[verdict.page])
        if not doubt.drawing_id or doubt.drawing_id in ids
    ]
    write_table(file, ["source", "page", "plate", "id", "kind", "doubt"], rows)
    return len(rows)
