"""Translates between our tags and those of a project's own labeling config."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from converters.label_studio.config import BAR_TAG, DOUBTS_TAG, IMAGE_TAG
from converters.label_studio.results import Json, regions_in

_GEOMETRY = ("points", "closed", "x", "y", "width", "height", "rotation")


@dataclass(frozen=True)
class Control:
    """One of the project's tags."""

    name: str
    kind: str
    """As results spell it: `polygonlabels`, `choices`, `textarea`."""
    values: dict[str, str] = field(default_factory=dict)
    """Its value for each of ours."""

    def meaning_of(self, value: str) -> str | None:
        """`None` for a value that stands for several of ours. One that stands for none stays as it is."""
        ours = [name for name, theirs in self.values.items() if theirs == value] or [value]
        return ours[0] if len(ours) == 1 else None


@dataclass(frozen=True)
class Dialect:
    """With no `outline`, the config is ours, and nothing is translated."""

    image_tag: str = IMAGE_TAG
    image_key: str = "image"
    other_keys: tuple[str, ...] = ()
    """What else the config wants of a task's data."""
    outline: Control | None = None
    label: str | None = None
    """For a polygon whose class has no label."""
    controls: dict[str, Control] = field(default_factory=dict)
    """By our tag."""
    renamed: dict[str, str] = field(default_factory=dict)
    """The project's further tags whose names we use for something else."""
    unasked: tuple[str, ...] = ()
    """The profile's classes and fields for which it has no tag."""

    def outgoing(self, results: list[Json]) -> list[Json]:
        if self.outline is None:
            return results
        doubts = [result for result in results if result["from_name"] == DOUBTS_TAG]
        regions = [*regions_in(results).values(), *[doubts] * bool(doubts)]
        return [result for parts in regions for result in self._theirs(parts, self.outline)]

    def _theirs(self, parts: list[Json], outline: Control) -> Iterator[Json]:
        first = parts[0]
        geometry = {name: value for name, value in first["value"].items() if name in _GEOMETRY}

        def result(part: Json, control: Control, **value: object) -> Json:
            # The import takes bare labels for spans of text, and drops the prediction if they have no ends.
            ends = {"start": 0, "end": 0} if control.kind == "labels" else {}
            names = {"from_name": control.name, "to_name": self.image_tag, "type": control.kind}
            return part | names | {"value": geometry | value | ends}

        if first["from_name"] == BAR_TAG and BAR_TAG not in self.controls:
            return
        label, others = self.label, []
        for part in parts:
            if not (control := self.controls.get(part["from_name"])):
                continue
            if control.kind == "textarea":
                others.append(result(part, control, text=part["value"]["text"]))
            elif value := control.values.get(part["value"][part["type"]][0]):
                if control == outline:
                    label = value
                else:
                    others.append(result(part, control, **{control.kind: [value]}))
        if first["type"] == "polygonlabels":
            yield result(first, outline, **({outline.kind: [label]} if label else {}))
        yield from others

    def incoming(self, results: Iterable[Json]) -> list[Json]:
        """Leaves out what is marked on another image, and regions that are neither drawings nor scale bars."""
        if self.outline is None:
            return list(results)
        ours = {control.name: tag for tag, control in self.controls.items()}
        kept = []
        for parts in regions_in(r for r in results if r.get("to_name") == self.image_tag).values():
            name, value = parts[0]["from_name"], parts[0]["value"]
            is_of_page = parts[0]["type"] == "textarea" and not value.keys() & _GEOMETRY
            is_drawing = name == self.outline.name and (name in ours or value.get("polygonlabels") in self._labels)
            if is_of_page or is_drawing or ours.get(name) == BAR_TAG:
                kept += [self._ours(part, ours.get(part["from_name"])) for part in parts]
        return kept

    @property
    def _labels(self) -> tuple[list[str | None] | None, ...]:
        return None, [], [self.label]

    def _ours(self, part: Json, tag: str | None) -> Json:
        kind, name = part["type"], part["from_name"]
        if tag is None:
            # The outline's own label says only that it is a drawing.
            value = part["value"] | ({kind: []} if kind == "polygonlabels" else {})
            return part | {"from_name": self.renamed.get(name, name), "value": value}
        meanings = map(self.controls[tag].meaning_of, part["value"].get(kind) or ())
        return part | {"from_name": tag, "value": part["value"] | {kind: list(filter(None, meanings))}}


OURS = Dialect()
