"""Any project's polygons, rectangles and key points, to and from the marks that consensus works on."""

import json
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import msgspec
import numpy as np

from converters.label_studio.results import Json, Size, corners_in, regions_in
from converters.label_studio.tasks import statement_about
from sherdlab_core.arrays import Points
from sherdlab_core.errors import UnreadableError
from sherdlab_core.records import Statement
from sherdlab_core.review.history import submissions
from sherdlab_core.review.marks import Answers, Ballot, Mark, Outcome, Shape

_SHAPES: dict[str, Shape] = {
    **dict.fromkeys(("polygon", "polygonlabels"), "polygon"),
    **dict.fromkeys(("rectangle", "rectanglelabels"), "rectangle"),
    **dict.fromkeys(("keypoint", "keypointlabels"), "point"),
}
_GEOMETRY = frozenset(("points", "closed", "x", "y", "width", "height", "rotation"))
_OF_OTHER_REGIONS = frozenset(("radiusX", "rle", "start", "sequence", "vertices", "ranges", "imageDataURL"))


@lru_cache(4096)
def _shared(encoded: bytes) -> str:
    """One string for the many marks that say the same."""
    return encoded.decode()


def _answers(results: Sequence[Json]) -> Answers:
    """A question names its tag, and an answer holds the rest of the result, both as JSON."""
    answers = {}
    for result in results:
        said = {key: value for key, value in result["value"].items() if key not in _GEOMETRY and value != []}
        said |= {key: sorted(said[key]) for key in ("choices", "labels") if key in said}
        question = msgspec.json.encode([result["from_name"], result.get("to_name"), result["type"]])
        if said or result["type"] in _SHAPES:
            answers[_shared(question)] = _shared(msgspec.json.encode(said, order="sorted"))
    return answers


def _frame(size: Size) -> Size:
    """Percentages stretched to the image's proportions, so that turned rectangles stay square."""
    return 100 * size[0] / max(size), 100 * size[1] / max(size)


def _numbered(index: int, annotation: Json) -> Statement:
    """Annotations that name nobody are taken to be by different people."""
    person = annotation.get("completed_by")
    return replace(
        statement_about(annotation | {"completed_by": f"#{index}" if person is None else person}), key=str(index)
    )


class TaskBallots:
    def __init__(self, task: Json, experts: Collection[str]) -> None:
        """`experts` are people's numbers or addresses, in lower case. Raises `UnreadableError`."""
        self._sizes: dict[str, Size | None] = {}
        self._shown: dict[object, tuple[Ballot, set[str]]] = {}
        self.known_as: set[str] = set()
        try:
            annotations = task.get("annotations") or []
            self.ballots = []
            for said in submissions([_numbered(index, entry) for index, entry in enumerate(annotations)]):
                annotation = annotations[int(said.key)]
                person = annotation.get("completed_by")
                names = (person.get("id"), person.get("email")) if isinstance(person, dict) else (person,)
                own = {str(name).casefold() for name in names if name is not None}
                self.known_as |= own
                shown, names_shown = self._shown_to(annotation, task)
                ballot = self._ballot(said.author, annotation["result"], names_shown)
                ballot.shown, ballot.is_expert = shown, not own.isdisjoint(experts)
                self.ballots.append(ballot)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise UnreadableError.malformed(error) from error

    def _shown_to(self, annotation: Json, task: Json) -> tuple[Ballot | None, set[str]]:
        own = {result.get("id") for result in annotation["result"]} - {None}
        for prediction in (annotation.get("prediction"), *reversed(task.get("predictions") or ())):
            if isinstance(prediction, dict) and prediction.get("result"):
                names = {result.get("id") for result in prediction["result"]} - {None}
                if names & own or (annotation.get("parent_prediction") or -1) == prediction.get("id"):
                    key = prediction.get("id") or id(prediction)
                    if key not in self._shown:
                        self._shown[key] = self._ballot("", prediction["result"], names), names
                    return self._shown[key]
        return None, set()

    def _ballot(self, person: str, results: Sequence[Json], shown: Collection[str]) -> Ballot:
        ballot = Ballot(person, [])
        for name, parts in regions_in(results).items():
            first = parts[0]
            if not (shape := _SHAPES.get(first["type"])):
                if not _OF_OTHER_REGIONS.isdisjoint(first["value"]):
                    raise UnreadableError(f"it holds {first['type']}, not only polygons, rectangles and key points")
                ballot.answers |= _answers(parts)
                continue
            layer = _shared(msgspec.json.encode([first["from_name"], first.get("to_name"), first.get("item_index")]))
            size = (first.get("original_width") or 0, first.get("original_height") or 0)
            frame = _frame(self._sizes.setdefault(layer, size if all(size) else None) or (1, 1))
            value = first["value"]
            points = (
                np.array([[value["x"], value["y"]]]) * frame / 100 if shape == "point" else corners_in(value, frame)
            )
            if points is None or not math.isfinite(points.sum()):
                raise ValueError("a region lacks its coordinates")
            if shape != "polygon" or len(points) >= 3:
                ballot.marks.append(Mark(shape, points, _answers(parts), layer, name if name in shown else None))
        return ballot

    def results(self, outcome: Outcome) -> Iterator[Json]:
        for number, region in enumerate(outcome.regions, 1):
            mark = region.mark
            size, item = self._sizes[mark.layer], json.loads(mark.layer)[2]
            common: Json = {"id": mark.name or f"merged-{number}", "image_rotation": 0, "score": region.agreement}
            common |= {"original_width": size[0], "original_height": size[1]} if size else {}
            common |= {} if item is None else {"item_index": item}
            geometry = _geometry(mark.shape, mark.points, _frame(size or (1, 1)))
            yield from (result | common for result in _results(mark.answers, geometry))
        for number, result in enumerate(_results(outcome.answers, {}), 1):
            yield result | {"id": f"merged-answer-{number}"}


def _results(answers: Answers, geometry: Json) -> Iterator[Json]:
    for question, answer in answers.items():
        tag = dict(zip(("from_name", "to_name", "type"), msgspec.json.decode(question), strict=True))
        yield tag | {"value": geometry | msgspec.json.decode(answer)}


def _geometry(shape: Shape, points: Points, frame: Size) -> Json:
    percent = (points * 100 / frame).round(4).tolist()
    if shape == "polygon":
        return {"points": percent, "closed": True}
    corner = {"x": percent[0][0], "y": percent[0][1]}
    if shape == "point":
        return corner | {"width": 0.5}
    across, down = points[1] - points[0], points[3] - points[0]
    sides = {"width": 100 * math.hypot(*across) / frame[0], "height": 100 * math.hypot(*down) / frame[1]}
    rotation = round(math.degrees(math.atan2(across[1], across[0])), 4) % 360
    return corner | {name: round(side, 4) for name, side in sides.items()} | {"rotation": rotation}
