"""The commands that write an export folder, and the one that says how to cite its books."""

from pathlib import Path
from typing import Annotated, Any

import typer

import sherdlab
from sherdlab.cli import options as o
from sherdlab.cli.commands import app
from sherdlab.cli.export_options import with_export_options
from sherdlab.cli.messages import counted, say_report


def _finish(report: "sherdlab.Report") -> None:
    say_report(report)
    if report.workspace:
        typer.echo(f"To carry on from this run, give the other commands --workspace {report.workspace}")
    if report.filtered:
        typer.echo(f"The filters left out {counted(report.filtered, 'drawing')}.")
    if report.unscaled:
        typer.echo(f"The PDF sets apart {counted(report.unscaled, 'drawing')} of unknown scale.")
    raise typer.Exit(1 if report.skipped else 0)


@app.command()
@with_export_options
def run(
    inputs: Annotated[list[str], o.INPUTS],
    out: o.Out = o.DEFAULT_OUT,
    pages: o.Pages = None,
    split_spreads: o.SplitSpreads = False,
    confidence: o.Confidence = None,
    margin_mm: o.Margin = None,
    profile: o.ProfileFile = None,
    model: o.ModelFolder = None,
    detector: o.DetectorWeights = None,
    classifier: o.ClassifierWeights = None,
    prefix: o.Prefix = None,
    citation: Annotated[str | None, typer.Option(help="How to cite these files, such as 'Rossi 2004'.")] = None,
    yolo: Annotated[bool, typer.Option("--yolo", help="Also write a training set, of unreviewed labels.")] = False,
    scheduler: Annotated[str | None, typer.Option(help="Spread the pages over this Dask cluster: tcp://...")] = None,
    **options: Any,
) -> None:
    """Find the drawings and export them, with no review."""
    _finish(
        sherdlab.run(
            inputs,
            out,
            pages=pages,
            split_spreads=split_spreads,
            confidence=confidence,
            margin_mm=margin_mm,
            profile=profile,
            model=model,
            detector=detector,
            classifier=classifier,
            prefix=prefix,
            citation=citation,
            yolo=yolo,
            scheduler=scheduler,
            **options,
        )
    )


@app.command()
@with_export_options
def export(
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    out: o.Out = o.DEFAULT_OUT,
    from_file: Annotated[Path | None, typer.Option("--from", help="Read this JSON export of Label Studio.")] = None,
    prefix: o.Prefix = None,
    unreviewed: Annotated[
        bool, typer.Option("--unreviewed", help="Also export the pages that are not accepted, such as those of a run.")
    ] = False,
    **options: Any,
) -> None:
    """Export the pages that are accepted, or corrected on the home page."""
    _finish(sherdlab.export(workspace, out, from_file=from_file, prefix=prefix, unreviewed=unreviewed, **options))


@app.command()
def books(
    book: Annotated[str | None, typer.Argument(help="A file, its name or id, or a pattern such as 'scan_*'.")] = None,
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    citation: Annotated[str | None, typer.Option(help="Stands under its drawings, as 'Rossi 2004'.")] = None,
    credit: Annotated[str | None, typer.Option(help="Its full reference and licence.")] = None,
    plate_word: Annotated[str | None, typer.Option(help="What it calls a plate, as Taf. or fig. At first pl.")] = None,
    prefix: Annotated[str | None, typer.Option(help="Text to put before the ids of its drawings.")] = None,
    withheld: Annotated[
        bool | None, typer.Option("--withhold/--release", help="Whether deposits leave its images out.")
    ] = None,
) -> None:
    """List the workspace's books, or say how to cite one."""
    if book is not None:
        listed = sherdlab.describe_book(
            workspace, book, citation=citation, credit=credit, plate_word=plate_word, prefix=prefix, withheld=withheld
        )
    elif {citation, credit, plate_word, prefix, withheld} == {None}:
        listed = sherdlab.books(workspace)
    else:
        raise sherdlab.SherdlabError("Name the book, as in: sherdlab books rossi.pdf --citation 'Rossi 2004'")
    for entry in listed:
        notes = [f"prefix {entry.prefix}" * bool(entry.prefix), "images withheld" * entry.withheld, entry.credit]
        typer.echo(f"{entry.id}  {entry.name}: " + "; ".join(filter(None, [f"cited as {entry.citation}", *notes])))
