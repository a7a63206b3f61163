"""Writes the whole export folder."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from converters.sources import EXPORT_MANIFEST
from converters.yolo_sets import CLASSIFIER
from exporters.catalogue_csv import write_catalogue_csv, write_issues_csv
from exporters.catalogue_pdf import Figure, figure_of, write_catalogue_pdf
from exporters.coco import image_name, write_coco
from exporters.crops import crop_as_found, upright
from exporters.entries import entries_of
from exporters.publishing import publish, staging
from exporters.yolo import write_yolo
from sherdlab_core.files import encoded
from sherdlab_core.parallel import in_parallel
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Verdict
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Layout:
    profile: Profile
    prefix: str
    paper_pt: tuple[float, float]
    training_set: bool


def write_export(
    workspace: Workspace, verdicts: Sequence[Verdict], out: Path, layout: Layout, page_done: Callable[[], None]
) -> list[Path]:
    """Returns the new names of the user's own files that stood in the way."""
    with staging(out) as stage:
        crops, scratch, as_found = stage / "crops", stage / "figures", stage / "yolo" / CLASSIFIER
        for folder in (crops, scratch, as_found, stage / "pages"):
            folder.mkdir(parents=True)

        def cut_out(verdict: Verdict) -> list[Figure]:
            figures = []
            if verdict.statement.drawings:
                pixels = workspace.pixels(verdict.page)
                for entry in entries_of(verdict, layout.prefix):
                    crop = crop_as_found(pixels, entry.drawing)
                    if layout.training_set:
                        (as_found / f"{entry.id}.png").write_bytes(encoded(crop))
                    crop = upright(crop, entry.drawing)
                    (crops / f"{entry.id}.png").write_bytes(encoded(crop))
                    figures.append(figure_of(entry, crop, scratch))
            page_done()
            return figures

        figures = [figure for page in in_parallel(cut_out, verdicts) for figure in page]
        entries = [figure.entry for figure in figures]
        # An empty page is worth its image only once a person has confirmed that it is empty.
        sheets = list({v.page.sheet.id: v.page.sheet for v in verdicts if v.accepted or v.statement.drawings}.values())
        for sheet in sheets:
            shutil.copyfile(workspace.image_path(sheet), stage / image_name(sheet))
        write_coco(stage / "coco.json", sheets, entries, layout.profile.name)
        write_catalogue_csv(stage / "catalogue.csv", entries, layout.profile)
        write_issues_csv(stage / "issues.csv", verdicts, layout.prefix)
        write_catalogue_pdf(stage / "catalogue.pdf", figures, layout.paper_pt)
        shutil.rmtree(scratch)
        if layout.training_set:
            write_yolo(stage / "yolo", workspace, verdicts, entries, layout.profile)
        kept = publish(stage, out, EXPORT_MANIFEST)
    (out / "crops").mkdir(exist_ok=True)
    return kept
