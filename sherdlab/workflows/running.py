"""Files to finished exports, with no review."""

from collections.abc import Iterable
from pathlib import Path

from exporters.catalogue_pdf import paper_size
from exporters.folder import Layout
from sherdlab.workflows.choices import Choices, Location
from sherdlab.workflows.ingesting import ingest, survey
from sherdlab.workflows.report import Report
from sherdlab.workflows.writing import write
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import INSIDE_EXPORT, Workspace


def run(
    inputs: Location | Iterable[Location],
    out: Location,
    *,
    pages: str | None = None,
    split_spreads: bool = False,
    confidence: float | None = None,
    margin_mm: float | None = None,
    profile: Location | None = None,
    prefix: str | None = None,
    paper: str = "A4",
    yolo: bool = False,
) -> Report:
    """Find the drawings in PDFs, images and folders of them, and export them to `out`.

    The workspace is kept in `out/.sherdlab`, so a second call repeats no finished page.
    `confidence`, `margin_mm`, `profile` and `prefix` stay as they were last given there.
    """
    paper_pt, folder = paper_size(paper), Path(out) / INSIDE_EXPORT
    choices = Choices.of(Workspace.existing(folder)).changed(profile, confidence, margin_mm, prefix)
    finder = Finder(choices.profile, choices.tuning)
    files = survey(inputs, pages)
    files.require_any(files.sources)
    workspace = Workspace(folder, create=True)
    choices.store(workspace)
    ingested = ingest(workspace, finder, files, split_spreads)
    files.require_any(ingested)
    workspace.remember("model_version", finder.version)
    verdicts = [verdict for page in ingested if (verdict := workspace.verdict(page))]
    return write(workspace, verdicts, Path(out), Layout(choices.profile, choices.prefix, paper_pt, yolo), files.skipped)
