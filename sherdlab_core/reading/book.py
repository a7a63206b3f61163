"""Reads a book as a whole: a plate's caption, page number and catalogue entries may be on other pages."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sherdlab_core.reading.facing import lend_captions
from sherdlab_core.reading.folios import folios_of
from sherdlab_core.reading.keys import Key
from sherdlab_core.reading.numbers import stem_of
from sherdlab_core.reading.plates import Leaf, Plate, nearest, plates_on
from sherdlab_core.reading.references import Mention, entries_by_code, mentions_in, prose_of
from sherdlab_core.reading.sizing import scaled_drawings
from sherdlab_core.records import WHOLE_PLATE, Drawing, Passage, Statement


def _passages(plate: Plate, keys: Sequence[tuple[Key, Leaf]], mentions: dict[str, Mention]) -> dict[str, Passage]:
    titles = [Passage(key.title, leaf.number) for key, leaf in keys if len(key.title) > 3]
    passages = {WHOLE_PLATE: titles[0]} if titles else {}
    listed = {number: (text, leaf) for key, leaf in reversed(keys) for number, text in key.descriptions.items() if text}
    if listed:  # then the title does not describe a drawing that the key leaves out
        passages = {number: Passage(text, leaf.number, True) for number, (text, leaf) in listed.items()}
    for number, mention in mentions.items():
        if number not in listed:
            passages[number] = Passage(mention.text, mention.page)
        elif mention.rank == 2:
            short = listed[number][0]
            passages[number] = Passage(
                mention.text if short in mention.text else f"{short}; {mention.text}", mention.page, True
            )
    return passages


def read_book(leaves: Sequence[Leaf]) -> list[Statement]:
    """A prediction for each leaf, which lacks only its author and the fields that follow from `passages`."""
    folios = dict(
        zip(leaves, folios_of([leaf.sighting for leaf in leaves], [leaf.position for leaf in leaves]), strict=True)
    )
    on_leaf = {leaf: plates_on(leaf) for leaf in leaves}
    plates = [plate for leaf in leaves for plate in on_leaf[leaf]]
    lend_captions(leaves, plates, folios)
    prose = prose_of((leaf.number, leaf.prose) for leaf in leaves) if plates else []
    mentioned: dict[Plate, dict[str, Mention]] = defaultdict(dict)
    for (key, number), mentions in mentions_in(prose, {plate.key for plate in plates if plate.key}).items():
        for mention in mentions:
            for plate in nearest(plates, key, mention.page):
                known = mentioned[plate].get(number)
                mentioned[plate][number] = known if known and known.rank >= mention.rank else mention
    counts = Counter(number for plate in plates for number in plate.numbers if number)
    # Bare numbers are a catalogue's only if they run through the whole book.
    run_on = len(plates) > 1 and sum(count > 1 for count in counts.values()) < 0.1 * len(counts)
    coded = entries_by_code(prose, {code for code in counts if stem_of(code) is None or (run_on and counts[code] == 1)})
    statements = []
    for leaf in leaves:
        drawings: dict[int, Drawing] = {}
        passages = {}
        for plate in on_leaf[leaf]:
            read = [(caption.read(plate.numbers), source) for caption, source in plate.captions]
            entries = {number: coded[number] for number in plate.numbers if number in coded}
            # A few paragraphs that happen to open with a plate's numbers are no catalogue.
            if 2 * len(entries) >= len(plate.items) or not any(map(stem_of, entries)):
                mentioned[plate] |= entries
            passages[plate.name] = _passages(plate, [(key, source) for (key, _), source in read], mentioned[plate])
            drawings |= scaled_drawings(plate, [ratios for (_, ratios), _ in read], on_leaf[leaf])
        fields = {"plate": on_leaf[leaf][0].name if len(on_leaf[leaf]) == 1 else None, "printed_page": folios[leaf]}
        statements.append(
            Statement(
                "prediction",
                "",
                tuple(drawings[index] for index in sorted(drawings)),
                {name: value for name, value in fields.items() if value},
                bars=leaf.sighting.bars,
                passages=passages,
                other_numbers=leaf.sighting.other_numbers,
            )
        )
    return statements
