"""The last step of `run` and `export`."""

from collections.abc import Sequence
from pathlib import Path

from exporters.folder import Layout, write_export
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.report import Report
from sherdlab_core.records import Skipped, Verdict
from sherdlab_core.workspace import Workspace


def write(
    workspace: Workspace, verdicts: Sequence[Verdict], out: Path, layout: Layout, skipped: Sequence[Skipped]
) -> Report:
    with progress_bar("Exporting", len(verdicts)) as advance:
        kept = write_export(workspace, verdicts, out, layout, advance)
    drawings = sum(len(verdict.statement.drawings) for verdict in verdicts)
    return Report(out, len(verdicts), drawings, tuple(skipped), tuple(kept))
