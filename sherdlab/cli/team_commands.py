"""The commands for those who lead a team: progress, consensus, retraining and model versions."""

from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

import sherdlab
from sherdlab.cli import options as o
from sherdlab.cli.commands import app
from sherdlab.cli.messages import counted, say_row, say_skipped

if TYPE_CHECKING:
    from sherdlab import Status


def _say_models(status: "Status") -> None:
    typer.echo(f"{status.model_version} is in use.")
    if status.trainings:
        say_row("", "pages taught", "corrections", "its parent's", width=20)
    for run in status.trainings:
        verdict = f"promoted over {run.parent}" if run.promoted else "not better"
        say_row(run.version, run.trained_pages, run.corrections, run.parent_corrections, f"  {verdict}", width=20)


@app.command()
def status(
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    out: Annotated[Path | None, typer.Option(help="The page with plots. Else status.html in the workspace.")] = None,
) -> None:
    """Show progress, annotators and models, and write them as a page with plots."""
    from sherdlab_core.workspace import Workspace

    out = out or Workspace(workspace).folder / "status.html"
    found, members = sherdlab.status(workspace, out), Workspace(workspace).team.members
    states = ", ".join(f"{count} {state}" for state, count in reversed(found.pages.items()))
    typer.echo(
        f"{counted(sum(found.pages.values()), 'page')}: {states}. {counted(found.drawings, 'drawing')} accepted."
    )
    if found.agreements:
        typer.echo(f"Agreement is {fmean(found.agreements):.2f} on {counted(len(found.agreements), 'shared page')}.")
    if found.annotators:
        typer.echo()
        say_row("", "pages", "seconds a page", "reliability")
    for person in found.annotators:
        seconds = None if person.seconds_a_page is None else round(person.seconds_a_page)
        remark = f"  {members.get(person.name, '')}  {person.remark}".rstrip()
        say_row(person.name, person.pages, seconds, person.reliability, remark.ljust(15))
    typer.echo()
    _say_models(found)
    typer.echo(f"\nThe plots are in {out}")


@app.command()
def consensus(
    export: Annotated[Path, typer.Argument(help="A JSON export of any Label Studio project.")],
    out: Annotated[Path, typer.Option(help="The JSON file to write.")] = Path("merged.json"),
    experts: Annotated[
        list[str] | None, typer.Option("--expert", help="The number or login of someone whose word wins. Repeatable.")
    ] = None,
) -> None:
    """Merge several people's polygons, rectangles or key points into one annotation a task."""
    merged = sherdlab.consensus(export, out, experts=experts or ())
    say_skipped(merged.skipped)
    say_row("", "reliability", "precision", "vigilance", width=20)
    for name, standing in sorted(merged.standings.items(), key=lambda entry: -entry[1].reliability):
        figures = (standing.reliability, standing.precision, standing.vigilance) if standing.cases else (None,) * 3
        say_row(name, *figures, width=20)
    typer.echo(
        f"\nWrote {counted(merged.regions, 'region')} of {counted(merged.tasks, 'task')} to {out}. "
        f"Disputed tasks: {merged.disputed}."
    )
    raise typer.Exit(1 if merged.skipped else 0)


@app.command()
def train(
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    steps: Annotated[int, typer.Option(help="More take longer, and can learn more.")] = 300,
) -> None:
    """Retrain on the accepted pages, and use the new model if it does better."""
    run = sherdlab.train(workspace, steps=steps)
    typer.echo(
        f"{run.version} needs {counted(run.corrections, 'correction')} on "
        f"{counted(run.validation_pages, 'validation page')}, and {run.parent} needs {run.parent_corrections}. "
        + ("The new model is promoted." if run.promoted else "The old model stays.")
    )


@app.command()
def models(
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    use: Annotated[str | None, typer.Option(help="Put this version in use.")] = None,
    rollback: Annotated[bool, typer.Option("--rollback", help="Go back to the version before.")] = False,
) -> None:
    """List the workspace's model versions, or change the one in use."""
    if use and rollback:
        raise typer.BadParameter("give either --use or --rollback")
    if use or rollback:
        sherdlab.use_model(workspace, use)
    _say_models(sherdlab.status(workspace))
