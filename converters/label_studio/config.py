"""The labeling config, made from a profile."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sherdlab_core.profiles import UNCLEAR, Profile

IMAGE_TAG = "page"
PROMPT_TAG = "prompt"
BAR_TAG, BAR_LABEL, BAR_LENGTH_TAG = "bar", "SCALE_BAR", "bar_length"
DOUBTS_TAG = "doubts"
_TITLES = {
    "px_per_cm": "Scale: px per cm, or 1:3",
    "rim_diameter_cm": "Rim diameter, cm",
    "height_cm": "Height, cm",
    "width_cm": "Width, cm",
    "figure": "Plate, if not the page's",
    "page_scale": "Scale of all, such as 1:3",
    BAR_LENGTH_TAG: "Length, such as 5 cm",
}
# Letters that the editor has not bound itself.
_HOTKEYS = "1234567890qwtasdfgzxcyijn"
_POLYGON_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_GREY = "#777777"
_FURTHER_COLOURS = ("#555555", "#B0179B", "#007A58")


def tag_of(name: str) -> str:
    """A tag name for a class or field. The editor takes only plain ASCII there."""
    return re.sub(r"[^A-Za-z0-9_]", lambda match: f"-{ord(match[0]):x}-", name)


def name_of(tag: str) -> str:
    return re.sub(r"-([0-9a-f]{2,5})-", lambda match: chr(int(match[1], 16)), tag)


def _text_field(parent: Element, name: str, **options: str) -> None:
    title = _TITLES.get(name, name[0].upper() + name[1:].replace("_", " "))
    # Short fields stand two in a row, so that all fit beside the page.
    cell = SubElement(
        parent, "View", style=f"flex:1 1 {100 if name in ('description', DOUBTS_TAG) else 45}%; min-width:0"
    )
    SubElement(cell, "Header", value=title, size="6", style="margin:6px 0 2px; font-size:12px")
    attributes = {"editable": "true", "maxSubmissions": "1", "rows": "1", "placeholder": title}
    SubElement(cell, "TextArea", attributes | options, name=tag_of(name), toName=IMAGE_TAG)


def _fields(side: Element, **visibility: str) -> Element:
    return SubElement(
        SubElement(side, "View", visibility), "View", style="display:flex; flex-wrap:wrap; column-gap:8px"
    )


def labeling_config(profile: Profile) -> str:
    root = Element("View", style="display:flex; gap:16px; align-items:flex-start")
    page = SubElement(root, "View", style="flex:1 1 auto; min-width:0")
    SubElement(
        page,
        "Image",
        name=IMAGE_TAG,
        value="$image",
        zoom="true",
        zoomControl="true",
        rotateControl="false",
        maxWidth="100%",
    )
    side = SubElement(root, "View", style="flex:0 0 350px; position:sticky; top:0")
    # The real values get the first keys, and the seldom needed UNCLEAR what is left.
    choices = [(group.name, value) for group in profile.classes for value in group.values]
    hotkeys = dict(zip([*choices, *((group.name, UNCLEAR) for group in profile.classes)], _HOTKEYS, strict=False))
    for group in profile.classes:
        SubElement(side, "Header", value=group.title, size="6", style="margin:6px 0 2px")
        # Labels, unlike Choices, show on every region at once.
        control = SubElement(side, "Labels", name=tag_of(group.name), toName=IMAGE_TAG)
        if group is profile.classes[0]:
            # With a bare Polygon tag, every stray click would start a polygon and block Submit.
            control.tag = "PolygonLabels"
            control.attrib |= {"strokeWidth": "2", "opacity": "0.12", "pointSize": "small", "smart": "false"}
        for index, value in enumerate(dict.fromkeys([*group.values, UNCLEAR])):
            # In the further classes the first value is the usual one; colour makes the others stand out.
            palette = _POLYGON_COLOURS if group is profile.classes[0] else _FURTHER_COLOURS
            colour = _GREY if value == UNCLEAR else palette[index % len(palette)]
            label = SubElement(control, "Label", value=value, background=colour)
            if key := hotkeys.get((group.name, value)):
                label.set("hotkey", key)
    SubElement(side, "Rectangle", name=PROMPT_TAG, toName=IMAGE_TAG, smart="true", smartOnly="true", canRotate="false")
    bars = SubElement(side, "RectangleLabels", name=BAR_TAG, toName=IMAGE_TAG, canRotate="false", smart="false")
    SubElement(bars, "Label", value=BAR_LABEL, background="#8A6D00", hotkey="b")
    first = tag_of(profile.classes[0].name)
    of_drawing = _fields(side, visibleWhen="region-selected", whenTagName=first)
    for name in profile.fields:
        _text_field(of_drawing, name, perRegion="true")
    _text_field(_fields(side, visibleWhen="region-selected", whenTagName=BAR_TAG), BAR_LENGTH_TAG, perRegion="true")
    of_page = _fields(side, visibleWhen="no-region-selected")
    for name in profile.page_fields:
        _text_field(of_page, name)
    _text_field(of_page, DOUBTS_TAG, editable="false")
    indent(root)
    return tostring(root, encoding="unicode")
