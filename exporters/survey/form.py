"""The field form: a GeoPackage that carries its own value lists and layout, and waypoints for a GPS."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, fields, replace
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from converters.field_forms import LAYER, QUESTIONS, Question
from converters.frames import WGS84, Frame
from converters.vectors import Cell, write_layer
from exporters.survey.layers import SURVEYED, in_words, row_of
from exporters.survey.styles import form_style, outline_style
from sherdlab_core.terrain.measuring import Measures
from sherdlab_core.terrain.records import Candidate

_OUTLINES = "outlines"
_GIVEN = SURVEYED | {f"dtm_{entry.name}": float for entry in fields(Measures)} | {"earlier_reports": str}
_STYLES = """CREATE TABLE layer_styles (id INTEGER PRIMARY KEY AUTOINCREMENT, f_table_catalog TEXT, f_table_schema TEXT,
f_table_name TEXT, f_geometry_column TEXT, styleName TEXT, styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN,
description TEXT, owner TEXT, ui TEXT, update_time DATETIME)"""
_VALUE_LISTS = """
CREATE TABLE gpkg_data_columns (table_name TEXT NOT NULL, column_name TEXT NOT NULL, name TEXT, title TEXT,
description TEXT, mime_type TEXT, constraint_name TEXT, CONSTRAINT pk_gdc PRIMARY KEY (table_name, column_name),
CONSTRAINT gdc_tn UNIQUE (table_name, name));
CREATE TABLE gpkg_data_column_constraints (constraint_name TEXT NOT NULL, constraint_type TEXT NOT NULL, value TEXT,
min NUMERIC, min_is_inclusive BOOLEAN, max NUMERIC, max_is_inclusive BOOLEAN, description TEXT,
CONSTRAINT gdcc_ntv UNIQUE (constraint_name, constraint_type, value));
INSERT INTO gpkg_extensions SELECT name, NULL, 'gpkg_schema', 'http://www.geopackage.org/spec/#extension_schema',
'read-write' FROM sqlite_master WHERE name IN ('gpkg_data_columns', 'gpkg_data_column_constraints');
"""


def _furnish(file: Path, questions: Mapping[str, Question], styles: Mapping[str, str]) -> None:
    """QGIS and QField take the layout from `layer_styles`. Other programs read the GeoPackage's own value lists."""
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(f"{_STYLES}; {_VALUE_LISTS}")
        database.execute("INSERT INTO gpkg_contents (table_name, data_type) VALUES ('layer_styles', 'attributes')")
        database.executemany(
            "INSERT INTO layer_styles VALUES (NULL, '', '', ?, 'geom', 'sherdlab', ?, '', 1, '', '', NULL, NULL)",
            styles.items(),
        )
        for name, question in questions.items():
            if question.choices:
                database.execute(
                    "INSERT INTO gpkg_data_columns (table_name, column_name, constraint_name) VALUES (?1, ?2, ?2)",
                    (LAYER, name),
                )
                database.executemany(
                    "INSERT INTO gpkg_data_column_constraints (constraint_name, constraint_type, value, description) "
                    "VALUES (?1, 'enum', ?2, replace(?2, '_', ' '))",
                    [(name, choice) for choice in question.choices],
                )


def _write_gpx(file: Path, rows: Sequence[Mapping[str, Cell]], places: Sequence[Sequence[float]]) -> None:
    root = Element("gpx", version="1.1", creator="sherdlab", xmlns="http://www.topografix.com/GPX/1/1")
    for row, (longitude, latitude) in zip(rows, places, strict=True):
        point = SubElement(root, "wpt", lat=f"{latitude:.7f}", lon=f"{longitude:.7f}")
        height = "" if row["dtm_height_m"] is None else f", {row['dtm_height_m']} m high"
        about = f"Rank {row['rank']}: {row['class']}, {row['dtm_length_m']} m across{height}, {row['status']}"
        for tag, text in (
            ("ele", row["dtm_elevation_m"]),
            ("name", row["id"]),
            ("desc", about),
            ("type", row["class"]),
        ):
            if text is not None:
                SubElement(point, tag).text = str(text)
    indent(root)
    ElementTree(root).write(file, "utf-8", xml_declaration=True)


def write_form(
    file: Path, measured: Sequence[tuple[Candidate, Measures]], classes: Sequence[str], frame: Frame, has_register: bool
) -> None:
    """`measured` is in the order of rank. The waypoints go beside `file`, as .gpx."""
    rows = [
        row_of(candidate, rank, has_register)
        | {f"dtm_{name}": value for name, value in asdict(measures).items()}
        | {"earlier_reports": "; ".join(map(in_words, candidate.reports)) or None}
        for rank, (candidate, measures) in enumerate(measured, 1)
    ]
    tabs = {
        step: {name: replace(q, choices=tuple(classes)) if name.endswith("_class") else q for name, q in asked.items()}
        for step, asked in QUESTIONS.items()
    }
    questions = {name: question for asked in tabs.values() for name, question in asked.items()}
    shapes = [candidate.shape for candidate, _ in measured]
    points = [shape.representative_point() for shape in shapes]
    write_layer(file, LAYER, _GIVEN | {name: q.kind for name, q in questions.items()}, rows, points, frame, "Point")
    write_layer(file, _OUTLINES, {"id": str, "class": str}, rows, shapes, frame)
    _furnish(file, questions, {LAYER: form_style(list(_GIVEN), tabs), _OUTLINES: outline_style()})
    _write_gpx(file.with_suffix(".gpx"), rows, [point.coords[0] for point in frame.given_in(points, WGS84)])
