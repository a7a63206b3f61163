"""Writes the whole export folder."""

import hashlib
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from converters.sources import EXPORT_MANIFEST
from converters.yolo_sets import CLASSIFIER
from exporters.catalogue import Catalogue
from exporters.catalogue_csv import write_issues_csv, write_table
from exporters.catalogue_pdf import keep_figure, write_catalogue_pdf
from exporters.catalogue_xlsx import thumbnail_of, write_catalogue_xlsx
from exporters.coco import image_name, write_coco
from exporters.crops import crop_as_found, upright
from exporters.deposit import write_deposit
from exporters.entries import Entry
from exporters.images import has_section, write_images
from exporters.plates.paging import plates_of
from exporters.publishing import intact_state, publish, staging
from exporters.yolo import write_yolo
from sherdlab_core.arrays import Pixels
from sherdlab_core.files import encoded
from sherdlab_core.parallel import in_parallel
from sherdlab_core.records import Page, Verdict
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Written:
    doubts: int
    kept: list[Path]
    """The new names of the user's own files that stood in the way."""


def _cut_out(
    workspace: Workspace, entries: Iterable[Entry], use: Callable[[Entry, Pixels], None], done: Callable[[], None]
) -> None:
    """Hands each entry and its crop as found to `use`, on several threads. A page is read once."""
    on_page: dict[Page, list[Entry]] = defaultdict(list)
    for entry in entries:
        on_page[entry.verdict.page].append(entry)

    def cut(page: Page) -> None:
        pixels = workspace.pixels(page)
        for entry in on_page[page]:
            use(entry, crop_as_found(pixels, entry.drawing))

    for _ in in_parallel(cut, on_page):
        done()


def preview_pdf(workspace: Workspace, catalogue: Catalogue, count: int) -> bytes:
    """The first plates of catalogue.pdf. Only their drawings are cut out."""
    layout = catalogue.layout
    plates = plates_of(catalogue.entries, layout)[:count]
    cards = {card.entry.id: card for plate in plates for card, _, _ in plate.cards}
    with TemporaryDirectory() as name:
        folder = Path(name)

        def use(entry: Entry, crop: Pixels) -> None:
            keep_figure(folder, cards[entry.id], upright(crop, entry.drawing, layout.section_side))

        _cut_out(workspace, (card.entry for card in cards.values()), use, lambda: None)
        write_catalogue_pdf(folder / "preview.pdf", plates, layout, folder)
        return (folder / "preview.pdf").read_bytes()


def _recipe(catalogue: Catalogue, training: Sequence[Verdict], software: str) -> str:
    """A digest of all that goes into an export."""
    # A checkout can change without its version.
    code = software, max(file.stat().st_mtime for file in Path(__file__).parent.rglob("*.py"))
    said = [(verdict.page, verdict.statement, verdict.state) for verdict in catalogue.verdicts]
    parts = (code, catalogue.layout.given, catalogue.profile, catalogue.columns, *said)
    digest = hashlib.sha256()
    for part in (
        *parts,
        *((e.cells, e.book) for e in catalogue.unfiltered),
        *((v.page, v.statement) for v in training),
    ):
        digest.update(repr(part).encode())
    return digest.hexdigest()


def write_export(
    workspace: Workspace,
    catalogue: Catalogue,
    out: Path,
    training: Sequence[Verdict],
    software: str,
    page_done: Callable[[], None],
) -> Written:
    """Does nothing if the folder already holds just that.

    `training` are the pages of the YOLO set. It ignores filters: a drawing left out would be learnt as paper.
    """
    recipe = _recipe(catalogue, training, software)
    last = workspace.setting("last_export")
    if last and last["recipe"] == recipe and last["state"] == intact_state(out, EXPORT_MANIFEST):
        return Written(last["doubts"], [])
    written = _write(workspace, catalogue, out, training, software, page_done)
    state = hashlib.sha256((out / EXPORT_MANIFEST).read_bytes()).hexdigest()
    workspace.remember("last_export", {"recipe": recipe, "state": state, "doubts": written.doubts})
    return written


def _write(
    workspace: Workspace,
    catalogue: Catalogue,
    out: Path,
    training: Sequence[Verdict],
    software: str,
    page_done: Callable[[], None],
) -> Written:
    layout, entries, verdicts = catalogue.layout, catalogue.entries, catalogue.verdicts
    plates = plates_of(entries, layout)
    cards = {card.entry.id: card for plate in plates for card, _, _ in plate.cards}
    taught_pages = {verdict.page for verdict in training}
    taught = {entry.id: entry for entry in catalogue.unfiltered if entry.verdict.page in taught_pages}
    images: dict[str, list[str]] = {}
    thumbnails: dict[str, bytes] = {}
    with staging(out) as stage:
        figures, as_found = stage / "figures", stage / "yolo" / CLASSIFIER
        for folder in (figures, as_found, stage / "pages"):
            folder.mkdir(parents=True)

        def use(entry: Entry, crop: Pixels) -> None:
            if entry.id in taught:
                (as_found / f"{entry.id}.png").write_bytes(encoded(crop))
            if entry.id in cards:
                images[entry.id] = write_images(stage, entry, crop, layout)
                shown = upright(crop, entry.drawing, layout.section_side)
                thumbnails[entry.id] = thumbnail_of(shown)
                keep_figure(figures, cards[entry.id], shown)

        _cut_out(workspace, (e for e in catalogue.unfiltered if e.id in cards or e.id in taught), use, page_done)
        # An empty page is worth its image only once a person has confirmed that it is empty.
        sheets = {v.page.sheet: v.page for v in verdicts if v.accepted or v.statement.drawings}
        for sheet, page in sheets.items():
            (stage / image_name(sheet)).write_bytes(workspace.sheet_image(page))
        write_coco(stage / "coco.json", list(sheets), entries, catalogue.profile.name)
        write_table(stage / "catalogue.csv", catalogue.columns, (entry.cells for entry in entries))
        write_catalogue_xlsx(stage / "catalogue.xlsx", catalogue.columns, entries, thumbnails)
        write_catalogue_pdf(stage / "catalogue.pdf", plates, layout, figures)
        shutil.rmtree(figures)
        untraced = [
            entry
            for entry in entries
            if layout.given.get("sections") and has_section(entry)
            if not any(name.startswith("sections/") for name in images[entry.id])
        ]
        doubts = write_issues_csv(stage / "issues.csv", verdicts, entries, untraced)
        if training:
            write_yolo(stage / "yolo", workspace, training, list(taught.values()), catalogue.profile)
        if layout.given.get("deposit"):
            write_deposit(stage, catalogue, images, software)
        kept = publish(stage, out, EXPORT_MANIFEST)
    (out / "crops").mkdir(exist_ok=True)
    return Written(doubts, kept)
