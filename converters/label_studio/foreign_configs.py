"""Finds, in anybody's labeling config, the tags that stand for a profile's outline, classes and fields."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from converters.label_studio.config import BAR_LABEL, BAR_LENGTH_TAG, BAR_TAG, DOUBTS_TAG, tag_of
from converters.label_studio.dialects import Control, Dialect
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import COLUMNS, FURTHER_COLUMNS, UNCLEAR, Profile

_OTHER_NAMES = {
    "number": ("item", "itemnumber", "no", "nr", "drawingnumber"),
    "plate": ("figure", "figureorplate", "platenumber", "figurenumber"),
    "inventory": ("inventorynumber", "inv"),
    "description": ("caption",),
}


class ConfigError(SherdlabError):
    def __init__(self, lack: str) -> None:
        super().__init__(f"The project's labeling config cannot be used: {lack}.")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _names(tag: Element, *attributes: str) -> set[str]:
    """`predicted_values` is Label Studio's own way to say what a model calls something."""
    names = [*(tag.get(attribute, "") for attribute in attributes), *tag.get("predicted_values", "").split(",")]
    return set(map(_plain, names)) - {""}


def _options(tag: Element) -> list[tuple[str, set[str]]]:
    """Each label or choice as results spell it, with the names by which it goes."""
    options = (option for option in tag.iter() if option.tag in ("Label", "Choice"))
    return [(option.get("alias") or option.get("value", ""), _names(option, "value", "alias")) for option in options]


def _control(tag: Element, values: list[str]) -> Control:
    theirs = {ours: value for ours in values for value, names in reversed(_options(tag)) if _plain(ours) in names}
    return Control(tag.get("name", ""), tag.tag.lower(), theirs)


def _is_per_region(tag: Element) -> bool:
    return tag.get("perRegion", "").lower() == "true"


def _image_and_polygons(root: Element) -> tuple[Element, list[Element]]:
    images = {image.get("name"): image for image in root.iter("Image")}
    if not images:
        raise ConfigError('it has no image. Add <Image name="page" value="$image"/>')
    polygons = [tag for tag in root.iter() if tag.tag in ("PolygonLabels", "Polygon") and tag.get("toName") in images]
    if not polygons:
        raise ConfigError(
            f"it has no PolygonLabels or Polygon tag for the image {next(iter(images))!r}, and drawings are polygons"
        )
    name = polygons[0].get("toName")
    if not re.fullmatch(r"\$\w+", images[name].get("value", "")):
        raise ConfigError(f'the image {name!r} must show one picture a task, with a value such as "$image"')
    return images[name], [tag for tag in polygons if tag.get("toName") == name]


def _classes(tags: list[Element], profile: Profile) -> dict[str, Control]:
    """A class is known by its values. Each tag serves one."""
    controls: dict[str, Control] = {}
    for group in profile.classes:
        taken = {control.name for control in controls.values()}
        candidates = [_control(tag, [*group.values, UNCLEAR]) for tag in tags if tag.get("name") not in taken]
        if fitting := [control for control in candidates if control.values.keys() - {UNCLEAR}]:
            name = tag_of(group.name)
            controls[name] = max(fitting, key=lambda control: (control.name == name, len(control.values)))
    return controls


def _fields(areas: list[Element], profile: Profile) -> dict[str, Control]:
    wanted = dict.fromkeys([*profile.fields, BAR_LENGTH_TAG], True)
    wanted |= dict.fromkeys([*profile.page_fields, DOUBTS_TAG], False)
    controls: dict[str, Control] = {}
    # Exact names first, so that a likeness takes no tag from another field.
    for is_exact in (True, False):
        for name, is_per_region in wanted.items():
            known_as = {_plain(name), _plain(tag_of(name)), *_OTHER_NAMES.get(name, ()) * (not is_exact)}
            for area in areas:
                is_free = tag_of(name) not in controls and all(c.name != area.get("name") for c in controls.values())
                names = _names(area, "name", *["placeholder"] * (not is_exact))
                if is_free and _is_per_region(area) == is_per_region and names & known_as:
                    controls[tag_of(name)] = Control(area.get("name", ""), "textarea")
    return controls


def _outline(polygons: list[Element], classes: list[Control], profile: Profile) -> tuple[Control, str | None]:
    """The tag, and the label for a polygon whose class has none."""
    for control in classes:
        if control.kind == "polygonlabels":
            return control, control.values.get(UNCLEAR) or next(iter(control.values.values()))
    named = [control for tag in polygons if (control := _control(tag, [profile.name])).values]
    labels = [value for value, _ in _options(polygons[0])]
    if named:
        return named[0], named[0].values[profile.name]
    if len(labels) == (polygons[0].tag == "PolygonLabels"):
        return _control(polygons[0], []), next(iter(labels), None)
    raise ConfigError(
        f"none of the labels of {polygons[0].get('name')!r} ({', '.join(labels)}) stands for a drawing. Call them "
        f'{" and ".join(profile.classes[0].values)}, or give the one that does predicted_values="{profile.name}"'
    )


def dialect_of(config: str, profile: Profile) -> Dialect:
    """Raises, and says what is missing, if drawings cannot be shown with this config."""
    try:
        root = fromstring(config)
    except (ParseError, DefusedXmlException) as error:
        raise ConfigError(f"it is not XML ({error})") from error
    image, polygons = _image_and_polygons(root)
    tags = [tag for tag in root.iter() if tag.get("toName") == image.get("name")]
    choosing = [
        tag for tag in tags if tag.tag in ("PolygonLabels", "Labels") or (tag.tag == "Choices" and _is_per_region(tag))
    ]
    controls = _classes(choosing, profile)
    outline, label = _outline(polygons, list(controls.values()), profile)
    controls |= _fields([tag for tag in tags if tag.tag == "TextArea"], profile)
    bars = [_control(tag, [BAR_LABEL]) for tag in tags if tag.tag == "RectangleLabels"]
    if BAR_LENGTH_TAG in controls and (bar := next((control for control in bars if control.values), None)):
        controls[BAR_TAG] = bar
    ours = {*COLUMNS, *FURTHER_COLUMNS, *map(tag_of, profile.names), BAR_TAG, BAR_LENGTH_TAG}
    key, *others = (re.findall(r"\$(\w+)", tag.get("value", "")) for tag in (image, *root.iter()))
    return Dialect(
        image.get("name", ""),
        key[0],
        tuple(sorted({name for names in others for name in names} - {key[0]})),
        outline,
        label,
        controls,
        {name: f"project_{name}" for tag in tags if (name := tag.get("name", "")).casefold() in ours},
        tuple(name for name in (*profile.names, BAR_TAG) if tag_of(name) not in controls),
    )
