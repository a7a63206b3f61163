"""Layer styles in QGIS's QML, which QField reads too."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from converters.field_forms import PHOTO, Question

_TABS = {"desktop": "1 Desktop", "field": "2 Field", "coring": "3 Coring"}
_COLOURS = {"confirmed": "0,158,115", "rejected": "120,120,120", "uncertain": "86,180,233", "": "230,159,0"}
_DAY = {"field_format": "yyyy-MM-dd", "display_format": "yyyy-MM-dd", "calendar_popup": True, "allow_null": True}
# How QGIS marks the entry of a value list that leaves the cell empty.
_NOTHING = "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"


def _option(parent: Element, value: object, **name: str) -> None:
    if isinstance(value, dict):
        option = SubElement(parent, "Option", name, type="Map")
        for key, inner in value.items():
            _option(option, inner, name=key)
    elif isinstance(value, list):
        option = SubElement(parent, "Option", name, type="List")
        for inner in value:
            _option(option, inner)
    else:
        kind = {bool: "bool", int: "int", str: "QString"}[type(value)]
        SubElement(parent, "Option", name, type=kind, value=str(value).lower() if kind == "bool" else str(value))


def _symbol(symbols: Element, name: str, kind: str, /, **looks: str) -> None:
    symbol = SubElement(symbols, "symbol", name=name, type=kind.lower(), alpha="1")
    _option(SubElement(symbol, "layer", {"class": f"Simple{kind}", "enabled": "1"}), looks)


def _widget(name: str, question: Question) -> tuple[str, dict[str, object]]:
    if question.choices:
        return "ValueMap", {"map": [{"": _NOTHING}, *({value.replace("_", " "): value} for value in question.choices)]}
    if question.kind is np.datetime64:
        return "DateTime", dict(_DAY)
    if name == PHOTO:
        return "ExternalResource", {"DocumentViewer": 1, "RelativeStorage": 1, "FileWidget": True}
    return "TextEdit", {"IsMultiline": name.endswith("_notes")}


def _add_fields(root: Element, given: Sequence[str], tabs: Mapping[str, Mapping[str, Question]]) -> None:
    widgets, aliases, defaults, editable, constraints, expressions = (
        SubElement(root, tag)
        for tag in ("fieldConfiguration", "aliases", "defaults", "editable", "constraints", "constraintExpressions")
    )
    for name in given:
        SubElement(editable, "field", name=name, editable="0")
    for step, questions in tabs.items():
        unjudged = f'"{step}_verdict" IS NULL'
        for name, question in questions.items():
            kind, options = _widget(name, question)
            widget = SubElement(SubElement(widgets, "field", name=name), "editWidget", type=kind)
            _option(SubElement(widget, "config"), options)
            SubElement(aliases, "alias", field=name, name=question.title)
        # A verdict fills in the day by itself, and cannot be saved without a name.
        today = f'coalesce("{step}_date", if({unjudged}, NULL, to_date(now())))'
        SubElement(defaults, "default", field=f"{step}_date", expression=today, applyOnUpdate="1")
        SubElement(constraints, "constraint", field=f"{step}_by", constraints="4", exp_strength="1")
        signed = f"{unjudged} OR length(coalesce(\"{step}_by\", '')) > 0"
        SubElement(expressions, "constraint", field=f"{step}_by", exp=signed, desc="Who gives this verdict?")


def form_style(given: Sequence[str], tabs: Mapping[str, Mapping[str, Question]]) -> str:
    """`given` are the columns that only inform. A point takes the colour of its latest verdict."""
    root = Element("qgis", version="3.28.0", styleCategories="AllStyleCategories", labelsEnabled="1")
    latest = ", ".join(f'"{step}_verdict"' for step in reversed(list(tabs)))
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=f'coalesce({latest}, "status")')
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for number, (verdict, colour) in enumerate(_COLOURS.items()):
        SubElement(
            categories, "category", value=verdict, label=verdict or "to check", symbol=str(number), render="true"
        )
        _symbol(symbols, str(number), "Marker", name="circle", color=f"{colour},255", size="3.5")
    settings = SubElement(SubElement(root, "labeling", type="simple"), "settings")
    text = SubElement(settings, "text-style", fieldName="rank", fontSize="10", textColor="0,0,0,255")
    SubElement(text, "text-buffer", bufferDraw="1", bufferSize="1", bufferColor="255,255,255,255")
    SubElement(settings, "placement", dist="2")
    _add_fields(root, given, tabs)
    SubElement(root, "editorlayout").text = "tablayout"
    form = SubElement(root, "attributeEditorForm")
    for title, names in {"Candidate": given, **{_TABS[step]: list(asked) for step, asked in tabs.items()}}.items():
        tab = SubElement(form, "attributeEditorContainer", name=title, groupBox="0", columnCount="1", showLabel="1")
        for name in names:
            SubElement(tab, "attributeEditorField", name=name, showLabel="1")
    SubElement(root, "previewExpression").text = """concat("rank", '. ', "class", ' ', "id")"""
    SubElement(root, "layerGeometryType").text = "0"
    return tostring(root, "unicode")


def outline_style() -> str:
    root = Element("qgis", version="3.28.0", styleCategories="AllStyleCategories", readOnly="1")
    # So that a tap opens the form, and not the outline beneath it.
    SubElement(SubElement(root, "flags"), "Identifiable").text = "0"
    symbols = SubElement(SubElement(root, "renderer-v2", type="singleSymbol"), "symbols")
    _symbol(symbols, "0", "Fill", style="no", outline_color="213,94,0,255", outline_width="0.4")
    SubElement(root, "layerGeometryType").text = "2"
    return tostring(root, "unicode")
