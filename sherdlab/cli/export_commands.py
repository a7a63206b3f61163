"""The commands that write an export folder."""

from pathlib import Path
from typing import Annotated

import typer

import sherdlab
from sherdlab.cli import options as o
from sherdlab.cli.commands import app
from sherdlab.cli.messages import say_report


def _finish(report: "sherdlab.Report") -> None:
    say_report(report)
    raise typer.Exit(1 if report.skipped else 0)


@app.command()
def run(
    inputs: Annotated[list[Path], o.INPUTS],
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
    paper: o.Paper = "A4",
    yolo: Annotated[bool, typer.Option("--yolo", help="Also write a training set, of unreviewed labels.")] = False,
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
            paper=paper,
            yolo=yolo,
        )
    )


@app.command()
def export(
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    out: o.Out = o.DEFAULT_OUT,
    from_file: Annotated[Path | None, typer.Option("--from", help="Read this JSON export of Label Studio.")] = None,
    prefix: o.Prefix = None,
    paper: o.Paper = "A4",
) -> None:
    """Export the accepted pages."""
    _finish(sherdlab.export(workspace, out, from_file=from_file, prefix=prefix, paper=paper))
