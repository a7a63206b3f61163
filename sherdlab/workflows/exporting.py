"""A workspace to the export folder."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from converters.label_studio.tasks import read_export
from exporters.catalogue import Catalogue
from exporters.folder import preview_pdf
from exporters.layout import Exporting
from sherdlab.workflows.choices import Choices, Location
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.report import Report
from sherdlab.workflows.studio.pulling import absorb, catch_up
from sherdlab.workflows.writing import checked_layout, write
from sherdlab_core.current import is_worked_on, settled
from sherdlab_core.errors import SherdlabError
from sherdlab_core.records import State, Verdict
from sherdlab_core.workspace import Workspace


def _chosen(workspace: Workspace, unreviewed: bool) -> tuple[list[Verdict], Counter[State]]:
    """Also counts the pages that are left out."""
    chosen, left_out, edits = [], Counter[State](), workspace.edits_by_page()
    for verdict in workspace.judgement().verdicts.values():
        if unreviewed or is_worked_on(verdict, edits.get(verdict.page.id, ())):
            chosen.append(verdict)
        else:
            left_out[verdict.state] += 1
    return chosen, left_out


@with_buckets("from_file")
def export(
    workspace: Location,
    out: Location,
    *,
    from_file: Location | None = None,
    prefix: str | None = None,
    unreviewed: bool = False,
    **options: Unpack[Exporting],
) -> Report:
    """Export the pages that have been accepted or corrected on the home page, and with `unreviewed` all others too.

    People's work is read from the workspace's Label Studio, running or not, or else from `from_file`,
    a JSON export of it.
    """
    opened = Workspace(Path(workspace))
    choices = Choices.of(opened).changed({}, prefix)
    choices.require_plates()
    layout = checked_layout(opened, choices.profile, options)
    skipped = catch_up(opened) if from_file is None else absorb(opened, read_export(Path(from_file)))
    chosen, left_out = _chosen(opened, unreviewed)
    if not chosen:
        causes = "".join(f"\n  {entry}" for entry in skipped)
        raise SherdlabError(
            f"None of the {left_out.total()} pages in {workspace} has been accepted: {left_out['waiting']} wait for "
            f"more people, and {left_out['disputed']} for an expert. Submit some in `sherdlab annotate`, "
            f"or add --unreviewed to export without review.{causes}"
        )
    if prefix is not None:
        choices.store(opened)
    report = write(opened, chosen, Path(out), choices, layout, skipped, lambda verdict: verdict.accepted)
    return replace(report, waiting=left_out["unreviewed"] + left_out["waiting"], disputed=left_out["disputed"])


def preview(workspace: Location, *, plates: int = 1, unreviewed: bool = False, **options: Unpack[Exporting]) -> bytes:
    """The first `plates` of the PDF that `export` would write. It stores nothing, and does not ask Label Studio."""
    opened = Workspace(Path(workspace))
    choices = Choices.of(opened)
    layout = checked_layout(opened, choices.profile, options)
    verdicts = list(settled(opened, _chosen(opened, unreviewed)[0], choices.profile))
    return preview_pdf(opened, Catalogue.of(opened, verdicts, choices.profile, choices.prefix, layout), plates)
