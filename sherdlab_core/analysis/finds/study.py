"""All the analyses of one site."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sherdlab_core.analysis.finds.clusters import NOISE, Clustering, Method, clustered
from sherdlab_core.analysis.finds.factors import Factors, factors_of
from sherdlab_core.analysis.finds.networks import LinkRule, Networks, networks
from sherdlab_core.analysis.finds.points import Column
from sherdlab_core.analysis.finds.sectors import NO_SECTOR
from sherdlab_core.analysis.finds.site import OTHER, Site, parts
from sherdlab_core.analysis.finds.stability import Stability, stability
from sherdlab_core.analysis.finds.tandem import Join, Split, marks, seats, suggestions
from sherdlab_core.analysis.finds.tendency import Tendency, tendency

WHOLE_SITE = "(whole site)"
STEPS = 5
_FEWEST, _MOST_PARTS = 30, 15


@dataclass(frozen=True, slots=True)
class Subset:
    """The finds of a level, of a category or of both, clustered by themselves."""

    level: str
    category: str
    finds: Column
    clustering: Clustering


@dataclass(frozen=True, slots=True)
class Study:
    site: Site
    units: pd.DataFrame
    tendencies: dict[str, Tendency]
    """Of the whole site and of each level."""
    clustering: Clustering
    subsets: list[Subset]
    stability: Stability
    factors: dict[str, Factors]
    """Of the whole site and of each unit."""
    networks: Networks
    links: pd.DataFrame
    """Those of the networks, each with the `cluster` in which it lies."""
    marks: pd.DataFrame
    joins: list[Join]
    splits: list[Split]

    def cluster_table(self) -> pd.DataFrame:
        rows = []
        placements, plotted_only = self.stability.placements, self.stability.plotted_only
        for label in range(1, self.clustering.count + 1):
            here = self.clustering.labels == label
            points, units = self.site.points[here], pd.Series(self.site.unit[here]).value_counts(normalize=True)
            rows.append(
                (
                    *(
                        label,
                        here.sum(),
                        self.site.is_sieved[here].sum(),
                        *points.mean(axis=0),
                        *np.ptp(points, axis=0),
                    ),
                    *(units.index[0], 100 * units.iloc[0]),
                    np.mean([run.overlaps[label - 1] for run in placements]) if placements else np.nan,
                    plotted_only.overlaps[label - 1] if plotted_only else np.nan,
                )
            )
        columns = "cluster finds sieved x y z span_x span_y span_z unit unit_percent stability without_sieved"
        return pd.DataFrame(rows, columns=columns.split())


def _largest(values: Column) -> dict[str, Column]:
    """The parts that are worth an analysis of their own. One that is the whole site has had it."""
    found = {name: finds for name, finds in parts(values).items() if _FEWEST <= len(finds) < len(values)}
    chosen = sorted(found, key=lambda name: -len(found[name]))[:_MOST_PARTS]
    return {name: finds for name, finds in found.items() if name in chosen}


def _subsets(site: Site, method: Method) -> list[Subset]:
    everything = {"": np.arange(len(site.points))}
    levels, categories = everything | _largest(site.level), everything | _largest(site.category)
    return [
        Subset(level, category, finds, clustered(site.points[finds], method))
        for level in levels
        for category in categories
        if (level or category) and len(finds := np.intersect1d(levels[level], categories[category])) >= _FEWEST
    ]


def study(site: Site, method: Method, rule: LinkRule, repeats: int, seed: int, advance: Callable[[], None]) -> Study:
    def chance(step: int) -> np.random.Generator:
        """A stream for each step, so that an option of one leaves the others' results as they were."""
        return np.random.default_rng([seed, step])

    def scopes(values: Column) -> dict[str, Column]:
        found = {WHOLE_SITE: np.arange(len(values))} | _largest(values)
        return {name: finds[~site.is_stray[finds]] for name, finds in found.items()}

    clustering, subsets = clustered(site.points, method), _subsets(site, method)
    advance()
    stable = stability(site, clustering, method, repeats, chance(1))
    advance()
    tendencies = {
        name: found for name, finds in scopes(site.level).items() if (found := tendency(site.points[finds], chance(2)))
    }
    advance()
    factors = {
        name: factored
        for name, finds in scopes(site.unit).items()
        if (factored := factors_of(site.points[finds], site.attributes.iloc[finds], chance(3)))
    }
    advance()
    housed, known = site.sector != NO_SECTOR, site.attributes.replace(OTHER, "")
    linked = networks(known[housed], site.sector[housed], site.unit[housed], rule)
    labels = clustering.labels
    links = linked.links().assign(cluster=seats(site, np.where(housed, labels, NOISE), linked.links()))
    tandem = marks(site.attributes, labels), *suggestions(site, labels)
    advance()
    return Study(site, site.unit_table(), tendencies, clustering, subsets, stable, factors, linked, links, *tandem)
