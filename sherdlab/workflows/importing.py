"""A user's table back into the workspace."""

from dataclasses import dataclass
from pathlib import Path

from converters.tables import read_table
from sherdlab.workflows.choices import Choices, Location
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.studio.pulling import catch_up
from sherdlab_core.current import settled
from sherdlab_core.merging import Change, Merger, is_header
from sherdlab_core.records import Skipped
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Merge:
    rows: int
    changes: tuple[Change, ...]
    stale: tuple[Change, ...]
    """Not made: the table holds what an earlier export said, and the cell has been corrected since."""
    skipped: tuple[Skipped, ...]
    """Rows that match no drawing, and cells that cannot be used."""


@with_buckets("table")
def import_table(table: Location, workspace: Location, *, overwrite: bool = False, dry_run: bool = False) -> Merge:
    """Merge the edits and new columns of a CSV or XLSX file, by `id` or by `plate` and `number`.

    With `overwrite`, stale cells are taken too. With `dry_run`, nothing is stored.
    """
    opened = Workspace(Path(workspace))
    rows = read_table(Path(table), is_header, "the column id, or both plate and number, and a column to import")
    unpulled, profile = catch_up(opened), Choices.of(opened).profile
    merger = Merger(profile, opened.exported(), overwrite)
    verdicts = settled(opened, opened.judgement().verdicts.values(), profile)
    merger.merge(verdicts, [(row.place, row.cells) for row in rows])
    if not dry_run:
        opened.record_edits([(change.id, change.column, change.after) for change in merger.changes], Path(table).name)
    return Merge(len(rows), tuple(merger.changes), tuple(merger.stale), (*unpulled, *merger.skipped))
