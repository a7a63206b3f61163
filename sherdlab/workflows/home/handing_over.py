"""The home page's export and atlas. They lie in the workspace, which knows whether they hold all the work."""

import zipfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from converters.open_files import OpenFiles
from converters.sources import EXPORT_MANIFEST, names_in
from converters.thumbnails import thumbnail
from exporters.catalogue import Catalogue
from exporters.folder import preview_pdf
from exporters.layout import Exporting, Layout
from ml_backend.embedded.launcher import EmbeddedStudio
from sherdlab.workflows.exporting import export
from sherdlab.workflows.home.ledger import Bookkeeper, Ledger, digest_of
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.studio.pulling import catch_up
from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import encoded
from sherdlab_core.records import Skipped
from sherdlab_core.workspace import Workspace

EVERYTHING = "sherdlab-export.zip"
_OFFERED = ("catalogue.xlsx", "catalogue.csv", "catalogue.pdf", "issues.csv", "deposit.zip")
_PREVIEW_PX = 1100


@dataclass(frozen=True, slots=True)
class Wish:
    """What the user wants exported."""

    options: dict[str, Any]
    unreviewed: bool = True
    """The gallery shows all drawings as they will be exported, so all are, unless the user says otherwise."""

    def catalogue(self, workspace: Workspace, ledger: Ledger) -> Catalogue:
        """Raises if an option cannot be used, or nothing is left."""
        layout, choices = Layout.of(cast(Exporting, self.options), ledger.columns), ledger.choices
        verdicts = [leaf.verdict for leaf in ledger.leaves.values() if self.unreviewed or leaf.is_worked_on]
        if not verdicts:
            raise SherdlabError("No page has been submitted or corrected yet. Review some, or export all drawings.")
        return Catalogue.of(workspace, verdicts, choices.profile, choices.prefix, layout)


@dataclass(frozen=True, slots=True)
class Delivery:
    stamp: str
    wish: Wish
    pages: int
    drawings: int
    doubts: int
    unscaled: int
    skipped: tuple[Skipped, ...]


class Dispatch:
    """Where results are asked for and fetched."""

    def __init__(self, workspace: Workspace, bookkeeper: Bookkeeper) -> None:
        self._workspace, self._bookkeeper = workspace, bookkeeper
        self._folder = workspace.folder / "results"
        self._export, self.atlas = self._folder / "export", self._folder / "atlas" / "atlas.html"

    @property
    def wish(self) -> Wish:
        """The last one."""
        return self._workspace.note("results/wish", Wish) or Wish({})

    @property
    def delivery(self) -> Delivery | None:
        """The last one, be it out of date."""
        return self._workspace.note("results/export", Delivery) if (self._folder / EVERYTHING).exists() else None

    def _submissions(self) -> str | None:
        """Changes with Label Studio's, pulled or not."""
        return None if self._workspace.setting("server") else EmbeddedStudio(self._workspace).fingerprint()

    def _is_current(self, stamp: str | None) -> bool:
        return stamp == digest_of(self._submissions(), self._bookkeeper.stamp())

    @property
    def is_export_current(self) -> bool:
        return bool((delivery := self.delivery) and self._is_current(delivery.stamp))

    @property
    def is_atlas_current(self) -> bool:
        return self._is_current(self._workspace.note("results/atlas", str))

    def downloads(self) -> dict[str, Path]:
        files = (self._folder / EVERYTHING, *(self._export / name for name in _OFFERED)) if self.delivery else ()
        return {file.name: file for file in files if file.exists()}

    def preview(self, wish: Wish, plates: int = 2) -> tuple[Catalogue, list[bytes]]:
        """Also returns the first plates of the PDF, as PNGs."""
        catalogue = wish.catalogue(self._workspace, self._bookkeeper.ledger())
        with TemporaryDirectory() as scratch, closing(OpenFiles()) as files:
            (pdf := Path(scratch) / "preview.pdf").write_bytes(preview_pdf(self._workspace, catalogue, plates))
            with files.opened(pdf) as (source, _):
                numbers = range(1, min(plates, source.page_count) + 1)
            return catalogue, [encoded(thumbnail(files, pdf, number, _PREVIEW_PX)) for number in numbers]

    def _pack(self) -> None:
        names, partial = names_in((self._export / EXPORT_MANIFEST).read_bytes()), self._folder / ".partial.zip"
        try:
            with zipfile.ZipFile(partial, "w") as archive, progress_bar("Packing", len(names) + 1) as advance:
                for name in (*names, EXPORT_MANIFEST):
                    is_text = name.endswith((".csv", ".json", ".txt", ".svg"))
                    archive.write(self._export / name, name, zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED)
                    advance()
            partial.replace(self._folder / EVERYTHING)
        finally:
            partial.unlink(missing_ok=True)

    def _make(self, wish: Wish) -> Delivery:
        self._workspace.drop_note("results/export")
        submissions = self._submissions()
        catch_up(self._workspace)
        stamp = digest_of(submissions, self._bookkeeper.stamp())
        report = export(self._workspace.folder, self._export, unreviewed=wish.unreviewed, **wish.options)
        self._pack()
        delivery = Delivery(stamp, wish, report.pages, report.drawings, report.doubts, report.unscaled, report.skipped)
        self._workspace.keep_notes({"results/export": delivery})
        return delivery

    def export(self, wish: Wish) -> None:
        self._workspace.keep_notes({"results/wish": wish})
        self._make(wish)

    def draw_atlas(self) -> None:
        """Of what the last wish exports."""
        from sherdlab.workflows.comparing import similar

        delivery = self.delivery if self.is_export_current else None
        stamp = (delivery or self._make(self.wish)).stamp
        similar(self._export, self.atlas.parent)
        self._workspace.keep_notes({"results/atlas": stamp})
