"""The first and the last step of `run` and `export`: checking the options, and writing the folder."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import sherdlab
from exporters.catalogue import Catalogue
from exporters.columns import columns_of
from exporters.folder import write_export
from exporters.layout import Exporting, Layout
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.home.ledger import OWN_COLUMNS
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.report import Report
from sherdlab_core.current import CITATION, cells_of, settled
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Skipped, Verdict
from sherdlab_core.workspace import Workspace


def checked_layout(workspace: Workspace | None, profile: Profile, options: Exporting) -> Layout:
    """An option may name any column that the workspace has had."""
    rows = [*workspace.edits().values(), *chain(*workspace.exported().values())] if workspace else []
    added = workspace.setting(OWN_COLUMNS) if workspace else None
    return Layout.of(options, columns_of(profile, dict.fromkeys(chain(*rows, added or ()))))


def write(
    workspace: Workspace,
    verdicts: Sequence[Verdict],
    out: Path,
    choices: Choices,
    layout: Layout,
    skipped: Sequence[Skipped],
    teaches: Callable[[Verdict], bool],
) -> Report:
    """`teaches` picks the pages of the training set."""
    with progress_bar("Exporting", sum(bool(verdict.statement.drawings) for verdict in verdicts)) as advance:
        verdicts = list(settled(workspace, verdicts, choices.profile))
        catalogue = Catalogue.of(workspace, verdicts, choices.profile, choices.prefix, layout)
        entries = catalogue.entries
        workspace.record_exported(
            {
                str(e.drawing.id): cells_of(e.drawing, e.verdict.statement) | {CITATION: e.cells[CITATION]}
                for e in entries
            }
        )
        training, software = list(filter(teaches, verdicts)), f"sherdlab {sherdlab.__version__}"
        written = write_export(workspace, catalogue, out, training, software, advance)
    return Report(
        out,
        len(catalogue.verdicts),
        len(entries),
        written.doubts,
        tuple(skipped),
        tuple(written.kept),
        filtered=len(catalogue.unfiltered) - len(entries),
        unscaled=sum(not entry.px_per_cm for entry in entries) if layout.reduction else 0,
    )
