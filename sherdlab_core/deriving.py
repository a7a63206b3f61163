"""Fields that follow from others, and so follow a correction: descriptions, a profile's patterns, scale and size."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from sherdlab_core.arrays import Pixels
from sherdlab_core.profiles import Profile
from sherdlab_core.reading.lengths import decimal_in, length_cm, typed_px_per_cm
from sherdlab_core.reading.measures import MEASURES, size_of
from sherdlab_core.reading.numbers import plain, stem_of
from sherdlab_core.reading.scales import Scale, from_bars
from sherdlab_core.records import WHOLE_PLATE, Doubt, Drawing, Page, Passage, ScaleBar, Statement
from sherdlab_core.vision.tracing import TracedPage

Edits = Mapping[str, Mapping[str, str]]
"""A spreadsheet's values, by drawing id and column. An empty one clears the cell."""
# Among an annotation's page fields, so that it passes through consensus. No profile can have this name.
_UNASKED = "_unasked"


def leaving_unasked(annotation: Statement, names: Sequence[str]) -> Statement:
    """Its author never saw these classes and fields, so their absence clears nothing, and the model's hold."""
    return replace(annotation, fields=annotation.fields | {_UNASKED: ",".join(names)}) if names else annotation


def plate_of(drawing: Drawing, statement: Statement) -> str:
    return drawing.fields.get("figure", statement.fields.get("plate", ""))


def passages_of(statement: Statement, plate: str) -> Mapping[str, Passage]:
    """A page's only caption still holds when a person retypes its plate."""
    only = next(iter(statement.passages.values())) if len(statement.passages) == 1 else {}
    return statement.passages.get(plate, only)


def _passage(prediction: Statement, plate: str, number: str) -> Passage | None:
    passages = passages_of(prediction, plate)
    return passages.get(plain(number)) or passages.get(str(stem_of(number))) or passages.get(WHOLE_PLATE)


def _in_description(description: str, profile: Profile) -> dict[str, str]:
    matches = {name: re.search(pattern, description, re.IGNORECASE) for name, pattern in profile.patterns.items()}
    return {
        name: (match and next(filter(None, match.groups()), match[0]).strip()) or "" for name, match in matches.items()
    }


def _filled(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value}


def _that_apply(fields: Mapping[str, str], profile: Profile) -> dict[str, str]:
    """A flint has no rim."""
    return {name: value for name, value in fields.items() if name in profile.fields or name not in MEASURES}


def described(prediction: Statement, profile: Profile) -> Statement:
    """With each drawing's description, and the columns that the profile takes from it."""
    drawings = []
    for drawing in prediction.drawings:
        drawing = replace(drawing, fields=_that_apply(drawing.fields, profile))
        if passage := _passage(prediction, plate_of(drawing, prediction), drawing.fields.get("number", "")):
            found = {"description": passage.text, "description_page": str(passage.page)}
            drawing = replace(drawing, fields=_filled(drawing.fields | found | _in_description(passage.text, profile)))
        drawings.append(drawing)
    return replace(prediction, drawings=tuple(drawings))


@dataclass
class _Values:
    """One drawing's fields, and which of them a person has typed or cleared."""

    fields: dict[str, str]
    typed: set[str]
    doubts: list[Doubt] = field(default_factory=list)

    def derive(self, values: Mapping[str, str]) -> None:
        self.fields |= {name: value for name, value in values.items() if name not in self.typed}


def same_bars(first: Sequence[ScaleBar], second: Sequence[ScaleBar]) -> bool:
    def plainly(bars: Sequence[ScaleBar]) -> list[float]:
        return [
            value
            for bar in sorted(bars, key=lambda bar: bar.box)
            for value in (*bar.box, 100 * (length_cm(bar.length) or 0))
        ]

    return len(first) == len(second) and all(
        abs(a - b) < 0.6 for a, b in zip(plainly(first), plainly(second), strict=True)
    )


