"""Finds parallels among exported drawings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from converters.export_folders import Catalogued, read_exports
from exporters.atlas import Atlas, Query
from exporters.parallels import write_parallels
from sherdlab.workflows.choices import Location, paths_of
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.studying import Notebook, Study, descriptors_in
from sherdlab_core.analysis.shapes.reprints import Reprint, reprints_among
from sherdlab_core.analysis.shapes.spaces import Nearest, ShapeSpace, nearest, umap_of
from sherdlab_core.arrays import Pixels
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.extras import require_extra
from sherdlab_core.parallel import in_parallel
from sherdlab_core.records import Skipped

MOST_DRAWINGS = 20_000
MOST_NEIGHBOURS = 100
EPOCHS = 30


@dataclass(frozen=True, slots=True)
class Neighbour:
    id: str
    distance: float
    citation: str


@dataclass(frozen=True, slots=True)
class Parallels:
    out: Path
    neighbours: dict[str, tuple[Neighbour, ...]]
    """For the id of each drawing, the nearest first."""
    queries: dict[str, tuple[Neighbour, ...]]
    """The same for each query, by its path as it was given."""
    reprints: tuple[tuple[str, str], ...]
    """The ids of drawings that stand in two books."""
    skipped: tuple[Skipped, ...]
    kept: tuple[Path, ...]
    """The new names of your own files that stood where the results are written."""

    @property
    def atlas(self) -> Path:
        return self.out / "atlas.html"


def _check(method: str, neighbours: int, epochs: int | None) -> None:
    if method not in ("shape", "vae"):
        raise SherdlabError(f"There is no method {method!r}. Choose shape or vae.")
    if not 1 <= neighbours <= MOST_NEIGHBOURS:
        raise SherdlabError(f"Ask for 1 to {MOST_NEIGHBOURS} neighbours, not {neighbours}.")
    if epochs is not None and (method != "vae" or epochs < 1):
        raise SherdlabError("Epochs go with the method vae, and number at least 1.")
    require_extra("analysis", "Finding parallels")
    if method == "vae":
        require_extra("train", "The method vae")


def _query(notebook: Notebook, picture: Path) -> Study:
    try:
        return notebook.study(picture)
    except UnreadableError as error:
        raise SherdlabError(f"Cannot use the query {picture}: {error}. Give a PNG or JPEG of one drawing.") from error


def _studied(notebook: Notebook, exports: list[Path]) -> tuple[list[Catalogued], list[Study], list[Skipped]]:
    listed, skipped = read_exports(exports)
    if len(listed) > MOST_DRAWINGS:
        raise SherdlabError(f"{len(listed)} drawings are over the limit of {MOST_DRAWINGS}. Export fewer of them.")

    def study(drawing: Catalogued) -> Study | Skipped:
        try:
            return notebook.study(drawing.crop)
        except UnreadableError as error:
            return Skipped(str(drawing.crop), str(error))

    drawings, studies = [], []
    with progress_bar("Reading shapes", len(listed)) as advance:
        for drawing, result in zip(listed, in_parallel(study, listed), strict=True):
            if isinstance(result, Skipped):
                skipped.append(result)
            else:
                drawings.append(drawing)
                studies.append(result)
            advance()
    if len(drawings) < 2:
        causes = "".join(f"\nSkipped {entry}" for entry in skipped[:10])
        raise SherdlabError(f"Parallels need at least two drawings, and there are {len(drawings)}.{causes}")
    return drawings, studies, skipped


def _by_shape(studies: list[Study], queries: list[Study]) -> tuple[Pixels, Pixels]:
    descriptors = descriptors_in(studies + queries)
    embeddings = ShapeSpace.of(descriptors[: len(studies)]).embedded(descriptors)
    return embeddings[: len(studies)], embeddings[len(studies) :]


def _by_vae(notebook: Notebook, studies: list[Study], queries: list[Study], epochs: int) -> tuple[Pixels, Pixels]:
    from training.autoencoder import latents, trained  # imports torch

    stamps = [study.stamp for study in studies + queries]
    with progress_bar("Training", epochs) as advance:
        weights = notebook.result(f"vae {epochs}", studies, lambda: trained(stamps[: len(studies)], epochs, advance))
    embeddings = latents(weights, stamps)
    return embeddings[: len(studies)], embeddings[len(studies) :]


def _reprints(notebook: Notebook, drawings: list[Catalogued], studies: list[Study]) -> list[Reprint]:
    books, stamps = [drawing.book for drawing in drawings], [study.stamp for study in studies]
    found = notebook.result(f"reprints {books}", studies, lambda: msgspec.json.encode(reprints_among(stamps, books)))
    return msgspec.json.decode(found, type=list[Reprint])


def _neighbours(found: Nearest, drawings: list[Catalogued]) -> list[tuple[Neighbour, ...]]:
    return [tuple(Neighbour(drawings[at].id, far, drawings[at].citation) for at, far in row) for row in found]


@with_buckets("exports", "query")
def similar(
    exports: Location | Sequence[Location],
    out: Location,
    *,
    query: Location | Sequence[Location] = (),
    neighbours: int = 5,
    method: str = "shape",
    epochs: int | None = None,
) -> Parallels:
    """Compares the drawings of one or more export folders with each other, and each `query` picture with them."""
    _check(method, neighbours, epochs)
    out, epochs = Path(out), epochs or EPOCHS
    if out.is_file():
        raise SherdlabError(f"{out} is a file. Name a folder for the results.")
    notebook = Notebook(out)
    asked = {str(picture): _query(notebook, picture) for picture in paths_of(query)}
    drawings, studies, skipped = _studied(notebook, paths_of(exports))
    out.mkdir(parents=True, exist_ok=True)
    queries = list(asked.values())
    embeddings, sought = _by_vae(notebook, studies, queries, epochs) if method == "vae" else _by_shape(studies, queries)

    def mapped(dimensions: int) -> Pixels:
        name = f"umap {dimensions} {method} {epochs}"
        with progress_bar("Laying out the map", None):
            flat = notebook.result(name, studies, lambda: umap_of(embeddings, dimensions).astype(np.float32).tobytes())
        return np.frombuffer(flat, np.float32).reshape(-1, dimensions)

    # The paper looks for neighbours in a UMAP of five dimensions.
    reduced = mapped(5) if method == "vae" else None
    found = nearest(embeddings if reduced is None else reduced, neighbours)
    answers = nearest(embeddings, neighbours, sought) if asked else []
    atlas = Atlas(
        method,
        drawings,
        [study.thumbnail for study in studies],
        mapped(2),
        found,
        _reprints(notebook, drawings, studies),
        [Query(name, study.thumbnail, row) for (name, study), row in zip(asked.items(), answers, strict=True)],
    )
    # First, so that a table which is open in a spreadsheet does not cost a training.
    notebook.save()
    kept = write_parallels(out, atlas, embeddings, reduced)
    return Parallels(
        out,
        dict(zip((drawing.id for drawing in drawings), _neighbours(found, drawings), strict=True)),
        dict(zip(asked, _neighbours(answers, drawings), strict=True)),
        tuple((drawings[pair.first].id, drawings[pair.second].id) for pair in atlas.reprints),
        tuple(skipped),
        tuple(kept),
    )
