"""Writes all the results of a study, or none."""

import re
from collections.abc import Mapping
from pathlib import Path

import networkx as nx
import pandas as pd

from converters.cells import as_text, as_typed
from converters.finds.table import FindsTable
from exporters.finds.report import report_page
from exporters.finds.scene import write_scene
from exporters.publishing import publish, staging
from sherdlab_core.analysis.finds.networks import Networks
from sherdlab_core.analysis.finds.study import Study

MANIFEST = ".sherdlab-finds.json"
# A height of -1.92 is no formula, and neither is a dash for "not known".
_HARMLESS = re.compile(r"[-+]+|[-+][0-9.,][0-9., ']*([eE][-+]?[0-9]+)?%?")


def _write_csv(file: Path, table: pd.DataFrame) -> None:
    def guarded(cell: object) -> object:
        return as_text(as_typed(cell)) if isinstance(cell, str) and not _HARMLESS.fullmatch(cell.strip()) else cell

    texts = {name: table[name].map(guarded) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    pd.DataFrame({as_text(name): texts.get(name, table[name]) for name in table}).to_csv(
        file, index=False, float_format="%.12g"
    )


def _write_graphs(folder: Path, networks: Networks) -> None:
    """One file for each threshold, in which each unit has its own nodes."""
    for threshold in networks.rule.descending:
        whole: nx.Graph[str] = nx.Graph(threshold=float(threshold))
        for unit, graph in networks.graphs(threshold).items():
            nx.set_node_attributes(graph, {node: {"unit": unit, "label": node} for node in graph})
            whole.update(nx.relabel_nodes(graph, {node: f"{unit} / {node}" for node in graph}))
        nx.write_graphml(whole, folder / f"network_{threshold:g}.graphml")


def write_study(out: Path, table: FindsTable, study: Study, tables: Mapping[str, pd.DataFrame]) -> list[Path]:
    """Returns the new names of the user's own files that stood in the way."""
    with staging(out) as stage:
        (stage / "tables").mkdir()
        for name, rows in tables.items():
            if len(rows.columns):
                _write_csv(stage / ("finds.csv" if name == "finds" else f"tables/{name}.csv"), rows)
        _write_graphs(stage, study.networks)
        write_scene(stage / "scene.glb", study.site, study.clustering.labels)
        (stage / "report.html").write_text(report_page(table, study, tables), encoding="utf-8")
        return publish(stage, out, MANIFEST)
