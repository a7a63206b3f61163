"""Files to finished exports, with no review."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

from converters.buckets import BucketPath
from exporters.layout import Exporting
from sherdlab.workflows.books import checked
from sherdlab.workflows.choices import Choices, Finding, Location
from sherdlab.workflows.ingest.crews import Crew
from sherdlab.workflows.ingest.ingesting import ingest, take_stock
from sherdlab.workflows.mirroring import mirror_of, uploaded
from sherdlab.workflows.report import Report
from sherdlab.workflows.writing import checked_layout, write
from sherdlab_core.books import keep_particulars
from sherdlab_core.database import INSIDE_EXPORT
from sherdlab_core.extras import require_extra
from sherdlab_core.workspace import Workspace

# Reading a page's image again is half the work of exporting it.
_KEPT_IN_MEMORY_BYTES = 200 * 2**20


class Running(Finding, Exporting, total=False):
    """How drawings are found, and how they are exported."""


def _crew(choices: Choices, earlier: Workspace | None, scheduler: str | None, store: BucketPath | None) -> Crew:
    if not scheduler:
        return Crew(choices.finder(earlier), store)
    require_extra("cluster", "A scheduler")
    from sherdlab.workflows.ingest.clusters import Cluster

    return Cluster(scheduler, choices.finder(earlier), store)


def run(
    inputs: Location | Iterable[Location],
    out: Location,
    *,
    pages: str | None = None,
    split_spreads: bool = False,
    prefix: str | None = None,
    citation: str | None = None,
    yolo: bool = False,
    scheduler: str | None = None,
    **options: Unpack[Running],
) -> Report:
    """Find the drawings in PDFs, images and folders of them, and export them to `out`.

    The workspace is kept in `out/.sherdlab`, so a second call repeats no finished page.
    `prefix` and the `Finding` options stay as they were last given there, and so does `citation`,
    which is that of all the `inputs`. With the address of a Dask `scheduler`, its workers look at the pages.
    """
    finding = cast(Finding, {name: value for name, value in options.items() if name in Finding.__annotations__})
    exporting = cast(Exporting, {name: value for name, value in options.items() if name not in finding})
    bucket = BucketPath.of(out)
    local = mirror_of(bucket) if bucket else Path(out)
    folder = local / INSIDE_EXPORT
    earlier = Workspace.existing(folder)
    choices = Choices.of(earlier).changed(finding, prefix)
    layout, particulars = checked_layout(earlier, choices.profile, exporting), checked({"citation": citation})
    with closing(_crew(choices, earlier, scheduler, bucket / INSIDE_EXPORT if bucket else None)) as crew:
        files = take_stock(inputs, pages, crew, earlier)
        files.require_any(files.sources)
        workspace = Workspace(folder, create=True, memory_bytes=_KEPT_IN_MEMORY_BYTES)
        choices.store(workspace)
        if citation is not None:
            for source in files.sources:
                keep_particulars(workspace, source.id, particulars)
        ingested = ingest(workspace, crew, files, split_spreads)
    files.require_any(ingested)
    workspace.remember("model_version", crew.finder.version)
    judged = workspace.judgement().verdicts
    verdicts = [judged[page] for page in ingested]
    report = write(workspace, verdicts, local, choices, layout, files.skipped, lambda _: yolo)
    return uploaded(replace(report, workspace=local), local, bucket, "export") if bucket else report
