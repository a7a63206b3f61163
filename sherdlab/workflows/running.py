"""Files to finished exports, with no review."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack, cast

from exporters.layout import Exporting
from sherdlab.workflows.books import checked
from sherdlab.workflows.choices import Choices, Finding, Location
from sherdlab.workflows.ingesting import ingest, survey
from sherdlab.workflows.report import Report
from sherdlab.workflows.writing import checked_layout, write
from sherdlab_core.arrays import Pixels
from sherdlab_core.books import keep_particulars
from sherdlab_core.records import Page, Sheet
from sherdlab_core.workspace import INSIDE_EXPORT, Workspace

_MOST_KEPT_BYTES = 200 * 2**20


class Running(Finding, Exporting, total=False):
    """How drawings are found, and how they are exported."""


class _CachingWorkspace(Workspace):
    """Keeps the first pages in memory too. Reading a page's image again is half the work of exporting it."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, create=True)
        self._kept: dict[Page | Sheet, Pixels] = {}

    def store_pages(self, pages: Sequence[Page], pixels: Pixels) -> None:
        super().store_pages(pages, pixels)
        if pixels.nbytes + sum(kept.nbytes for kept in list(self._kept.values())) <= _MOST_KEPT_BYTES:
            self._kept |= {page: pixels[:, page.left_px :][:, : page.width_px] for page in pages}

    def pixels(self, image: Page | Sheet) -> Pixels:
        return self._kept[image] if image in self._kept else super().pixels(image)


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
    workspace = _CachingWorkspace(folder)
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
