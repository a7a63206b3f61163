"""Scores and times `sherdlab finds`: python -m benchmarks.finds DATA"""

import json
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.shelter import ATTRIBUTES, Shelter, shelter
from benchmarks.speed import command
from sherdlab import finds

_SEEDS = range(1, 6)


def agreement_with_r(data: Path) -> Iterator[tuple[str, float]]:
    theirs = pd.read_csv(data / "cassenade/r_dbscan.csv", index_col="row")
    runs = {"dbscan_eps0.15_minPts10": ("dbscan", 0.15, 10), "hdbscan_minPts20": ("hdbscan", None, 20)}
    for column, (method, eps, min_points) in runs.items():
        ours = finds.analyse(data / "cassenade/cassenade.csv", method=method, eps=eps, min_points=min_points)
        yield method, adjusted_rand_score(theirs[column], ours.tables["finds"]["cluster"][theirs.index])


def factors_beside_factominer(data: Path) -> Iterator[tuple[str, finds.Factors, dict]]:
    references = json.loads((data / "factominer/mfa_reference.json").read_text())
    references["cassenade"] = json.loads((data / "cassenade/mfa_reference.json").read_text())
    tables = {name: pd.read_csv(data / f"factominer/{name}.csv", index_col=0) for name in ("wine", "poison")}
    tables["cassenade"] = pd.read_csv(data / "cassenade/cassenade.csv")[references["cassenade"]["columns"]].dropna(
        subset="X"
    )
    for name, reference in references.items():
        table = tables[name.split("_")[0]]
        columns = np.split(table.columns.to_numpy(), np.cumsum(reference["group_sizes"])[:-1])
        aside = np.atleast_1d(reference["supplementary_groups_1based"])
        groups = {f"Gr{number}": list(group) for number, group in enumerate(columns, 1) if number not in aside}
        yield name, finds.mfa(table, groups), reference


def cdc_beside_its_authors(data: Path) -> Iterator[tuple[str, float, float]]:
    for name, theirs in json.loads((data / "cdc/reference.json").read_text())["results"].items():
        points = np.loadtxt(data / f"cdc/{name}.txt")
        found = finds.cluster(points[:, :2], "cdc", min_points=theirs["k"], ratio=theirs["ratio"])
        yield name, adjusted_rand_score(points[:, 2], found.labels), theirs["ari"]


def false_alarms() -> Iterator[tuple[tuple[float, ...], int]]:
    """In how many of 60 even scatters the default method finds a cluster."""
    random = np.random.default_rng(1)
    for box in ((3, 3, 1), (5, 5, 0.02), (10, 0.5, 0.3)):
        yield box, sum(finds.cluster(random.random((size, 3)) * box).count > 0 for size in (150, 500, 1500) * 20)


def recovered(site: Shelter, tables: dict[str, pd.DataFrame]) -> str:
    links = set(zip(*(tables["links"][column] for column in ("unit", "value_a", "value_b")), strict=True))
    labels = tables["finds"]["cluster"]
    return (
        f"{labels.max()} clusters of {site.clusters.max()}, ARI {adjusted_rand_score(site.clusters, labels):.3f}; "
        f"{len(links & site.links)} links of {len(site.links)}, and {len(links - site.links)} others"
    )


def timed(name: str, *arguments: object) -> None:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, memory_mb = command("-m", "sherdlab", "finds", *arguments)
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{name}: {seconds:.0f} s, {cpu_s:.0f} CPU s, {memory_mb:.0f} MB", flush=True)


def main(data: Path, scratch: Path) -> None:
    for method, ari in agreement_with_r(data):
        print(f"Cassenade, {method} against R: ARI {ari:.4f}")
    for name, factors, reference in factors_beside_factominer(data):
        print(f"{name}: eigenvalues within {np.abs(factors.eigenvalues - reference['eigenvalues']).max():.0e}")
    for name, ours, theirs in cdc_beside_its_authors(data):
        print(f"CDC on {name}: ARI {ours:.4f}, and {theirs:.4f} for its authors")
    for box, count in false_alarms():
        print(f"Even scatters in {box}: clusters in {count} of 60")
    for table in ("cassenade/cassenade.csv", "fontechevade.csv"):
        timed(table, data / table, "--out", scratch)
    options = [word for name in ATTRIBUTES for word in ("--attribute", name)]
    for times in (1, 10):
        site = shelter(scratch, times=times)
        timed(f"{len(site.clusters)} finds", site.finds, "--sectors", site.sectors, *options, "--out", scratch)
        print(
            recovered(
                site, {"finds": pd.read_csv(scratch / "finds.csv"), "links": pd.read_csv(scratch / "tables/links.csv")}
            )
        )
    for shuffled in ("", "attributes", "all"):
        for seed in _SEEDS:
            site = shelter(scratch, seed, shuffled=shuffled)
            tables = finds.analyse(site.finds, sectors=site.sectors, attributes=ATTRIBUTES, repeats=0).tables
            untested = (tables["pairs"]["weight"] >= 40).sum()
            print(f"seed {seed}, shuffled {shuffled or 'nothing'}: {recovered(site, tables)}; {untested} with no test")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]) / "finds", Path(folder))
