"""The commands for LiDAR prospection."""

import shlex
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sherdlab import survey
from sherdlab.cli import options as o
from sherdlab.cli.commands import app
from sherdlab.cli.messages import counted, say_row, say_skipped

if TYPE_CHECKING:
    from sherdlab import Review

commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(commands, name="survey", help="Find barrows, kilns and Celtic fields in LiDAR, and have them checked.")

_WORKSPACE = Path("sherdlab-survey")
_DTMS = Argument(metavar="DTM...", help="GeoTIFFs, a VRT, or folders of them.", show_default=False)
_SET = Argument(metavar="SET", help="A COCO file of relief chips, or its folder.", show_default=False)
Workspace = Annotated[Path, Option("--workspace", help="The folder that keeps the survey.")]
Confidence = Annotated[float | None, Option(help="Keep what is at least this sure, from 0.01 to 1. At first 0.5.")]
Model = Annotated[str | None, Option(help="A model folder. At first the shipped one, terrain.")]
Exclude = Annotated[list[Path] | None, Option(help="A vector file of zones in which nothing counts. Repeatable.")]
Demote = Annotated[list[Path] | None, Option(help="A vector file of zones that halve the confidence. Repeatable.")]
Known = Annotated[list[Path] | None, Option(help="A register of known sites: vectors, or a table. Repeatable.")]
Buffer = Annotated[float | None, Option("--buffer", help="Metres on each side of a zone's lines. At first 10.")]
Groups = Annotated[Path | None, Option(help="A table of file_name and group, for chips that overlap.")]
Cell = Annotated[float, Option("--cell", help="The metres that a pixel of the set covers.")]


def _layers(files: list[Path] | None) -> list[Path] | None:
    """The word `none` makes a workspace forget its files."""
    return [file for file in files if file != Path("none")] if files else None


def _say_written(written: "survey.Written", what: str = "") -> None:
    say_skipped(written.skipped)
    for kept in written.kept:
        typer.echo(f"A file of yours stood in the way. It is now {kept}")
    counts = ", ".join(counted(count, kind.replace("_", " ")) for kind, count in written.counts.items())
    what = what or counts.replace("elses", "else") or "no object"
    typer.echo(f"Wrote {what} from {written.area_km2:.4g} km² to {written.out}")
    raise typer.Exit(1 if written.skipped else 0)


def _say_scores(title: str, scores: Mapping[str, "survey.Score"]) -> None:
    say_row(title, "found", "spurious", "missed", "precision", "recall", "F1", width=16)
    for kind, score in scores.items():
        say_row(
            f"  {kind}", score.found, score.spurious, score.missed, score.precision, score.recall, score.f1, width=16
        )


def _say_open(review: "Review", workspace: Path) -> None:
    say_skipped(review.skipped)
    lines = {"Open": review.project_url, "Email": review.email, "Password": review.password}
    lines["Invite"] = review.invitation_url
    typer.echo(f"Label Studio is ready with {counted(review.pages, 'tile')}. People a tile: {review.overlap}.\n")
    typer.echo("\n".join(f"  {name:<10}{value}" for name, value in lines.items()))
    merge = shlex.join(["sherdlab", "survey", "consensus", "--workspace", str(workspace)])
    typer.echo(f"\nMerge the marks, now or later:\n\n  {merge}\n\nPress Ctrl-C to stop. The same command resumes.")


@commands.command()
def relief(
    dtms: Annotated[list[Path], _DTMS],
    out: Annotated[Path, Option(help="The folder for slrm.tif and hillshade.tif.")] = Path("relief"),
    radius: Annotated[float, Option(help="Of the local relief's mean, in metres.")] = 20,
    azimuth: Annotated[float, Option(help="The sun's direction, in degrees from north.")] = 315,
    elevation: Annotated[float, Option(help="The sun's height, in degrees.")] = 35,
) -> None:
    """Write the simple local relief model and the hillshade."""
    written = survey.relief(dtms, out, radius_m=radius, azimuth_deg=azimuth, elevation_deg=elevation)
    _say_written(written, "slrm.tif and hillshade.tif")


@commands.command()
def detect(
    dtms: Annotated[list[Path] | None, _DTMS] = None,
    out: Annotated[Path, Option(help="A .gpkg in the DTM's CRS, or a .geojson in WGS 84.")] = Path("found.gpkg"),
    workspace: Annotated[Path | None, Option(help="Also keep the survey here, and use its own model.")] = None,
    confidence: Confidence = None,
    model: Model = None,
    exclude: Exclude = None,
    demote: Demote = None,
    known: Known = None,
    buffer_m: Buffer = None,
) -> None:
    """Write what the model finds, as polygons."""
    written = survey.detect(
        dtms or [],
        out,
        workspace=workspace,
        confidence=confidence,
        model=model,
        exclude=_layers(exclude),
        demote=_layers(demote),
        known=_layers(known),
        buffer_m=buffer_m,
    )
    _say_written(written)


