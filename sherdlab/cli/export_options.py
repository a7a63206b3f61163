"""The options that `run` and `export` share. They are the keys of `Exporting`."""

import inspect
from collections.abc import Callable
from typing import Annotated

from typer import Option

from sherdlab.cli import options as o

_Texts = list[str] | None


def _declared(
    where: Annotated[
        _Texts,
        Option(metavar="FILTER", help="Only these: type=ENT, 'height_cm>=20', 'description~grave'. Repeatable."),
    ] = None,
    group_by: Annotated[
        _Texts, Option(metavar="COLUMNS", help="Put a heading over each value, as in source,type.")
    ] = None,
    sort_by: Annotated[_Texts, Option(metavar="COLUMNS", help="Keep this order, as in type,-height_cm.")] = None,
    paper: o.Paper = "A4",
    scale: Annotated[str | None, Option(help="Print all drawings at this true scale, such as 1:3.")] = None,
    caption: Annotated[
        str | None, Option(help="The text under a drawing, as in '{description}[, rim {rim_diameter_cm} cm]'.")
    ] = None,
    section_side: Annotated[str, Option(help="left, right, or as-printed, which mirrors nothing.")] = "left",
    concordance: Annotated[
        bool | None, Option(help="Number the drawings, and list them by source. At first only with --scale.")
    ] = None,
    title: Annotated[str | None, Option(help="Of the PDF and the deposit.")] = None,
    svg: Annotated[bool, Option("--svg", help="Also write each drawing as SVG, in millimetres.")] = False,
    transparent: Annotated[bool, Option("--transparent", help="Also write each drawing as a transparent PNG.")] = False,
    sections: Annotated[bool, Option("--sections", help="Also write each section's outline, for Momocs.")] = False,
    deposit: Annotated[bool, Option("--deposit", help="Also write deposit.zip, for a data repository.")] = False,
    deposit_images: Annotated[bool, Option(help="Whether the deposit holds the drawings themselves.")] = True,
    author: Annotated[str | None, Option(help="Of the PDF and the deposit.")] = None,
    licence: Annotated[str | None, Option("--licence", "--license", help="Of the deposit, as CC-BY-4.0.")] = None,
) -> None:
    """Only its parameters are used."""


def with_export_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer then shows them in the place of the command's `**options`, and passes them there."""
    *own, _ = inspect.signature(command).parameters.values()
    command.__dict__["__signature__"] = inspect.Signature([*own, *inspect.signature(_declared).parameters.values()])
    command.__annotations__.update(_declared.__annotations__)
    return command
