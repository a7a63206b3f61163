"""What was found, in plain words."""

from collections.abc import Iterable, Iterator
from statistics import median

import pandas as pd

from converters.finds.table import FindsTable
from sherdlab_core.analysis.finds.clusters import Method
from sherdlab_core.analysis.finds.factors import POSITION
from sherdlab_core.analysis.finds.site import NO_UNIT
from sherdlab_core.analysis.finds.study import WHOLE_SITE, Study

_SIDES = (("low x", "high x"), ("low y", "high y"), ("lower", "upper"))


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}" if count else f"no {noun}s"


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def settings(method: Method, length_unit: str) -> str:
    eps, ratio = (
        (f", eps {method.eps:g} {length_unit}" if method.eps else ""),
        f", ratio {method.ratio}" * bool(method.ratio),
    )
    return f"{method.name.upper()} (min-points {method.min_points}{eps}{ratio})"


def _rows(table: FindsTable) -> Iterator[str]:
    finds, rows, sieved = len(table.site.rows), len(table.causes), table.site.is_sieved.sum()
    share = f"All {rows:,} rows" if finds == rows else f"{finds:,} of the {rows:,} rows"
    placed = f" {sieved:,} of them were sieved, and are placed at random where they came from." if sieved else ""
    yield f"{share} are analysed as finds.{placed}"


def _clusters(study: Study) -> Iterator[str]:
    if tendency := study.tendencies.get(WHOLE_SITE):
        verdict = "are more clustered than" if tendency.is_clustered else "are no more clustered than"
        hopkins = f"Hopkins's statistic is {tendency.hopkins:.2f}, where chance gives 0.5"
        yield f"The finds {verdict} a random scatter: {hopkins}."
    found, size = study.clustering, len(study.clustering.labels)
    said = f"{settings(found.method, study.site.length_unit)} finds {many(found.count, 'cluster')}"
    if not found.count:
        yield f"{said}."
        return
    largest = study.cluster_table().iloc[0]
    unit = "" if largest["unit"] == NO_UNIT else f", {largest['unit_percent']:.0f}% of them from unit {largest['unit']}"
    yield f"{said}, with {1 - found.noise / size:.0%} of the finds. Cluster 1 has {largest['finds']:,}{unit}."
    if largest["finds"] > 0.8 * size and not found.method.eps:
        yield "So most finds form one body. To look for finer structure in it, try --method dbscan with a small --eps."
    if runs := study.stability.placements:
        ari, (fewest, most) = median(run.ari for run in runs), (f(run.clusters for run in runs) for f in (min, max))
        yield (
            f"Placing the sieved finds anew {'changes little' if ari >= 0.8 else 'changes the clusters'}: "
            f"{many(len(runs), 'further placement')} gave {f'{fewest} to ' * (fewest < most)}{many(most, 'cluster')}, "
            f"with a median agreement (ARI) of {ari:.2f}."
        )
    if plotted := study.stability.plotted_only:
        yield f"The plotted finds alone give {many(plotted.clusters, 'cluster')} (ARI {plotted.ari:.2f})."


def _units(units: pd.DataFrame) -> Iterator[str]:
    named = units[(units["unit"] != NO_UNIT) & (units["finds"] >= 30)].dropna(subset="finds_per_m3")
    if len(named) > 1:
        densest = named.nlargest(1, "finds_per_m3").iloc[0]
        yield f"Unit {densest['unit']} is the densest, with {densest['finds_per_m3']:,.0f} finds in a cubic metre."


def _factors(study: Study) -> Iterator[str]:
    if factors := study.factors.get(WHOLE_SITE):
        shares = factors.group_contributions[1].nlargest(3)
        names = ["position" if name == POSITION else str(name) for name in shares.index[shares > shares.max() / 3]]
        yield f"The first factor holds {factors.percent[0]:.1f}% of the variation, mostly from {_listed(names)}."


def _networks(study: Study) -> Iterator[str]:
    networks, links = study.networks, study.links
    if not networks.comparisons:
        return
    least = min(networks.rule.thresholds)
    over = many(int((networks.pairs["weight"] >= least).sum()), "pair")
    said = f"Of {networks.comparisons:,} comparisons, {over} of values reach {least:g}% in shared sectors"
    if links.empty:
        yield f"{said}{'' if over.startswith('no') else ', but none by more than chance would give'}."
        return
    best = links.assign(excess=links["weight"] - links["expected"]).nlargest(1, "excess").iloc[0]
    unit = "" if best["unit"] == NO_UNIT else f" in unit {best['unit']}"
    chance = f", against {best['expected']:.0f}% by chance"
    tested = f", and {len(links):,} of them by more than chance would give" if networks.rule.fdr < 1 else ""
    yield (
        f"{said}{tested}. The clearest link is {best['value_a']} ({best['attribute_a']}) with {best['value_b']} "
        f"({best['attribute_b']}){unit}: {best['weight']:.0f}%{chance}."
    )


def suggestions(study: Study) -> list[str]:
    joins = (
        f"Clusters {join.clusters[0]} and {join.clusters[1]} could be joined: they are "
        f"{join.gap:,.3g} {study.site.length_unit} apart, and no attribute clearly tells them apart."
        for join in study.joins
    )
    splits = (
        f"Cluster {split.cluster} could be split by {split.contrast.attribute}: its {_SIDES[split.axis][0]} part "
        f"({len(split.low):,} finds) has more {split.contrast.values[0]}, and its {_SIDES[split.axis][1]} part "
        f"({len(split.high):,}) more {split.contrast.values[1]}."
        for split in study.splits
    )
    return [*splits, *joins]


def findings(table: FindsTable, study: Study) -> list[str]:
    said = [*_rows(table), *_clusters(study), *_units(study.units), *_factors(study), *_networks(study)]
    changes = [f"splitting {many(len(study.splits), 'cluster')}"] * bool(study.splits)
    changes += [f"joining {many(len(study.joins), 'pair')} of clusters"] * bool(study.joins)
    return [*said, *([f"The attributes suggest {_listed(changes)}."] if changes else [])]
