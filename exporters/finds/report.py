"""report.html: one file that needs no network. report.js draws the plots from the data that is gathered here."""

import base64
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from converters.finds.table import FindsTable
from exporters.finds import sentences
from exporters.finds.colours import GREY, PALETTE, colour
from exporters.finds.rings import rings
from exporters.finds.scene import scene_origin
from sherdlab_core.analysis.finds.factors import Factors
from sherdlab_core.analysis.finds.points import METRES, Column, local_origin
from sherdlab_core.analysis.finds.site import NO_UNIT, parts
from sherdlab_core.analysis.finds.study import Study
from sherdlab_core.analysis.finds.tendency import Tendency

_HERE = Path(__file__).parent


def _numbers(values: Column, decimals: int = 4) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in np.round(values, decimals).tolist()]


def _colouring(title: str, groups: Mapping[str, Column], size: int, rest: str) -> dict[str, object]:
    """Each find's group, from 1 as the colours are numbered. 0 is for the rest."""
    codes = np.zeros(size, int)
    for code, finds in enumerate(groups.values(), 1):
        codes[finds] = code
    return {"title": title, "names": [rest, *groups], "codes": codes.tolist()}


def _commonest(values: Column) -> dict[str, Column]:
    return dict(sorted(parts(values).items(), key=lambda part: -len(part[1]))[: len(PALETTE)])


def _colourings(study: Study) -> list[dict[str, object]]:
    site, labels, size = study.site, study.clustering.labels, len(study.site.points)
    clusters = {f"Cluster {n}": np.flatnonzero(labels == n) for n in range(1, study.clustering.count + 1)}
    always = ("Cluster", "Unit")
    units = {name: finds for name, finds in parts(site.unit).items() if name != NO_UNIT}
    found = [("Cluster", clusters, "No cluster"), ("Unit", units, "No unit")]
    if (site.level != site.unit)[site.level != ""].any():
        found.append(("Level", parts(site.level), "No level"))
    for scope, other in (("level", "category"), ("category", "level")):
        groups = {
            f"{getattr(each, scope)}: {n}": each.finds[each.clustering.labels == n]
            for each in study.subsets
            for n in range(1, each.clustering.count + 1)
            if not getattr(each, other)
        }
        found.append((f"Clusters within each {scope}", groups, "No cluster"))
    sides = {
        f"Cluster {split.cluster}, more {value}": finds
        for split in study.splits
        for finds, value in zip((split.low, split.high), split.contrast.values, strict=True)
    }
    found.append(("Suggested splits", sides, "Not split"))
    found.append(
        ("Sieved or plotted", {"Sieved": np.flatnonzero(site.is_sieved)} if site.is_sieved.any() else {}, "Plotted")
    )
    found += [(name, _commonest(site.attributes[name].to_numpy()), "Other or none") for name in site.attributes.columns]
    return [_colouring(title, groups, size, rest) for title, groups, rest in found if groups or title in always]


def _tendency(tendency: Tendency) -> dict[str, object]:
    shades = (255 * tendency.vat / tendency.vat.max()).astype(np.uint8)
    curves = {name: _numbers(tendency.curves[name].to_numpy()) for name in tendency.curves}
    return {"curves": curves, "best": tendency.best_k, "vat": base64.b64encode(shades.tobytes()).decode()}


def _factors(factors: Factors) -> dict[str, object]:
    def plane(table: pd.DataFrame) -> list[list[float | None]]:
        return [_numbers(table[n].to_numpy()) for n in table.columns[:2]]

    return {
        "percent": _numbers(factors.percent[:10]),
        "groups": {"names": list(factors.group_contributions.index), "shares": plane(factors.group_contributions)},
        "values": {
            "names": list(factors.positions.index),
            "shares": plane(factors.contributions),
            "places": plane(factors.positions),
        },
    }


def _plotted(study: Study) -> dict[str, object]:
    site, found = study.site, study.clustering
    origin = local_origin(site.points[~site.is_stray], 1000)
    axes = [
        f"{axis}{f' {-shift:+,.12g}' if shift else ''} ({site.length_unit})"
        for axis, shift in zip("xyz", origin, strict=True)
    ]
    return {
        "points": [_numbers(axis) for axis in (site.points - origin).T],
        "axes": axes,
        "lengthUnit": site.length_unit,
        "metres": METRES[site.length_unit],
        "names": site.names.tolist(),
        "strays": np.flatnonzero(site.is_stray).tolist(),
        "colours": [GREY, *PALETTE],
        "colourings": _colourings(study),
        "attributes": list(site.attributes),
        "order": None if found.order is None else found.order.tolist(),
        "reach": None if found.reach is None else _numbers(found.reach, 5),
        "tendencies": [[name, _tendency(each)] for name, each in study.tendencies.items()],
        "factors": [[name, _factors(each)] for name, each in study.factors.items()],
    }


def _figure(value: float, pattern: str = ",.0f") -> str:
    return "\N{EN DASH}" if pd.isna(value) else format(value, pattern)


def report_page(table: FindsTable, study: Study, tables: Mapping[str, pd.DataFrame]) -> str:
    templates = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters |= {"figure": _figure, "colour": colour, "many": sentences.many}
    return templates.get_template("report.html").render(
        table=table,
        study=study,
        origin_m=(scene_origin(study.site) * METRES[study.site.length_unit]).tolist(),
        no_unit=NO_UNIT,
        rows={name: rows.head(2000).to_dict("records") for name, rows in tables.items()},
        findings=sentences.findings(table, study),
        suggestions=sentences.suggestions(study),
        rings=rings(study),
        data=_plotted(study),
        scripts=[get_plotlyjs(), (_HERE / "report.js").read_text(encoding="utf-8")],
    )
