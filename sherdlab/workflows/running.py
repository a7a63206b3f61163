"""Files to finished exports, with no review."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from exporters.catalogue_pdf import paper_size
from exporters.folder import Layout
from sherdlab.workflows.choices import Choices, Finding, Location
from sherdlab.workflows.ingesting import ingest, survey
from sherdlab.workflows.report import Report
from sherdlab.workflows.writing import write
from sherdlab_core.workspace import INSIDE_EXPORT, Workspace


def run(
    inputs: Location | Iterable[Location],
    out: Location,
    *,
    pages: str | None = None,
    split_spreads: bool = False,
    prefix: str | None = None,
    paper: str = "A4",
    yolo: bool = False,
    **finding: Unpack[Finding],
) -> Report:
    """Find the drawings in PDFs, images and folders of them, and export them to `out`.

    The workspace is kept in `out/.sherdlab`, so a second call repeats no finished page.
    `prefix` and the `finding` options stay as they were last given there.
    """
    paper_pt, folder = paper_size(paper), Path(out) / INSIDE_EXPORT
    earlier = Workspace.existing(folder)
    choices = Choices.of(earlier).changed(finding, prefix)
    finder = choices.finder(earlier)
    files = survey(inputs, pages)
    files.require_any(files.sources)
    workspace = Workspace(folder, create=True)
    choices.store(workspace)
    ingested = ingest(workspace, finder, files, split_spreads)
    files.require_any(ingested)
    workspace.remember("model_version", finder.version)
    judged = workspace.judgement().verdicts
    verdicts = [judged[page] for page in ingested]
    return write(workspace, verdicts, Path(out), Layout(choices.profile, choices.prefix, paper_pt, yolo), files.skipped)