@commands.command()
def annotate(
    dtms: Annotated[list[Path] | None, _DTMS] = None,
    workspace: Workspace = _WORKSPACE,
    overlap: Annotated[int | None, Option(help="How many people must see each tile. At first 8.")] = None,
    experts: Annotated[list[str] | None, Option("--expert", help="The login of someone whose mark is enough.")] = None,
    proposals: Annotated[
        bool | None,
        Option("--show-proposals/--hide-proposals", help="The model's. At first hidden.", show_default=False),
    ] = None,
    profile: Annotated[Path | None, Option(help="A TOML file with classes of your own.")] = None,
    host: o.StudioHost = "127.0.0.1",
    public_url: o.PublicUrl = None,
    port: o.StudioPort = None,
    browser: o.Browser = True,
) -> None:
    """Offer tiles of 300 m to volunteers in Label Studio. With no DTM, resume."""
    opening = survey.annotate(
        dtms or [],
        workspace,
        overlap=overlap,
        experts=experts or None,
        show_proposals=proposals,
        profile=profile,
        host=host,
        public_url=public_url,
        port=port,
    )
    with opening as review, suppress(KeyboardInterrupt):
        _say_open(review, workspace)
        if browser:
            webbrowser.open(review.project_url)
        review.wait()
    typer.echo(f"\nStopped. Everything is kept in {workspace}")
    raise typer.Exit(1 if review.skipped else 0)


@commands.command()
def consensus(
    workspace: Workspace = _WORKSPACE,
    out: Annotated[Path, Option(help="A .gpkg in the DTM's CRS, or a .geojson in WGS 84.")] = Path("objects.gpkg"),
    votes: Annotated[int | None, Option(help="How many people must mark an object. At first 3.")] = None,
    confidence: Confidence = None,
    exclude: Exclude = None,
    demote: Demote = None,
    known: Known = None,
    buffer_m: Buffer = None,
) -> None:
    """Write what model and crowd have found, with votes and verdicts."""
    written = survey.consensus(
        workspace,
        out,
        votes=votes,
        confidence=confidence,
        exclude=_layers(exclude),
        demote=_layers(demote),
        known=_layers(known),
        buffer_m=buffer_m,
    )
    _say_written(written)


@commands.command()
def form(
    workspace: Workspace = _WORKSPACE,
    out: Annotated[Path, Option(help="The GeoPackage. The GPX file goes beside it.")] = Path("field/form.gpkg"),
    top: Annotated[int | None, Option(help="Only so many candidates, from the first in rank.")] = None,
) -> None:
    """Write the form for QGIS and QField, and waypoints."""
    _say_written(survey.form(workspace, out, top=top))


@commands.command("import")
def import_forms(
    forms: Annotated[list[Path], Argument(metavar="FORM...", help="Forms that have come back.", show_default=False)],
    workspace: Workspace = _WORKSPACE,
) -> None:
    """Keep the verdicts, measurements and photos of returned forms."""
    returned = survey.import_forms(forms, workspace)
    say_skipped(returned.skipped)
    typer.echo(f"Imported {counted(returned.new, 'report')}. Already in the workspace: {returned.repeated}.")
    if returned.conflicts:
        typer.echo(f"People disagree on {', '.join(returned.conflicts)}. All their reports are kept.")
    raise typer.Exit(1 if returned.skipped else 0)


@commands.command()
def report(
    workspace: Workspace = _WORKSPACE, out: Annotated[Path, Option(help="The HTML file.")] = Path("report.html")
) -> None:
    """Write an offline map with counts, densities and precision."""
    _say_written(survey.report(workspace, out))


@commands.command()
def training_set(
    workspace: Workspace = _WORKSPACE, out: Annotated[Path, Option(help="The set's folder.")] = Path("training-set")
) -> None:
    """Write the confirmed, known and rejected objects as a COCO set."""
    _say_written(survey.training_set(workspace, out))


@commands.command()
def train(
    data: Annotated[Path | None, _SET] = None,
    workspace: Annotated[Path | None, Option(help="With no SET, train on this survey.", show_default=False)] = None,
    out: Annotated[Path | None, Option(help="With a SET: the model folder to write.")] = None,
    folds: Annotated[int | None, Option(help="With a SET: cross-validate in so many folds.")] = None,
    groups: Groups = None,
    cell_m: Cell = 1,
    model: Model = None,
    steps: Annotated[int, Option(help="More take longer, and can learn more.")] = 400,
) -> None:
    """Fine-tune the model on a survey's verdicts, or on a set."""
    if (data and workspace) or (not data and (out or folds or groups or model)):
        raise typer.BadParameter("give either --workspace, or a SET with --out, --folds, --groups and --model")
    if data is None:
        run = survey.train(workspace or _WORKSPACE, steps=steps)
        typer.echo(
            f"{run.version} makes {counted(run.corrections, 'mistake')} on "
            f"{counted(run.validation_drawings, 'object')} that it was not taught, and {run.parent} makes "
            f"{run.parent_corrections}. " + ("The new model is promoted." if run.promoted else "The old model stays.")
        )
        return
    trial = survey.train_on_set(data, out, folds=folds, groups=groups, cell_m=cell_m, model=model, steps=steps)
    _say_scores("Before", trial.before)
    if trial.folds:
        _say_scores("Cross-validated", trial.after)
    if trial.out:
        typer.echo(f"The model is in {trial.out}. Give that folder as --model.")


@commands.command()
def evaluate(
    data: Annotated[Path, _SET],
    groups: Groups = None,
    cell_m: Cell = 1,
    model: Model = None,
    confidence: Confidence = None,
) -> None:
    """Measure a model against a set."""
    _say_scores("", survey.evaluate(data, groups=groups, cell_m=cell_m, model=model, confidence=confidence))
