"""Candidates as layers for a GIS."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from converters.field_forms import QUESTIONS
from converters.frames import Frame
from converters.vectors import Cell, driver_for, write_layer
from sherdlab_core.terrain.records import STEPS, Candidate, FieldReport
from sherdlab_core.terrain.validation import TRUE_CLASS, standing

DETECTED = {"class": str, "confidence": float, "zone": str, "register": str, "known_as": str}
SURVEYED = {"id": str, "rank": int, **DETECTED, "found_by": str, "model_class": str}
SURVEYED |= {"votes": int, "viewers": int, "agreement": float, "remarks": str, "status": str, "step": str}
_OBSERVED = {name: asked.kind for step in STEPS for name, asked in QUESTIONS[step].items() if step not in name}
_REPORTED = {"object_id": str, "step": str, "verdict": str, "by": str, "date": np.datetime64, "superseded": int}
_REPORTED |= {TRUE_CLASS: str, **_OBSERVED, "notes": str}


def row_of(candidate: Candidate, rank: int, has_register: bool) -> dict[str, Cell]:
    poll, proposal = candidate.poll, candidate.proposal
    return {
        "id": candidate.id,
        "rank": rank,
        "class": candidate.kind,
        "confidence": candidate.confidence,
        "zone": candidate.zone,
        "register": ("known" if candidate.known_as else "new") if has_register else None,
        "known_as": candidate.known_as,
        "found_by": candidate.found_by,
        "model_class": proposal.kind if proposal else None,
        "votes": candidate.votes,
        "viewers": candidate.viewers,
        "agreement": poll.agreement if poll else None,
        "remarks": poll.remarks or None if poll else None,
        "status": candidate.status,
        "step": candidate.step,
    }


def in_words(report: FieldReport) -> str:
    return f"{report.step}: {report.verdict} ({report.by}, {report.on})"


def write_detections(file: Path, candidates: Sequence[Candidate], frame: Frame, has_register: bool, model: str) -> None:
    rows = [row_of(candidate, 0, has_register) | {"model_version": model} for candidate in candidates]
    write_layer(file, "detections", DETECTED | {"model_version": str}, rows, [c.shape for c in candidates], frame)


def write_objects(file: Path, candidates: Sequence[Candidate], frame: Frame, has_register: bool) -> None:
    """A GeoPackage also gets the table of all reports."""
    rows = [row_of(candidate, rank, has_register) for rank, candidate in enumerate(candidates, 1)]
    write_layer(file, "objects", SURVEYED, rows, [candidate.shape for candidate in candidates], frame)
    reports: list[dict[str, Any]] = [
        asdict(report) | report.observations | {"date": report.on, "superseded": report not in standing(c.reports)}
        for c in candidates
        for report in c.reports
    ]
    if reports and driver_for(file) == "GPKG":
        write_layer(file, "reports", _REPORTED, reports, None, frame)
