"""Writes the folder of parallels: its tables and the atlas."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from exporters.atlas import Atlas, atlas_page
from exporters.catalogue_csv import write_table
from exporters.publishing import publish, staging
from sherdlab_core.analysis.shapes.spaces import Nearest
from sherdlab_core.arrays import Pixels

_MANIFEST = ".sherdlab-parallels.json"
_RANKED = ("id", "neighbour", "rank", "distance")


def _write(file: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells past the last column are left out."""
    write_table(file, columns, (dict(zip(columns, row, strict=False)) for row in rows))


def _ranked(names: Iterable[str], found: Nearest, atlas: Atlas) -> Iterator[Sequence[object]]:
    for name, row in zip(names, found, strict=True):
        for rank, (at, distance) in enumerate(row, 1):
            yield name, atlas.drawings[at].id, rank, distance, atlas.drawings[at].citation


def _write_numbers(file: Path, ids: Sequence[str], **blocks: Pixels) -> None:
    columns = [f"{name}_{at + 1}" for name, block in blocks.items() for at in range(block.shape[1])]
    rows = np.hstack(list(blocks.values()), dtype=float).round(6).tolist()
    _write(file, ["id", *columns], ((name, *row) for name, row in zip(ids, rows, strict=True)))


def write_parallels(out: Path, atlas: Atlas, embeddings: Pixels, reduced: Pixels | None) -> list[Path]:
    """`reduced` is the UMAP in five dimensions. Returns the new names of the user's files that stood in the way."""
    drawings = atlas.drawings
    ids = [drawing.id for drawing in drawings]
    pairs = ((drawings[pair.first], drawings[pair.second], round(pair.likeness, 3)) for pair in atlas.reprints)
    with staging(out) as stage:
        _write(stage / "neighbours.csv", _RANKED, _ranked(ids, atlas.nearest, atlas))
        _write_numbers(stage / "embeddings.csv", ids, e=embeddings)
        _write_numbers(stage / "umap.csv", ids, umap2=atlas.places, **({} if reduced is None else {"umap5": reduced}))
        _write(
            stage / "reprints.csv",
            ("id", "reprint", "likeness", "citation", "reprint_citation"),
            ((one.id, other.id, likeness, one.citation, other.citation) for one, other, likeness in pairs),
        )
        if queries := atlas.queries:
            rows = _ranked((query.name for query in queries), [query.nearest for query in queries], atlas)
            _write(stage / "query.csv", (*_RANKED, "citation"), rows)
        (stage / "atlas.html").write_text(atlas_page(atlas), "utf-8")
        return publish(stage, out, _MANIFEST)
