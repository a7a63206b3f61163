"""Drawings to and from the `result` list of a prediction or annotation."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from converters.label_studio.config import IMAGE_TAG, name_of, tag_of
from sherdlab_core.arrays import Box
from sherdlab_core.geometry import box_of, outline_from
from sherdlab_core.profiles import UNCLEAR, Profile
from sherdlab_core.records import Drawing, Outline

Json = dict[str, Any]
Size = tuple[int, int]


def _result(tag: str, kind: str, **value: object) -> Json:
    return {"from_name": tag, "to_name": IMAGE_TAG, "type": kind, "value": value}


def _text(name: str, text: str) -> Json:
    return _result(tag_of(name), "textarea", text=[text])


def results_of(drawings: Iterable[Drawing], fields: Mapping[str, str], size: Size, profile: Profile) -> list[Json]:
    """Drawings must have ids: the editor joins a region's results by them."""
    results = []
    for drawing in drawings:
        points = [[round(100 * x / size[0], 4), round(100 * y / size[1], 4)] for x, y in drawing.outline]
        (first, value), *others = ((tag_of(g.name), [drawing.classes.get(g.name, UNCLEAR)]) for g in profile.classes)
        parts = [_result(first, "polygonlabels", polygonlabels=value)]
        # The import takes these for spans of text, and silently drops the prediction if they have no ends.
        parts += [_result(tag, "labels", labels=value, start=0, end=0) for tag, value in others]
        if drawing.confidence is not None:
            parts[0]["score"] = drawing.confidence
        parts += [_text(name, text) for name, text in drawing.fields.items() if name in profile.fields]
        region = {"id": drawing.id, "original_width": size[0], "original_height": size[1], "image_rotation": 0}
        results += [part | region | {"value": {"points": points, "closed": True, **part["value"]}} for part in parts]
    return results + [
        _text(name, text) | {"id": tag_of(name)} for name, text in fields.items() if name in profile.page_fields
    ]


def prediction_of(drawings: Sequence[Drawing], size: Size, profile: Profile, model_version: str) -> Json:
    """The page's score is that of its most doubtful drawing."""
    scores = [drawing.confidence for drawing in drawings if drawing.confidence is not None]
    return {
        "result": results_of(drawings, {}, size, profile),
        "score": min(scores, default=1.0),
        "model_version": model_version,
    }


def _outline(value: Json, size: Size) -> Outline | None:
    if "points" in value:
        corners = np.array(value["points"], float).reshape(-1, 2) * size / 100
    elif "width" in value:
        width, height = value["width"] * size[0] / 100, value["height"] * size[1] / 100
        angle = math.radians(value.get("rotation") or 0)
        turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) @ turn
        corners += np.array([value["x"], value["y"]]) * size / 100
    else:
        return None
    if not np.isfinite(corners).all():
        raise ValueError("a region has a point that is not a number")
    return outline_from(np.clip(corners, 0, size))


def _values(results: Iterable[Json]) -> tuple[dict[str, str], dict[str, str]]:
    """The classes and the typed fields among some results."""
    classes, fields = {}, {}
    for result in results:
        name, value = name_of(result["from_name"]), result["value"]
        if result["type"] == "textarea":
            if text := "; ".join(line.strip() for line in value.get("text") or () if line.strip()):
                fields[name] = text
        elif isinstance(chosen := value.get(result["type"]), list) and chosen and chosen[0] != UNCLEAR:
            classes[name] = str(chosen[0])
    return classes, fields


def drawings_in(results: Iterable[Json], size: Size) -> tuple[tuple[Drawing, ...], dict[str, str]]:
    """The drawings, named as the editor named them, and the fields of the page."""
    regions: dict[str, list[Json]] = defaultdict(list)
    for index, result in enumerate(results):
        if "value" in result:  # relations have none
            regions[str(result.get("id") or f"unnamed-{index}")].append(result)
    drawings = []
    of_page: dict[str, str] = {}
    for name, parts in regions.items():
        # Every part carries a copy of the shape, but only the polygon's own is sure to be current.
        parts.sort(key=lambda part: not part["type"].startswith(("polygon", "rectangle")))
        outline = _outline(parts[0]["value"], size)
        classes, fields = _values(parts)
        if outline is None:
            of_page |= fields
        # A bare rectangle is a smart prompt that was never answered, not a drawing.
        elif len(outline) >= 3 and (parts[0]["type"] != "rectangle" or classes or fields):
            drawings.append(Drawing(outline, classes, fields, parts[0].get("score"), name))
    return tuple(drawings), of_page


def prompt_in(context: Json, size: Size) -> Box | None:
    """The newest rectangle that a person has dragged."""
    for result in reversed(context.get("result") or []):
        if result["type"].startswith("rectangle") and (outline := _outline(result["value"], size)):
            return box_of(outline, *size)
    return None
