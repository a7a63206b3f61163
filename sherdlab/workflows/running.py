"""Files to finished exports, with no review."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack, cast

from exporters.layout import Exporting
from sherdlab.workflows.books import checked
from sherdlab.workflows.choices import Choices, Finding, Location
from sherdlab.workflows.ingesting import ingest, survey
from sherdlab.workflows.report import Report
from sherdlab.workflows.writing import checked_layout, write
from sherdlab_core.books import keep_particulars
from sherdlab_core.workspace import INSIDE_EXPORT, Workspace


class Running(Finding, Exporting, total=False):
    """How drawings are found, and how they are exported."""


def run(
    inputs: Location | Iterable[Location],
    out: Location,
    *,
    pages: str | None = None,
    split_spreads: bool = False,
    prefix: str | None = None,
    citation: str | None = None,
    yolo: bool = False,
    **options: Unpack[Running],
) -> Report:
    """Find the drawings in PDFs, images and folders of them, and export them to `out`.

    The workspace is kept in `out/.sherdlab`, so a second call repeats no finished page.
    `prefix` and the `Finding` options stay as they were last given there, and so does `citation`,
    which is that of all the `inputs`.
    """
    finding = cast(Finding, {name: value for name, value in options.items() if name in Finding.__annotations__})
    exporting = cast(Exporting, {name: value for name, value in options.items() if name not in finding})
    folder = Path(out) / INSIDE_EXPORT
    earlier = Workspace.existing(folder)
    choices = Choices.of(earlier).changed(finding, prefix)
    layout, particulars = checked_layout(earlier, choices.profile, exporting), checked({"citation": citation})
    finder = choices.finder(earlier)
    files = survey(inputs, pages)
    files.require_any(files.sources)
    workspace = Workspace(folder, create=True)
    choices.store(workspace)
    if citation is not None:
        for source in files.sources:
            keep_particulars(workspace, source.id, particulars)
    ingested = ingest(workspace, finder, files, split_spreads)
    files.require_any(ingested)
    workspace.remember("model_version", finder.version)
    judged = workspace.judgement().verdicts
    verdicts = [judged[page] for page in ingested]
    return write(workspace, verdicts, Path(out), choices, layout, files.skipped, lambda _: yolo)
