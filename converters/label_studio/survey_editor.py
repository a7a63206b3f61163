"""What volunteers see: two pictures of a tile, and instructions in English and Dutch."""

import html
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import shapely

from converters.label_studio.config import IMAGE_TAG, tag_of
from converters.label_studio.results import Json
from sherdlab_core.profiles import Profile
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import BARROW, FIELD, KILN, OTHER, Sighting

COLOURS = {BARROW: "#D55E00", FIELD: "#009E73", KILN: "#0072B2", OTHER: "#CC79A7"}
_NAMES = {
    BARROW: "Barrow · Grafheuvel",
    FIELD: "Celtic field · Raatakker",
    KILN: "Charcoal kiln · Meiler",
    OTHER: "Something else · Iets anders",
}
INSTRUCTIONS = """<h3>English</h3>
<p>You see 300 by 300 m of bare ground, measured by laser. On the left, light is higher than its surroundings and
dark is lower. On the right is the same ground, lit from the upper left.</p>
<p>Choose a class, or press its number, and drag a tight box round each one that you see, <b>on the left
picture</b>.</p>
<ul><li><b>Barrow:</b> a round, smooth mound, 8 to 30 m across. It is a light spot, sometimes with a pit in the
middle or a ditch round it.</li>
<li><b>Celtic field:</b> a chequer of low, broad banks round plots of about 40 m. Use as many boxes as you
need.</li>
<li><b>Charcoal kiln:</b> a low, flat disc of about 10 m, in a ring of ditch or small pits.</li>
<li><b>Something else:</b> anything that may be old and made by people. Click its box to add a remark.</li></ul>
<p>Also mark what the edge cuts. Houses, roads and dunes need no mark. Most tiles hold nothing: then just press
<b>Submit</b>. Several people look at each tile, so a mistake does no harm.</p>
<h3>Nederlands</h3>
<p>U ziet 300 bij 300 m kale bodem, gemeten met een laser. Links is licht hoger dan de omgeving en donker lager.
Rechts staat hetzelfde terrein, belicht van linksboven.</p>
<p>Kies een klasse, of druk op het cijfer, en sleep <b>op het linkerbeeld</b> een strak kader om elk object.</p>
<ul><li><b>Grafheuvel:</b> een ronde, gladde heuvel van 8 tot 30 m doorsnee. Het is een lichte vlek, soms met een
kuil in het midden of een greppel eromheen.</li>
<li><b>Raatakker (Celtic field):</b> een dambord van lage, brede wallen om akkertjes van ongeveer 40 m. Gebruik
zoveel kaders als nodig.</li>
<li><b>Meiler:</b> een lage, platte schijf van ongeveer 10 m, met een greppel of een krans van kuiltjes.</li>
<li><b>Iets anders:</b> alles wat oud en door mensen gemaakt kan zijn. Klik op het kader voor een
opmerking.</li></ul>
<p>Markeer ook wat door de rand wordt afgesneden. Huizen, wegen en duinen hoeft u niet te markeren. Op de meeste
beelden staat niets: druk dan gewoon op <b>Submit</b>. Meerdere mensen bekijken elk beeld, dus een vergissing kan
geen kwaad.</p>"""


def survey_config(profile: Profile) -> str:
    root, group = Element("View"), profile.classes[0]
    labels = SubElement(
        root, "RectangleLabels", name=tag_of(group.name), toName=IMAGE_TAG, opacity="0.1", strokeWidth="2"
    )
    for value in group.values:
        title = html.escape(_NAMES.get(value, value.replace("_", " ")))
        SubElement(labels, "Label", value=value, html=title, background=COLOURS.get(value, "#8A6D00"))
    pair = SubElement(root, "View", style="display:flex; gap:8px")
    for name, value, title in (
        (IMAGE_TAG, "$image", "Local relief: mark here · Lokaal reliëf: markeer hier"),
        ("shade", "$hillshade", "Hillshade · Schaduwbeeld"),
    ):
        side = SubElement(pair, "View", style="flex:1 1 50%; min-width:0")
        SubElement(side, "Header", value=title, size="6", style="margin:4px 0")
        SubElement(side, "Image", name=name, value=value, zoom="true", zoomControl="true", maxWidth="100%")
    of_mark = SubElement(root, "View", visibleWhen="region-selected")
    for name in profile.fields:
        looks = {"editable": "true", "maxSubmissions": "1", "rows": "1", "perRegion": "true"}
        hint = "Remark · Opmerking" if name == "remark" else name
        SubElement(of_mark, "TextArea", looks, name=tag_of(name), toName=IMAGE_TAG, placeholder=hint)
    indent(root)
    return tostring(root, encoding="unicode")


def proposal_results(proposals: Iterable[Sighting], tile: Grid, profile: Profile) -> list[Json]:
    results, group = [], profile.classes[0]
    for number, proposal in enumerate(proposals, 1):
        part = shapely.clip_by_rect(tile.in_cells(proposal.shape), 0, 0, tile.width, tile.height)
        if part.area and proposal.kind in group.values:
            x0, y0, x1, y1 = (100 * side / tile.width for side in part.bounds)
            box = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "rotation": 0}
            result = {"id": f"proposal-{number}", "from_name": tag_of(group.name), "to_name": IMAGE_TAG}
            value = box | {"rectanglelabels": [proposal.kind]}
            results.append(result | {"type": "rectanglelabels", "value": value, "score": proposal.confidence})
    return results
