"""What the model has found, what model and crowd have found together, and the report on it."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from exporters.survey.layers import write_detections, write_objects
from exporters.survey.map_page import map_page
from sherdlab.workflows.choices import Location, Locations
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.survey.outputs import Written, ending_in, write_file
from sherdlab.workflows.survey.state import Survey, Surveying, opened_survey
from sherdlab_core.terrain.records import Candidate
from sherdlab_core.terrain.summary import Summary

_LAYER_FILES = (".gpkg", ".geojson")


def written(out: Path, survey: Survey, candidates: Iterable[Candidate], kept: tuple[Path, ...]) -> Written:
    counts = Counter(candidate.kind for candidate in candidates)
    return Written(out, survey.area_km2, dict(sorted(counts.items())), survey.skipped, kept)


@with_buckets("dtms", lasting=True)
def detect(
    dtms: Locations, out: Location, *, workspace: Location | None = None, **options: Unpack[Surveying]
) -> Written:
    """Write the model's detections as a GeoPackage, or as GeoJSON in WGS 84.

    With a `workspace`, `dtms` join its survey, and its own model is used if it has trained one.
    """
    file = ending_in(out, *_LAYER_FILES)
    file.parent.mkdir(parents=True, exist_ok=True)  # fails now, and not after the search
    with opened_survey(workspace, dtms, options) as survey:
        found, model = survey.detections(), survey.detector.model.facts.version
        kept = write_file(file, lambda new: write_detections(new, found, survey.frame, survey.has_register, model))
        return written(file, survey, found, kept)


@with_buckets()
def consensus(workspace: Location, out: Location, **options: Unpack[Surveying]) -> Written:
    """Write every object that model, crowd or field teams have found, with votes and verdicts."""
    file = ending_in(out, *_LAYER_FILES)
    with opened_survey(workspace, (), options) as survey:
        found = survey.candidates
        kept = write_file(file, lambda new: write_objects(new, found, survey.frame, survey.has_register))
        return written(file, survey, found, kept)


@with_buckets()
def report(workspace: Location, out: Location) -> Written:
    """Write the map and the figures as one HTML page."""
    file = ending_in(out, ".html", ".htm")
    with opened_survey(workspace) as survey:
        found, dtm = survey.candidates, survey.dtm
        summary = Summary.of(found, survey.area_km2, survey.crowd.people, survey.workspace.team.overlap)
        with progress_bar("Drawing the map", None):
            page = map_page(found, summary, dtm.heights, dtm.bounds, survey.frame, survey.has_register)
        return written(file, survey, found, write_file(file, lambda new: new.write_text(page, encoding="utf-8")))
