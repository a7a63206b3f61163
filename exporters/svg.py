"""A drawing as SVG, life-size where its scale is known."""

import base64
import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

import cv2
import numpy as np

from exporters.entries import Entry
from exporters.transparent import transparent_png
from sherdlab_core.arrays import Pixels, Points
from sherdlab_core.current import CITATION, MIRRORED
from sherdlab_core.vision.ink import grey_of, resize

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FINE = 3  # the ink is traced at this many steps to a pixel
_LARGEST_FINE_PX = 20_000_000
_VISIBLE_ERROR = 32  # of 255
_MOST_MISDRAWN = 0.02


def _path(rings: Iterable[Points], unit_per_px: float) -> str:
    return "".join("M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in (ring * unit_per_px).tolist()) + "Z" for ring in rings)


def _is_faithful(cover: Pixels, colour: Pixels, image: Pixels) -> bool:
    """Whether that much ink of that colour loses no faint line, and changes the tone of no area."""
    inked = cv2.blur(grey_of(image), (2, 2)) < 255 - _VISIBLE_ERROR
    lost = inked & (cv2.dilate(cover, np.ones((7, 7), np.uint8)) == 0)
    flat = cv2.merge([cv2.convertScaleAbs(cover, alpha=(level - 255) / 255, beta=255) for level in colour])
    errors = cv2.split(cv2.absdiff(cv2.blur(flat, (15, 15)), cv2.blur(image, (15, 15))))
    misdrawn = lost | (np.maximum.reduce(errors) > _VISIBLE_ERROR)
    return bool(misdrawn.sum() <= _MOST_MISDRAWN * inked.sum())


def _traced(image: Pixels) -> tuple[list[Points], str] | None:
    """The edges of the ink, and its colour. `None` where one flat colour would misdraw it, as it would a photograph."""
    grey = grey_of(image)
    (height, width), inked = grey.shape, grey < 200
    if not inked.any():
        return None
    darkest = float(np.percentile(grey[inked], 15))
    steps = _FINE if grey.size * _FINE**2 < _LARGEST_FINE_PX else 1
    fine = cv2.resize(grey, None, fx=steps, fy=steps, interpolation=cv2.INTER_CUBIC)
    # A little above half way, so that a hairline which the scan has paled is not broken.
    mask = cv2.threshold(fine, darkest + 0.54 * (255 - darkest), 255, cv2.THRESH_BINARY_INV)[1]
    cover = resize(mask, width, height)
    colour = np.atleast_1d(np.median(image[cover == cover.max()], axis=0))
    if not _is_faithful(cover, colour, image):
        return None
    # Contours run through the centres of the outermost pixels. With one more row and column, they lie on the edges.
    edges = cv2.dilate(np.pad(mask, ((0, 1), (0, 1))), np.ones((2, 2), np.uint8))
    contours = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    rings = [cv2.approxPolyDP(contour, 0.9, True)[:, 0] / steps for contour in contours]
    return [ring for ring in rings if len(ring) > 2], "#" + bytes(np.resize(colour, 3).astype(np.uint8)).hex()


def svg_of(entry: Entry, image: Pixels, section: Points | None) -> bytes:
    """Its units are real millimetres, or pixels where there is no scale. `section` is in the image's pixels."""
    unit_per_px, unit = (10 / entry.px_per_cm, "mm") if entry.px_per_cm else (1, "px")
    width, height = (f"{side_px * unit_per_px:.2f}" for side_px in image.shape[1::-1])
    spaces = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"}
    root = Element("svg", spaces, width=width + unit, height=height + unit, viewBox=f"0 0 {width} {height}")
    notes = [entry.cells[CITATION], entry.cells.get("description"), "life-size" if entry.px_per_cm else "scale unknown"]
    notes += ["mirrored"] * (entry.cells[MIRRORED] == "yes")
    SubElement(root, "title").text = entry.id
    SubElement(root, "desc").text = _NOT_IN_XML.sub(" ", "\n".join(filter(None, notes)))
    if ink := _traced(image):
        SubElement(root, "path", {"fill-rule": "evenodd"}, id="ink", fill=ink[1], d=_path(ink[0], unit_per_px))
    else:
        address = "data:image/png;base64," + base64.b64encode(transparent_png(image)).decode()
        SubElement(root, "image", {"xlink:href": address}, id="tones", width=width, height=height)
    if section is not None:
        SubElement(root, "path", id="section", fill="none", d=_path([section], unit_per_px))
    return bytes(tostring(root, "utf-8", xml_declaration=True))
