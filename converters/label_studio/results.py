"""Drawings to and from the `result` list of a prediction or annotation."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from converters.label_studio.config import BAR_LABEL, BAR_LENGTH_TAG, BAR_TAG, DOUBTS_TAG, IMAGE_TAG, name_of, tag_of
from sherdlab_core.arrays import Box, Points
from sherdlab_core.doubts import doubts_on, in_plain_text, score_of
from sherdlab_core.geometry import bounds_of, box_of, outline_from
from sherdlab_core.profiles import UNCLEAR, Profile
from sherdlab_core.records import Doubt, Drawing, Outline, ScaleBar, Statement

Json = dict[str, Any]
Size = tuple[float, float]


def _result(tag: str, kind: str, **value: object) -> Json:
    return {"from_name": tag, "to_name": IMAGE_TAG, "type": kind, "value": value}


def _text(name: str, *lines: str) -> Json:
    return _result(tag_of(name), "textarea", text=list(lines))


def _region(name: str | None, shape: Json, parts: Iterable[Json], size: Size) -> list[Json]:
    region = {"id": name, "original_width": size[0], "original_height": size[1], "image_rotation": 0}
    return [part | region | {"value": shape | part["value"]} for part in parts]


def _drawing(drawing: Drawing, size: Size, profile: Profile) -> list[Json]:
    points = [[round(100 * x / size[0], 4), round(100 * y / size[1], 4)] for x, y in drawing.outline]
    (first, value), *others = ((tag_of(g.name), [drawing.classes.get(g.name, UNCLEAR)]) for g in profile.classes)
    parts = [_result(first, "polygonlabels", polygonlabels=value)]
    # The import takes these for spans of text, and silently drops the prediction if they have no ends.
    parts += [_result(tag, "labels", labels=value, start=0, end=0) for tag, value in others]
    if drawing.confidence is not None:
        parts[0]["score"] = drawing.confidence
    parts += [_text(name, text) for name, text in drawing.fields.items() if text and name in profile.fields]
    return _region(drawing.id, {"points": points, "closed": True}, parts, size)


def _bar(bar: ScaleBar, name: str, size: Size) -> list[Json]:
    x0, y0, x1, y1 = (np.array(bar.box) * 100 / (*size, *size)).tolist()
    parts = [_result(BAR_TAG, "rectanglelabels", rectanglelabels=[BAR_LABEL])]
    parts += [_text(BAR_LENGTH_TAG, bar.length)] * bool(bar.length)
    return _region(name, {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "rotation": 0}, parts, size)


def results_of(statement: Statement, size: Size, profile: Profile) -> list[Json]:
    """Drawings must have ids: the editor joins a region's results by them."""
    results = [result for drawing in statement.drawings for result in _drawing(drawing, size, profile)]
    results += [result for index, bar in enumerate(statement.bars, 1) for result in _bar(bar, f"bar-{index}", size)]
    fields = {name: text for name, text in statement.fields.items() if name in profile.page_fields}
    return results + [_text(name, text) | {"id": tag_of(name)} for name, text in fields.items()]


def prediction_of(
    statement: Statement, size: Size, profile: Profile, *, whole_page: bool = True, disputes: Iterable[Doubt] = ()
) -> Json:
    results = results_of(statement, size, profile)
    if whole_page:
        # Never empty: the editor would then offer a box to type in.
        lines = in_plain_text([*disputes, *doubts_on(statement)]) or ["None."]
        results.append(_text(DOUBTS_TAG, *lines) | {"id": DOUBTS_TAG, "readonly": True})
    return {"result": results, "score": score_of(statement), "model_version": statement.author}


def corners_in(value: Json, size: Size) -> Points | None:
    """Of a polygon or rectangle, on an image of `size`."""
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
    return np.asarray(corners)


def _outline(value: Json, size: Size) -> Outline | None:
    if (corners := corners_in(value, size)) is None:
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


def regions_in(results: Iterable[Json]) -> dict[str, list[Json]]:
    """The results of each region, that of its shape first."""
    regions: dict[str, list[Json]] = defaultdict(list)
    for index, result in enumerate(results):
        if "value" in result and result["from_name"] != DOUBTS_TAG:  # relations have no value
            regions[str(result.get("id") or f"unnamed-{index}")].append(result)
    for parts in regions.values():
        # Every part carries a copy of the shape, but only the shape's own is sure to be current.
        parts.sort(key=lambda part: not part["type"].startswith(("polygon", "rectangle", "keypoint")))
    return regions


def statement_in(results: Iterable[Json], size: Size) -> Statement:
    """An annotation that lacks its author. Its drawings are named as the editor named them."""
    drawings, bars = [], []
    of_page: dict[str, str] = {}
    for name, parts in regions_in(results).items():
        outline = _outline(parts[0]["value"], size)
        classes, fields = _values(parts)
        if outline is None:
            of_page |= fields
        elif BAR_TAG in classes:
            bars.append(ScaleBar(bounds_of(outline), fields.get(BAR_LENGTH_TAG, "")))
        # A bare rectangle is a smart prompt that was never answered, not a drawing.
        elif len(outline) >= 3 and (parts[0]["type"] != "rectangle" or classes or fields):
            drawings.append(Drawing(outline, classes, fields, parts[0].get("score"), name))
    return Statement("annotation", "", tuple(drawings), of_page, bars=tuple(bars))


def prompt_in(context: Json, size: Size) -> Box | None:
    """The newest rectangle that a person has dragged."""
    for result in reversed(context.get("result") or []):
        if (
            result["type"].startswith("rectangle")
            and result.get("from_name") != BAR_TAG
            and (outline := _outline(result["value"], size))
        ):
            return box_of(outline, round(size[0]), round(size[1]))
    return None
