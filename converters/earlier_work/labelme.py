"""LabelMe's JSON files, one for each image."""

import base64
import json
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

import cv2
import numpy as np

from converters.earlier_work.marks import Mark, Marked, Work
from sherdlab_core.arrays import Points
from sherdlab_core.geometry import corners_of
from sherdlab_core.records import Skipped


def _points(shape: dict[str, Any]) -> Points | None:
    """`None` for lines and points, which outline nothing."""
    points, kind = np.array(shape["points"], float).reshape(-1, 2), shape.get("shape_type") or "polygon"
    if not np.isfinite(points).all():
        raise ValueError("a point is not a number")
    # Of a mask, the points are its frame.
    if kind in ("rectangle", "mask") and len(points) == 2:
        return np.array(corners_of([*points.min(axis=0), *points.max(axis=0)]))
    if kind == "circle":
        angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        return np.asarray(points[0] + np.hypot(*(points[1] - points[0])) * np.c_[np.cos(angles), np.sin(angles)])
    return points if kind not in ("line", "linestrip", "point", "points") and len(points) > 2 else None


def _marks(content: dict[str, Any]) -> list[Mark]:
    groups = defaultdict(list)
    for index, shape in enumerate(content["shapes"]):
        if (points := _points(shape)) is not None:
            group = shape.get("group_id")
            groups[shape["label"], f"shape {index}" if group is None else group].append((shape, points))
    marks = []
    for (label, _), parts in groups.items():
        shape, points = parts[0]
        if len(parts) > 1:  # one object in several pieces, such as a section and its elevation
            points = cv2.convexHull(np.concatenate([piece for _, piece in parts]).astype(np.float32))[:, 0]
        flags = tuple(name for name, is_set in (shape.get("flags") or {}).items() if is_set)
        cells = {"description": str(shape["description"])} if shape.get("description") else {}
        marks.append(Mark(points / (content["imageWidth"], content["imageHeight"]), str(label), flags, cells))
    return marks


def _image(file: Path, content: dict[str, Any], scratch: Path) -> Path:
    named = PureWindowsPath(content["imagePath"])
    for image in (file.parent / named.as_posix(), file.parent / named.name):
        if image.is_file():
            return image
    if not content.get("imageData"):
        raise FileNotFoundError(f"its image {named.name} is neither beside it nor within it")
    scratch.mkdir()
    (scratch / named.name).write_bytes(base64.b64decode(content["imageData"]))
    return scratch / named.name


def read_labelme(location: Path, scratch: Path) -> Work:
    """Of a file or a folder. Images that are only within their files are written to `scratch`."""
    work: Work = []
    files = [location] if location.is_file() else sorted(location.rglob("[!.]*.[jJ][sS][oO][nN]"))
    for number, file in enumerate(files):
        try:
            content = json.loads(file.read_bytes())
            if isinstance(content, dict) and "shapes" in content:
                aspect = content["imageWidth"] / content["imageHeight"]
                work.append(Marked(_image(file, content, scratch / str(number)), _marks(content), aspect))
        except OSError as error:
            work.append(Skipped(str(file), str(error)))
        except (ValueError, KeyError, TypeError, AttributeError, IndexError, ZeroDivisionError) as error:
            work.append(Skipped(str(file), f"it is not as LabelMe saves it ({type(error).__name__}: {error})"))
    return work
