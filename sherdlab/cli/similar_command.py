"""The command that finds parallels."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import sherdlab
from sherdlab.cli.commands import app
from sherdlab.cli.messages import counted, say_skipped


@app.command()
def similar(
    exports: Annotated[list[Path], Argument(metavar="EXPORT_DIR...", help="Folders from run or export.")],
    out: Annotated[Path, Option(help="The folder for the tables and atlas.html.")] = Path("sherdlab-parallels"),
    query: Annotated[list[Path] | None, Option(help="A picture of one more drawing, mouth up. Repeatable.")] = None,
    neighbours: Annotated[int, Option(help="How many parallels to list for each drawing.")] = 5,
    method: Annotated[str, Option(help="shape, or vae to train the autoencoder of PyPotteryLens's paper.")] = "shape",
    epochs: Annotated[int | None, Option(help="The length of the vae's training. At first 30.")] = None,
) -> None:
    """Find each drawing's parallels by shape, and map them in an atlas."""
    found = sherdlab.similar(exports, out, query=query or (), neighbours=neighbours, method=method, epochs=epochs)
    say_skipped(found.skipped)
    for kept in found.kept:
        typer.echo(f"A file of yours stood where the results are written. It is now {kept}")
    for name, nearest in found.queries.items():
        typer.echo(f"Nearest to {name}:")
        for rank, neighbour in enumerate(nearest, 1):
            typer.echo(f"{rank:>3}  {neighbour.distance:.3f}  {neighbour.id}  {neighbour.citation}")
    typer.echo(f"Compared {counted(len(found.neighbours), 'drawing')}. Open {found.atlas}")
    if found.reprints:
        typer.echo(f"{out / 'reprints.csv'} lists {counted(len(found.reprints), 'reprint')}.")
    raise typer.Exit(1 if found.skipped else 0)