class Settler:
    """Works out a page's present values from what people and models have said of it."""

    def __init__(
        self, page: Page, predictions: Sequence[Statement], profile: Profile, pixels: Callable[[], Pixels]
    ) -> None:
        """`predictions` are oldest first."""
        self._page, self._predictions, self._profile = page, predictions, profile
        self._latest = predictions[-1] if predictions else Statement("prediction", "")
        self._traced = cache(lambda: TracedPage(pixels()))

    def settled(self, statement: Statement, edits: Edits) -> Statement:
        statement = self.completed(statement)
        scales = self._marked_scales(statement)
        drawings = (
            self._drawing(statement, drawing, edits.get(str(drawing.id), {}), scale)
            for drawing, scale in zip(statement.drawings, scales, strict=True)
        )
        return replace(
            statement,
            drawings=tuple(drawings),
            passages=self._latest.passages,
            other_numbers=self._latest.other_numbers,
        )

    def completed(self, statement: Statement) -> Statement:
        """With the model's word on all that its author was not asked."""
        if _UNASKED not in statement.fields:
            return statement
        unasked = statement.fields[_UNASKED].split(",")
        proposed = {drawing.id: drawing for said in self._predictions for drawing in said.drawings}

        def filled(own: dict[str, str], models: dict[str, str]) -> dict[str, str]:
            kept = {name: value for name, value in own.items() if name != _UNASKED}
            return {name: value for name, value in models.items() if name in unasked} | kept

        def complete(drawing: Drawing) -> Drawing:
            model = proposed.get(drawing.id, drawing)
            # One that was drawn anew gets the model's fields anyway, and they must not look typed.
            fields = drawing.fields if drawing.confidence is None else filled(drawing.fields, model.fields)
            return replace(drawing, classes=filled(drawing.classes, model.classes), fields=fields)

        return replace(
            statement,
            drawings=tuple(map(complete, statement.drawings)),
            fields=filled(statement.fields, self._latest.fields),
            bars=self._latest.bars if "bar" in unasked else statement.bars,
        )

    def _marked_scales(self, statement: Statement) -> Sequence[Scale | None]:
        """`None` where nobody has changed the page's scale or its bars."""
        if typed := statement.fields.get("page_scale"):
            return [self._typed_scale(typed)] * len(statement.drawings)
        if any(same_bars(statement.bars, said.bars) for said in (*self._predictions, self._latest)):
            return [None] * len(statement.drawings)
        if unread := [bar for bar in statement.bars if not length_cm(bar.length)]:
            doubt = Doubt("scale", f"a marked bar has no length such as 5 cm, but {unread[0].length!r}")
            return [Scale(doubt=doubt)] * len(statement.drawings)
        return from_bars([drawing.outline for drawing in statement.drawings], statement.bars)

    def _typed_scale(self, typed: str) -> Scale:
        if px_per_cm := typed_px_per_cm(typed, self._page.sheet):
            return Scale(px_per_cm)
        cause = (
            "needs the paper's size, which the file does not give"
            if re.fullmatch(r"\d+\s?[:/]\s?\d+", typed)
            else "is neither pixels per cm nor a ratio"
        )
        return Scale(doubt=Doubt("scale", f"the scale {typed!r} {cause}"))

    def _drawing(
        self, statement: Statement, drawing: Drawing, edit: Mapping[str, str], marked: Scale | None
    ) -> Drawing:
        proposed = [earlier for said in self._predictions for earlier in said.drawings if earlier.id == drawing.id]
        # A region that was drawn anew has no confidence, and never showed the model's fields to be cleared.
        shown = [earlier.fields for earlier in proposed] if proposed and drawing.confidence is not None else [{}]
        names = {name for fields in (drawing.fields, *shown) for name in fields} - {"description_page"}
        typed = {name for name in names if all(fields.get(name) != drawing.fields.get(name) for fields in shown)}
        values = _Values(
            (proposed[-1].fields if proposed and shown == [{}] else {}) | drawing.fields, typed | set(edit)
        )
        classes = dict(drawing.classes)
        for name, value in edit.items():
            name = "figure" if name == "plate" else name
            is_class = name in (group.name for group in self._profile.classes)
            before = (classes if is_class else values.fields).get(name)
            if statement.kind == "annotation" and name in typed and before != value:
                values.doubts.append(
                    Doubt("overruled", f"its {name} is {value!r} from a table, and {before or ''!r} in Label Studio")
                )
            (classes if is_class else values.fields)[name] = value
        drawing = replace(drawing, classes=_filled(classes), fields=values.fields)
        if statement.kind == "prediction":
            values.doubts += [
                doubt for doubt in drawing.doubts if doubt.kind == "orientation" and not edit.keys() & classes.keys()
            ]
        self._describe(values, plate_of(drawing, statement), shown)
        self._size(values, drawing, proposed, marked)
        # An emptied plate or page number must still hide the page's.
        fields = {
            name: value
            for name, value in values.fields.items()
            if value or name in ("figure", *self._profile.page_fields)
        }
        return replace(drawing, fields=fields, doubts=tuple(values.doubts))

    def _describe(self, values: _Values, plate: str, shown: Sequence[Mapping[str, str]]) -> None:
        passage = _passage(self._latest, plate, values.fields.get("number", ""))
        if values.typed & {"number", "figure", "plate"} or "description" not in values.fields:
            values.derive({"description": passage.text if passage else ""})
        pages = {fields.get("description"): fields.get("description_page", "") for fields in shown}
        pages |= {passage.text: str(passage.page)} if passage else {}
        description = values.fields.get("description", "")
        values.derive({"description_page": pages.get(description, ""), **_in_description(description, self._profile)})

    def _size(self, values: _Values, drawing: Drawing, proposed: Sequence[Drawing], marked: Scale | None) -> None:
        given = values.fields.get("px_per_cm")
        if "px_per_cm" in values.typed or (marked is None and given):
            scale = self._typed_scale(given) if given else Scale()
        elif marked is not None:
            scale = marked
        elif proposed:
            scale = Scale(doubt=next((doubt for doubt in proposed[-1].doubts if doubt.kind == "scale"), None))
        else:  # a drawing that was missed has the scale that all the others share
            shared = {earlier.fields.get("px_per_cm", "") for earlier in self._latest.drawings}
            scale = Scale(decimal_in(shared.pop())) if len(shared) == 1 else Scale()
            if not self._latest.drawings:
                (scale,) = from_bars([drawing.outline], self._latest.bars)
        values.doubts += filter(None, [scale.doubt])
        values.fields["px_per_cm"] = f"{scale.px_per_cm:.2f}" if scale.px_per_cm else ""
        as_proposed = any(
            (earlier.outline, earlier.classes, earlier.fields.get("px_per_cm"))
            == (drawing.outline, drawing.classes, values.fields["px_per_cm"])
            for earlier in proposed
        )
        if not as_proposed:
            size = size_of(self._traced(), drawing).in_cm(scale.px_per_cm) if scale.px_per_cm else {}
            values.derive(_that_apply(dict.fromkeys(MEASURES, "") | size, self._profile))
        for name in values.typed & set(MEASURES):
            if cm := length_cm(values.fields.get(name, "")):
                values.fields[name] = f"{cm:g}"
