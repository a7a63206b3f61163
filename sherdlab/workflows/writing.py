"""The last step of `run` and `export`."""

from collections.abc import Sequence
from pathlib import Path

from exporters.folder import Layout, write_export
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.report import Report
from sherdlab_core.current import cells_of, settled
from sherdlab_core.doubts import doubts_on
from sherdlab_core.records import Skipped, Verdict
from sherdlab_core.workspace import Workspace


def write(
    workspace: Workspace, verdicts: Sequence[Verdict], out: Path, layout: Layout, skipped: Sequence[Skipped]
) -> Report:
    with progress_bar("Exporting", len(verdicts)) as advance:
        verdicts = list(settled(workspace, verdicts, layout.profile))
        statements = [verdict.statement for verdict in verdicts]
        workspace.record_exported({str(d.id): cells_of(d, said) for said in statements for d in said.drawings})
        kept = write_export(workspace, verdicts, out, layout, advance)
    drawings, doubts = sum(len(said.drawings) for said in statements), sum(len(doubts_on(said)) for said in statements)
    return Report(out, len(verdicts), drawings, doubts, tuple(skipped), tuple(kept))
