"""The command that analyses finds in 3D."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sherdlab.cli.commands import app
from sherdlab.cli.messages import counted, say_skipped

_MOST_NAMED = 20


def _column(purpose: str) -> object:
    return Option(metavar="COLUMN", help=f"{purpose} Else found by its name.")


@app.command()
def finds(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV or XLSX file with a row for each find.")],
    out: Annotated[Path, Option(help="The folder for the report and tables.")] = Path("sherdlab-finds"),
    x: Annotated[str | None, Option("--x", metavar="COLUMN", help="Easting. Else found by its name.")] = None,
    y: Annotated[str | None, Option("--y", metavar="COLUMN", help="Northing. Likewise.")] = None,
    z: Annotated[str | None, Option("--z", metavar="COLUMN", help="Height or depth, or none. Likewise.")] = None,
    length_unit: Annotated[str | None, Option(help="m, cm or mm. Else judged from the coordinates.")] = None,
    unit: Annotated[str | None, _column("The stratigraphic unit, or none.")] = None,
    level: Annotated[str | None, _column("The level that groups units, or none.")] = None,
    category: Annotated[str | None, _column("The kind of find, or none.")] = None,
    attribute: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="For factors and networks. Repeatable. Else all that fit.")
    ] = None,
    keep: Annotated[list[str] | None, Option(help="Only rows such as code=BONE,TOOTH or 'z>-2'. Repeatable.")] = None,
    drop: Annotated[list[str] | None, Option(help="Leave out such rows. Repeatable.")] = None,
    all_rows: Annotated[bool, Option("--all-rows", help="Count survey points and samples as finds.")] = False,
    missing: Annotated[list[str] | None, Option(help="A further code for a missing value. Repeatable.")] = None,
    catalogue: Annotated[Path | None, Option(help="A catalogue.csv to join by inventory number.")] = None,
    inventory: Annotated[str | None, _column("The inventory number.")] = None,
    sectors: Annotated[Path | None, Option(help="A table of square, sub-square, spit, top, bottom and unit.")] = None,
    square_size: Annotated[float | None, Option(help="The side of the sector table's squares. Else 1 m.")] = None,
    grid: Annotated[
        tuple[float, float] | None, Option(metavar="SIDE HEIGHT", help="Regular sectors. Else sized to the finds.")
    ] = None,
    method: Annotated[str, Option(help="optics, dbscan, hdbscan or cdc.")] = "optics",
    eps: Annotated[float | None, Option(help="The radius of dbscan or optics, in the coordinates' unit.")] = None,
    min_points: Annotated[int | None, Option(help="Finds in a neighbourhood. Else chosen from their number.")] = None,
    ratio: Annotated[float | None, Option(help="The share of finds that cdc counts as inside. Else 0.7.")] = None,
    repeats: Annotated[int, Option(help="Further placements of the sieved finds.")] = 10,
    threshold: Annotated[
        list[float] | None, Option(help="The percentage that makes a link. Repeatable. Else 46 and 40.")
    ] = None,
    fdr: Annotated[float, Option(help="The false discovery rate of links, or 1 for no test.")] = 0.05,
    seed: Annotated[int, Option(help="For all that is random.")] = 0,
) -> None:
    """Find clusters, factors and networks among an excavation's finds."""
    from sherdlab.finds import analyse

    analysis = analyse(
        table,
        out,
        x=x,
        y=y,
        z=z,
        length_unit=length_unit,
        unit=unit,
        level=level,
        category=category,
        attributes=attribute or (),
        keep=keep or (),
        drop=drop or (),
        all_rows=all_rows,
        missing=missing or (),
        catalogue=catalogue,
        inventory=inventory,
        sectors=sectors,
        square_size=square_size,
        grid=grid,
        method=method,
        eps=eps,
        min_points=min_points,
        ratio=ratio,
        repeats=repeats,
        thresholds=threshold or (46, 40),
        fdr=fdr,
        seed=seed,
    )
    say_skipped(analysis.skipped[:_MOST_NAMED])
    left_out = [f"Left out {counted(count, 'row')}: {cause}" for cause, count in analysis.left_out.items()]
    if left_out:
        left_out.append(f"{out / 'tables' / 'positions.csv'} names each row that is left out.")
    kept = [f"A file of yours stood where the results go. It is now {file}" for file in analysis.kept]
    for lines in (analysis.assumptions, left_out, analysis.findings):
        typer.echo("".join(f"{line}\n" for line in lines), nl=bool(lines))
    typer.echo("\n".join([*kept, f"Open {out / 'report.html'}"]))
    raise typer.Exit(1 if analysis.skipped else 0)
