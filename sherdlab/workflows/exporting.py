"""Accepted work to the export folder."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from converters.label_studio.tasks import read_export
from exporters.catalogue_pdf import paper_size
from exporters.folder import Layout
from sherdlab.workflows.choices import Choices, Location
from sherdlab.workflows.pulling import absorb, catch_up
from sherdlab.workflows.report import Report
from sherdlab.workflows.writing import write
from sherdlab_core.errors import SherdlabError
from sherdlab_core.workspace import Workspace


def export(
    workspace: Location,
    out: Location,
    *,
    from_file: Location | None = None,
    prefix: str | None = None,
    paper: str = "A4",
) -> Report:
    """Export the pages that have been accepted, and no others.

    Their work is read from the workspace's Label Studio, running or not, or else from `from_file`,
    a JSON export of it.
    """
    paper_pt, opened = paper_size(paper), Workspace(Path(workspace))
    choices = Choices.of(opened).changed({}, prefix)
    skipped = catch_up(opened) if from_file is None else absorb(opened, read_export(Path(from_file)))[1]
    judgement = opened.judgement()
    accepted, states = judgement.accepted, Counter(verdict.state for verdict in judgement.verdicts.values())
    if not accepted:
        causes = "".join(f"\n  {entry}" for entry in skipped)
        raise SherdlabError(
            f"None of the {states.total()} pages in {workspace} has been accepted: {states['waiting']} wait for more "
            f"people, and {states['disputed']} for an expert. Submit some in `sherdlab annotate`, "
            f"or use `sherdlab run` to export without review.{causes}"
        )
    choices.store(opened)
    report = write(opened, accepted, Path(out), Layout(choices.profile, choices.prefix, paper_pt, True), skipped)
    return replace(report, waiting=states["unreviewed"] + states["waiting"], disputed=states["disputed"])
