"""All that one export is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from exporters.columns import columns_of
from exporters.entries import Entry, entries_of, selected
from exporters.layout import Layout
from sherdlab_core.books import books_in
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Verdict
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Catalogue:
    profile: Profile
    layout: Layout
    verdicts: list[Verdict]
    """With filters, only the pages of the drawings that pass."""
    entries: list[Entry]
    """Filtered and sorted."""
    unfiltered: list[Entry]
    columns: list[str]

    @classmethod
    def of(
        cls, workspace: Workspace, verdicts: Sequence[Verdict], profile: Profile, prefix: str, layout: Layout
    ) -> Self:
        """`verdicts` are settled. Raises if no drawing passes the filters."""
        unfiltered = entries_of(verdicts, books_in(workspace), prefix, layout.section_side)
        entries = selected(unfiltered, layout)
        pages = {entry.verdict.page for entry in entries}
        shown = [verdict for verdict in verdicts if verdict.page in pages or not layout.filters]
        columns = columns_of(profile, (name for entry in unfiltered for name in entry.cells))
        return cls(profile, layout, shown, entries, unfiltered, columns)
