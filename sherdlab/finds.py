"""Finds in three dimensions: the whole analysis of a table, or each step on your own arrays."""

from collections.abc import Sequence

from sherdlab_core.errors import SherdlabError
from sherdlab_core.extras import require_extra

require_extra("analysis", "Analysing finds")
# ruff: noqa: E402

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sherdlab.workflows.analysing import Analysis, analyse
from sherdlab_core.analysis.finds import networks as _networks
from sherdlab_core.analysis.finds import tendency as _tendency
from sherdlab_core.analysis.finds.clusters import Clustering, Method, clustered
from sherdlab_core.analysis.finds.factors import Factors, mfa
from sherdlab_core.analysis.finds.networks import LinkRule, Networks
from sherdlab_core.analysis.finds.points import checked
from sherdlab_core.analysis.finds.site import NO_UNIT
from sherdlab_core.analysis.finds.tendency import Tendency

__all__ = [
    "Analysis",
    "Clustering",
    "Factors",
    "Networks",
    "Tendency",
    "analyse",
    "cluster",
    "mfa",
    "networks",
    "tendency",
]


def cluster(
    points: ArrayLike,
    method: str = "optics",
    *,
    eps: float | None = None,
    min_points: int | None = None,
    ratio: float | None = None,
) -> Clustering:
    """Clusters rows of x, y and z, or of x and y, by `optics`, `dbscan`, `hdbscan` or `cdc`."""
    return clustered(checked(points), Method(method.lower(), eps, min_points, ratio))


def tendency(points: ArrayLike, *, seed: int = 0) -> Tendency:
    """The eight tests of whether, and into how many groups, the points cluster."""
    if found := _tendency.tendency(checked(points), np.random.default_rng(seed)):
        return found
    raise SherdlabError(f"The tests need {_tendency.FEWEST} different positions that are not on one line.")


def networks(
    attributes: pd.DataFrame,
    sector: ArrayLike,
    unit: ArrayLike | None = None,
    *,
    thresholds: Sequence[float] = (46, 40),
    fdr: float = 0.05,
) -> Networks:
    """Which values of the attributes share sectors. `sector` and `unit` give a name for each row."""
    sectors = pd.factorize(np.asarray(sector))[0]
    units = pd.Series(np.full(len(sectors), NO_UNIT) if unit is None else np.asarray(unit), dtype="string")
    if not 0 < len(attributes) == len(sectors) == len(units) or (sectors < 0).any():
        raise SherdlabError("Each row of the attributes needs one sector, and one unit if any are given.")
    values, rule = attributes.astype("string").fillna(""), LinkRule(thresholds, fdr)
    named = units.fillna("").replace("", NO_UNIT).to_numpy(object)
    return _networks.networks(values, sectors, named, rule)
