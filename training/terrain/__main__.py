"""`python -m training.terrain`: rebuilds the terrain model from a seed and real ground."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from typer import Option

from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError
from sherdlab_core.extras import require_extra


def _heights(file: Path) -> Pixels:
    from converters.dtms import opened_dtm
    from sherdlab_core.terrain.grids import Grid

    with opened_dtm([file]) as dtm:
        heights = dtm.heights(Grid.over(dtm.bounds))
    if np.isnan(heights).any():
        raise SherdlabError(f"{file} has gaps. Fill them, or cut out a part that has none.")
    return heights


def rebuild(
    out: Annotated[Path, Option(help="The model folder to write. Checkpoints go to its checkpoints/.")],
    ground: Annotated[list[Path] | None, Option(help="A real DTM without monuments, to mix in. Repeatable.")] = None,
    seed: int = 0,
    steps: Annotated[int, Option(min=1)] = 12000,
) -> None:
    """Train the terrain model, on a GPU if there is one. The same command resumes."""
    try:
        for extra in ("survey", "train"):
            require_extra(extra, "Training")
        dtms = [_heights(file) for file in ground or ()]
    except SherdlabError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(2) from error
    from training.terrain.recipe import trained

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    print(f"{trained(dtms, seed, steps, out).facts.version} is in {out}")


if __name__ == "__main__":
    typer.run(rebuild)
