"""A table of finds to its clusters, factors, networks and report."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from converters.finds.choices import TableChoices
from converters.finds.table import read_finds
from exporters.finds.folder import write_study
from exporters.finds.sentences import findings
from exporters.finds.tables import tables_of
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.progress import progress_bar
from sherdlab_core.analysis.finds.clusters import Method
from sherdlab_core.analysis.finds.networks import LinkRule
from sherdlab_core.analysis.finds.study import STEPS, study
from sherdlab_core.errors import SherdlabError
from sherdlab_core.records import Skipped


@dataclass(frozen=True, slots=True)
class Analysis:
    tables: dict[str, pd.DataFrame]
    """By the name of their file: `finds`, `clusters`, `links` and so on."""
    findings: tuple[str, ...]
    assumptions: tuple[str, ...]
    left_out: dict[str, int]
    """How many rows, for each cause."""
    skipped: tuple[Skipped, ...]
    """Those of them that hold a mistake."""
    kept: tuple[Path, ...]
    """The new names of your own files that stood where the results are written."""


def _several(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


@with_buckets("table", "sectors", "catalogue")
def analyse(
    table: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    z: str | None = None,
    length_unit: str | None = None,
    unit: str | None = None,
    level: str | None = None,
    category: str | None = None,
    attributes: Sequence[str] = (),
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    all_rows: bool = False,
    missing: Sequence[str] = (),
    catalogue: str | PathLike[str] | None = None,
    inventory: str | None = None,
    sectors: str | PathLike[str] | None = None,
    square_size: float | None = None,
    grid: tuple[float, float] | None = None,
    method: str = "optics",
    eps: float | None = None,
    min_points: int | None = None,
    ratio: float | None = None,
    repeats: int = 10,
    thresholds: Sequence[float] = (46, 40),
    fdr: float = 0.05,
    seed: int = 0,
) -> Analysis:
    """All that `sherdlab finds` does, with its options as keywords. With no `out`, nothing is written."""
    asked, rule = Method(method.lower(), eps, min_points, ratio), LinkRule(thresholds, fdr)
    if seed < 0 or not 0 <= repeats <= 1000:
        raise SherdlabError("--seed must be 0 or more, and --repeats from 0 to 1000.")
    if out is not None and Path(out, "finds.csv").resolve() == Path(table).resolve():
        raise SherdlabError(f"The results would take the place of {table}. Choose another folder with --out.")
    choices = TableChoices(
        x=x,
        y=y,
        z=z,
        unit=unit,
        level=level,
        category=category,
        attributes=_several(attributes),
        keep=_several(keep),
        drop=_several(drop),
        all_rows=all_rows,
        missing=_several(missing),
        length_unit=length_unit,
        sectors=Path(sectors) if sectors else None,
        square_size=square_size,
        grid=grid,
        catalogue=Path(catalogue) if catalogue else None,
        inventory=inventory,
    )
    with progress_bar("Analysing", STEPS + 2) as advance:
        read = read_finds(Path(table), choices, seed)
        advance()
        studied = study(read.site, asked, rule, repeats, seed, advance)
        tables = tables_of(read, studied)
        kept = [] if out is None else write_study(Path(out), read, studied, tables)
    said = tuple(findings(read, studied))
    return Analysis(tables, said, tuple(read.notes), read.left_out(), tuple(read.skipped), tuple(kept))
