"""The commands. Each loads its workflow only when it runs, so that `--help` is quick."""

import shlex
import shutil
import sys
import time
import webbrowser
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import sherdlab
from sherdlab.cli import options as o
from sherdlab.cli.messages import say_arrival, say_evaluation, say_merge, say_review

if TYPE_CHECKING:
    from sherdlab.workflows.studio.annotating import PlateReview

app = typer.Typer(
    help="Pottery drawings from printed plates to a catalogue. With no command, it opens the home page.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"sherdlab {sherdlab.__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _home(
    context: typer.Context,
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a login.")] = "127.0.0.1",
    port: o.HomePort = None,
    studio_port: Annotated[int | None, typer.Option(help="Label Studio's. Else 8080, or any that is free.")] = None,
    browser: o.Browser = True,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    if command := context.invoked_subcommand:
        # Passed over in silence, a --workspace here would leave the command in another.
        if (workspace, host, port, studio_port, browser) != (o.DEFAULT_WORKSPACE, "127.0.0.1", None, None, True):
            raise sherdlab.SherdlabError(f"Put the options after the command, as in: sherdlab {command} --help")
        return
    from sherdlab.web import home

    with home(workspace, host=host, port=port, studio_port=studio_port) as url, suppress(KeyboardInterrupt):
        typer.echo(f"sherdlab is open at {url}\nLeave this window open while you work. Press Ctrl-C to stop.")
        if browser:
            webbrowser.open(url)
        while True:
            time.sleep(60)
    typer.echo(f"\nStopped. Everything is kept in {workspace}")


def _hold_open(
    opening: AbstractContextManager["PlateReview"], workspace: Path, home_port: int | None, browser: bool
) -> None:
    from sherdlab.web import home

    # An environment that was never activated has not put the command on the path.
    program = ["sherdlab"] if shutil.which("sherdlab") else [sys.executable, "-m", "sherdlab"]
    with opening as review, home(workspace, port=home_port, review=review) as url, suppress(KeyboardInterrupt):
        say_review(review, url, shlex.join([*program, "export", "--workspace", str(workspace)]))
        if browser:
            webbrowser.open(url)
        review.wait()
    typer.echo(f"\nStopped. Everything is kept in {workspace}")
    raise typer.Exit(1 if review.skipped else 0)


@app.command()
def demo(
    workspace: o.WorkspaceFolder = Path("sherdlab-demo"),
    port: o.StudioPort = None,
    home_port: o.HomePort = None,
    browser: o.Browser = True,
) -> None:
    """Try the whole loop on a small book that sherdlab draws itself."""
    from training.generator.book import ensure_demo_book

    book = ensure_demo_book(workspace / "demo-book.pdf")
    _hold_open(sherdlab.annotate(book, workspace, port=port), workspace, home_port, browser)


@app.command()
def annotate(
    inputs: Annotated[list[str] | None, o.INPUTS] = None,
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    pages: o.Pages = None,
    split_spreads: o.SplitSpreads = False,
    confidence: o.Confidence = None,
    margin_mm: o.Margin = None,
    profile: o.ProfileFile = None,
    model: o.ModelFolder = None,
    detector: o.DetectorWeights = None,
    classifier: o.ClassifierWeights = None,
    prefix: o.Prefix = None,
    url: o.ServerUrl = None,
    project: Annotated[int | None, typer.Option(help="The number of a project on that server to attach to.")] = None,
    images: Annotated[str | None, typer.Option(help="Show the page images from this s3:// folder.")] = None,
    overlap: o.Overlap = None,
    experts: o.Experts = None,
    train_every: o.TrainEvery = None,
    train_steps: o.TrainSteps = None,
    host: o.StudioHost = "127.0.0.1",
    public_url: o.PublicUrl = None,
    port: o.StudioPort = None,
    home_port: o.HomePort = None,
    browser: o.Browser = True,
) -> None:
    """Find the drawings and open them in Label Studio. With no INPUT, resume."""
    opening = sherdlab.annotate(
        inputs or [],
        workspace,
        pages=pages,
        split_spreads=split_spreads,
        confidence=confidence,
        margin_mm=margin_mm,
        profile=profile,
        model=model,
        detector=detector,
        classifier=classifier,
        prefix=prefix,
        url=url,
        project=project,
        images=images,
        overlap=overlap,
        experts=experts or None,
        train_every=train_every,
        train_steps=train_steps,
        host=host,
        public_url=public_url,
        port=port,
    )
    _hold_open(opening, workspace, home_port, browser)


@app.command("import")
def import_(
    source: Annotated[
        str, typer.Argument(help="A CSV or XLSX table. Or a PyPotteryLens folder, LabelMe files, or a YOLO set.")
    ],
    workspace: o.WorkspaceFolder = o.DEFAULT_WORKSPACE,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Also take values from an earlier export.")] = False,
    label: Annotated[list[str] | None, typer.Option(help="A label that stands for a drawing. Repeatable.")] = None,
    profile: o.ProfileFile = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes and store none.")] = False,
) -> None:
    """Merge a table's edits into the workspace, or move earlier work in."""
    # In a bucket, a folder is told only by having no suffix.
    if Path(source).is_dir() or Path(source).suffix.lower() in ("", ".json", ".yaml", ".yml"):
        arrival = sherdlab.import_work(source, workspace, labels=label or (), profile=profile, dry_run=dry_run)
        say_arrival(arrival, dry_run)
        raise typer.Exit(1 if arrival.skipped else 0)
    if label or profile:
        raise sherdlab.SherdlabError("--label and --profile are for earlier work, and not for a table.")
    merge = sherdlab.import_table(source, workspace, overwrite=overwrite, dry_run=dry_run)
    say_merge(merge, dry_run)
    raise typer.Exit(1 if merge.skipped else 0)


@app.command()
def evaluate(
    data: Annotated[Path, typer.Argument(help="A workspace, or a YOLO set's folder or YAML file.")],
    out: Annotated[Path, typer.Option(help="For evaluation.json and misses.png.")] = Path("sherdlab-evaluation"),
    split: Annotated[str, typer.Option(help="Of a YOLO set: val, train or test.")] = "val",
    confidence: o.Confidence = None,
    margin_mm: o.Margin = None,
    profile: o.ProfileFile = None,
    model: o.ModelFolder = None,
    detector: o.DetectorWeights = None,
    classifier: o.ClassifierWeights = None,
) -> None:
    """Measure a model against accepted pages or a YOLO set."""
    evaluation = sherdlab.evaluate(
        data,
        out,
        split=split,
        confidence=confidence,
        margin_mm=margin_mm,
        profile=profile,
        model=model,
        detector=detector,
        classifier=classifier,
    )
    say_evaluation(evaluation, out)
    raise typer.Exit(1 if evaluation.skipped else 0)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs a login.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="The backend's port.")] = 9090,
    url: Annotated[
        str | None, typer.Option(envvar="LABEL_STUDIO_URL", help="Take images from this Label Studio.")
    ] = None,
    workspace: Annotated[Path | None, typer.Option(help="Take images from this workspace.")] = None,
    bucket: Annotated[list[str] | None, typer.Option(help="Take images from this S3 bucket. Repeatable.")] = None,
    project: Annotated[
        list[str] | None, typer.Option(help="ID=WORKSPACE or ID=PROFILE: a project's own model. Repeatable.")
    ] = None,
    confidence: o.Confidence = None,
    margin_mm: o.Margin = None,
    profile: o.ProfileFile = None,
    model: o.ModelFolder = None,
    detector: o.DetectorWeights = None,
    classifier: o.ClassifierWeights = None,
) -> None:
    """Run the ML backend alone."""
    from sherdlab.workflows.studio import serving

    backend = serving.serve(
        host,
        port,
        workspace=workspace,
        studio_url=url,
        buckets=bucket or (),
        projects=project or (),
        profile=profile,
        model=model,
        detector=detector,
        classifier=classifier,
        confidence=confidence,
        margin_mm=margin_mm,
    )
    with backend as address, suppress(KeyboardInterrupt):
        typer.echo(f"The backend is at {address}\nPress Ctrl-C to stop.")
        while True:
            time.sleep(60)
