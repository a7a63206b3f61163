"""The columns of the field form, and the reports in a form that comes back."""

import datetime
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from converters.frames import Frame
from converters.vectors import Feature, layers_in, read_layer
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.terrain.naming import class_named
from sherdlab_core.terrain.records import STEPS, VERDICTS, FieldReport
from sherdlab_core.terrain.validation import TRUE_CLASS

LAYER = "candidates"
PHOTO = "photo"


@dataclass(frozen=True, slots=True)
class Question:
    title: str
    kind: type = str
    choices: tuple[str, ...] = ()


def _step(step: str, **own: Question) -> dict[str, Question]:
    return {
        f"{step}_verdict": Question("Verdict", choices=VERDICTS),
        f"{step}_by": Question("Who"),
        f"{step}_date": Question("When", np.datetime64),
        f"{step}_class": Question("Class, if another"),
        **own,
        f"{step}_notes": Question("Notes"),
    }


_LANDSCAPES = ("summit", "ridge", "plateau", "slope", "foot_of_slope", "valley", "plain")
_COVERS = ("forest", "heath", "grass", "arable", "sand", "built_up")
_HARMS = ("none", "fallen_tree", "burrows", "digging", "path_or_track", "ploughing", "forestry", "erosion", "other")
QUESTIONS = {
    "desktop": _step("desktop", sources=Question("Maps and photographs consulted")),
    "field": _step(
        "field",
        length_m=Question("Length, m", float),
        width_m=Question("Width, m", float),
        height_m=Question("Height, m", float),
        landscape_position=Question("Position in the landscape", choices=_LANDSCAPES),
        land_cover=Question("Land cover", choices=_COVERS),
        disturbance=Question("Main disturbance", choices=_HARMS),
        second_disturbance=Question("Further disturbance", choices=_HARMS),
        photo=Question("Photo"),
    ),
    "coring": _step("coring", method=Question("Method", choices=("coring", "trench"))),
}


def _word(text: str) -> str:
    return "_".join(text.casefold().split())


def _answer(question: Question, column: str, text: str) -> str:
    try:
        if question.kind is np.datetime64:
            return datetime.date.fromisoformat(text[:10].replace("/", "-")).isoformat()
        if question.kind is float and not (math.isfinite(number := float(text.replace(",", "."))) and number >= 0):
            raise ValueError
    except ValueError as error:
        wanted = "a size in metres" if question.kind is float else "a day such as 2025-06-30"
        raise UnreadableError(f"{column} is {text!r}, not {wanted}") from error
    if question.kind is float:
        return f"{number:g}"
    return _word(text) if _word(text) in question.choices else text


def report_in(feature: Feature, step: str, classes: Sequence[str]) -> FieldReport | None:
    """`None` where nothing was filled in. Raises `UnreadableError`."""
    given = {
        name.removeprefix(f"{step}_"): _answer(question, name, feature.cells[name])
        for name, question in QUESTIONS[step].items()
        if name in feature.cells
    }
    # A team may put its name and the day on every row before it sets out.
    if given.keys() <= {"by", "date"}:
        return None
    if lacking := [f"{step}_{name}" for name in ("verdict", "by", "date") if name not in given]:
        raise UnreadableError(f"it lacks {' and '.join(lacking)}")
    if given["verdict"] not in VERDICTS:
        raise UnreadableError(f"{step}_verdict is {given['verdict']!r}, not one of {', '.join(VERDICTS)}")
    if "class" in given:
        said = given.pop("class")
        if not (kind := next((name for name in classes if _word(name) == _word(said)), class_named(said))):
            raise UnreadableError(f"{step}_class is {said!r}, not one of {', '.join(classes)}")
        given[TRUE_CLASS] = kind
    verdict, by, on = (given.pop(name) for name in ("verdict", "by", "date"))
    return FieldReport(feature.cells.get("id", ""), step, verdict, by, on, given)


def read_form(file: Path, frame: Frame) -> Iterator[Feature]:
    layers = layers_in(file)
    if LAYER not in layers and not (len(layers) == 1 and _has_verdicts(file, layers[0], frame)):
        raise SherdlabError(f"{file} has no layer {LAYER!r}. Give a form that `sherdlab survey form` made.")
    return read_layer(file, LAYER if LAYER in layers else layers[0], frame)


def _has_verdicts(file: Path, layer: str, frame: Frame) -> bool:
    """As when somebody has saved the layer under another name."""
    return any(f"{step}_verdict" in feature.cells for feature in read_layer(file, layer, frame) for step in STEPS)
