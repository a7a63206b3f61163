"""The results as tables, by the name of their file."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd

from converters.finds.table import FindsTable
from sherdlab_core.analysis.finds.factors import Factors
from sherdlab_core.analysis.finds.points import Column
from sherdlab_core.analysis.finds.sectors import NO_SECTOR
from sherdlab_core.analysis.finds.study import Study

T = TypeVar("T")


def _by_row(values: Column, rows: Column) -> "pd.Series[int]":
    return pd.Series(values, rows, dtype="Int64")


def _finds(table: FindsTable, study: Study) -> pd.DataFrame:
    """A `cluster` that the table has already is kept, as `input_cluster`."""
    cells = table.sheet.written
    for column in (column for column in cells.columns if column.casefold() == "cluster"):
        name = column
        while name in cells:
            name = f"input_{name}"
        cells = cells.rename(columns={column: name})
    return cells.assign(cluster=_by_row(study.clustering.labels, study.site.rows))


def _positions(table: FindsTable, study: Study) -> pd.DataFrame:
    site = study.site
    finds = pd.DataFrame(site.points, site.rows, list("xyz")).assign(
        sector=np.where(site.sector == NO_SECTOR, "", site.sectors.names[site.sector]),
        unit=site.unit,
        level=site.level,
        cluster=_by_row(study.clustering.labels, site.rows),
    )
    scopes = {"level": (True, False), "category": (False, True), "level_category": (True, True)}
    for name, scope in scopes.items():
        subsets = [each for each in study.subsets if (bool(each.level), bool(each.category)) == scope]
        labels = [_by_row(each.clustering.labels, site.rows[each.finds]) for each in subsets]
        finds[f"{name}_cluster"] = pd.concat(labels) if labels else None
    status = table.causes.copy()
    status[site.rows] = np.select([site.is_sieved, site.is_stray], ["sieved", "plotted, far from the rest"], "plotted")
    return pd.DataFrame({"row": table.sheet.places, "status": status}).join(finds)


def _clusterings(study: Study) -> pd.DataFrame:
    runs = [("", "", study.clustering), *((each.level, each.category, each.clustering) for each in study.subsets)]
    return pd.DataFrame(
        {"level": level, "category": category, "finds": len(run.labels), "clusters": run.count, "noise": run.noise}
        | {
            "method": run.method.name,
            "min_points": run.method.min_points,
            "eps": run.method.eps,
            "ratio": run.method.ratio,
        }
        for level, category, run in runs
    )


def _stability(study: Study) -> pd.DataFrame:
    runs = {f"placement {number}": run for number, run in enumerate(study.stability.placements, 1)}
    runs |= {"without sieved finds": study.stability.plotted_only} if study.stability.plotted_only else {}
    rows = [(name, run.finds, run.clusters, run.ari) for name, run in runs.items()]
    return pd.DataFrame(rows, columns=["run", "finds", "clusters", "ari"])


def _tendency(study: Study) -> pd.DataFrame:
    return pd.DataFrame(
        {"level": name, "positions": each.positions, "hopkins": each.hopkins, "hopkins_p": each.hopkins_p}
        | {"duda_hart_p": each.duda_hart_p, **{f"k_{index}": k for index, k in each.best_k.items()}}
        for name, each in study.tendencies.items()
    )


def _stacked(scope: str, results: Mapping[str, T], table: Callable[[T], pd.DataFrame]) -> pd.DataFrame:
    tables = {name: table(result) for name, result in results.items()}
    return pd.concat(tables, names=[scope]).reset_index() if tables else pd.DataFrame()


def _eigenvalues(factors: Factors) -> pd.DataFrame:
    dimensions = pd.RangeIndex(1, len(factors.eigenvalues) + 1, name="dimension")
    return pd.DataFrame({"eigenvalue": factors.eigenvalues, "percent": factors.percent}, dimensions)


def _tandem(study: Study) -> pd.DataFrame:
    pairs = [("join", *join.clusters, join.contrast) for join in study.joins]
    singles = [("split", split.cluster, None, split.contrast) for split in study.splits]
    rows = [(*row, contrast.attribute, 100 * contrast.difference, contrast.p) for *row, contrast in [*pairs, *singles]]
    return pd.DataFrame(
        rows, columns=["suggestion", "cluster", "other_cluster", "attribute", "difference_percent", "p"]
    )


def tables_of(table: FindsTable, study: Study) -> dict[str, pd.DataFrame]:
    return {
        "finds": _finds(table, study),
        "positions": _positions(table, study),
        "units": study.units,
        "tendency": _tendency(study),
        "tendency_curves": _stacked("level", study.tendencies, lambda each: each.curves),
        "clusters": study.cluster_table(),
        "clusterings": _clusterings(study),
        "stability": _stability(study),
        "cluster_values": study.marks,
        "mfa_eigenvalues": _stacked("unit", study.factors, _eigenvalues),
        "mfa_groups": _stacked("unit", study.factors, lambda each: each.group_contributions.add_prefix("dimension_")),
        "mfa_values": _stacked("unit", study.factors, lambda each: each.contributions.add_prefix("dimension_")),
        "pairs": study.networks.pairs,
        "links": study.links.drop(columns="is_significant"),
        "centralities": study.networks.centralities(),
        "tandem": _tandem(study),
    }
