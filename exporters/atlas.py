"""atlas.html: a map of the drawings, as one page that needs no other file."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from converters.export_folders import Catalogued
from sherdlab_core.analysis.shapes.reprints import Reprint
from sherdlab_core.analysis.shapes.spaces import Nearest
from sherdlab_core.arrays import Pixels

_REPRINTED = "in two books"


@dataclass(frozen=True, slots=True)
class Query:
    name: str
    thumbnail: bytes
    nearest: list[tuple[int, float]]


@dataclass(frozen=True, slots=True)
class Atlas:
    """All indices count in `drawings`."""

    method: str
    drawings: Sequence[Catalogued]
    thumbnails: Sequence[bytes]
    places: Pixels
    nearest: Nearest
    reprints: Sequence[Reprint]
    queries: Sequence[Query]


def _picture(thumbnail: bytes) -> dict[str, object]:
    size = Image.open(BytesIO(thumbnail)).size
    return {"image": b64encode(thumbnail).decode(), "size": [round(side / max(size), 2) for side in size]}


def atlas_page(atlas: Atlas) -> str:
    reprints = defaultdict(list)
    for pair in atlas.reprints:
        reprints[pair.first].append(pair.second)
        reprints[pair.second].append(pair.first)
    rows = [
        ({_REPRINTED: "yes" if at in reprints else "no"} if reprints else {}) | drawing.cells
        for at, drawing in enumerate(atlas.drawings)
    ]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    drawings = [
        {
            "id": drawing.id,
            "citation": drawing.citation,
            "cells": [rows[at].get(column, "") for column in columns],
            **_picture(atlas.thumbnails[at]),
            "place": atlas.places[at].astype(float).round(4).tolist(),
            "nearest": atlas.nearest[at],
            "reprints": reprints.get(at, []),
        }
        for at, drawing in enumerate(atlas.drawings)
    ]
    # The page shows a query without its folders, which are nobody else's business.
    queries = [
        {"citation": Path(query.name).name, **_picture(query.thumbnail), "nearest": query.nearest}
        for query in atlas.queries
    ]
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    data = {"columns": columns, "drawings": drawings, "queries": queries}
    return templates.get_template("atlas.html").render(data=data, method=atlas.method)
