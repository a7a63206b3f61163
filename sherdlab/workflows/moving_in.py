"""Earlier work from PyPotteryLens, LabelMe or a YOLO set becomes accepted pages of a workspace."""

import math
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from converters.earlier_work.labelme import read_labelme
from converters.earlier_work.lens import read_lens
from converters.earlier_work.marks import Mark, Marked
from converters.earlier_work.yolo import read_yolo
from sherdlab.workflows.choices import Choices, Location
from sherdlab.workflows.ingest.crews import Crew
from sherdlab.workflows.ingest.ingesting import ingest, take_stock
from sherdlab.workflows.mirroring import with_buckets
from sherdlab_core.current import STEERING, folded, settled
from sherdlab_core.earlier_work import imported
from sherdlab_core.errors import SherdlabError
from sherdlab_core.merging import Merger
from sherdlab_core.profiles import COLUMNS, FURTHER_COLUMNS, Profile
from sherdlab_core.records import Drawing, Page, Skipped, turned
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Arrival:
    pages: int
    outlined_pages: int
    """Those that count as accepted. The others have only the model's prediction."""
    drawings: int
    skipped: tuple[Skipped, ...]


def _classes(words: Iterable[str], profile: Profile) -> dict[str, str]:
    said = set(map(folded, words))
    return {group.name: value for group in profile.classes for value in group.values if folded(value) in said}


def _drawn_labels(counts: Counter[str], chosen: Iterable[str], profile: Profile) -> set[str]:
    """The labels that stand for drawings. A scale bar that passed for one would be exported, and learnt."""
    present, wanted = set(map(folded, counts)), set(map(folded, [chosen] if isinstance(chosen, str) else chosen))
    known = {label for label in present if label == folded(profile.name) or _classes([label], profile)}
    if wanted - present or (not wanted and not known and len(present) > 1):
        listed = ", ".join(f"{label} ({count})" for label, count in counts.most_common(30))
        raise SherdlabError(f"The outlines have the labels {listed}. Name each that stands for a drawing with --label.")
    return wanted or known or present


def _cells(marks: Sequence[Mark], profile: Profile, has_own_labels: bool) -> list[dict[str, str]]:
    """A column whose name means something else to us is kept under another."""
    taken = {*COLUMNS, *FURTHER_COLUMNS, *STEERING} - (set(profile.fields + profile.page_fields) - set(STEERING))
    reserved = set(map(folded, [*taken, *(group.name for group in profile.classes)]))
    return [
        {f"imported_{name}" if folded(name) in reserved else name: cell for name, cell in mark.cells.items()}
        | ({"label": mark.label} if has_own_labels else {})
        for mark in marks
    ]


def _record(workspace: Workspace, page: Page, marks: Sequence[Mark], profile: Profile) -> list[str]:
    """Returns the drawings' ids."""
    size_px = page.sheet.width_px, page.sheet.height_px
    drawings = [
        Drawing(turned(mark.outline(size_px), size_px, page.turns), _classes([mark.label, *mark.words], profile))
        for mark in marks
    ]
    return [str(drawing.id) for drawing in workspace.record(page, imported(drawings, profile)).drawings]


@with_buckets("work")
def import_work(
    work: Location,
    workspace: Location,
    *,
    labels: Iterable[str] = (),
    profile: Location | None = None,
    dry_run: bool = False,
) -> Arrival:
    """Add a PyPotteryLens folder, LabelMe files or a YOLO set to the workspace, which is made if need be.

    `labels` are those that stand for drawings. With `dry_run`, the work is only read and counted.
    """
    location, earlier = Path(work).absolute(), Workspace.existing(Path(workspace))
    choices = Choices.of(earlier).changed({"profile": profile})
    with tempfile.TemporaryDirectory() as scratch, closing(Crew(choices.finder(earlier))) as crew:
        entries = read_lens(location) or read_yolo(location) or read_labelme(location, Path(scratch))
        found = [entry for entry in entries if isinstance(entry, Marked)]
        skipped = [entry for entry in entries if isinstance(entry, Skipped)]
        if not found:
            raise SherdlabError(
                f"{work} holds no PyPotteryLens masks with their pages, no LabelMe file and no YOLO set with a "
                "data.yaml." + "".join(f"\n  {entry}" for entry in skipped)
            )
        counts = Counter(mark.label for entry in found for mark in entry.marks or ())
        drawn = _drawn_labels(counts, labels, choices.profile)
        kept = {
            entry.image: [m for m in entry.marks if folded(m.label) in drawn]
            for entry in found
            if entry.marks is not None
        }
        skipped += [
            Skipped(f"the label {label} ({count})", "it was not taken for a drawing; --label names those that are")
            for label, count in counts.items()
            if folded(label) not in drawn and not labels
        ]
        files = take_stock([entry.image for entry in found], "1", crew, earlier)
        files.require_any(files.sources)
        if dry_run:
            return Arrival(len(files.sources), len(kept), sum(map(len, kept.values())), (*skipped, *files.skipped))
        opened = earlier or Workspace(Path(workspace), create=True)
        choices.store(opened)
        pages = {page.sheet.source_id: page for page in ingest(opened, crew, files, split_spreads=False)}
    has_own_labels = len(drawn) > 1 and not all(_classes([label], choices.profile) for label in drawn)
    rows, outlined = [], set()
    for entry in found:
        if entry.image not in kept or not (page := pages.get(files.ids.get(entry.image, ""))):
            continue
        aspect = page.sheet.width_px / page.sheet.height_px
        if page.half or not math.isclose(entry.aspect or aspect, aspect, rel_tol=0.02):
            skipped.append(Skipped(entry.image.name, "it was outlined in another shape: turned, cropped or unsplit"))
        elif page not in outlined:
            outlined.add(page)
            marks = kept[entry.image]
            cells = zip(
                _record(opened, page, marks, choices.profile),
                _cells(marks, choices.profile, has_own_labels),
                strict=True,
            )
            rows += [(f"a drawing on {entry.image.name}", row | {"id": drawing_id}) for drawing_id, row in cells]
    verdicts = opened.judgement().verdicts
    merger = Merger(choices.profile, {}, overwrite=False)
    merger.merge(settled(opened, [verdicts[page] for page in outlined], choices.profile), rows)
    opened.record_edits([(change.id, change.column, change.after) for change in merger.changes], location.name)
    return Arrival(len(pages), len(outlined), len(rows), (*skipped, *files.skipped, *merger.skipped))
